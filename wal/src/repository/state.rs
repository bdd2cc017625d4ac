//! What a repository holds in memory.
//!
//! The records lie in a list that a checkpoint can copy cheaply, and a separate index finds them.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{Record, Records, Update};

pub(super) const MAX_RECORDS: usize = u32::MAX as usize;

pub(super) struct State<T> {
    pub(super) records: Records<T>,
    pub(super) swap_locations: BTreeSet<String>,
    index: HashTable<Slot>,
    hasher: DefaultHashBuilder,
}

/// With its hash in the slot, the index grows without visiting the records.
#[derive(Clone, Copy)]
struct Slot {
    hash: ShortHash,
    position: u32,
}

#[derive(Clone, Copy, PartialEq)]
struct ShortHash(u32);

impl ShortHash {
    /// The table takes its bucket from the low bits and its tag from the high ones.
    fn widened(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

impl Slot {
    fn holds<T, Q>(&self, records: &Records<T>, hash: ShortHash, id: &Q) -> bool
    where
        T: Record<Id: Borrow<Q>>,
        Q: Eq + ?Sized,
    {
        self.hash == hash && records.at(self.position as usize).id().borrow() == id
    }
}

impl<T: Record> State<T> {
    pub(super) fn new() -> Self {
        let (index, hasher) = Default::default();
        Self { records: Records::new(), swap_locations: BTreeSet::new(), index, hasher }
    }

    pub(super) fn get<Q: Hash + Eq + ?Sized>(&self, id: &Q) -> Option<&Arc<T>>
    where
        T::Id: Borrow<Q>,
    {
        let hash = self.hash(id);
        let slot = self.index.find(hash.widened(), |slot| slot.holds(&self.records, hash, id))?;
        Some(self.records.at(slot.position as usize))
    }

    /// Serves live updates and replay alike, so that the two cannot disagree.
    #[inline]
    pub(super) fn apply(&mut self, update: Update<T>) {
        match update {
            Update::Create(record) | Update::Update(record) => self.put(record),
            Update::Delete(id) => self.remove(&id),
            Update::SwapOut { id, location } => {
                self.remove(&id);
                self.swap_locations.insert(location);
            }
            Update::SwapIn { record, location } => {
                self.put(record);
                self.swap_locations.remove(&location);
            }
            Update::SwapFileDeleted(location) => {
                self.swap_locations.remove(&location);
            }
            Update::SwapFileRenamed { from, to } => {
                self.swap_locations.remove(&from);
                self.swap_locations.insert(to);
            }
        }
    }

    #[inline]
    fn put(&mut self, record: T) {
        let hash = self.hash(record.id());
        let holds = |slot: &Slot| slot.holds(&self.records, hash, record.id());
        match self.index.entry(hash.widened(), holds, |slot| slot.hash.widened()) {
            Entry::Occupied(slot) => {
                drop(self.records.replace(slot.get().position as usize, Arc::new(record)))
            }
            Entry::Vacant(slot) => {
                slot.insert(Slot { hash, position: self.records.len() as u32 });
                self.records.push(Arc::new(record));
            }
        }
    }

    /// Fills the hole with the last record.
    fn remove(&mut self, id: &T::Id) {
        let hash = self.hash(id);
        let Ok(slot) =
            self.index.find_entry(hash.widened(), |slot| slot.holds(&self.records, hash, id))
        else {
            return;
        };
        let hole = slot.remove().0.position;
        let last = self.records.pop().expect("an indexed record exists");
        let last_position = self.records.len() as u32;
        if hole != last_position {
            let moved = self
                .index
                .find_mut(self.hash(last.id()).widened(), |slot| slot.position == last_position);
            moved.expect("each record is indexed").position = hole;
            self.records.replace(hole as usize, last);
        }
    }

    fn hash<Q: Hash + ?Sized>(&self, id: &Q) -> ShortHash {
        ShortHash(self.hasher.hash_one(id) as u32)
    }
}
