//! Several cursors as one.

use std::cmp::Ordering;

use crate::{Cursor, KeyRef, Result};

/// Moves in one direction. Equal keys come in the order of their cursors, or its reverse.
#[derive(Debug)]
pub(crate) struct Merge {
    cursors: Vec<Cursor>,
    /// A binary heap of the cursors that are on an entry. The current one is first.
    heap: Vec<usize>,
    is_reverse: bool,
}

impl Merge {
    pub(crate) fn new(cursors: Vec<Cursor>, is_reverse: bool) -> Self {
        Self { heap: Vec::with_capacity(cursors.len()), cursors, is_reverse }
    }

    /// Moves to the first entry from `start`, or in reverse to the last before `end`. A group that
    /// lies outside the two is not read.
    pub(crate) fn seek(
        &mut self,
        start: Option<KeyRef<'_>>,
        end: Option<KeyRef<'_>>,
    ) -> Result<()> {
        self.heap.clear();
        for (number, cursor) in self.cursors.iter_mut().enumerate() {
            let found = match (self.is_reverse, start, end) {
                (false, _, Some(_)) if cursor.group().first_key() >= end => false,
                (true, Some(_), _) if cursor.group().last_key() < start => false,
                (false, Some(start), _) => cursor.seek(start)?,
                (false, None, _) => cursor.seek_first()?,
                (true, _, Some(end)) => cursor.seek_before(end)?,
                (true, _, None) => cursor.seek_last()?,
            };
            if found {
                self.heap.push(number);
            }
        }
        (0..self.heap.len() / 2).rev().for_each(|slot| self.sift_down(slot));
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn current(&self) -> Option<&Cursor> {
        self.heap.first().map(|&number| &self.cursors[number])
    }

    #[inline(always)]
    pub(crate) fn step(&mut self) -> Result<()> {
        let Some(&number) = self.heap.first() else { return Ok(()) };
        let cursor = &mut self.cursors[number];
        if !if self.is_reverse { cursor.retreat()? } else { cursor.advance()? } {
            self.heap.swap_remove(0);
        }
        if self.heap.len() > 1 {
            self.sift_down(0);
        }
        Ok(())
    }

    /// Leaves the merge on no entry.
    pub(crate) fn stop(&mut self) {
        self.heap.clear();
    }

    fn sift_down(&mut self, mut slot: usize) {
        loop {
            let mut child = 2 * slot + 1;
            if child + 1 < self.heap.len() && self.precedes(child + 1, child) {
                child += 1;
            }
            if child >= self.heap.len() || !self.precedes(child, slot) {
                return;
            }
            self.heap.swap(slot, child);
            slot = child;
        }
    }

    #[inline]
    fn precedes(&self, slot: usize, other: usize) -> bool {
        let (a, b) = (self.heap[slot], self.heap[other]);
        let order = self.cursors[a].key().cmp(&self.cursors[b].key()).then(a.cmp(&b));
        order == if self.is_reverse { Ordering::Greater } else { Ordering::Less }
    }
}
