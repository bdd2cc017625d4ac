//! Ranges of keys.

use std::ops::{Bound, RangeBounds};

use crate::{Error, Key, KeyRef, Result};

/// A range of keys. The default is all of them.
///
/// ```
/// use stratal_rfile::{KeyRange, KeyRef};
///
/// let range = KeyRange::rows("ada"..="grace")?;
/// assert!(range.contains(KeyRef::new("grace", "profile", "born")));
/// assert!(!range.intersect(&KeyRange::prefix("a")).contains(KeyRef::first_in_row("b")));
/// # Ok::<(), stratal_rfile::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyRange {
    /// Inclusive.
    pub(super) start: Option<Key>,
    /// Exclusive.
    pub(super) end: Option<Key>,
}

impl KeyRange {
    /// Every key.
    pub fn all() -> Self {
        Self::default()
    }

    /// The keys of one row.
    pub fn row(row: impl AsRef<[u8]>) -> Self {
        Self { start: Some(row_start(row.as_ref())), end: Some(after_row(row.as_ref())) }
    }

    /// The keys whose rows start with `prefix`.
    pub fn prefix(prefix: impl AsRef<[u8]>) -> Self {
        let prefix = prefix.as_ref();
        let raised = prefix.iter().rposition(|&byte| byte < 0xff);
        let end = raised.map(|at| row_start([&prefix[..at], &[prefix[at] + 1]].concat()));
        Self { start: Some(row_start(prefix)), end }
    }

    /// The keys of a range of rows.
    ///
    /// # Errors
    /// If the range ends before it starts.
    pub fn rows<Row: AsRef<[u8]>>(rows: impl RangeBounds<Row>) -> Result<Self> {
        let (start, end) = (rows.start_bound().map(Row::as_ref), rows.end_bound().map(Row::as_ref));
        Self::between(start, end, row_start, after_row)
    }

    /// A range of keys.
    ///
    /// # Errors
    /// If the range ends before it starts.
    pub fn keys<'a>(keys: impl RangeBounds<KeyRef<'a>>) -> Result<Self> {
        Self::between(keys.start_bound().cloned(), keys.end_bound().cloned(), Key::from, after_key)
    }

    /// The keys that are in both ranges, which may be none.
    #[must_use]
    pub fn intersect(&self, other: &Self) -> Self {
        let start = self.start.iter().chain(&other.start).max().cloned();
        Self { start, end: self.end.iter().chain(&other.end).min().cloned() }
    }

    /// Whether `key` is in the range.
    pub fn contains(&self, key: KeyRef<'_>) -> bool {
        !self.starts_after(&key) && !self.ends_before(&key)
    }

    #[inline(always)]
    pub(super) fn starts_after(&self, key: &KeyRef<'_>) -> bool {
        self.start.as_ref().is_some_and(|start| *key < start.as_ref())
    }

    #[inline(always)]
    pub(super) fn ends_before(&self, key: &KeyRef<'_>) -> bool {
        self.end.as_ref().is_some_and(|end| *key >= end.as_ref())
    }

    fn between<T: Ord + Copy>(
        start: Bound<T>,
        end: Bound<T>,
        at: impl Fn(T) -> Key,
        after: impl Fn(T) -> Key,
    ) -> Result<Self> {
        use Bound::{Excluded, Included, Unbounded};
        if let (Included(start) | Excluded(start), Included(end) | Excluded(end)) = (start, end)
            && end < start
        {
            let (start, end) = (at(start), at(end));
            return Err(Error::invalid(format!(
                "the range ends at {end}, before its start, {start}"
            )));
        }
        let start = match start {
            Included(start) => Some(at(start)),
            Excluded(start) => Some(after(start)),
            Unbounded => None,
        };
        let end = match end {
            Included(end) => Some(after(end)),
            Excluded(end) => Some(at(end)),
            Unbounded => None,
        };
        Ok(Self { start, end })
    }
}

fn row_start(row: impl Into<Vec<u8>>) -> Key {
    Key { row: row.into(), timestamp: i64::MAX, deleted: true, ..Key::default() }
}

fn after_row(row: &[u8]) -> Key {
    row_start([row, &[0]].concat())
}

/// The smallest key above `key`.
fn after_key(key: KeyRef<'_>) -> Key {
    match key.timestamp.checked_sub(1) {
        _ if key.deleted => KeyRef { deleted: false, ..key }.to_key(),
        Some(older) => key.with_timestamp(older).as_delete().to_key(),
        None => key.with_visibility(&[key.visibility, &[0]].concat()).first_in_column().to_key(),
    }
}
