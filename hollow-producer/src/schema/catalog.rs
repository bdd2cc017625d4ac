//! A dataset's schemas, with the names in them resolved to positions.

use std::any::TypeId;
use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::{FieldType, Key, Kind, Schema, java_order};
use crate::typed::Binding;
use crate::{Error, Result};

/// The longest chain of references. Readers follow them by recursion.
const DEPTH_LIMIT: usize = 100;

pub(crate) struct Catalog {
    pub(crate) schemas: Vec<Schema>,
    /// By type and field, the type referred to. A consumer's filter may have left it out.
    pub(crate) targets: Vec<Vec<Option<usize>>>,
    /// By type, its primary key or hash key, if it has one that resolves.
    pub(crate) keys: Vec<Option<Key>>,
    /// Every type after its targets, and otherwise by name.
    pub(crate) dependency_order: Vec<usize>,
    positions: HashMap<String, usize>,
    /// For the Rust types that have been read, where their fields are.
    pub(crate) bindings: elsa::sync::FrozenMap<TypeId, Box<Binding>>,
}

impl Catalog {
    /// A reader's catalog, where targets may be missing.
    pub(crate) fn partial(schemas: Vec<Schema>) -> Result<Self> {
        let mut positions = HashMap::new();
        for (position, schema) in schemas.iter().enumerate() {
            check_shape(schema)?;
            if positions.insert(schema.name.clone(), position).is_some() {
                return Err(Error::Schema(format!("type {} is defined twice", schema.name)));
            }
        }
        let targets_of = |schema: &Schema| {
            schema
                .fields
                .iter()
                .map(|field| positions.get(field.target.as_ref()?).copied())
                .collect()
        };
        let targets: Vec<_> = schemas.iter().map(targets_of).collect();
        let dependency_order = dependency_order(&schemas, &targets)?;
        let mut catalog = Self {
            schemas,
            targets,
            keys: Vec::new(),
            dependency_order,
            positions,
            bindings: Default::default(),
        };
        catalog.keys = (0..catalog.schemas.len()).map(|table| catalog.key(table).ok()).collect();
        Ok(catalog)
    }

    /// A producer's catalog, where every target and key must resolve.
    pub(crate) fn complete(schemas: Vec<Schema>) -> Result<Self> {
        let catalog = Self::partial(schemas)?;
        for (table, schema) in catalog.schemas.iter().enumerate() {
            for field in &schema.fields {
                if let Some(target) = field.target.as_ref().filter(|to| catalog.find(to).is_none())
                {
                    let from = format!("{}.{}", schema.name, field.name);
                    return Err(Error::Schema(format!(
                        "{from} refers to {target}, which is not a type"
                    )));
                }
            }
            if !schema.key.is_empty() {
                catalog.key(table)?;
            }
        }
        Ok(catalog)
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| {
            let known: Vec<_> = self.schemas.iter().map(Schema::name).collect();
            Error::Schema(format!("there is no type {name}; the types are: {}", known.join(", ")))
        })
    }

    /// The type that a field refers to, for a caller that cannot do without it.
    pub(crate) fn target(&self, table: usize, field: usize) -> Result<usize> {
        let schema = &self.schemas[table];
        self.targets[table][field].ok_or_else(|| {
            let from = format!("{}.{}", schema.name, schema.fields[field].name);
            Error::Schema(format!("{from} does not refer to a type that is loaded"))
        })
    }

    /// The types and fields that refer to a type.
    pub(crate) fn referrers(&self, target: usize) -> impl Iterator<Item = (usize, usize)> {
        self.targets.iter().enumerate().flat_map(move |(table, targets)| {
            let fields = targets.iter().enumerate().filter(move |(_, to)| **to == Some(target));
            fields.map(move |(field, _)| (table, field))
        })
    }

    pub(crate) fn field(&self, table: usize, name: &str) -> Result<usize> {
        let schema = &self.schemas[table];
        let missing = || Error::Schema(format!("type {} has no field {name}", schema.name));
        schema.position(name).ok_or_else(missing)
    }

    /// An object's primary key, or a collection's hash key over its elements.
    pub(crate) fn key(&self, table: usize) -> Result<Key> {
        let schema = &self.schemas[table];
        if schema.key.is_empty() {
            return Err(Error::Schema(format!("type {} has no key", schema.name)));
        }
        let root = if schema.kind == Kind::Object { table } else { self.target(table, 0)? };
        Key::resolve(self, root, &schema.key)
    }

    pub(crate) fn primary_key(&self, table: usize) -> Result<&Key> {
        let schema = &self.schemas[table];
        if schema.kind != Kind::Object || schema.key.is_empty() {
            return Err(Error::Schema(format!("type {} has no primary key", schema.name)));
        }
        self.keys[table].as_ref().ok_or_else(|| self.key(table).expect_err("it did not resolve"))
    }
}

fn check_shape(schema: &Schema) -> Result<()> {
    let mut names = HashSet::new();
    let problem = if schema.kind == Kind::List && !schema.key.is_empty() {
        "is a list, which cannot have a key"
    } else if schema.kind != Kind::Object
        && schema.fields.len() != 1 + usize::from(schema.kind == Kind::Map)
    {
        "is a collection, which cannot have fields"
    } else if !schema.fields.iter().all(|field| names.insert(&field.name)) {
        "has two fields of one name"
    } else if schema
        .fields
        .iter()
        .any(|f| f.field_type == FieldType::Reference && f.target.is_none())
    {
        "has a reference without a target; add it with Schema::reference"
    } else {
        return Ok(());
    };
    Err(Error::Schema(format!("type {} {problem}", schema.name)))
}

fn dependency_order(schemas: &[Schema], targets: &[Vec<Option<usize>>]) -> Result<Vec<usize>> {
    let mut referrers = vec![Vec::new(); schemas.len()];
    let mut waiting = vec![0usize; schemas.len()];
    for (table, targets) in targets.iter().enumerate() {
        for &target in targets.iter().flatten() {
            referrers[target].push(table);
            waiting[table] += 1;
        }
    }
    let by_name = |table: usize| (java_order(&schemas[table].name), table);
    let mut ready: BTreeSet<_> =
        (0..schemas.len()).filter(|&table| waiting[table] == 0).map(by_name).collect();
    let (mut order, mut depths) = (Vec::new(), vec![0; schemas.len()]);
    while let Some((_, table)) = ready.pop_first() {
        if depths[table] > DEPTH_LIMIT {
            return Err(Error::Schema(format!("types are nested more than {DEPTH_LIMIT} deep")));
        }
        order.push(table);
        for &referrer in &referrers[table] {
            depths[referrer] = depths[referrer].max(depths[table] + 1);
            waiting[referrer] -= 1;
            if waiting[referrer] == 0 {
                ready.insert(by_name(referrer));
            }
        }
    }
    match waiting.iter().position(|&targets| targets > 0) {
        Some(table) => Err(Error::Schema(format!(
            "type {} leads to a cycle of references, which Hollow cannot store",
            schemas[table].name
        ))),
        None => Ok(order),
    }
}
