#![doc = include_str!("../README.md")]

mod bytes;
mod codec;
mod error;
mod filter;
mod format;
#[cfg(feature = "json")]
pub mod json;
mod key;
mod read;
mod scan;
mod sort;
mod visibility;
mod write;

pub use codec::Codec;
pub use error::{Error, Result};
pub use filter::ColumnHash;
pub use format::{MAX_BLOCK_BYTES, MAX_ENTRY_BYTES};
pub use key::{Key, KeyRef};
pub use read::{
    BlockCache, Cursor, CursorBuffers, FileInfo, Group, GroupInfo, ReadAt, Reader, ReaderOptions,
    Verified,
};
pub use scan::{Entries, KeyRange, Scan, Scanner};
pub use sort::{SortOptions, SortingWriter};
pub use visibility::{Authorizations, VisibilityError, validate_visibility};
pub use write::{Container, FileSummary, Writer, WriterOptions};
