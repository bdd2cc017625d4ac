//! Scans as a series of plain, bounded queries that hold nothing open on the server.

mod lane;
mod merge;

use stratal_kvs_api::{Entry, Timestamp};

pub use self::merge::Merge;

/// A place in the order in which servers keep versions.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// The row name.
    pub row: Vec<u8>,
    /// The column name.
    pub column: Vec<u8>,
    /// The negated timestamp, so that ascending order is newest first.
    pub age: i64,
}

impl Key {
    /// Copies the two names.
    pub fn new(row: &[u8], column: &[u8], age: i64) -> Self {
        Self { row: row.into(), column: column.into(), age }
    }

    /// The age of a timestamp. One too low for any version stays so.
    pub fn age_of(timestamp: Timestamp) -> i64 {
        timestamp.saturating_neg()
    }

    /// The lowest age that a read below `bound` sees.
    pub fn age_below(bound: Timestamp) -> i64 {
        Self::age_of(bound.saturating_sub(1))
    }

    /// The place just before a cell's versions.
    fn before(row: &[u8], column: &[u8]) -> Self {
        Self::new(row, column, i64::MIN)
    }
}

/// A query for the versions of one partition between two keys.
#[derive(Debug, Clone, Copy)]
pub struct Slice<'a> {
    /// One of the table's partitions.
    pub partition: i64,
    /// The lowest key, inclusive.
    pub low: &'a Key,
    /// The highest key, inclusive.
    pub high: &'a Key,
    /// Whether to start at the high end.
    pub reverse: bool,
    /// The most versions to return.
    pub limit: usize,
    /// Whether every replica must answer.
    pub all_replicas: bool,
}

/// One version of one cell, in one allocation.
#[derive(Debug)]
pub struct Version {
    bytes: Vec<u8>,
    row_end: usize,
    column_end: usize,
    age: i64,
}

impl Version {
    /// Copies a row of a server's answer.
    pub fn new(row: &[u8], column: &[u8], age: i64, value: &[u8]) -> Self {
        let bytes = [row, column, value].concat();
        Self { bytes, row_end: row.len(), column_end: row.len() + column.len(), age }
    }

    /// Its parts.
    pub fn entry(&self) -> Entry<'_> {
        let (row, column) = self.cell();
        Entry { row, column, timestamp: -self.age, value: &self.bytes[self.column_end..] }
    }

    fn cell(&self) -> (&[u8], &[u8]) {
        self.bytes[..self.column_end].split_at(self.row_end)
    }
}
