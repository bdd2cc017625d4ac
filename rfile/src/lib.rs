#![doc = include_str!("../README.md")]

mod bytes;
mod codec;
mod error;
mod filter;
mod format;
mod key;
mod read;
mod visibility;
mod write;

pub use codec::Codec;
pub use error::{Error, Result};
pub use filter::ColumnHash;
pub use format::{MAX_BLOCK_BYTES, MAX_ENTRY_BYTES};
pub use key::{Key, KeyRef};
pub use read::{BlockCache, Cursor, Group, ReadAt, Reader, ReaderOptions};
pub use visibility::{Authorizations, VisibilityError, validate_visibility};
pub use write::{Container, FileSummary, Writer, WriterOptions};
