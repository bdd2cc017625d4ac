use bytes::Bytes;

use crate::Result;
use crate::error::require;

/// The version of a cell. Callers choose it, from 0 to `i64::MAX - 1`.
pub type Timestamp = i64;

/// The read bound that sees every version.
pub const LATEST: Timestamp = i64::MAX;

/// Where the conditional writes keep a cell's single version.
pub const ATOMIC_TIMESTAMP: Timestamp = 0;

/// The timestamp of the empty version that marks a cell as swept.
pub const SENTINEL_TIMESTAMP: Timestamp = -1;

/// The longest row or column name.
pub const MAX_NAME_BYTES: usize = 1500;

/// The largest contents of one version.
pub const MAX_VALUE_BYTES: usize = 256 << 20;

/// A row name and a column name. Cells sort by row, then by column, as unsigned bytes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    row: Bytes,
    column: Bytes,
}

impl Cell {
    /// Copies the two names.
    ///
    /// # Errors
    /// `InvalidArgument` if a name is empty or longer than [`MAX_NAME_BYTES`].
    pub fn new(row: impl AsRef<[u8]>, column: impl AsRef<[u8]>) -> Result<Self> {
        check_cell(row.as_ref(), column.as_ref())?;
        Ok(Self::copied(row.as_ref(), column.as_ref()))
    }

    /// For names that are known to be valid.
    pub(crate) fn copied(row: &[u8], column: &[u8]) -> Self {
        Self { row: Bytes::copy_from_slice(row), column: Bytes::copy_from_slice(column) }
    }

    /// The row name.
    pub fn row(&self) -> &[u8] {
        &self.row
    }

    /// The column name.
    pub fn column(&self) -> &[u8] {
        &self.column
    }

    /// A read of this cell's newest version below `bound`.
    pub fn below(&self, bound: Timestamp) -> CellRead<'_> {
        CellRead { row: &self.row, column: &self.column, bound }
    }
}

/// One version of a cell. Empty contents are a version like any other.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Value {
    /// The stored bytes.
    pub contents: Bytes,
    /// The timestamp at which they were written.
    pub timestamp: Timestamp,
}

impl Value {
    /// Copies `contents`.
    pub fn new(contents: impl AsRef<[u8]>, timestamp: Timestamp) -> Self {
        Self { contents: Bytes::copy_from_slice(contents.as_ref()), timestamp }
    }
}

/// Asks for the newest version of a cell whose timestamp is strictly below `bound`.
///
/// A name that no cell can have is simply not found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CellRead<'a> {
    /// The row name.
    pub row: &'a [u8],
    /// The column name.
    pub column: &'a [u8],
    /// The read bound.
    pub bound: Timestamp,
}

#[inline]
pub(crate) fn check_name(kind: &str, name: &[u8]) -> Result<()> {
    let length = name.len();
    require!(
        (1..=MAX_NAME_BYTES).contains(&length),
        "a {kind} name must be 1 to {MAX_NAME_BYTES} bytes long, not {length}"
    );
    Ok(())
}

#[inline]
pub(crate) fn check_cell(row: &[u8], column: &[u8]) -> Result<()> {
    check_name("row", row)?;
    check_name("column", column)
}

#[inline]
pub(crate) fn check_value(length: usize) -> Result<()> {
    require!(length <= MAX_VALUE_BYTES, "a value may hold {MAX_VALUE_BYTES} bytes, not {length}");
    Ok(())
}

#[inline]
pub(crate) fn check_timestamp(timestamp: Timestamp) -> Result<()> {
    require!(
        (0..LATEST).contains(&timestamp),
        "a write's timestamp must be from 0 to {}, not {timestamp}",
        LATEST - 1
    );
    Ok(())
}
