//! Deleted versions of one cell.
//!
//! They travel among the cell's entries as the value of a *marker*. It is there twice, above and
//! below every version, so that a walk in either direction meets it first.

use stratal_kvs_api::Timestamp;

pub(crate) const LEADING_MARKER: Timestamp = i64::MAX;
pub(crate) const TRAILING_MARKER: Timestamp = i64::MIN;

#[inline(always)]
pub(crate) fn is_marker(timestamp: Timestamp) -> bool {
    timestamp == LEADING_MARKER || timestamp == TRAILING_MARKER
}

/// Disjoint inclusive ranges of timestamps, in ascending order.
#[derive(Clone, Debug, Default)]
pub(crate) struct DeletedVersions(Vec<(Timestamp, Timestamp)>);

impl DeletedVersions {
    /// The number of ranges.
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn insert(&mut self, mut oldest: Timestamp, mut newest: Timestamp) {
        let from = self.0.partition_point(|range| range.1 < oldest.saturating_sub(1));
        let to = self.0.partition_point(|range| range.0 <= newest.saturating_add(1));
        if from < to {
            (oldest, newest) = (oldest.min(self.0[from].0), newest.max(self.0[to - 1].1));
        }
        self.0.splice(from..to.max(from), [(oldest, newest)]);
    }

    pub(crate) fn insert_all(&mut self, other: &Self) {
        other.0.iter().for_each(|&(oldest, newest)| self.insert(oldest, newest));
    }

    /// If `timestamp` is deleted, the oldest timestamp of its range.
    #[inline]
    pub(crate) fn covering(&self, timestamp: Timestamp) -> Option<Timestamp> {
        let (oldest, _) = *self.0.get(self.0.partition_point(|range| range.1 < timestamp))?;
        (oldest <= timestamp).then_some(oldest)
    }

    /// Appends a marker's value: each range as two little-endian numbers.
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        let numbers = self.0.iter().flat_map(|&(oldest, newest)| [oldest, newest]);
        out.extend(numbers.flat_map(i64::to_le_bytes));
    }

    pub(crate) fn insert_encoded(&mut self, marker: &[u8]) {
        for [oldest, newest] in marker.as_chunks().0.as_chunks().0 {
            self.insert(i64::from_le_bytes(*oldest), i64::from_le_bytes(*newest));
        }
    }
}
