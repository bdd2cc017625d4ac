//! The primary key index: a key to one record.

use std::sync::Arc;

use super::{Entry, Structure, combine, hash_value, hash_values};
use crate::encoding::{mask, width_of};
use crate::schema::{Key, Path};
use crate::{Ordinal, Record, Records, Result, State, Value};

/// Finds a record by its key. See [`Records::primary_key_index`].
#[derive(Clone, Debug)]
pub struct PrimaryKeyIndex<'a> {
    pub(super) records: Records<'a>,
    pub(super) entry: Arc<Entry<Slots>>,
    pub(super) slots: Arc<Slots>,
}

impl<'a> PrimaryKeyIndex<'a> {
    /// The record with that key; of several, the one with the lowest ordinal.
    ///
    /// # Errors
    /// [`Error::Schema`](crate::Error::Schema) if the values do not fit the key's fields.
    #[inline]
    pub fn find(&self, key: &[Value]) -> Result<Option<Record<'a>>> {
        let wanted = self.entry.key.fit(key)?;
        let hash = hash_values(wanted.iter().copied());
        let found = self
            .slots
            .probe(hash, |held| self.entry.key.matches(self.records.state, held, &wanted));
        Ok(found.ok().map(|index| self.records.at(self.slots.ordinal(index))))
    }

    /// The memory that the index takes.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.slots.slots) + size_of_val(&*self.slots.duplicates)
    }

    /// A record's key.
    pub fn key_of(&self, record: Record<'a>) -> Vec<Value<'a>> {
        self.entry.key.values(self.records.state, record.ordinal()).collect()
    }

    /// The records whose key is also that of a record with a lower ordinal.
    pub fn duplicates(&self) -> impl ExactSizeIterator<Item = Record<'a>> {
        self.slots.duplicates.iter().map(|&ordinal| self.records.at(ordinal))
    }
}

/// A table with linear probing. A slot is 0, or an ordinal plus one under as much of its hash as fits.
#[derive(Clone, Debug)]
pub(super) struct Slots {
    slots: Vec<u32>,
    ordinal_mask: u32,
    /// Kept outside the table, where a common key would make every probe long.
    duplicates: Vec<Ordinal>,
}

impl Slots {
    #[inline]
    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline]
    fn after(&self, index: usize) -> usize {
        if index + 1 == self.slots.len() { 0 } else { index + 1 }
    }

    #[inline]
    fn ordinal(&self, index: usize) -> Ordinal {
        (self.slots[index] & self.ordinal_mask) - 1
    }

    /// The slot of the record that `wanted` accepts, or else the empty slot that ends the search.
    #[inline]
    fn probe(&self, hash: u64, wanted: impl Fn(Ordinal) -> bool) -> Result<usize, usize> {
        let mut index = self.home(hash);
        loop {
            match self.slots[index] {
                0 => return Err(index),
                slot if (slot ^ hash as u32) & !self.ordinal_mask == 0
                    && wanted(self.ordinal(index)) =>
                {
                    return Ok(index);
                }
                _ => index = self.after(index),
            }
        }
    }

    #[inline]
    fn insert(&mut self, state: &State, key: &Key, hash: u64, mut ordinal: Ordinal) {
        let found = self.probe(hash, |held| key.values(state, held).eq(key.values(state, ordinal)));
        if let Ok(index) = found {
            self.duplicates.push(ordinal.max(self.ordinal(index)));
            ordinal = ordinal.min(self.ordinal(index));
        }
        let (Ok(index) | Err(index)) = found;
        self.slots[index] = hash as u32 & !self.ordinal_mask | (ordinal + 1);
    }

    /// Empties a slot, and moves back the later ones that could no longer be found.
    fn remove(&mut self, mut hole: usize, hash_of: impl Fn(Ordinal) -> u64) {
        let mut index = self.after(hole);
        while self.slots[index] != 0 {
            let steps_from = |start: usize| (index + self.slots.len() - start) % self.slots.len();
            if steps_from(self.home(hash_of(self.ordinal(index)))) >= steps_from(hole) {
                self.slots[hole] = self.slots[index];
                hole = index;
            }
            index = self.after(index);
        }
        self.slots[hole] = 0;
    }
}

impl Structure for Slots {
    const THROUGH_COLLECTIONS: bool = false;

    fn build(state: &State, key: &Key) -> Self {
        let records = state.table(key.table);
        let end = records.table.populated.end() as u64;
        let mut built = Self {
            slots: vec![0; records.len() * 5 / 4 + 8],
            ordinal_mask: mask(width_of(end + end / 4)) as u32,
            duplicates: Vec::new(),
        };
        let mut hashes = vec![0; records.len()];
        for path in &key.paths {
            hash_path(records, path, &mut hashes);
        }
        for (record, hash) in records.table.populated.iter().zip(hashes) {
            built.insert(state, key, hash, record);
        }
        built
    }

    fn updated(
        &self,
        key: &Key,
        old: &State,
        new: &State,
        removed: &[Ordinal],
        added: &[Ordinal],
    ) -> Option<Self> {
        let table = &new.tables[key.table];
        let load_percent = table.len * 100 / self.slots.len();
        if !(25..=88).contains(&load_percent)
            || table.populated.end() > self.ordinal_mask as usize
            || removed.len() > table.len / 8
        {
            return None;
        }
        let mut next = Self { slots: self.slots.clone(), duplicates: Vec::new(), ..*self };
        let old_hash = |ordinal| hash_values(key.values(old, ordinal));
        for &ordinal in removed.iter().filter(|gone| self.duplicates.binary_search(gone).is_err()) {
            next.remove(next.probe(old_hash(ordinal), |held| held == ordinal).ok()?, old_hash);
        }
        for &ordinal in
            self.duplicates.iter().filter(|&&kept| table.populated.contains(kept)).chain(added)
        {
            next.insert(new, key, hash_values(key.values(new, ordinal)), ordinal);
        }
        next.duplicates.sort_unstable();
        Some(next)
    }
}

/// Mixes each record's value at `path` into its hash.
fn hash_path(records: Records, path: &Path, hashes: &mut [u64]) {
    let (state, field) = (records.state, path.steps[0].1);
    let hash_from = |step, ordinal| hash_value(path.value_from(state, step, ordinal));
    // Where many records share few targets, each target is hashed once.
    let shared = records.target(field).map(|target| target.table.populated.end());
    let shared = shared.filter(|&targets| targets < records.len() / 2).unwrap_or(0);
    let by_target: Vec<_> = (0..shared as Ordinal).map(|target| hash_from(1, target)).collect();
    for (record, hash) in records.iter().zip(hashes) {
        let next = match record.value(field) {
            Value::Reference(target) => {
                by_target.get(target as usize).copied().unwrap_or_else(|| hash_from(1, target))
            }
            value => hash_value(value),
        };
        *hash = combine(*hash, next);
    }
}
