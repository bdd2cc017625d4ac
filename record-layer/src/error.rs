//! What can go wrong, sorted by the caller's next move.

use crate::{IndexState, StopReason, Tuple};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call on a record store failed. A call that fails changes nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The transaction or the storage under it failed. The inner error tells whether to retry.
    #[error(transparent)]
    Transaction(#[from] stratal_transactions::Error),

    /// The call cannot succeed as written: a value of the wrong type, say, or an unbound parameter.
    #[error("{0}")]
    InvalidArgument(String),

    /// The schema has no such record type, field, index or subscription.
    #[error("there is no {what} {name:?}{}", hint(.suggestion.as_deref()))]
    Unknown {
        /// The kind of thing that was asked for.
        what: &'static str,
        /// The name that was given.
        name: String,
        /// A known name that is spelt much the same.
        suggestion: Option<String>,
    },

    /// SQL text does not parse.
    #[error("{message}, at character {position} of the text")]
    Syntax {
        /// Where parsing stopped, counted from 1.
        position: usize,
        /// What was expected there.
        message: String,
    },

    /// The message does not fit its record type.
    #[error("not a valid {record_type:?} record: {reason}")]
    InvalidRecord {
        /// The record type.
        record_type: String,
        /// What does not fit.
        reason: String,
    },

    /// A primary key or an index entry is over [`MAX_KEY_BYTES`](crate::MAX_KEY_BYTES).
    #[error("a key of {of:?} takes {bytes} bytes, and the limit is {}", crate::MAX_KEY_BYTES)]
    KeyTooLong {
        /// The record type or index.
        of: String,
        /// The packed size of the key.
        bytes: usize,
    },

    /// An insert met a record with the same primary key.
    #[error("a {record_type:?} record with the key {key} exists already")]
    RecordExists {
        /// The record type.
        record_type: String,
        /// The primary key.
        key: Tuple,
    },

    /// Two records would share a key of a unique index.
    #[error("more than one record has the key {key} in the unique index {index:?}")]
    UniqueViolation {
        /// The index.
        index: String,
        /// The shared key.
        key: Tuple,
    },

    /// The index cannot be read until it is built.
    #[error("the index {index:?} is {state}; build it before reading it")]
    IndexNotReadable {
        /// The index.
        index: String,
        /// The state that it is in.
        state: IndexState,
    },

    /// The continuation is damaged or belongs to another scan. Start again without it.
    #[error("the continuation {0}; start again without it")]
    InvalidContinuation(&'static str),

    /// A scan reached a limit, and was asked to fail then.
    #[error("the scan stopped early: {0}")]
    ScanLimitReached(StopReason),

    /// The schema contradicts itself.
    #[error("invalid schema: {0}")]
    InvalidSchema(String),

    /// The stored records could not be read rightly under the given schema.
    #[error("the schema cannot replace the stored one: {0}")]
    IncompatibleSchema(String),

    /// The store has moved on to a newer schema. Upgrade the program, or reopen the store.
    #[error("the schema is older than the stored one: {0}")]
    StaleSchema(String),

    /// There is no store at this key space.
    #[error("the database holds no record store {0}")]
    StoreNotFound(crate::KeySpace),

    /// A newer version of this crate wrote the store.
    #[error("the record store has format {0}, which this version cannot read; upgrade the program")]
    UnsupportedFormat(u32),

    /// The temporary file of a large sort could not be written or read.
    #[error("the temporary file of a sort failed: {0}")]
    Sort(#[source] std::io::Error),

    /// The stored data contradicts itself. Rebuild the index, or restore a backup.
    #[error("the record store is inconsistent: {0}")]
    Corrupt(String),
}

impl Error {
    /// Whether running the transaction again may succeed.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Transaction(error) if error.is_retryable())
    }

    /// An [`Unknown`](Self::Unknown) that suggests the closest of the `known` names.
    pub fn unknown<S: AsRef<str>>(
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        Self::Unknown { what, name: name.to_owned(), suggestion: crate::text::closest(name, known) }
    }
}

fn hint(suggestion: Option<&str>) -> String {
    suggestion.map(|name| format!("; did you mean {name:?}?")).unwrap_or_default()
}

macro_rules! invalid {
    ($($message:tt)*) => { $crate::Error::InvalidArgument(format!($($message)*)) };
}

macro_rules! invalid_schema {
    ($($message:tt)*) => { $crate::Error::InvalidSchema(format!($($message)*)) };
}

macro_rules! corrupt {
    ($($message:tt)*) => { $crate::Error::Corrupt(format!($($message)*)) };
}
