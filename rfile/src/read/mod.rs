//! Reading files.

mod block_cursor;
mod cache;
mod cursor;
mod file;
mod group;
mod index;
mod loader;
mod meta;
mod options;
mod reader;
mod source;
mod trail;

pub use cache::BlockCache;
pub use cursor::Cursor;
pub use group::Group;
pub use options::ReaderOptions;
pub use reader::Reader;
pub use source::ReadAt;
