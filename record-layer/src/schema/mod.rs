//! What a store holds: record types, their keys and their indexes.

mod builder;
pub(crate) mod evolution;
mod index;
mod index_info;
mod key;
pub(crate) mod program;
mod record_type;
pub(crate) mod stored;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

pub use builder::{RecordDef, SchemaBuilder};
pub use index::Index;
pub use index_info::IndexInfo;
pub(crate) use index_info::IndexKey;
pub use key::Key;
use prost_reflect::{DescriptorPool, MessageDescriptor};
pub use record_type::RecordType;
pub use stored::IndexKind;

use self::stored::StoredSchema;
use crate::proto::Shapes;
use crate::{Error, Result};

/// Record types with their keys and indexes. It is stored with the data. Cloning it is cheap.
#[derive(Clone)]
pub struct Schema(Arc<Compiled>);

struct Compiled {
    stored: StoredSchema,
    pool: DescriptorPool,
    types: Vec<RecordType>,
    indexes: Vec<IndexInfo>,
    /// For each type, the indexes on it.
    indexes_by_type: Vec<Vec<IndexInfo>>,
}

impl Schema {
    /// Starts an empty schema.
    pub fn builder() -> SchemaBuilder {
        SchemaBuilder::new(StoredSchema::default())
    }

    /// Starts from this schema, as a tool does that adds to whatever a store holds.
    pub fn to_builder(&self) -> SchemaBuilder {
        SchemaBuilder::new(self.0.stored.clone())
    }

    /// The protobuf descriptors.
    pub fn descriptors(&self) -> &DescriptorPool {
        &self.0.pool
    }

    /// All record types.
    pub fn record_types(&self) -> &[RecordType] {
        &self.0.types
    }

    /// The record type with this name.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`] if there is none.
    pub fn record_type(&self, name: &str) -> Result<&RecordType> {
        find("record type", name, self.record_types(), RecordType::name)
    }

    /// All indexes.
    pub fn indexes(&self) -> &[IndexInfo] {
        &self.0.indexes
    }

    /// The index with this name.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`] if there is none.
    pub fn index(&self, name: &str) -> Result<&IndexInfo> {
        find("index", name, self.indexes(), IndexInfo::name)
    }

    pub(crate) fn compile(stored: StoredSchema) -> Result<Self> {
        let pool = pool_of(&stored)?;
        let shapes = Arc::new(Shapes::new(&pool));
        let types = stored.types.iter().enumerate();
        let types =
            types.map(|(position, stored)| RecordType::compile(stored, position, &pool, &shapes));
        let types = types.collect::<Result<Vec<_>>>()?;
        let indexes = stored.indexes.iter().enumerate();
        let indexes =
            indexes.map(|(position, stored)| IndexInfo::compile(stored, position, &types));
        let indexes = indexes.collect::<Result<Vec<_>>>()?;
        let mut type_keys = HashSet::new();
        let mut keyed = types.iter().filter(|known| !known.type_key().is_empty());
        if let Some(second) = keyed.find(|known| !type_keys.insert(known.type_key())) {
            return Err(invalid_schema!("{:?} has the type key of another type", second.name()));
        }
        let indexes_on = |record_type| {
            indexes.iter().filter(|index| index.key_on(record_type).is_some()).cloned().collect()
        };
        let indexes_by_type = types.iter().map(indexes_on).collect();
        Ok(Self(Arc::new(Compiled { stored, pool, types, indexes, indexes_by_type })))
    }

    pub(crate) fn stored(&self) -> &StoredSchema {
        &self.0.stored
    }

    pub(crate) fn indexes_on(&self, record_type: &RecordType) -> &[IndexInfo] {
        &self.0.indexes_by_type[record_type.position()]
    }

    /// The record type whose message is `M`.
    pub(crate) fn type_of<M: prost::Name>(&self) -> Result<&RecordType> {
        let mut matching = self.record_types().iter().filter(|known| known.is::<M>());
        match (matching.next(), matching.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(_)) => {
                Err(invalid!("several record types are {} messages; name one", M::NAME))
            }
            (None, _) => {
                let known = self.record_types().iter().map(|known| known.descriptor().full_name());
                Err(Error::unknown("record type of the message", &M::full_name(), known))
            }
        }
    }

    /// The type of the record with this key.
    pub(crate) fn type_at(&self, key: &[u8]) -> Result<&RecordType> {
        let type_key = crate::tuple::unpack::take(&mut { key });
        let found = self.record_types().iter().find(|known| Some(known.type_key()) == type_key);
        found.ok_or_else(|| corrupt!("the key {} is of no known type", hex::encode(key)))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let indexes: Vec<_> = self.indexes().iter().map(IndexInfo::name).collect();
        f.debug_struct("Schema").field("types", &self.0.types).field("indexes", &indexes).finish()
    }
}

fn find<'a, T>(
    what: &'static str,
    name: &str,
    all: &'a [T],
    name_of: fn(&T) -> &str,
) -> Result<&'a T> {
    let found = all.iter().find(|item| name_of(item) == name);
    found.ok_or_else(|| Error::unknown(what, name, all.iter().map(name_of)))
}

fn pool_of(stored: &StoredSchema) -> Result<DescriptorPool> {
    let mut pool = DescriptorPool::new();
    pool.add_file_descriptor_protos(stored.files.iter().cloned())
        .map_err(|e| invalid_schema!("{e}"))?;
    Ok(pool)
}

fn find_message(pool: &DescriptorPool, name: &str) -> Result<MessageDescriptor> {
    let known = || pool.all_messages().map(|message| message.full_name().to_owned());
    pool.get_message_by_name(name).ok_or_else(|| Error::unknown("message", name, known()))
}
