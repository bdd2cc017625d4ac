use crate::{Result, Timestamp};

/// The names from `start`, inclusive, to `end`, exclusive. An empty bound is no bound.
///
/// Bounds may have any length, so a name followed by a zero byte is the bound just above that name.
/// A range whose end is not above its start holds nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct NameRange<'a> {
    /// The lowest name in the range.
    pub start: &'a [u8],
    /// The lowest name above the range.
    pub end: &'a [u8],
}

impl<'a> NameRange<'a> {
    /// Every name.
    pub const ALL: Self = Self { start: &[], end: &[] };

    /// The names from `start` up to `end`.
    pub fn new(start: &'a [u8], end: &'a [u8]) -> Self {
        Self { start, end }
    }

    /// Whether `name` is in the range.
    #[inline]
    pub fn contains(&self, name: &[u8]) -> bool {
        self.start <= name && self.ends_after(name)
    }

    /// Whether `name` is below the end.
    #[inline]
    pub fn ends_after(&self, name: &[u8]) -> bool {
        self.end.is_empty() || name < self.end
    }

    /// Whether no name is in the range.
    pub fn is_empty(&self) -> bool {
        !self.ends_after(self.start)
    }
}

/// Which versions of each cell a scan gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Versions {
    /// The newest one below the bound.
    Newest,
    /// Every one below the bound. A replicated backend must ask all replicas.
    All,
}

/// What a [`Cursor`] walks over.
///
/// Entries come by row, then column, then falling timestamp. A reverse scan gives the same entries
/// in exactly the opposite order.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Scan<'a> {
    /// The rows. `start` is the low end in both directions.
    pub rows: NameRange<'a>,
    /// The columns to keep in each row.
    pub columns: NameRange<'a>,
    /// Only versions strictly below this are seen.
    pub bound: Timestamp,
    /// Whether to walk from the high end.
    pub reverse: bool,
    /// The newest version of each cell, or all.
    pub versions: Versions,
    /// About how many entries to fetch at a time. It changes the cost, never the result.
    pub batch_hint: Option<usize>,
}

impl<'a> Scan<'a> {
    /// A forward scan of the newest version below `bound` of every cell in `rows`.
    pub fn new(rows: NameRange<'a>, bound: Timestamp) -> Self {
        let (columns, versions) = (NameRange::ALL, Versions::Newest);
        Self { rows, columns, bound, reverse: false, versions, batch_hint: None }
    }

    /// Sets the direction.
    #[must_use]
    pub fn reverse(self, reverse: bool) -> Self {
        Self { reverse, ..self }
    }

    /// Keeps only these columns.
    #[must_use]
    pub fn columns(self, columns: NameRange<'a>) -> Self {
        Self { columns, ..self }
    }

    /// Sets which versions to give.
    #[must_use]
    pub fn versions(self, versions: Versions) -> Self {
        Self { versions, ..self }
    }

    /// Sets the batch hint.
    #[must_use]
    pub fn batch_hint(self, batch_hint: Option<usize>) -> Self {
        Self { batch_hint, ..self }
    }
}

/// One version of one cell, lent by a [`Cursor`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Entry<'a> {
    /// The row name.
    pub row: &'a [u8],
    /// The column name.
    pub column: &'a [u8],
    /// The version.
    pub timestamp: Timestamp,
    /// The contents.
    pub value: &'a [u8],
}

/// A lazy walk over a [`Scan`], which starts before the first entry.
///
/// It is not a snapshot: writes made after it was opened may or may not show.
pub trait Cursor: Send {
    /// Moves to the next entry. At the end it returns false, and keeps doing so.
    ///
    /// # Errors
    /// Any failure to read. The cursor must then be dropped.
    fn advance(&mut self) -> Result<bool>;

    /// The current entry. May panic unless the last [`advance`](Self::advance) returned true.
    fn entry(&self) -> Entry<'_>;

    /// Advances and lends the entry, in one dynamic call.
    ///
    /// # Errors
    /// As [`advance`](Self::advance).
    #[inline]
    fn next(&mut self) -> Result<Option<Entry<'_>>> {
        Ok(if self.advance()? { Some(self.entry()) } else { None })
    }
}

impl std::fmt::Debug for dyn Cursor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Cursor")
    }
}
