//! The ranks of one group's scores, as a skip list of counters.
//!
//! The key `(group, level, score)` counts the scores from that one up to the level's next key.
//! Level 0 has every score, each higher level a sixteenth of the one below, chosen by hash, and a
//! key with no score heads each level. Counts change by addition, so writers conflict only where
//! their scores lie close together, or when one of them splits or joins a span that the other is in.

use stratal_transactions::Isolation;

use super::Maintenance;
use crate::Result;
use crate::cursor::RangeScan;
use crate::key_set::{KeyRange, after, successor};
use crate::tuple::pack;

pub(super) const LEVELS: u8 = 6;

pub(super) struct RankedSet<'t> {
    index: Maintenance<'t>,
    group: &'t [u8],
}

impl<'t> RankedSet<'t> {
    pub(super) fn new(index: &Maintenance<'t>, group: &'t [u8]) -> Self {
        Self { index: *index, group }
    }

    pub(super) fn add(&self, score: &[u8], delta: i128) -> Result<()> {
        let before = self.count(0, score)?;
        self.shift(0, score, delta)?;
        let height = xxhash_rust::xxh3::xxh3_64(score).trailing_zeros() / 4;
        for level in 1..LEVELS {
            if u32::from(level) > height {
                self.shift(level, &self.predecessor(level, score)?, delta)?;
                continue;
            }
            // What the score's own key takes over from the key before it, or hands back.
            let moved = if before == 0 {
                let previous = self.predecessor(level, score)?;
                let moved =
                    self.count(level, &previous)? - self.total(level - 1, &previous, score)?;
                self.shift(level, &previous, -moved)?;
                moved
            } else if before + delta == 0 {
                let rest = self.count(level, score)? + delta;
                self.shift(level, &self.predecessor(level, score)?, rest)?;
                -rest
            } else {
                0
            };
            self.shift(level, score, moved + delta)?;
        }
        Ok(())
    }

    /// The count of the scores below `score`.
    pub(super) fn rank_of(&self, score: &[u8]) -> Result<u64> {
        let (mut rank, mut start) = (0, Vec::new());
        for level in (1..LEVELS).rev() {
            let mut keys = self.scan(self.key(level, &start)..successor(&self.key(level, score)));
            // The last span may reach past the score, so the level below looks into it.
            let mut last_span = 0;
            while keys.advance()? {
                rank += std::mem::replace(&mut last_span, keys.counter()?);
                self.score_in(&keys, level).clone_into(&mut start);
            }
        }
        Ok((rank + self.total(0, &start, score)?) as u64)
    }

    /// The score whose span holds `rank`.
    pub(super) fn score_at(&self, rank: u64) -> Result<Option<Vec<u8>>> {
        let (mut remaining, mut start) = (i128::from(rank), Vec::new());
        for level in (0..LEVELS).rev() {
            let mut keys = self.scan(self.key(level, &start)..after(&self.key(level, &[])));
            loop {
                if !keys.advance()? {
                    return Ok(None);
                }
                match keys.counter()? {
                    span if span > remaining => break,
                    span => remaining -= span,
                }
            }
            self.score_in(&keys, level).clone_into(&mut start);
        }
        Ok(Some(start))
    }

    /// The score of the level's last key below `score`, or nothing for its head.
    ///
    /// The commit depends on that key staying the last, and not on its count, which every nearby
    /// writer changes.
    fn predecessor(&self, level: u8, score: &[u8]) -> Result<Vec<u8>> {
        let Maintenance { tx, placement, .. } = self.index;
        let (below, untracked) =
            (self.key(level, &[])..self.key(level, score), tx.inner.reader(Isolation::Snapshot));
        let mut keys = RangeScan::new(
            untracked,
            &self.index.tx.store.tables.totals,
            &placement.ranks,
            &below.into(),
            true,
            None,
        );
        let previous =
            if keys.advance()? { self.score_in(&keys, level).to_vec() } else { Vec::new() };
        self.scan(successor(&self.key(level, &previous))..self.key(level, score)).advance()?;
        self.count(0, &previous)?;
        Ok(previous)
    }

    /// The sum of a level's counts from `start` up to `end`.
    fn total(&self, level: u8, start: &[u8], end: &[u8]) -> Result<i128> {
        let (mut keys, mut total) = (self.scan(self.key(level, start)..self.key(level, end)), 0);
        while keys.advance()? {
            total += keys.counter()?;
        }
        Ok(total)
    }

    fn count(&self, level: u8, score: &[u8]) -> Result<i128> {
        let key = self.index.placement.ranks.key(&self.key(level, score));
        Ok(self.index.tx.inner.counter(&self.index.tx.store.tables.totals, key)?)
    }

    fn shift(&self, level: u8, score: &[u8], delta: i128) -> Result<()> {
        let key = self.index.placement.ranks.key(&self.key(level, score));
        Ok(self.index.tx.inner.add_or_clear(&self.index.tx.store.tables.totals, key, delta)?)
    }

    fn scan(&self, range: KeyRange) -> RangeScan<'t> {
        self.index.scan_ranks(range)
    }

    fn score_in<'k>(&self, keys: &'k RangeScan<'_>, level: u8) -> &'k [u8] {
        &keys.entry().0[self.group.len() + 1 + usize::from(level > 0)..]
    }

    fn key(&self, level: u8, score: &[u8]) -> Vec<u8> {
        key(self.group, level, score)
    }
}

pub(super) fn key(group: &[u8], level: u8, score: &[u8]) -> Vec<u8> {
    let mut key = Vec::with_capacity(group.len() + score.len() + 3);
    key.extend_from_slice(group);
    pack::int(level.into(), &mut key);
    key.extend_from_slice(score);
    key
}
