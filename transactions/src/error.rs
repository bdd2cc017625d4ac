//! What can go wrong, sorted by the caller's next move.

use std::time::Duration;

use crate::kvs;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Unless it is [`OutcomeUnknown`](Self::OutcomeUnknown), nothing was committed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another transaction changed what this one read or wrote. Run it again.
    #[error("another transaction changed the key \"{}\" of {table} first", key.escape_ascii())]
    Conflict {
        /// The table.
        table: String,
        /// A key that both used.
        key: Vec<u8>,
    },

    /// The transaction was open so long that what it needs to read, or to be checked for conflicts,
    /// is gone. Run it again.
    #[error("the transaction was open too long")]
    TooOld,

    /// Another process took this commit for dead, or had the right of way. Run it again.
    #[error("another process aborted the commit")]
    Aborted,

    /// [`RetryOptions::timeout`](crate::RetryOptions::timeout) has passed.
    #[error("the transaction did not commit within {0:?}")]
    TimedOut(Duration),

    /// A key, a value or the whole transaction is over its limit.
    #[error("the {what} takes {bytes} bytes, and the limit is {limit_bytes}")]
    TooLarge {
        /// What is too large.
        what: &'static str,
        /// Its size.
        bytes: usize,
        /// The limit.
        limit_bytes: usize,
    },

    /// The call cannot succeed as written.
    #[error("{0}")]
    InvalidArgument(String),

    /// A write in a transaction or a database that only reads.
    #[error("the transaction or its database is read-only")]
    ReadOnly,

    /// The store was written under a commit protocol or a format that cannot be used here.
    #[error("{0}")]
    Unsupported(String),

    /// A [copy](crate::Database::copy_to) into the store is still running, or was interrupted.
    #[error(
        "the store is an unfinished copy; if nothing is copying into it, delete it and copy again"
    )]
    UnfinishedCopy,

    /// The commit may or may not have happened. Reopen the database and look before repeating it.
    #[error("the commit may or may not have happened; reopen the database to find out: {0}")]
    OutcomeUnknown(kvs::Error),

    /// An earlier commit's outcome is unknown, so no more are taken. Reopen the database.
    #[error("commits have stopped after a failure; fix its cause and reopen the database: {0}")]
    Stopped(kvs::Error),

    /// The store under the transactions failed.
    #[error(transparent)]
    Storage(#[from] kvs::Error),
}

impl Error {
    /// Whether running the transaction again may succeed. [`Database::run`](crate::Database::run)
    /// does so by itself.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Conflict { .. } | Self::TooOld | Self::Aborted)
    }

    pub(crate) fn check_size(what: &'static str, bytes: usize, limit_bytes: usize) -> Result<()> {
        if bytes > limit_bytes { Err(Self::TooLarge { what, bytes, limit_bytes }) } else { Ok(()) }
    }
}
