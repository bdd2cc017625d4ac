//! Ranges of keys.

use std::ops;

use crate::kvs::NameRange;

/// A range of keys. Any Rust range of byte strings converts to one: `"a".."b"`, `"a"..`, `..`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyRange {
    pub(crate) start: Vec<u8>,
    /// Exclusive. Empty means no end, as it does for the backend.
    pub(crate) end: Vec<u8>,
}

impl KeyRange {
    /// The keys that begin with `prefix`.
    pub fn prefix(prefix: impl AsRef<[u8]>) -> Self {
        let start = prefix.as_ref().to_vec();
        let last = start.iter().rposition(|&byte| byte != 0xff);
        let end = last.map(|last| [&start[..last], &[start[last] + 1]].concat());
        Self { start, end: end.unwrap_or_default() }
    }

    /// Whether `key` is in the range.
    pub fn contains(&self, key: &[u8]) -> bool {
        self.names().contains(key)
    }

    pub(crate) fn names(&self) -> NameRange<'_> {
        NameRange::new(&self.start, &self.end)
    }

    fn below(start: &[u8], end: &[u8]) -> Self {
        // No key is empty, so the least possible key ends the range just as well.
        Self { start: start.to_vec(), end: if end.is_empty() { vec![0] } else { end.to_vec() } }
    }
}

/// The first key after `key`.
pub(crate) fn successor(key: &[u8]) -> Vec<u8> {
    [key, &[0]].concat()
}

impl From<ops::RangeFull> for KeyRange {
    fn from(_: ops::RangeFull) -> Self {
        Self::default()
    }
}

impl<K: AsRef<[u8]>> From<ops::Range<K>> for KeyRange {
    fn from(range: ops::Range<K>) -> Self {
        Self::below(range.start.as_ref(), range.end.as_ref())
    }
}

impl<K: AsRef<[u8]>> From<ops::RangeInclusive<K>> for KeyRange {
    fn from(range: ops::RangeInclusive<K>) -> Self {
        Self { start: range.start().as_ref().to_vec(), end: successor(range.end().as_ref()) }
    }
}

impl<K: AsRef<[u8]>> From<ops::RangeFrom<K>> for KeyRange {
    fn from(range: ops::RangeFrom<K>) -> Self {
        Self { start: range.start.as_ref().to_vec(), end: Vec::new() }
    }
}

impl<K: AsRef<[u8]>> From<ops::RangeTo<K>> for KeyRange {
    fn from(range: ops::RangeTo<K>) -> Self {
        Self::below(&[], range.end.as_ref())
    }
}

impl<K: AsRef<[u8]>> From<ops::RangeToInclusive<K>> for KeyRange {
    fn from(range: ops::RangeToInclusive<K>) -> Self {
        Self { start: Vec::new(), end: successor(range.end.as_ref()) }
    }
}
