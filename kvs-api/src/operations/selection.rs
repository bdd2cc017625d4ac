//! Which rows and columns a read asks for.

use std::collections::BTreeSet;

use bytes::Bytes;

use crate::cell::check_name;
use crate::error::require;
use crate::{NameRange, Result, Scan, Timestamp};

/// A set of column names. The empty set, which is the default, means all columns.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnSelection(pub(super) BTreeSet<Bytes>);

impl ColumnSelection {
    /// All columns.
    pub const ALL: Self = Self(BTreeSet::new());

    /// The named columns, or all if there are none.
    ///
    /// # Errors
    /// `InvalidArgument` for an empty or oversized name.
    pub fn named(names: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Self> {
        let checked = names.into_iter().map(|name| {
            check_name("column", name.as_ref()).map(|()| Bytes::copy_from_slice(name.as_ref()))
        });
        checked.collect::<Result<_>>().map(Self)
    }

    /// Whether the column is selected.
    pub fn contains(&self, column: &[u8]) -> bool {
        self.0.is_empty() || self.0.contains(column)
    }
}

/// The columns from a start, inclusive, to an end, exclusive. The default is all columns.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct ColumnRange {
    start: Vec<u8>,
    end: Vec<u8>,
    batch_hint: Option<usize>,
}

impl ColumnRange {
    /// An empty bound is no bound.
    ///
    /// # Errors
    /// `InvalidArgument` for an oversized bound, or an end that is not above the start.
    pub fn new(start: impl AsRef<[u8]>, end: impl AsRef<[u8]>) -> Result<Self> {
        let (start, end) = (bound("column", start)?, bound("column", end)?);
        require!(end.is_empty() || start < end, "a column range must start below its end");
        Ok(Self { start, end, batch_hint: None })
    }

    /// Sets about how many cells to fetch at a time.
    ///
    /// # Errors
    /// `InvalidArgument` for 0.
    pub fn batch_hint(self, cells: usize) -> Result<Self> {
        Ok(Self { batch_hint: Some(check_hint(cells)?), ..self })
    }

    pub(super) fn scan<'a>(&'a self, rows: NameRange<'a>, bound: Timestamp) -> Scan<'a> {
        let columns = NameRange::new(&self.start, &self.end);
        Scan::new(rows, bound).columns(columns).batch_hint(self.batch_hint)
    }
}

/// A range of rows, a direction and the columns to keep. The default is everything, forward.
///
/// ```
/// # use stratal_kvs_api::RangeRequest;
/// let newest_first = RangeRequest::prefix("order-")?.descending();
/// assert!(newest_first.contains(b"order-17") && !newest_first.contains(b"order."));
///
/// let down = RangeRequest::reverse("m", "c")?;
/// assert!(down.contains(b"m") && !down.contains(b"c"));
/// # Ok::<(), stratal_kvs_api::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RangeRequest {
    /// Inclusive in either direction.
    low: Vec<u8>,
    /// Exclusive in either direction.
    high: Vec<u8>,
    pub(super) reverse: bool,
    pub(super) columns: ColumnSelection,
    pub(super) batch_hint: Option<usize>,
}

impl RangeRequest {
    /// Every row.
    pub fn all() -> Self {
        Self::default()
    }

    /// Rows ascending from `start`, inclusive, to `end`, exclusive. An empty bound is no bound.
    ///
    /// # Errors
    /// `InvalidArgument` for an oversized bound, or an end below the start.
    pub fn forward(start: impl AsRef<[u8]>, end: impl AsRef<[u8]>) -> Result<Self> {
        Self::between(bound("row", start)?, bound("row", end)?)
    }

    /// Rows descending from `start`, inclusive, to `end`, exclusive. An empty bound is no bound.
    ///
    /// # Errors
    /// `InvalidArgument` for an oversized bound, or an end above the start.
    pub fn reverse(start: impl AsRef<[u8]>, end: impl AsRef<[u8]>) -> Result<Self> {
        let (high, low) = (bound("row", start)?, bound("row", end)?);
        Self::between(just_above(&low), just_above(&high)).map(Self::descending)
    }

    /// The rows that begin with `prefix`, ascending.
    ///
    /// # Errors
    /// `InvalidArgument` for an oversized prefix.
    pub fn prefix(prefix: impl AsRef<[u8]>) -> Result<Self> {
        let low = bound("row", prefix)?;
        let mut high = low.clone();
        while high.pop_if(|byte| *byte == u8::MAX).is_some() {}
        if let Some(last) = high.last_mut() {
            *last += 1;
        }
        Self::between(low, high)
    }

    /// The same rows, from the highest to the lowest.
    #[must_use]
    pub fn descending(self) -> Self {
        Self { reverse: true, ..self }
    }

    /// Keeps only these columns.
    #[must_use]
    pub fn columns(self, columns: ColumnSelection) -> Self {
        Self { columns, ..self }
    }

    /// Sets about how many rows to fetch at a time, and the size of a [`Page`](crate::Page).
    ///
    /// # Errors
    /// `InvalidArgument` for 0.
    pub fn batch_hint(self, rows: usize) -> Result<Self> {
        Ok(Self { batch_hint: Some(check_hint(rows)?), ..self })
    }

    /// What is left of this range from `row` on, inclusive: the request for the next page.
    #[must_use]
    pub fn resume_at(mut self, row: &[u8]) -> Self {
        if !self.reverse {
            self.low = self.low.max(row.to_vec());
        } else if self.rows().ends_after(row) {
            self.high = [row, &[0]].concat();
        }
        self
    }

    /// Whether the row is in the range.
    pub fn contains(&self, row: &[u8]) -> bool {
        self.rows().contains(row)
    }

    /// The rows, whatever the direction.
    pub fn rows(&self) -> NameRange<'_> {
        NameRange::new(&self.low, &self.high)
    }

    fn between(low: Vec<u8>, high: Vec<u8>) -> Result<Self> {
        require!(high.is_empty() || low <= high, "the bounds of a row range are inverted");
        Ok(Self { low, high, ..Self::default() })
    }
}

/// The lowest bound above `name`. No bound stays no bound.
pub(super) fn just_above(name: &[u8]) -> Vec<u8> {
    if name.is_empty() { Vec::new() } else { [name, &[0]].concat() }
}

pub(super) fn bound(kind: &str, name: impl AsRef<[u8]>) -> Result<Vec<u8>> {
    if !name.as_ref().is_empty() {
        check_name(kind, name.as_ref())?;
    }
    Ok(name.as_ref().to_vec())
}

pub(super) fn check_hint(hint: usize) -> Result<usize> {
    require!(hint > 0, "a batch hint must be at least 1");
    Ok(hint)
}
