//! The crate's error.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Encoding;

/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whatever a [`Codec`](crate::Codec) has to report.
pub type CodecError = Box<dyn std::error::Error + Send + Sync>;

/// Why an operation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The disk failed a call that put no record at risk. The call may be repeated.
    #[error(transparent)]
    Io(#[from] io::Error),

    /// Another handle owns the folder.
    #[error("{dir} is already open for writing; close the other handle first")]
    Locked {
        /// The folder.
        dir: PathBuf,
    },

    /// A write or sync failed, so the log takes no more. Reopen it: each batch that was not yet
    /// durable is then whole or absent.
    #[error("writes stopped after a disk error ({cause}); fix the disk, then reopen")]
    Stopped {
        /// The first failure.
        cause: Arc<io::Error>,
    },

    /// Another clone of the handle has closed it.
    #[error("the log is closed")]
    Closed,

    /// Bytes that were once durable have changed.
    #[error("{file} is damaged at byte {offset}; restore it from a backup, or salvage the folder")]
    Corrupt {
        /// The damaged file.
        file: PathBuf,
        /// Where its first bad frame starts.
        offset: u64,
    },

    /// A file that was once durable is gone.
    #[error("{file} is missing; restore it from a backup, or salvage the folder")]
    Missing {
        /// Where it was expected.
        file: PathBuf,
    },

    /// The log has records in extra folders that were not given, or are not mounted.
    #[error(
        "the log also lives in {expected} extra folders, each holding {name}, but only {found} were found"
    )]
    MissingFolder {
        /// The log's own folder within each.
        name: String,
        /// How many the log was last opened with.
        expected: u32,
        /// How many of those given hold it.
        found: u32,
    },

    /// The files come from another release.
    #[error(
        "{file} has format version {found}, and this release reads version {}",
        crate::format::VERSION
    )]
    UnsupportedVersion {
        /// The file that names the version.
        file: PathBuf,
        /// Its version.
        found: u32,
    },

    /// The records asked for have been dropped.
    #[error("record {requested} has been dropped; the log now starts at {first}")]
    Dropped {
        /// The sequence number asked for.
        requested: u64,
        /// The lowest that can be read.
        first: u64,
    },

    /// A record or batch is over [`LogOptions::max_batch_bytes`](crate::LogOptions::max_batch_bytes).
    /// Nothing was written.
    #[error("a record or batch of at least {bytes} bytes is over the limit of {limit}")]
    TooLarge {
        /// Its size when it was refused.
        bytes: u64,
        /// The limit.
        limit: u32,
    },

    /// Two updates in one batch name the same id. Nothing was written.
    #[error("updates {first} and {second} of the batch have the same id")]
    DuplicateId {
        /// The place of the first in the batch, from 0.
        first: usize,
        /// The place of the second.
        second: usize,
    },

    /// The codec could not encode a record. Nothing was written.
    #[error("a record could not be encoded: {0}")]
    Encode(CodecError),

    /// The codec could not decode bytes that are intact, so the record's type has probably changed.
    #[error(
        "{file} is intact, but the codec cannot read a record in the frame at byte {offset}: {cause}"
    )]
    Decode {
        /// The file.
        file: PathBuf,
        /// Where the record's frame starts.
        offset: u64,
        /// The codec's error.
        cause: CodecError,
    },

    /// The records were written by a newer codec, or by one that this one does not know.
    #[error("the records are encoded as {stored}, which the codec for {current} cannot read")]
    UnsupportedEncoding {
        /// What the files use.
        stored: Box<Encoding>,
        /// What the codec writes.
        current: Box<Encoding>,
    },

    /// An option or argument is out of range.
    #[error("{0}")]
    InvalidArgument(&'static str),
}

impl Error {
    pub(crate) fn corrupt(file: &Path, offset: u64) -> Self {
        Self::Corrupt { file: file.to_owned(), offset }
    }
}

/// Turns "no such file" into `None`.
pub(crate) fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
