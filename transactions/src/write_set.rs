//! A transaction's writes, before it commits.
//!
//! Writes are a log, with a sorted index to each key's last entry. A length of the log therefore
//! names a past state: a cursor reads as of one, and a failed step is undone back to one.

use std::collections::BTreeMap;
use std::ops::Bound;

use bytes::{Bytes, BytesMut};
use smallvec::SmallVec;

use crate::kvs::WriteBatch;
use crate::merge::Merge;
use crate::table::TableId;
use crate::{KeyRange, Table};

/// About what the log and the index take for a write, beside its key and value.
pub(crate) const OVERHEAD_BYTES: usize = 128;
const MAX_CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub(crate) enum Write {
    /// A value, or with `None` a deletion.
    Set(Option<Bytes>),
    Merge(Merge),
}

#[derive(Debug)]
struct LogEntry {
    table: u32,
    key: Bytes,
    write: Write,
    /// The same key's entry before this one.
    previous: Option<u32>,
}

impl LogEntry {
    fn size_bytes(&self) -> usize {
        let value = match &self.write {
            Write::Set(Some(value)) | Write::Merge(Merge::Min(value) | Merge::Max(value)) => {
                value.len()
            }
            _ => 0,
        };
        self.key.len() + value + OVERHEAD_BYTES
    }
}

#[derive(Debug, Default)]
pub(crate) struct WriteSet {
    log: Vec<LogEntry>,
    tables: SmallVec<[(Table, BTreeMap<Bytes, u32>); 4]>,
    /// Keys and values are cut from shared chunks, to spare an allocation for each.
    chunk: BytesMut,
    size_bytes: usize,
}

impl WriteSet {
    pub(crate) fn len(&self) -> usize {
        self.log.len()
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    pub(crate) fn copy(&mut self, bytes: &[u8]) -> Bytes {
        if self.chunk.capacity() < bytes.len() {
            let chunk_bytes = self.size_bytes.clamp(512, MAX_CHUNK_BYTES);
            if bytes.len() > chunk_bytes / 2 {
                return Bytes::copy_from_slice(bytes);
            }
            self.chunk = BytesMut::with_capacity(chunk_bytes);
        }
        self.chunk.extend_from_slice(bytes);
        self.chunk.split().freeze()
    }

    pub(crate) fn push(&mut self, table: &Table, key: &[u8], write: Write) {
        let known = self.tables.iter().position(|(known, _)| known.id == table.id);
        let position = known.unwrap_or_else(|| {
            self.tables.push((table.clone(), BTreeMap::new()));
            self.tables.len() - 1
        });
        let key = self.copy(key);
        let previous = self.tables[position].1.insert(key.clone(), self.log.len() as u32);
        let entry = LogEntry { table: position as u32, key, write, previous };
        self.size_bytes += entry.size_bytes();
        self.log.push(entry);
    }

    /// Undoes all but the first `len` writes.
    pub(crate) fn truncate(&mut self, len: usize) {
        for entry in self.log.drain(len..).rev() {
            self.size_bytes -= entry.size_bytes();
            let index = &mut self.tables[entry.table as usize].1;
            match entry.previous {
                Some(previous) => index.insert(entry.key, previous),
                None => index.remove(&entry.key),
            };
        }
    }

    /// The last write to `key` among the first `as_of`.
    #[inline]
    pub(crate) fn get(&self, table: TableId, key: &[u8], as_of: usize) -> Option<&Write> {
        self.as_of(*self.index(table)?.get(key)?, as_of)
    }

    /// Whether the last write to `key` is a put or a delete.
    pub(crate) fn sets(&self, table: TableId, key: &[u8]) -> bool {
        matches!(self.get(table, key, usize::MAX), Some(Write::Set(_)))
    }

    /// A batch with room for all these writes.
    pub(crate) fn empty_batch(&self) -> WriteBatch {
        WriteBatch::with_capacity(self.size_bytes - self.len() * (OVERHEAD_BYTES - 16))
    }

    /// The written key of `range` that follows `after` in the given direction, with its last write
    /// among the first `as_of`.
    pub(crate) fn next(
        &self,
        table: TableId,
        range: &KeyRange,
        after: Option<&[u8]>,
        reverse: bool,
        as_of: usize,
    ) -> Option<(Bytes, Write)> {
        let index = self.index(table).filter(|_| !range.names().is_empty())?;
        let start = Bound::Included(&range.start[..]);
        let end =
            if range.end.is_empty() { Bound::Unbounded } else { Bound::Excluded(&range.end[..]) };
        let visible = |(key, &last): (&Bytes, &u32)| {
            self.as_of(last, as_of).map(|write| (key.clone(), write.clone()))
        };
        if reverse {
            index
                .range::<[u8], _>((start, after.map_or(end, Bound::Excluded)))
                .rev()
                .find_map(visible)
        } else {
            index.range::<[u8], _>((after.map_or(start, Bound::Excluded), end)).find_map(visible)
        }
    }

    /// Each table with its keys, in order, and their last writes.
    pub(crate) fn tables(
        &self,
    ) -> impl Iterator<Item = (&Table, impl Iterator<Item = (&[u8], &Write)>)> {
        self.tables.iter().map(|(table, index)| {
            (table, index.iter().map(|(key, &last)| (&key[..], &self.log[last as usize].write)))
        })
    }

    #[inline]
    fn index(&self, table: TableId) -> Option<&BTreeMap<Bytes, u32>> {
        self.tables.iter().find(|(known, _)| known.id == table).map(|(_, index)| index)
    }

    fn as_of(&self, mut position: u32, as_of: usize) -> Option<&Write> {
        while position as usize >= as_of {
            position = self.log[position as usize].previous?;
        }
        Some(&self.log[position as usize].write)
    }
}
