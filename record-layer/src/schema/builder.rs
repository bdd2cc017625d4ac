//! Declaring a schema.

use prost_reflect::DescriptorPool;
use prost_types::FileDescriptorProto;

use super::stored::{FormerIndex, PartKind, StoredSchema, StoredType};
use super::{find_message, pool_of};
use crate::proto::describe::{Describe, Description};
use crate::{Element, Error, Index, Key, Result, Schema};

/// The declaration of a record type, for [`SchemaBuilder::record_type`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RecordDef {
    message: String,
    primary_key: Key,
    name: Option<String>,
    type_key: Option<String>,
}

impl RecordDef {
    /// Records of the message with this full name, such as `shop.Order`.
    pub fn new(message: impl Into<String>, primary_key: impl Into<Key>) -> Self {
        Self {
            message: message.into(),
            primary_key: primary_key.into(),
            name: None,
            type_key: None,
        }
    }

    /// Names the type with any text. By default it has the message's short name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Starts the type's keys with this text. By default the store assigns a small number.
    pub fn type_key(self, type_key: impl Into<String>) -> Self {
        Self { type_key: Some(type_key.into()), ..self }
    }

    fn resolve(self, pool: &DescriptorPool) -> Result<StoredType> {
        let message = find_message(pool, &self.message)?;
        let mut primary_key = self.primary_key.resolve(&message)?;
        primary_key.retain(|part| part.kind() != PartKind::TypeKey);
        Ok(StoredType {
            name: self.name.unwrap_or_else(|| message.name().into()),
            message: message.full_name().into(),
            primary_key,
            type_key: self.type_key.map(|text| Element::from(text).pack()).unwrap_or_default(),
        })
    }
}

/// Collects the parts of a [`Schema`]. Mistakes are reported by [`build`](Self::build).
#[derive(Debug)]
#[must_use]
pub struct SchemaBuilder {
    /// Declarations replace what this has under their names.
    base: StoredSchema,
    derived: Description,
    types: Vec<RecordDef>,
    indexes: Vec<(Vec<String>, Index)>,
}

impl SchemaBuilder {
    pub(super) fn new(base: StoredSchema) -> Self {
        Self { base, derived: Description::default(), types: Vec::new(), indexes: Vec::new() }
    }

    /// Adds a record type from a Rust struct that derives [`Describe`](derive@crate::Describe).
    pub fn record<M: Describe + prost::Name>(self, primary_key: impl Into<Key>) -> Self {
        self.describe::<M>().record_type(RecordDef::new(M::full_name(), primary_key))
    }

    /// Adds the descriptor of a Rust struct, for a [`RecordDef`] to name.
    pub fn describe<M: Describe>(mut self) -> Self {
        M::describe(&mut self.derived);
        self
    }

    /// Adds protobuf files, as `protox` or `protoc` compile them, for [`RecordDef`]s to name.
    /// Each replaces any earlier file of its name.
    pub fn files(mut self, files: impl IntoIterator<Item = FileDescriptorProto>) -> Self {
        for file in files {
            self.base.files.retain(|earlier| earlier.name != file.name);
            self.base.files.push(FileDescriptorProto { source_code_info: None, ..file });
        }
        self
    }

    /// Adds a record type whose message is described already.
    pub fn record_type(mut self, definition: RecordDef) -> Self {
        self.types.push(definition);
        self
    }

    /// Adds an index on the record type with this name.
    pub fn index(self, record_type: impl Into<String>, index: Index) -> Self {
        self.shared_index([record_type], index)
    }

    /// Adds one index over several record types, each of which has the fields that it names.
    pub fn shared_index(
        mut self,
        record_types: impl IntoIterator<Item: Into<String>>,
        index: Index,
    ) -> Self {
        self.indexes.push((record_types.into_iter().map(Into::into).collect(), index));
        self
    }

    /// Marks an index as removed, so that a store drops it. Without the mark, a schema that lacks
    /// a stored index is taken for an old one, and refused.
    pub fn former_index(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        let removed = self.base.indexes.extract_if(.., |index| index.name == name).next();
        let version = removed.map_or(0, |index| index.version);
        self.base.former_indexes.push(FormerIndex { name, version });
        self
    }

    /// Checks the declarations against each other and compiles them.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`] for a message, field or record type that does not exist, and
    /// [`Error::InvalidSchema`] for any other mistake.
    pub fn build(self) -> Result<Schema> {
        let mut stored = self.base;
        self.derived.add_to(&mut stored.files).map_err(Error::InvalidSchema)?;
        let pool = pool_of(&stored)?;

        let types = self.types.into_iter().map(|definition| definition.resolve(&pool));
        let types = types.collect::<Result<_>>()?;
        replace_by_name("record type", &mut stored.types, types, |known| &known.name)?;

        let message_of = |name: String| {
            let known = super::find("record type", &name, &stored.types, |known| &known.name)?;
            Ok((name, find_message(&pool, &known.message)?))
        };
        let mut indexes = Vec::new();
        for (types, index) in self.indexes {
            let types = types.into_iter().map(message_of).collect::<Result<Vec<_>>>()?;
            let mut index = index.resolve(&types)?;
            // An index that comes back under a former name is a later version of it.
            for former in stored.former_indexes.extract_if(.., |former| former.name == index.name) {
                index.version = index.version.max(former.version + 1);
            }
            indexes.push(index);
        }
        replace_by_name("index", &mut stored.indexes, indexes, |known| &known.name)?;
        Schema::compile(stored)
    }
}

fn replace_by_name<T>(
    what: &str,
    all: &mut Vec<T>,
    new: Vec<T>,
    name: fn(&T) -> &String,
) -> Result<()> {
    for (position, item) in new.iter().enumerate() {
        if new[..position].iter().any(|earlier| name(earlier) == name(item)) {
            return Err(invalid_schema!("the {what} {:?} is declared twice", name(item)));
        }
    }
    for item in new {
        match all.iter_mut().find(|known| name(known) == name(&item)) {
            Some(known) => *known = item,
            None => all.push(item),
        }
    }
    Ok(())
}
