//! Tables, and how a key and its value sit in the backend's cells.
//!
//! A key is a row with one fixed column. A value follows a tag byte, because the backend takes
//! empty contents for a deletion and an empty value is a value here.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use hashbrown::DefaultHashBuilder;

use crate::kvs::{CellRead, KeyValueService, TableRef, TableWriter};
use crate::{Error, MAX_KEY_BYTES, Result, Timestamp};

pub(crate) const VALUE_COLUMN: &[u8] = b"v";
const VALUE_TAG: &[u8] = &[1];

/// An ordered map from keys to values. [`Database::table`](crate::Database::table) gives one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub(crate) name: TableRef,
    /// Unique in the process, so that it also tells one database's tables from another's.
    pub(crate) id: TableId,
    pub(crate) has_merges: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TableId {
    pub(crate) database: u32,
    pub(crate) table: u32,
}

impl TableId {
    /// One hash of a key serves the write set and the cache.
    #[inline]
    pub(crate) fn hash(self, key: &[u8]) -> u64 {
        static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(Default::default);
        HASHER.hash_one((self.table, key))
    }
}

impl Table {
    /// The table's name.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    pub(crate) fn conflict(&self, key: &[u8]) -> Error {
        Error::Conflict { table: self.name().into(), key: key.into() }
    }
}

/// What marks a backend's table as one of ours.
pub(crate) fn metadata(has_merges: bool) -> &'static [u8] {
    if has_merges { b"transactional with merges" } else { b"transactional without merges" }
}

/// Every transactional table. They belong to no [`Database`](crate::Database), so only the
/// protocols themselves can use them.
pub(crate) fn list_tables(backend: &dyn KeyValueService) -> Result<Vec<Table>> {
    let tables = backend.tables()?.into_iter().zip(0..).filter_map(|((name, stored), table)| {
        let has_merges = [false, true].into_iter().find(|&kind| stored == metadata(kind))?;
        Some(Table { name, id: TableId { database: u32::MAX, table }, has_merges })
    });
    Ok(tables.collect())
}

/// Whether `key` can be written, and so whether it can be found.
pub(crate) fn is_storable(key: &[u8]) -> bool {
    (1..=MAX_KEY_BYTES).contains(&key.len())
}

pub(crate) fn cell(key: &[u8], bound: Timestamp) -> CellRead<'_> {
    CellRead { row: key, column: VALUE_COLUMN, bound }
}

/// The value in a cell's contents, or `None` for a deletion.
#[inline]
pub(crate) fn value_of(contents: &[u8]) -> Option<&[u8]> {
    contents.get(VALUE_TAG.len()..)
}

pub(crate) fn write_cell(to: &mut TableWriter<'_>, key: &[u8], value: Option<&[u8]>) -> Result<()> {
    Ok(match value {
        Some(value) => to.put_parts(key, VALUE_COLUMN, &[VALUE_TAG, value]),
        None => to.put(key, VALUE_COLUMN, &[]),
    }?)
}
