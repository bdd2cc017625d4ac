//! Sets of packed keys, as sorted ranges.
//!
//! A comparison becomes one such set. The filter tests a record's packed value against it and the
//! planner scans an index over it, so an index cannot disagree with a filter.

use std::ops::Range;

use crate::tuple::pack::{AFTER, NULL};

pub(crate) type KeyRange = Range<Vec<u8>>;

/// The first key past `packed` and all tuples that extend it.
pub(crate) fn after(packed: &[u8]) -> Vec<u8> {
    [packed, &[AFTER]].concat()
}

/// The first key past `key` itself.
pub(crate) fn successor(key: &[u8]) -> Vec<u8> {
    [key, &[0]].concat()
}

/// `packed` and all tuples that extend it.
pub(crate) fn extensions(packed: &[u8]) -> KeyRange {
    packed.to_vec()..after(packed)
}

/// All tuples that continue like `packed`, whose last element is a string that they may extend.
pub(crate) fn string_extensions(packed: &[u8]) -> KeyRange {
    let open = &packed[..packed.len() - 1];
    // A byte string may hold `ff`, so appending one would not do.
    let last = open.iter().rposition(|&byte| byte != AFTER).expect("the type code is below ff");
    open.to_vec()..[&open[..last], &[open[last] + 1]].concat()
}

pub(crate) fn within(prefix: &[u8], range: &KeyRange) -> KeyRange {
    [prefix, &range.start].concat()..[prefix, &range.end].concat()
}

/// Ranges that ascend, and are neither empty nor touching.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct KeySet(Vec<KeyRange>);

impl KeySet {
    pub(crate) fn not_null() -> Self {
        Self::from(vec![NULL + 1]..vec![AFTER])
    }

    pub(crate) fn ranges(&self) -> &[KeyRange] {
        &self.0
    }

    #[inline]
    pub(crate) fn contains(&self, key: &[u8]) -> bool {
        // Most keys are a few bytes long, where a plain loop beats a call to `memcmp`.
        let above = |bound: &[u8]| bound.iter().gt(key);
        let started = self.0.partition_point(|range| !above(&range.start));
        self.0[..started].last().is_some_and(|range| above(&range.end))
    }

    /// Whether each range is a single value, so that a scan may go on to match the next column.
    pub(crate) fn is_points(&self) -> bool {
        self.0.iter().all(|range| range.end.split_last() == Some((&AFTER, &range.start)))
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let overlaps = self.0.iter().flat_map(|ours| {
            let first = other.0.partition_point(|theirs| theirs.end <= ours.start);
            let overlapping = other.0[first..].iter().take_while(|theirs| theirs.start < ours.end);
            overlapping.map(|theirs| {
                (&ours.start).max(&theirs.start).clone()..(&ours.end).min(&theirs.end).clone()
            })
        });
        Self(overlaps.collect())
    }

    /// The other values, except null.
    pub(crate) fn complement(&self) -> Self {
        let starts = [Vec::new()].into_iter().chain(self.0.iter().map(|range| range.end.clone()));
        let ends = self.0.iter().map(|range| range.start.clone()).chain([vec![AFTER]]);
        Self::from_iter(starts.zip(ends).map(|(start, end)| start..end))
            .intersection(&Self::not_null())
    }
}

impl From<KeyRange> for KeySet {
    fn from(range: KeyRange) -> Self {
        Self::from_iter([range])
    }
}

impl FromIterator<KeyRange> for KeySet {
    fn from_iter<I: IntoIterator<Item = KeyRange>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        ranges.sort_unstable_by(|a, b| a.start.cmp(&b.start));
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches && next.end > kept.end {
                std::mem::swap(&mut kept.end, &mut next.end);
            }
            touches
        });
        Self(ranges)
    }
}
