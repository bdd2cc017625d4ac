//! The reader's settings.

use std::sync::Arc;

use stratal_vfs::{RealFs, Vfs};

use crate::{BlockCache, MAX_BLOCK_BYTES};

/// How a [`Reader`](crate::Reader) reads.
#[derive(Clone, Debug)]
pub struct ReaderOptions {
    /// A cache of data blocks, which many readers can share. There is none by default.
    pub cache: Option<BlockCache>,
    /// Refuses a file that lacks this crate's checksums, as all of Accumulo's do. Off by default.
    pub require_checksums: bool,
    /// The largest block, stored or decompressed, that the reader will allocate memory for. The
    /// default is [`MAX_BLOCK_BYTES`]; Accumulo's blocks stay under 2 GiB.
    pub max_block_bytes: usize,
    /// The file system in which paths are opened.
    pub vfs: Arc<dyn Vfs>,
}

impl Default for ReaderOptions {
    fn default() -> Self {
        Self {
            cache: None,
            require_checksums: false,
            max_block_bytes: MAX_BLOCK_BYTES,
            vfs: RealFs::shared(),
        }
    }
}
