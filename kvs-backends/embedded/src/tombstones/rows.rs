//! Deleted ranges of rows.

use std::ops::Bound::{Excluded, Included, Unbounded};

use bytes::Bytes;
use rpds::RedBlackTreeMapSync;

use crate::memtable::Arrival;
use crate::name::PAST_LAST_ROW;

/// Disjoint ranges of rows, each with the arrival of the last delete that covered it.
///
/// A clone takes constant time, and is the snapshot that a cursor reads without a lock.
#[derive(Clone, Debug, Default)]
pub(crate) struct DeletedRows(Option<RedBlackTreeMapSync<Bytes, (Bytes, Arrival)>>);

/// Rows from `start` up to `end` that are all deleted, or all not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stretch {
    pub start: Bytes,
    pub end: Bytes,
    pub is_deleted: bool,
}

impl DeletedRows {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn insert(&mut self, start: &[u8], end: &[u8], arrival: Arrival) {
        let [start, end] = [start, end].map(Bytes::copy_from_slice);
        let ranges = self.0.get_or_insert_with(RedBlackTreeMapSync::new_sync);
        let overlapped: Vec<_> = ranges
            .range::<Bytes, _>(..&end)
            .rev()
            .take_while(|(_, (old_end, _))| *old_end > start)
            .map(|(old_start, rest)| (old_start.clone(), rest.clone()))
            .collect();
        for (old_start, (old_end, old_arrival)) in overlapped {
            if old_start < start {
                ranges.insert_mut(old_start, (start.clone(), old_arrival));
            } else {
                ranges.remove_mut(&old_start);
            }
            if old_end > end {
                ranges.insert_mut(end.clone(), (old_end, old_arrival));
            }
        }
        ranges.insert_mut(start, (end, arrival));
    }

    /// When `row` was last deleted, if ever.
    #[inline]
    pub(crate) fn deleted_at(&self, row: &[u8]) -> Option<Arrival> {
        let (_, (end, arrival)) = self.last_starting_by(row)?;
        (row < end.as_ref()).then_some(*arrival)
    }

    /// The stretch in which `row` lies.
    pub(crate) fn stretch_of(&self, row: &[u8]) -> Stretch {
        let before = self.last_starting_by(row);
        if let Some((start, (end, _))) = before.filter(|(_, (end, _))| row < end.as_ref()) {
            return Stretch { start: start.clone(), end: end.clone(), is_deleted: true };
        }
        let mut later =
            self.0.iter().flat_map(|all| all.range::<[u8], _>((Excluded(row), Unbounded)));
        Stretch {
            start: before.map(|(_, (end, _))| end.clone()).unwrap_or_default(),
            end: later.next().map_or(Bytes::from_static(PAST_LAST_ROW), |(start, _)| start.clone()),
            is_deleted: false,
        }
    }

    /// Whether any row from `first` to `last` is deleted.
    pub(crate) fn touches(&self, first: &[u8], last: &[u8]) -> bool {
        self.last_starting_by(last).is_some_and(|(_, (end, _))| first < end.as_ref())
    }

    /// Each range's start and end, in order.
    pub(crate) fn ranges(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.0.iter().flatten().map(|(start, (end, _))| (start.as_ref(), end.as_ref()))
    }

    #[inline]
    fn last_starting_by(&self, row: &[u8]) -> Option<(&Bytes, &(Bytes, Arrival))> {
        self.0.as_ref()?.range::<[u8], _>((Unbounded, Included(row))).next_back()
    }
}

impl<'a> FromIterator<(&'a [u8], &'a [u8])> for DeletedRows {
    fn from_iter<I: IntoIterator<Item = (&'a [u8], &'a [u8])>>(ranges: I) -> Self {
        let mut rows = Self::default();
        ranges.into_iter().for_each(|(start, end)| rows.insert(start, end, Arrival::default()));
        rows
    }
}
