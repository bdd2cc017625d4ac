//! What a repository holds in memory.
//!
//! The records lie in a list that a checkpoint can copy cheaply, and a separate index finds them.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::mem;
use std::sync::Arc;

use foldhash::quality::RandomState;

use super::backlog::Usage;
use super::index::Index;
use crate::format::{Header, RECORD_PREFIX_BYTES, Tag};
use crate::{Record, Records, Update};

/// How many ids have their index slots loaded together.
const WARMED_IDS: usize = 128;

pub(super) struct State<T> {
    pub(super) records: Records<T>,
    pub(super) swap_locations: BTreeSet<String>,
    pub(super) usage: Usage,
    /// For each of `records`, the size of the last entry that held it whole.
    entry_bytes: Vec<u32>,
    index: Index,
    hasher: RandomState,
}

/// An update that is ready to apply.
///
/// Its record is allocated already, which keeps that work outside the lock.
pub(super) struct Change<T: Record> {
    pub(super) update: Update<Arc<T>>,
    entry_bytes: u32,
    is_edit: bool,
}

impl<T: Record> Change<T> {
    #[inline]
    pub(super) fn new(update: Update<T>) -> Self {
        Self { update: update.into_shared(), entry_bytes: 0, is_edit: false }
    }

    /// Notes how the update is stored.
    #[inline]
    pub(super) fn measure(&mut self, entry: &[u8]) {
        self.entry_bytes = (RECORD_PREFIX_BYTES + entry.len()) as u32;
        self.is_edit = entry.first() == Some(&(Tag::Edit as u8));
    }
}

impl<T: Record> State<T> {
    pub(super) fn new() -> Self {
        let (swap_locations, usage, entry_bytes, hasher) = Default::default();
        Self {
            records: Records::new(),
            swap_locations,
            usage,
            entry_bytes,
            index: Index::new(),
            hasher,
        }
    }

    pub(super) fn get<Q: Hash + Eq + ?Sized>(&self, id: &Q) -> Option<&Arc<T>>
    where
        T::Id: Borrow<Q>,
    {
        self.find(self.hash(id), id).map(|position| self.records.at(position))
    }

    /// Takes one frame's changes. It serves live updates and replay alike, so they cannot disagree.
    pub(super) fn apply(&mut self, batch: &mut Vec<Change<T>>) {
        if batch.is_empty() {
            return;
        }
        let entry_bytes: u64 = batch.iter().map(|change| u64::from(change.entry_bytes)).sum();
        let Usage { live_bytes, obsolete_bytes } = self.usage;
        let all_bytes = live_bytes + obsolete_bytes + Header::BYTES as u64 + entry_bytes;
        let mut rest = batch.drain(..);
        while !rest.as_slice().is_empty() {
            let ids = rest.as_slice().iter().take(WARMED_IDS).filter_map(|it| it.update.id());
            self.index.warm(ids.map(|id| self.hash(id)));
            rest.by_ref().take(WARMED_IDS).for_each(|change| self.apply_one(change));
        }
        self.usage.obsolete_bytes = all_bytes - self.usage.live_bytes;
    }

    #[inline]
    fn apply_one(&mut self, Change { update, entry_bytes, is_edit }: Change<T>) {
        match update {
            Update::Create(record) | Update::Update(record) => {
                let position = self.put(record);
                if !is_edit {
                    self.resize(position, entry_bytes);
                }
            }
            Update::Delete(id) => self.remove(&id),
            Update::SwapOut { id, location } => {
                self.remove(&id);
                self.swap_locations.insert(location);
            }
            Update::SwapIn { record, location } => {
                let position = self.put(record);
                self.resize(position, entry_bytes);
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

    /// Returns the record's position.
    #[inline]
    fn put(&mut self, record: Arc<T>) -> usize {
        let hash = self.hash(record.id());
        if let Some(position) = self.find(hash, record.id()) {
            self.records.replace(position, record);
            return position;
        }
        let position = self.records.len();
        self.index.insert(hash, position);
        self.records.push(record);
        self.entry_bytes.push(0);
        position
    }

    #[inline]
    fn resize(&mut self, position: usize, entry_bytes: u32) {
        let before = mem::replace(&mut self.entry_bytes[position], entry_bytes);
        self.usage.live_bytes = self.usage.live_bytes + u64::from(entry_bytes) - u64::from(before);
    }

    /// Fills the hole with the last record.
    fn remove(&mut self, id: &T::Id) {
        let hash = self.hash(id);
        let Some(hole) = self.find(hash, id) else { return };
        self.index.remove(hash, hole);
        self.usage.live_bytes -= u64::from(self.entry_bytes.swap_remove(hole));
        let last = self.records.pop().expect("an indexed record exists");
        if hole < self.records.len() {
            let hash = self.hash(last.id());
            self.index.remove(hash, self.records.len());
            self.index.insert(hash, hole);
            self.records.replace(hole, last);
        }
    }

    #[inline]
    fn find<Q: Eq + ?Sized>(&self, hash: u32, id: &Q) -> Option<usize>
    where
        T::Id: Borrow<Q>,
    {
        self.index.find(hash, |position| self.records.at(position).id().borrow() == id)
    }

    #[inline]
    fn hash<Q: Hash + ?Sized>(&self, id: &Q) -> u32 {
        self.hasher.hash_one(id) as u32
    }
}
