//! Tables, and how a key and its value sit in the backend's cells.
//!
//! A key is a row with one fixed column. A value follows a tag byte, because the backend takes
//! empty contents for a deletion and an empty value is a value here.

use crate::kvs::{CellRead, TableRef, TableWriter};
use crate::{MAX_KEY_BYTES, Result, Timestamp};

const COLUMN: &[u8] = b"v";
const VALUE_TAG: &[u8] = &[1];

/// An ordered map from keys to values. [`Database::table`](crate::Database::table) gives one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub(crate) name: TableRef,
    /// Unique in the process, so that it also tells one database's tables from another's.
    pub(crate) id: TableId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TableId {
    pub(crate) database: u32,
    pub(crate) table: u32,
}

impl Table {
    /// The table's name.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }
}

/// Whether `key` can be written, and so whether it can be found.
pub(crate) fn is_storable(key: &[u8]) -> bool {
    (1..=MAX_KEY_BYTES).contains(&key.len())
}

pub(crate) fn cell(key: &[u8], bound: Timestamp) -> CellRead<'_> {
    CellRead { row: key, column: COLUMN, bound }
}

/// The value in a cell's contents, or `None` for a deletion.
#[inline]
pub(crate) fn value_of(contents: &[u8]) -> Option<&[u8]> {
    contents.get(VALUE_TAG.len()..)
}

pub(crate) fn write_cell(to: &mut TableWriter<'_>, key: &[u8], value: Option<&[u8]>) -> Result<()> {
    Ok(match value {
        Some(value) => to.put_parts(key, COLUMN, &[VALUE_TAG, value]),
        None => to.put(key, COLUMN, &[]),
    }?)
}
