//! From the hash of an id to the position of its record.
//!
//! In a large repository each lookup misses the processor's caches, and with a general-purpose table
//! that was a third of an update. This one probes linearly, so a lookup touches one place, which
//! [`Index::warm`] can load for many ids at once.

use std::hint::black_box;
use std::mem;

pub(super) const MAX_RECORDS: usize = u32::MAX as usize;
const MIN_SLOTS: usize = 16;
const SLOTS_PER_CACHE_LINE: usize = 8;

/// With its hash in the slot, the index grows without visiting the records.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    position: u32,
}

impl Slot {
    const EMPTY: Self = Self { hash: u32::MAX, position: u32::MAX };

    fn is_empty(self) -> bool {
        self.position == Self::EMPTY.position
    }
}

pub(super) struct Index {
    /// A power of two of them, at most three quarters used.
    slots: Vec<Slot>,
    used: usize,
}

impl Index {
    pub(super) fn new() -> Self {
        Self { slots: vec![Slot::EMPTY; MIN_SLOTS], used: 0 }
    }

    /// Brings the slots of these hashes into the cache. Nothing waits for one load before the next.
    #[inline]
    pub(super) fn warm(&self, hashes: impl Iterator<Item = u32>) {
        let load = |at| self.slots[self.wrap(at)].hash;
        let homes = hashes.map(|hash| self.home(hash));
        // Many a probe runs on into the next cache line.
        black_box(homes.fold(0, |sum, home| sum ^ load(home) ^ load(home + SLOTS_PER_CACHE_LINE)));
    }

    /// The position with this hash that `is_match` accepts.
    #[inline]
    pub(super) fn find(&self, hash: u32, is_match: impl Fn(usize) -> bool) -> Option<usize> {
        let slot = self.slots[self.probe(hash, is_match)];
        (!slot.is_empty()).then_some(slot.position as usize)
    }

    /// Adds a position that is not there yet.
    #[inline]
    pub(super) fn insert(&mut self, hash: u32, position: usize) {
        if self.used >= self.slots.len() / 4 * 3 {
            self.grow();
        }
        self.place(Slot { hash, position: position as u32 });
        self.used += 1;
    }

    /// Removes a position that is there.
    pub(super) fn remove(&mut self, hash: u32, position: usize) {
        let mut hole = self.probe(hash, |found| found == position);
        let mut at = self.wrap(hole + 1);
        // A probe ends at an empty slot, so each later one whose probe passes the hole moves into it.
        while !self.slots[at].is_empty() {
            let distance = |from: usize| self.wrap(at.wrapping_sub(from));
            if distance(self.home(self.slots[at].hash)) >= distance(hole) {
                self.slots[hole] = self.slots[at];
                hole = at;
            }
            at = self.wrap(at + 1);
        }
        self.slots[hole] = Slot::EMPTY;
        self.used -= 1;
    }

    /// The first slot that matches or is empty.
    #[inline]
    fn probe(&self, hash: u32, is_match: impl Fn(usize) -> bool) -> usize {
        let ends =
            |slot: Slot| slot.is_empty() || slot.hash == hash && is_match(slot.position as usize);
        let mut at = self.home(hash);
        while !ends(self.slots[at]) {
            at = self.wrap(at + 1);
        }
        at
    }

    #[inline]
    fn place(&mut self, slot: Slot) {
        let at = self.probe(slot.hash, |_| false);
        self.slots[at] = slot;
    }

    #[cold]
    fn grow(&mut self) {
        let doubled = vec![Slot::EMPTY; self.slots.len() * 2];
        let old = mem::replace(&mut self.slots, doubled);
        old.into_iter().filter(|slot| !slot.is_empty()).for_each(|slot| self.place(slot));
    }

    /// Slots lie in the order of their hashes, so growing passes through memory once.
    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> u32::BITS) as usize
    }

    #[inline]
    fn wrap(&self, at: usize) -> usize {
        at & (self.slots.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_set_when_hashes_collide_and_wrap_around() {
        let mut rng = fastrand::Rng::with_seed(0);
        let hashes: Vec<_> =
            (0..100).map(|_| [0, u32::MAX, rng.u32(..), rng.u32(..)][rng.usize(..4)]).collect();
        let (mut index, mut set) = (Index::new(), BTreeSet::new());
        for _ in 0..2000 {
            let position = rng.usize(..hashes.len());
            if set.remove(&position) {
                index.remove(hashes[position], position);
            } else {
                set.insert(position);
                index.insert(hashes[position], position);
            }
            for (position, &hash) in hashes.iter().enumerate() {
                assert_eq!(index.find(hash, |it| it == position), set.get(&position).copied());
            }
        }
    }
}
