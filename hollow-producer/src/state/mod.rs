//! States: a dataset at one version, immutable and read in place.

mod builder;
mod changes;
mod compare;
mod content;
mod layout;
mod record;
mod shard;
mod table;
mod transition;

use std::fmt;
use std::sync::Arc;

pub(crate) use builder::ShardBuilder;
pub use changes::{Change, Changes};
pub(crate) use layout::{Layout, Role};
pub use record::{Record, Records};
pub(crate) use shard::{Shard, scalar};
pub(crate) use table::Table;
pub(crate) use transition::ReadOptions;

use crate::index::Indexes;
use crate::schema::{Catalog, Source, java_order};
use crate::{FieldType, HeaderTags, Ordinal, Result, Schema, Value, Version};

/// A dataset at one version.
///
/// A state never changes, so whoever holds one never sees two versions mixed, and takes no lock.
pub struct State {
    version: Version,
    tags: HeaderTags,
    /// The random number that a delta from this state must name as its origin.
    pub(crate) identity: i64,
    /// The version and identity of the state that one delta separates from this one.
    pub(crate) parent: Option<(Version, i64)>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) tables: Vec<Arc<Table>>,
    pub(crate) indexes: Indexes,
}

impl State {
    /// The version.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The header tags.
    pub fn header_tags(&self) -> &HeaderTags {
        &self.tags
    }

    /// The schemas of the loaded types.
    pub fn schemas(&self) -> &[Schema] {
        &self.catalog.schemas
    }

    /// The records of one type.
    ///
    /// # Errors
    /// [`Error::Schema`](crate::Error::Schema) if no such type is loaded.
    pub fn records(&self, type_name: &str) -> Result<Records<'_>> {
        Ok(self.table(self.catalog.position(type_name)?))
    }

    /// Every loaded type, by name.
    pub fn types(&self) -> Vec<Records<'_>> {
        let mut types: Vec<_> = (0..self.tables.len()).map(|table| self.table(table)).collect();
        types.sort_by_cached_key(|records| java_order(records.schema().name()));
        types
    }

    /// The memory that the records take, without indexes.
    pub fn heap_bytes(&self) -> usize {
        self.tables.iter().map(|table| table.heap_bytes()).sum()
    }
}

impl Source for State {
    #[inline(always)]
    fn value(
        &self,
        table: usize,
        ordinal: Ordinal,
        field: usize,
        field_type: FieldType,
    ) -> Value<'_> {
        let table = &*self.tables[table];
        let (shard, slot) = table.locate(ordinal);
        if table.populated.contains(ordinal) {
            shard.value(slot, field, field_type)
        } else {
            Value::Null
        }
    }
}

impl fmt::Debug for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("State")
            .field("version", &self.version)
            .field("types", &self.types())
            .finish()
    }
}
