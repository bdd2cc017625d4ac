use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;

use crate::{Cell, TableRef};

/// The result of a call to a key-value service.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A backend's own error. It is shared, since one failure can end many calls.
pub type Source = Arc<dyn std::error::Error + Send + Sync>;

/// Why a call failed, sorted by what the caller should do next.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name, range, timestamp or size is not allowed. Nothing was written; fix the call.
    #[error("{0}")]
    InvalidArgument(String),

    /// The table must be created first.
    #[error("table {0} does not exist")]
    TableNotFound(TableRef),

    /// `put_unless_exists` met cells that already hold a value.
    #[error("{} of the cells to create in table {table} already exist", existing.len())]
    KeyAlreadyExists {
        /// The table.
        table: TableRef,
        /// The cells that existed, if the backend can tell.
        existing: Vec<Cell>,
        /// The cells that this call is known to have written.
        written: Vec<Cell>,
    },

    /// The cell did not hold the expected value. Nothing was written.
    #[error("{cell:?} in table {table} does not hold the expected value")]
    CheckAndSet {
        /// The table.
        table: TableRef,
        /// The cell.
        cell: Box<Cell>,
        /// What the caller expected; `None` is an absent cell.
        expected: Option<Box<[u8]>>,
        /// What the cell held, if it existed and the backend can tell.
        actual: Option<Box<[u8]>>,
    },

    /// A cell of the row did not hold the expected value. Nothing was written.
    #[error("row {row:?} in table {table} does not hold the expected values")]
    MultiCheckAndSet {
        /// The table.
        table: TableRef,
        /// The row.
        row: Bytes,
        /// What the caller expected, by column.
        expected: BTreeMap<Bytes, Bytes>,
        /// The checked columns that exist, if the backend can tell.
        actual: BTreeMap<Bytes, Bytes>,
    },

    /// The call needs every replica, and some did not answer. Retry later.
    #[error("not all replicas can be reached: {0}")]
    InsufficientConsistency(Source),

    /// The call had no effect, and may succeed if it is repeated on a newly opened store.
    #[error("{0}; open the store again and retry")]
    Stale(String),

    /// There is no store at the place given, and none was to be created.
    #[error("there is no store at {0}")]
    StoreNotFound(String),

    /// Another writer or transaction manager has the store.
    #[error("{0}")]
    InUse(String),

    /// The store was opened for reading only.
    #[error("the store is open read-only")]
    ReadOnly,

    /// The store has been closed.
    #[error("the store is closed")]
    Closed,

    /// Bytes that were once durable have changed or are missing.
    #[error("{} is damaged: {detail}; restore the store from a backup", file.display())]
    Corrupt {
        /// The damaged file.
        file: PathBuf,
        /// What is wrong with it.
        detail: String,
    },

    /// The backend lacks an optional operation.
    #[error("this backend does not support {0}")]
    Unsupported(&'static str),

    /// Any other failure. A write that ends so may or may not have happened.
    #[error(transparent)]
    Backend(Source),
}

impl Error {
    /// Wraps a backend's own error, or a message, as [`Error::Backend`].
    pub fn backend(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Backend(source.into().into())
    }

    /// Whether the same call may succeed later with no change on the caller's side.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::InsufficientConsistency(_) | Self::Stale(_))
    }
}

/// Returns [`Error::InvalidArgument`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::InvalidArgument(format!($($message)+)));
        }
    };
}
pub(crate) use require;
