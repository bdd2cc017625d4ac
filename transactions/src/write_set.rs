//! A transaction's writes, before it commits.
//!
//! Writes are a log, with a hash index to each key's last entry. A length of the log therefore
//! names a past state: a cursor reads as of one, and a failed step is undone back to one. A table's
//! keys are put in order only once it is scanned, which most writers never ask for.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use smallvec::SmallVec;

use crate::kvs::WriteBatch;
use crate::merge::Merge;
use crate::table::TableId;
use crate::{KeyRange, Table};

/// About what the log and the indexes take for a write, beside its key and value.
pub(crate) const OVERHEAD_BYTES: usize = 128;

#[derive(Clone, Debug)]
pub(crate) enum Write<V> {
    /// A value, or with `None` a deletion.
    Set(Option<V>),
    Merge(Box<Merge>),
}

impl<V> Write<V> {
    fn map<'w, W>(&'w self, convert: impl FnOnce(&'w V) -> W) -> Write<W> {
        match self {
            Self::Set(value) => Write::Set(value.as_ref().map(convert)),
            Self::Merge(merge) => Write::Merge(merge.clone()),
        }
    }
}

impl Write<&[u8]> {
    pub(crate) fn to_owned(&self) -> Write<Vec<u8>> {
        self.map(|value| value.to_vec())
    }
}

/// A part of the set's bytes, which are fewer than 2^32.
type Span = Range<u32>;

#[derive(Debug)]
struct LogEntry {
    hash: u64,
    key: Span,
    write: Write<Span>,
    table: u32,
    /// The same key's entry before this one.
    previous: Option<u32>,
    is_replaced: bool,
}

#[derive(Debug)]
struct TableIndex {
    table: Table,
    by_hash: HashTable<u32>,
    in_order: OnceCell<BTreeMap<Box<[u8]>, u32>>,
}

#[derive(Debug, Default)]
pub(crate) struct WriteSet {
    log: Vec<LogEntry>,
    bytes: Vec<u8>,
    tables: SmallVec<[TableIndex; 2]>,
}

fn slice<'a>(bytes: &'a [u8], span: &Span) -> &'a [u8] {
    &bytes[span.start as usize..span.end as usize]
}

impl WriteSet {
    pub(crate) fn len(&self) -> usize {
        self.log.len()
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.bytes.len() + self.log.len() * OVERHEAD_BYTES
    }

    #[inline]
    pub(crate) fn push(&mut self, table: &Table, key: &[u8], write: Write<&[u8]>) {
        let Self { log, bytes, tables } = self;
        let known = tables.iter().position(|known| known.table.id == table.id);
        let number = known.unwrap_or_else(|| {
            let (by_hash, in_order) = Default::default();
            tables.push(TableIndex { table: table.clone(), by_hash, in_order });
            tables.len() - 1
        });
        let (index, hash, position) = (&mut tables[number], table.id.hash(key), log.len() as u32);
        let is_match = |&at: &u32| slice(bytes, &log[at as usize].key) == key;
        let previous = match index.by_hash.entry(hash, is_match, |&at| log[at as usize].hash) {
            Entry::Occupied(mut last) => Some(std::mem::replace(last.get_mut(), position)),
            Entry::Vacant(slot) => {
                slot.insert(position);
                None
            }
        };
        previous.inspect(|&at| log[at as usize].is_replaced = true);
        if let Some(in_order) = index.in_order.get_mut() {
            in_order.insert(key.into(), position);
        }
        let mut keep = |part: &[u8]| {
            bytes.extend_from_slice(part);
            (bytes.len() - part.len()) as u32..bytes.len() as u32
        };
        let key = keep(key);
        let write = match write {
            Write::Set(value) => Write::Set(value.map(keep)),
            Write::Merge(merge) => {
                // This copy is what makes the operand count towards the size.
                keep(merge.operand());
                Write::Merge(merge)
            }
        };
        log.push(LogEntry { hash, key, write, table: number as u32, previous, is_replaced: false });
    }

    /// Undoes all but the first `len` writes.
    pub(crate) fn truncate(&mut self, len: usize) {
        while self.log.len() > len
            && let Some(entry) = self.log.pop()
        {
            let (index, position) = (&mut self.tables[entry.table as usize], self.log.len() as u32);
            let slot = index.by_hash.find_entry(entry.hash, |&at| at == position);
            let (mut slot, key) = (slot.expect("it was the last"), slice(&self.bytes, &entry.key));
            if let Some(previous) = entry.previous {
                *slot.get_mut() = previous;
                self.log[previous as usize].is_replaced = false;
                index.in_order.get_mut().map(|in_order| in_order.insert(key.into(), previous));
            } else {
                slot.remove();
                index.in_order.get_mut().map(|in_order| in_order.remove(key));
            }
            self.bytes.truncate(entry.key.start as usize);
        }
    }

    /// The last write to `key` among the first `as_of`.
    #[inline]
    pub(crate) fn get(&self, table: TableId, key: &[u8], as_of: usize) -> Option<Write<&[u8]>> {
        let last = self.index(table)?.by_hash.find(table.hash(key), |&at| self.key(at) == key)?;
        self.as_of(*last, as_of)
    }

    /// Whether the last write to `key` is a put or a delete.
    pub(crate) fn sets(&self, table: TableId, key: &[u8]) -> bool {
        matches!(self.get(table, key, usize::MAX), Some(Write::Set(_)))
    }

    /// A batch with room for all these writes.
    pub(crate) fn empty_batch(&self) -> WriteBatch {
        WriteBatch::with_capacity(self.bytes.len() + self.len() * 16 + 256)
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
    ) -> Option<(Vec<u8>, Write<Vec<u8>>)> {
        let index = self.index(table).filter(|_| !range.names().is_empty())?;
        let sort = || index.by_hash.iter().map(|&at| (self.key(at).into(), at)).collect();
        let keys = index.in_order.get_or_init(sort);
        let start = Bound::Included(&range.start[..]);
        let end =
            if range.end.is_empty() { Bound::Unbounded } else { Bound::Excluded(&range.end[..]) };
        let visible =
            |(_, &last)| Some((self.key(last).to_vec(), self.as_of(last, as_of)?.to_owned()));
        if reverse {
            keys.range::<[u8], _>((start, after.map_or(end, Bound::Excluded)))
                .rev()
                .find_map(visible)
        } else {
            keys.range::<[u8], _>((after.map_or(start, Bound::Excluded), end)).find_map(visible)
        }
    }

    /// Each table with its keys and their last writes.
    pub(crate) fn tables(
        &self,
    ) -> impl Iterator<Item = (&Table, impl Iterator<Item = (&[u8], Write<&[u8]>)>)> {
        self.tables.iter().zip(0..).map(|(index, number)| {
            let last = self.log.iter().filter(move |e| e.table == number && !e.is_replaced);
            (&index.table, last.map(|entry| (slice(&self.bytes, &entry.key), self.write(entry))))
        })
    }

    /// The [hash](TableId::hash) of each key.
    pub(crate) fn hashes(&self) -> impl Iterator<Item = u64> {
        self.log.iter().map(|entry| entry.hash)
    }

    #[inline]
    fn index(&self, table: TableId) -> Option<&TableIndex> {
        self.tables.iter().find(|known| known.table.id == table)
    }

    #[inline]
    fn key(&self, position: u32) -> &[u8] {
        slice(&self.bytes, &self.log[position as usize].key)
    }

    #[inline]
    fn write<'w>(&'w self, entry: &'w LogEntry) -> Write<&'w [u8]> {
        entry.write.map(|span| slice(&self.bytes, span))
    }

    fn as_of(&self, mut position: u32, as_of: usize) -> Option<Write<&[u8]>> {
        while position as usize >= as_of {
            position = self.log[position as usize].previous?;
        }
        Some(self.write(&self.log[position as usize]))
    }
}
