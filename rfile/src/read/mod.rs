//! Reading files.

mod block_cursor;
mod cache;
mod cursor;
mod file;
mod group;
mod index;
mod info;
mod loader;
mod meta;
mod options;
mod reader;
mod source;
mod trail;
mod verify;

pub use cache::BlockCache;
pub use cursor::{Cursor, CursorBuffers};
pub use group::Group;
pub use info::{FileInfo, GroupInfo};
pub use options::ReaderOptions;
pub use reader::Reader;
pub use source::ReadAt;
pub use verify::Verified;
