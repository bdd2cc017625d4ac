//! The crate's error type.

use std::io;
use std::path::{Path, PathBuf};

use crate::{Key, MAX_ENTRY_BYTES, VisibilityError};

/// The result of this crate's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written.
///
/// [`Error::is_refusal`] tells the errors that blame the call, and changed nothing, from the rest.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// The disk failed. A read may be tried again; a writer has stopped.
    #[error("cannot access {file}")]
    Io { file: PathBuf, source: io::Error },

    /// A writer or scanner was used after it had failed.
    #[error("an earlier error stopped this writer or scanner; start again")]
    Stopped,

    /// The file does not end as an RFile does.
    #[error("{file} is not an RFile, or its end is missing or damaged")]
    NotRFile { file: PathBuf },

    /// The file is damaged in the block or table that starts at `offset`.
    #[error("{file} is damaged at byte {offset}: {reason}; restore it from a good copy")]
    Corrupt { file: PathBuf, offset: u64, reason: &'static str },

    /// The file uses encryption, a codec or a format version that this build cannot read.
    #[error("cannot read {file}: {reason}")]
    Unsupported { file: PathBuf, reason: String },

    /// A block is larger than [`ReaderOptions::max_block_bytes`](crate::ReaderOptions).
    #[error("{file} needs {bytes} bytes for the block at byte {offset}, and the limit is {limit}")]
    BlockTooLarge { file: PathBuf, offset: u64, bytes: u64, limit: usize },

    /// A key sorts before the one appended before it in the same locality group.
    #[error("key {key} sorts before the previous key, {previous}; sort the input")]
    OutOfOrder { previous: Box<Key>, key: Box<Key> },

    /// A key's family is not among those of the current named locality group.
    #[error("family \"{}\" is not declared for locality group {group:?}", family.escape_ascii())]
    FamilyNotInGroup { family: Vec<u8>, group: String },

    /// A family was used or declared after the named locality group that owns it.
    #[error("family \"{}\" belongs to the earlier locality group {group:?}", family.escape_ascii())]
    FamilyInEarlierGroup { family: Vec<u8>, group: String },

    /// A locality group was started after the default one.
    #[error("no locality group can start after the default group")]
    GroupAfterDefault,

    /// A key's visibility is not a valid expression.
    #[error(transparent)]
    InvalidVisibility(#[from] VisibilityError),

    /// A key and its value, or a meta block, exceed [`MAX_ENTRY_BYTES`].
    #[error("an entry of {bytes} bytes is over the limit of {MAX_ENTRY_BYTES}")]
    EntryTooLarge { bytes: usize },

    /// No codec of this build has that name.
    #[error("{}", crate::codec::why_unavailable(name))]
    UnknownCodec { name: String },

    /// An option or argument is outside what the call accepts.
    #[error("{reason}")]
    InvalidArgument { reason: String },

    /// Accumulo ignores a file whose name does not end in `.rf`.
    #[error("the name of {file} must end in .rf")]
    BadFileName { file: PathBuf },

    /// A writer never replaces a file.
    #[error("{file} already exists")]
    AlreadyExists { file: PathBuf },

    /// A line of JSON input, counted from 1, cannot be written.
    #[cfg(feature = "json")]
    #[error("line {number}: {cause}")]
    BadLine { number: u64, cause: Box<Error> },
}

impl Error {
    /// Whether the call itself was wrong. It then changed nothing, and a writer stays usable.
    pub fn is_refusal(&self) -> bool {
        !matches!(
            self,
            Self::Io { .. }
                | Self::Stopped
                | Self::NotRFile { .. }
                | Self::Corrupt { .. }
                | Self::Unsupported { .. }
                | Self::BlockTooLarge { .. }
        )
    }

    pub(crate) fn io(file: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| match source.kind() {
            io::ErrorKind::AlreadyExists => Self::AlreadyExists { file: file.into() },
            _ => Self::Io { file: file.into(), source },
        }
    }

    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::InvalidArgument { reason: reason.into() }
    }
}

/// What a parser found wrong, before anyone has said in which file and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Damage(pub &'static str);

pub(crate) type Parsed<T> = Result<T, Damage>;

#[inline]
pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Parsed<()> {
    if holds { Ok(()) } else { Err(Damage(otherwise)) }
}
