//! One table's part of a memtable.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};
use parking_lot::Mutex;
use stratal_kvs_api::{Mutation, Timestamp};

use super::batches::{Arrival, Batches};
use super::order::{Order, SortedCell};
use crate::name::{Names, compare_cells, upper_bound};
use crate::tombstones::{DeletedRows, DeletedVersions};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Version {
    pub timestamp: Timestamp,
    pub arrival: Arrival,
}

/// A cell. Most are written once, and then need no history.
#[derive(Debug)]
pub(crate) struct Slot {
    /// The cell's first mutation, which holds its names.
    first: Version,
    history: Option<Box<History>>,
}

#[derive(Debug, Default)]
struct History {
    /// Oldest first.
    versions: VecDeque<Version>,
    deleted: DeletedVersions,
}

#[derive(Debug)]
pub(crate) struct Cells {
    hasher: DefaultHashBuilder,
    /// Half of a cell's hash, and the number of its slot.
    index: HashTable<(u32, u32)>,
    slots: Vec<Slot>,
    pub(super) order: Arc<Mutex<Order>>,
    /// These also cover the versions here that arrived before them.
    pub deleted_rows: DeletedRows,
    pub has_markers: bool,
    pub oldest_timestamp: Timestamp,
    pub newest_timestamp: Timestamp,
}

impl Default for Cells {
    fn default() -> Self {
        Self {
            hasher: DefaultHashBuilder::default(),
            index: HashTable::new(),
            slots: Vec::new(),
            order: Arc::default(),
            deleted_rows: DeletedRows::default(),
            has_markers: false,
            oldest_timestamp: Timestamp::MAX,
            newest_timestamp: Timestamp::MIN,
        }
    }
}

impl Cells {
    #[inline]
    pub(super) fn apply(&mut self, batches: &Batches, mutation: Mutation<'_>, arrival: Arrival) {
        match mutation {
            Mutation::Put(entry) => {
                let version = Version { timestamp: entry.timestamp, arrival };
                self.oldest_timestamp = self.oldest_timestamp.min(entry.timestamp);
                self.newest_timestamp = self.newest_timestamp.max(entry.timestamp);
                let slot = self.slot_for(batches, (entry.row, entry.column), version);
                if slot.first.arrival != arrival {
                    slot.history().put(version);
                }
            }
            Mutation::DeleteVersions { row, column, oldest, newest } => {
                self.has_markers = true;
                // If the cell is new, this makes up a version and deletes it again.
                let version = Version { timestamp: oldest, arrival };
                self.slot_for(batches, (row, column), version).history().delete(oldest, newest);
            }
            Mutation::DeleteRows(rows) => {
                self.deleted_rows.insert(rows.start, upper_bound(rows.end), arrival);
            }
        }
    }

    #[inline]
    pub(crate) fn find(&self, batches: &Batches, names: Names<'_>) -> Option<&Slot> {
        let hash = self.hasher.hash_one(names) as u32;
        let is_match = matcher(&self.slots, batches, hash, names);
        self.index.find(widen(hash), is_match).map(|&(_, number)| self.slot(number))
    }

    #[inline]
    pub(super) fn slot(&self, number: u32) -> &Slot {
        &self.slots[number as usize]
    }

    /// The cells after the first `count`, in the order in which they came.
    pub(super) fn names_from(&self, count: usize) -> Vec<SortedCell> {
        let cells = self.slots[count..].iter().zip(count as u32..);
        cells.map(|(slot, number)| SortedCell { names: slot.first.arrival, slot: number }).collect()
    }

    #[inline]
    fn slot_for(&mut self, batches: &Batches, names: Names<'_>, first: Version) -> &mut Slot {
        let hash = self.hasher.hash_one(names) as u32;
        let is_match = matcher(&self.slots, batches, hash, names);
        let number = match self.index.entry(widen(hash), is_match, |&(hash, _)| widen(hash)) {
            Entry::Occupied(found) => found.get().1 as usize,
            Entry::Vacant(vacant) => {
                vacant.insert((hash, self.slots.len() as u32));
                self.slots.push(Slot { first, history: None });
                self.slots.len() - 1
            }
        };
        &mut self.slots[number]
    }
}

/// The hash table takes its position from the low bits and its tag from the high ones.
#[inline(always)]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[inline(always)]
fn matcher<'a>(
    slots: &'a [Slot],
    batches: &'a Batches,
    hash: u32,
    names: Names<'a>,
) -> impl Fn(&(u32, u32)) -> bool {
    move |&(found, number)| {
        found == hash
            && compare_cells(batches.names_at(slots[number as usize].first.arrival), names).is_eq()
    }
}

impl Slot {
    /// The versions below `bound` that came after `deleted_at`, newest first.
    #[inline]
    pub(crate) fn versions(
        &self,
        bound: Timestamp,
        deleted_at: Option<Arrival>,
    ) -> impl Iterator<Item = Version> {
        let is_below = move |version: &Version| version.timestamp < bound;
        let only = self.history.is_none().then_some(self.first).filter(is_below);
        let listed = self.history.iter().flat_map(move |history| {
            history.versions.range(..history.versions.partition_point(is_below)).rev().copied()
        });
        only.into_iter().chain(listed).filter(move |version| Some(version.arrival) > deleted_at)
    }

    #[inline(always)]
    pub(super) fn touch(&self) -> u8 {
        self.first.timestamp as u8 ^ u8::from(self.history.is_some())
    }

    /// The versions that are deleted in older layers.
    #[inline]
    pub(crate) fn deleted(&self) -> Option<&DeletedVersions> {
        self.history.as_ref().map(|history| &history.deleted).filter(|deleted| !deleted.is_empty())
    }

    fn history(&mut self) -> &mut History {
        let first = self.first;
        self.history
            .get_or_insert_with(|| Box::new(History { versions: [first].into(), ..<_>::default() }))
    }
}

impl History {
    fn put(&mut self, version: Version) {
        match self.versions.binary_search_by_key(&version.timestamp, |old| old.timestamp) {
            Ok(index) => self.versions[index] = version,
            Err(index) => self.versions.insert(index, version),
        }
    }

    fn delete(&mut self, oldest: Timestamp, newest: Timestamp) {
        let from = self.versions.partition_point(|version| version.timestamp < oldest);
        let to = self.versions.partition_point(|version| version.timestamp <= newest);
        self.versions.drain(from..to.max(from));
        self.deleted.insert(oldest, newest);
    }
}
