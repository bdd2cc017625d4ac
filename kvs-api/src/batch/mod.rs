//! A batch of writes in one buffer, which a backend may log as it stands.
//!
//! ```text
//! batch     i64 timestamp, then items        (integers are little-endian)
//! item      0 table name                     the table of the items that follow
//!           1 put   row column value         at the batch's timestamp
//!           2 put   row column i64 value
//!           3 delete versions  row column i64-oldest i64-newest
//!           4 delete rows      start end
//! name      u16 length, bytes                value: u32 length, bytes
//! ```

mod mutation;

use std::ops::RangeInclusive;

pub use mutation::{Mutation, Mutations};

use crate::cell::{check_cell, check_timestamp, check_value};
use crate::error::require;
use crate::{MAX_NAME_BYTES, NameRange, Result, SENTINEL_TIMESTAMP, TableRef, Timestamp};

/// The largest encoded size of a batch: its names and values, and about ten bytes a mutation.
pub const MAX_BATCH_BYTES: usize = 1 << 30;

const HEADER_BYTES: usize = size_of::<Timestamp>();
const TABLE: u8 = 0;
const PUT: u8 = 1;
const PUT_AT: u8 = 2;
const DELETE_VERSIONS: u8 = 3;
const DELETE_ROWS: u8 = 4;

/// Puts and deletes over any number of tables. Each is checked as it is added.
///
/// ```
/// # use stratal_kvs_api::*;
/// let orders: TableRef = "orders".parse()?;
/// let mut batch = WriteBatch::new();
/// batch.table(&orders).put(b"order-17", b"state", b"paid")?;
/// batch.set_timestamp(42)?;
///
/// let store = MemoryStore::new();
/// store.create_tables(&[(&orders, b"")])?;
/// store.write(&batch)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct WriteBatch {
    bytes: Vec<u8>,
    /// Each run of mutations of one table, and the offset of the item that names the table.
    sections: Vec<(TableRef, usize)>,
    mutations: usize,
}

impl Default for WriteBatch {
    fn default() -> Self {
        Self::with_capacity(256)
    }
}

impl WriteBatch {
    /// An empty batch at timestamp 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty batch with room for `bytes` of encoded mutations.
    pub fn with_capacity(bytes: usize) -> Self {
        let mut bytes = Vec::with_capacity(HEADER_BYTES + bytes);
        bytes.resize(HEADER_BYTES, 0);
        Self { bytes, sections: Vec::new(), mutations: 0 }
    }

    /// Sets the timestamp of every [`TableWriter::put`], made before or after. Takes constant time.
    ///
    /// # Errors
    /// `InvalidArgument` if it is negative or `i64::MAX`.
    pub fn set_timestamp(&mut self, timestamp: Timestamp) -> Result<()> {
        check_timestamp(timestamp)?;
        self.bytes[..HEADER_BYTES].copy_from_slice(&timestamp.to_le_bytes());
        Ok(())
    }

    /// Adds mutations of `table`.
    pub fn table(&mut self, table: &TableRef) -> TableWriter<'_> {
        if self.sections.last().is_none_or(|(current, _)| current != table) {
            self.sections.push((table.clone(), self.bytes.len()));
            self.bytes.push(TABLE);
            push_name(&mut self.bytes, table.as_str().as_bytes());
        }
        TableWriter(self)
    }

    /// The number of mutations.
    pub fn len(&self) -> usize {
        self.mutations
    }

    /// Whether there are no mutations.
    pub fn is_empty(&self) -> bool {
        self.mutations == 0
    }

    /// Removes every mutation, and keeps the buffer and the timestamp.
    pub fn clear(&mut self) {
        self.bytes.truncate(HEADER_BYTES);
        self.sections.clear();
        self.mutations = 0;
    }

    /// The mutations in order, as runs that share a table. A table may come more than once.
    pub fn sections(&self) -> impl Iterator<Item = (&TableRef, Mutations<'_>)> {
        let sections = self.sections.iter().map(|(table, offset)| {
            (table, Mutations::new(&self.bytes, offset + 3 + table.as_str().len()))
        });
        sections.filter(|(_, mutations)| mutations.clone().next().is_some())
    }

    /// The encoded batch.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Reads what [`as_bytes`](Self::as_bytes) gave.
    ///
    /// # Errors
    /// `InvalidArgument` if the bytes are anything else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let malformed = || crate::Error::InvalidArgument("malformed write batch".into());
        let mut batch = Self::with_capacity(bytes.len());
        batch.set_timestamp(i64::from_le_bytes(*bytes.first_chunk().ok_or_else(malformed)?))?;
        let mut offset = HEADER_BYTES;
        while offset < bytes.len() {
            let (table, first) = mutation::table_at(bytes, offset).ok_or_else(malformed)?;
            batch.sections.push((table.parse()?, offset));
            let mut mutations = Mutations::new(bytes, first);
            batch.mutations += mutations.by_ref().count();
            offset = mutations.offset();
        }
        batch.bytes.extend_from_slice(&bytes[HEADER_BYTES..]);
        Ok(batch)
    }
}

/// Adds mutations of one table to a [`WriteBatch`].
///
/// # Errors
/// Each method fails with `InvalidArgument`, and adds nothing, if a name, value or timestamp is out
/// of bounds or the batch would grow past [`MAX_BATCH_BYTES`].
#[derive(Debug)]
pub struct TableWriter<'a>(&'a mut WriteBatch);

#[expect(clippy::missing_errors_doc, reason = "stated once, for the type")]
impl TableWriter<'_> {
    /// Puts a version at the batch's timestamp.
    #[inline]
    pub fn put(&mut self, row: &[u8], column: &[u8], value: &[u8]) -> Result<()> {
        self.put_parts(row, column, &[value])
    }

    /// As [`put`](Self::put), with contents that are the concatenation of `parts`.
    #[inline]
    pub fn put_parts(&mut self, row: &[u8], column: &[u8], parts: &[&[u8]]) -> Result<()> {
        self.push_put(row, column, None, parts)
    }

    /// Puts a version at a timestamp of its own.
    pub fn put_at(
        &mut self,
        row: &[u8],
        column: &[u8],
        timestamp: Timestamp,
        value: &[u8],
    ) -> Result<()> {
        check_timestamp(timestamp)?;
        self.push_put(row, column, Some(timestamp), &[value])
    }

    /// Puts the empty version at timestamp -1.
    pub fn put_sentinel(&mut self, row: &[u8], column: &[u8]) -> Result<()> {
        self.push_put(row, column, Some(SENTINEL_TIMESTAMP), &[])
    }

    /// Removes a cell's versions in `timestamps` for good, the newest of the range last.
    pub fn delete_versions(
        &mut self,
        row: &[u8],
        column: &[u8],
        timestamps: RangeInclusive<Timestamp>,
    ) -> Result<()> {
        check_cell(row, column)?;
        if !timestamps.is_empty() {
            let bytes = self.begin(DELETE_VERSIONS, row, column, 0)?;
            bytes.extend_from_slice(&timestamps.start().to_le_bytes());
            bytes.extend_from_slice(&timestamps.end().to_le_bytes());
        }
        Ok(())
    }

    /// Removes every version in `rows` for good, whatever its timestamp, so that readers at older
    /// bounds lose them too. Later puts are not affected.
    pub fn delete_rows(&mut self, rows: NameRange<'_>) -> Result<()> {
        // No name is longer than the limit, so one byte past it decides every comparison.
        let cut = |bound: &[u8]| bound.len().min(MAX_NAME_BYTES + 1);
        let rows = NameRange::new(&rows.start[..cut(rows.start)], &rows.end[..cut(rows.end)]);
        if !rows.is_empty() {
            self.begin(DELETE_ROWS, rows.start, rows.end, 0)?;
        }
        Ok(())
    }

    /// Adds a mutation from another batch.
    pub fn push(&mut self, mutation: Mutation<'_>) -> Result<()> {
        match mutation {
            Mutation::Put(entry) if entry.timestamp == SENTINEL_TIMESTAMP => {
                self.put_sentinel(entry.row, entry.column)
            }
            Mutation::Put(entry) => {
                self.put_at(entry.row, entry.column, entry.timestamp, entry.value)
            }
            Mutation::DeleteVersions { row, column, oldest, newest } => {
                self.delete_versions(row, column, oldest..=newest)
            }
            Mutation::DeleteRows(rows) => self.delete_rows(rows),
        }
    }

    #[inline]
    fn push_put(
        &mut self,
        row: &[u8],
        column: &[u8],
        timestamp: Option<Timestamp>,
        parts: &[&[u8]],
    ) -> Result<()> {
        let length = parts.iter().map(|part| part.len()).sum();
        check_cell(row, column)?;
        check_value(length)?;
        let bytes = self.begin(timestamp.map_or(PUT, |_| PUT_AT), row, column, length)?;
        if let Some(timestamp) = timestamp {
            bytes.extend_from_slice(&timestamp.to_le_bytes());
        }
        bytes.extend_from_slice(&(length as u32).to_le_bytes());
        parts.iter().for_each(|part| bytes.extend_from_slice(part));
        Ok(())
    }

    /// Writes the tag and the two names with which every mutation starts.
    #[inline]
    fn begin(&mut self, tag: u8, first: &[u8], second: &[u8], more: usize) -> Result<&mut Vec<u8>> {
        const MOST_FRAMING_BYTES: usize = 21;
        let bytes = &mut self.0.bytes;
        let size = MOST_FRAMING_BYTES + first.len() + second.len() + more;
        require!(bytes.len() + size <= MAX_BATCH_BYTES, "a batch may hold {MAX_BATCH_BYTES} bytes");
        bytes.reserve(size);
        bytes.push(tag);
        push_name(bytes, first);
        push_name(bytes, second);
        self.0.mutations += 1;
        Ok(bytes)
    }
}

#[inline]
fn push_name(bytes: &mut Vec<u8>, name: &[u8]) {
    bytes.extend_from_slice(&(name.len() as u16).to_le_bytes());
    bytes.extend_from_slice(name);
}
