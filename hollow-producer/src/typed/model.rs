//! Data models: the schemas that a producer writes, and the Rust types that map to them.

use std::any::{TypeId, type_name};
use std::collections::BTreeMap;

use crate::schema::Catalog;
use crate::{Error, FieldType, Hollow, Kind, Result, Schema};

/// The most shards that a type may be pinned to.
const SHARD_LIMIT: usize = 1 << 16;

/// The types of a dataset, from Rust types and from schemas, in the order in which blobs list them.
///
/// A mistake in it, such as two different types of one name, is reported when a producer takes it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Model {
    schemas: Vec<Schema>,
    shards: BTreeMap<String, usize>,
    rust_types: Vec<(TypeId, String)>,
    /// The Rust types that are being declared, outermost first.
    declaring: Vec<TypeId>,
    mistake: Option<String>,
}

/// What a field's attributes say about the type that it refers to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "for derived code only")]
pub struct TypeOptions {
    pub type_name: Option<&'static str>,
    /// Of a collection's elements or keys, and of a map's values.
    pub inner_type_names: [Option<&'static str>; 2],
    pub hash_key: Option<&'static [&'static str]>,
    pub shards: Option<usize>,
}

impl Model {
    /// A model with no types yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a Rust type and all that it holds.
    pub fn with_type<T: Hollow>(mut self) -> Self {
        self.declare::<T>(&TypeOptions::default());
        self
    }

    /// Adds types by their schemas.
    pub fn with_schemas(mut self, schemas: impl IntoIterator<Item = Schema>) -> Self {
        schemas.into_iter().for_each(|schema| drop(self.define(schema, None)));
        self
    }

    /// Pins a type's shard count, a power of two, for a chain that does not have the type yet.
    pub fn with_shards(mut self, type_name: &str, shards: usize) -> Self {
        self.shards.insert(type_name.to_owned(), shards);
        self
    }

    /// The schemas.
    pub fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    pub(crate) fn shard_count(&self, type_name: &str) -> Option<usize> {
        self.shards.get(type_name).copied()
    }

    fn find(&self, name: &str) -> Option<&Schema> {
        self.schemas.iter().find(|schema| schema.name() == name)
    }

    #[doc(hidden)]
    pub fn declare<T: Hollow>(&mut self, options: &TypeOptions) -> String {
        let (id, is_plain) = (TypeId::of::<T>(), *options == TypeOptions::default());
        if let Some((_, name)) = self.rust_types.iter().find(|(known, _)| is_plain && *known == id)
        {
            return name.clone();
        } else if self.declaring.contains(&id) {
            self.mistake.get_or_insert(format!(
                "{} holds itself, which Hollow cannot store",
                type_name::<T>()
            ));
            return String::new();
        }
        self.declaring.push(id);
        let name = T::declare(self, options);
        self.declaring.pop();
        self.rust_types.extend(is_plain.then(|| (id, name.clone())));
        name
    }

    #[doc(hidden)]
    pub fn define(&mut self, schema: Schema, shards: Option<usize>) -> String {
        let name = schema.name().to_owned();
        self.shards.extend(shards.map(|shards| (name.clone(), shards)));
        match self.find(&name) {
            None => self.schemas.push(schema),
            Some(known) if *known == schema => {}
            Some(known) => {
                let both = format!("`{known}` and `{schema}`").replace(['\n', '\t'], " ");
                self.mistake
                    .get_or_insert(format!("two types are named {name}: {both}; rename one"));
            }
        }
        name
    }

    /// Java's choice: the element's primary key, or else its only field if that is a value.
    pub(crate) fn default_hash_key(&self, element: &str) -> Vec<String> {
        let element = self.find(element).filter(|schema| schema.kind() == Kind::Object);
        match element.map(|schema| (schema.key(), schema.fields())) {
            Some(([], [only])) if only.field_type != FieldType::Reference => {
                vec![only.name.clone()]
            }
            Some((key, _)) => key.to_vec(),
            None => Vec::new(),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.mistake.clone().map_or(Ok(()), |mistake| Err(Error::Schema(mistake)))
    }
}

/// A model that has been checked and resolved.
pub(crate) struct Mapper {
    pub(crate) model: Model,
    pub(crate) catalog: Catalog,
    /// The outermost types first, since those are the ones that callers add.
    tables: Vec<(TypeId, usize)>,
}

impl Mapper {
    pub(crate) fn new(model: Model) -> Result<Self> {
        model.check()?;
        if model.schemas.is_empty() {
            return Err(Error::Schema(
                "the data model is empty; give the producer a type or a schema".into(),
            ));
        }
        let catalog = Catalog::complete(model.schemas.clone())?;
        for (name, &shards) in &model.shards {
            catalog.position(name)?;
            if !shards.is_power_of_two() || shards > SHARD_LIMIT {
                let rule = format!("must be a power of two up to {SHARD_LIMIT}");
                return Err(Error::Schema(format!(
                    "the shard count {shards} of type {name} {rule}"
                )));
            }
        }
        let tables =
            model.rust_types.iter().rev().map(|(id, name)| Ok((*id, catalog.position(name)?)));
        Ok(Self { tables: tables.collect::<Result<_>>()?, catalog, model })
    }

    #[inline]
    pub(crate) fn table_of<T: Hollow>(&self) -> Result<usize> {
        let found = self.tables.iter().find(|(id, _)| *id == TypeId::of::<T>());
        found.map(|&(_, table)| table).ok_or_else(|| {
            Error::Schema(format!(
                "{} is not in the data model; add it with `with_type`",
                type_name::<T>()
            ))
        })
    }
}
