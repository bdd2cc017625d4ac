//! Errors, sorted by the caller's next move.

use std::io;

use crate::validate::{Validation, Verdict};
use crate::{BlobId, Version};

/// An error of the caller's own, such as one from a data source.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A producer or consumer that returns one keeps its last good state.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The schemas, or a name, key or path that refers to them, are wrong. Fix the call.
    #[error("{0}")]
    Schema(String),

    /// The data model has changed in a way that no delta can carry. Undo that, or start a new chain.
    #[error("{0}, which no delta can carry; undo that, or start a new chain")]
    Incompatible(String),

    /// A record cannot be stored as given. Fix the data.
    #[error("cannot store this {type_name} record: {reason}")]
    Record {
        /// The record's type.
        type_name: String,
        /// What is wrong with it.
        reason: String,
    },

    /// Settings contradict each other, or the call does not fit them. Fix the call.
    #[error("{0}")]
    Usage(String),

    /// The new state did not pass every validator, so nothing was published. Fix the data.
    #[error("version {version} was not published: {}", describe_failures(results))]
    Validation {
        /// The version that was dropped.
        version: Version,
        /// The result of every validator.
        results: Vec<Validation>,
    },

    /// A listener stopped the cycle.
    #[error("a listener stopped the cycle: {0}")]
    Vetoed(String),

    /// The staged blobs do not read back as the data that was added, so nothing was published.
    #[error("version {version} failed its integrity check and was not published: {reason}")]
    Integrity {
        /// The version that was dropped.
        version: Version,
        /// What differed.
        reason: String,
    },

    /// A blob is damaged, cut short, or does not belong where it is. Restore it, or publish a snapshot.
    #[error("blob {blob} cannot be used: {reason}")]
    Corrupt {
        /// The blob.
        blob: BlobId,
        /// What is wrong with it.
        reason: String,
    },

    /// The store has no such version, or no blobs that lead to it. Try again later.
    #[error("{0}")]
    Unavailable(String),

    /// Another producer, or another call on this one, is at work. Try again later.
    #[error("{0}")]
    Busy(String),

    /// This producer has lost its place to another. Restore the announced version to carry on.
    #[error("{0}")]
    Deposed(String),

    /// The announcement may or may not have taken effect. The next cycle finds out and carries on.
    #[error("version {version} is published, but whether it is announced is unknown")]
    AnnouncementUnknown {
        /// The version in doubt.
        version: Version,
        /// The announcer's error.
        source: Box<Error>,
    },

    /// The blob store or staging folder failed. Try again once it works.
    #[error(transparent)]
    Io(#[from] io::Error),

    /// An error from the caller's code or from another layer.
    #[error(transparent)]
    Other(BoxError),
}

impl Error {
    /// Wraps an error of the caller's own.
    pub fn other(error: impl Into<BoxError>) -> Self {
        Self::Other(error.into())
    }

    pub(crate) fn record(type_name: &str, reason: impl Into<String>) -> Self {
        Self::Record { type_name: type_name.to_owned(), reason: reason.into() }
    }

    /// Tells bad bytes from a failing store, for an error met while reading `blob`.
    pub(crate) fn reading(blob: &BlobId, error: io::Error) -> Self {
        let reason = match error.kind() {
            io::ErrorKind::UnexpectedEof => "it ends too early".to_owned(),
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => error.to_string(),
            _ => return Self::Io(error),
        };
        Self::Corrupt { blob: blob.clone(), reason }
    }
}

fn describe_failures(results: &[Validation]) -> String {
    let failures = results.iter().filter_map(|result| match &result.verdict {
        Verdict::Passed => None,
        Verdict::Failed(message) | Verdict::Error(message) => {
            Some(format!("{}: {message}", result.name))
        }
    });
    failures.collect::<Vec<_>>().join("; ")
}

/// Returns an `InvalidData` error unless a fact about a blob's bytes holds.
macro_rules! ensure {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err(std::io::Error::new(std::io::ErrorKind::InvalidData, format!($($reason)+)));
        }
    };
}
pub(crate) use ensure;

/// For a fault in a blob's bytes that another module has described.
pub(crate) fn invalid(reason: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.to_string())
}
