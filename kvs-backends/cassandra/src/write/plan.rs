//! Turns mutations into statements, with their write times and the order in which they must go.
//!
//! No write time comes from a clock. A put has its version's timestamp, and a delete the highest that
//! it covers, so a repeated or delayed request changes nothing. Every change to a sentinel has a
//! number from a counter, since sentinels are the one kind of version that comes back.

use std::collections::HashMap;

use stratal_kvs_api::{Entry, SENTINEL_TIMESTAMP, Timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Action<'a> {
    Put(&'a [u8]),
    /// Of the versions from this timestamp on.
    Delete(Timestamp),
}

/// One statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Change<'a> {
    pub(super) row: &'a [u8],
    pub(super) column: &'a [u8],
    /// The version to put, or the newest to delete.
    pub(super) timestamp: Timestamp,
    pub(super) action: Action<'a>,
}

/// The changes to one table, in the caller's order.
#[derive(Debug, Default)]
pub(super) struct Plan<'a> {
    changes: Vec<Change<'a>>,
}

impl<'a> Plan<'a> {
    pub(super) fn put(&mut self, Entry { row, column, timestamp, value }: Entry<'a>) {
        self.changes.push(Change { row, column, timestamp, action: Action::Put(value) });
    }

    pub(super) fn delete(
        &mut self,
        row: &'a [u8],
        column: &'a [u8],
        oldest: Timestamp,
        newest: Timestamp,
    ) {
        let delete =
            |oldest, timestamp| Change { row, column, timestamp, action: Action::Delete(oldest) };
        if (oldest..=newest).contains(&SENTINEL_TIMESTAMP) {
            self.changes.push(delete(SENTINEL_TIMESTAMP, SENTINEL_TIMESTAMP));
        }
        if newest >= 0 {
            self.changes.push(delete(oldest.max(0), newest));
        }
    }

    /// Each round must be acknowledged before the next is sent.
    ///
    /// Tombstones expire. If a replica that lacks a version missed one that covers it and an older
    /// one, the older would then show. So the newest version of a range goes in a round after the
    /// others, and each delete in a round after the cell's earlier changes.
    pub(super) fn into_rounds(self) -> Vec<Vec<Change<'a>>> {
        if self.changes.iter().all(|change| matches!(change.action, Action::Put(_))) {
            return vec![self.changes];
        }
        let mut by_cell = HashMap::<_, Vec<Change<'a>>>::new();
        for change in self.changes {
            let changes = by_cell.entry((change.row, change.column)).or_default();
            match changes.last_mut() {
                Some(last) if last.adjoins(&change) => last.timestamp = change.timestamp,
                _ => changes.push(change),
            }
        }
        let mut rounds = Vec::new();
        for changes in by_cell.into_values() {
            let steps: Vec<_> = changes.iter().flat_map(Change::steps).collect();
            let both_put = |a: &Change<'_>, b: &Change<'_>| {
                matches!((a.action, b.action), (Action::Put(_), Action::Put(_)))
            };
            for (round, together) in steps.chunk_by(both_put).enumerate() {
                rounds.resize_with(rounds.len().max(round + 1), Vec::new);
                rounds[round].extend_from_slice(together);
            }
        }
        rounds
    }
}

impl<'a> Change<'a> {
    pub(super) fn is_of_sentinel(&self) -> bool {
        self.timestamp == SENTINEL_TIMESTAMP
    }

    /// Whether two deletes make one range, and so can share a tombstone.
    fn adjoins(&self, next: &Self) -> bool {
        matches!(self.action, Action::Delete(_))
            && !self.is_of_sentinel()
            && next.action == Action::Delete(self.timestamp.saturating_add(1))
    }

    fn steps(&self) -> impl Iterator<Item = Self> + use<'a> {
        let is_range = matches!(self.action, Action::Delete(oldest) if oldest < self.timestamp);
        is_range.then(|| Self { timestamp: self.timestamp - 1, ..*self }).into_iter().chain([*self])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sentinel_goes_first_and_the_newest_version_last() {
        let mut plan = Plan::default();
        plan.put(Entry { row: b"r", column: b"c", timestamp: -1, value: b"" });
        (3..=9).for_each(|at| plan.delete(b"r", b"c", at, at));
        plan.delete(b"r", b"c", 11, 11);
        plan.delete(b"other", b"c", i64::MIN, 0);
        let rounds = plan.into_rounds();
        let of = |row: &[u8]| -> Vec<_> {
            let each =
                rounds.iter().filter_map(|round| round.iter().find(|change| change.row == row));
            each.map(|change| (change.action, change.timestamp)).collect()
        };
        let [put, from_3, from_11] = [Action::Put(b""), Action::Delete(3), Action::Delete(11)];
        assert_eq!(of(b"r"), [(put, -1), (from_3, 8), (from_3, 9), (from_11, 11)]);
        assert_eq!(of(b"other"), [(Action::Delete(-1), -1), (Action::Delete(0), 0)]);
    }
}
