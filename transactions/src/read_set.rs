//! What a transaction has read, which nobody may change before it commits.

use std::ops::Range;

use crate::KeyRange;
use crate::table::TableId;

/// Past this, single keys are forgotten and their whole tables count as read.
const MAX_KEY_MEMORY_BYTES: usize = 256 << 20;

#[derive(Debug, Default)]
pub(crate) struct ReadSet {
    key_bytes: Vec<u8>,
    /// Keys that were looked up, found or not, as spans of `key_bytes`.
    keys: Vec<(TableId, Range<u32>)>,
    ranges: Vec<(TableId, KeyRange)>,
}

impl ReadSet {
    #[inline]
    pub(crate) fn add_key(&mut self, table: TableId, key: &[u8]) {
        let start = self.key_bytes.len() as u32;
        self.key_bytes.extend_from_slice(key);
        self.keys.push((table, start..self.key_bytes.len() as u32));
        if self.key_bytes.len() + size_of_val(&self.keys[..]) > MAX_KEY_MEMORY_BYTES {
            self.widen_keys();
        }
    }

    #[cold]
    fn widen_keys(&mut self) {
        self.keys.sort_unstable_by_key(|&(table, _)| table);
        self.keys.dedup_by_key(|&mut (table, _)| table);
        self.ranges.extend(self.keys.drain(..).map(|(table, _)| (table, KeyRange::default())));
        self.key_bytes.clear();
    }

    /// Returns a handle for [`range_mut`](Self::range_mut).
    pub(crate) fn add_range(&mut self, table: TableId, range: KeyRange) -> usize {
        self.ranges.push((table, range));
        self.ranges.len() - 1
    }

    pub(crate) fn range_mut(&mut self, handle: usize) -> &mut KeyRange {
        &mut self.ranges[handle].1
    }

    pub(crate) fn sorted(mut self) -> SortedReads {
        let bytes = &self.key_bytes;
        self.keys.sort_unstable_by_key(|(table, span)| (*table, slice(bytes, span)));
        self.ranges.retain(|(_, range)| !range.names().is_empty());
        self.ranges.sort_unstable_by(|a, b| (a.0, &a.1.start).cmp(&(b.0, &b.1.start)));
        self.ranges.dedup_by(|(table, next), (kept_table, kept)| {
            let overlaps = table == kept_table && kept.names().ends_after(&next.start);
            if overlaps && !kept.end.is_empty() && next.names().ends_after(&kept.end) {
                std::mem::swap(&mut kept.end, &mut next.end);
            }
            overlaps
        });
        SortedReads(self)
    }
}

/// A finished [`ReadSet`], whose ranges do not overlap.
pub(crate) struct SortedReads(ReadSet);

impl SortedReads {
    /// The single keys of one table, in order and each once.
    pub(crate) fn keys(&self, table: TableId) -> impl Iterator<Item = &[u8]> {
        let (spans, mut last) = (self.0.keys.iter().filter(move |(of, _)| *of == table), None);
        let keys = spans.map(|(_, span)| slice(&self.0.key_bytes, span));
        keys.filter(move |&key| last.replace(key) != Some(key))
    }

    pub(crate) fn ranges(&self, table: TableId) -> impl Iterator<Item = &KeyRange> {
        self.0.ranges.iter().filter(move |(of, _)| *of == table).map(|(_, range)| range)
    }

    pub(crate) fn contains(&self, table: TableId, key: &[u8]) -> bool {
        let ReadSet { key_bytes, keys, ranges } = &self.0;
        let started = ranges.partition_point(|(of, range)| (*of, &range.start[..]) <= (table, key));
        ranges[..started].last().is_some_and(|(of, range)| *of == table && range.contains(key))
            || keys
                .binary_search_by_key(&(table, key), |(of, span)| (*of, slice(key_bytes, span)))
                .is_ok()
    }
}

fn slice<'a>(bytes: &'a [u8], span: &Range<u32>) -> &'a [u8] {
    &bytes[span.start as usize..span.end as usize]
}
