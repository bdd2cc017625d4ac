//! How a store is opened.

use std::sync::Arc;

use stratal_kvs_api::{Error, Result};
use stratal_rfile::Codec;
use stratal_vfs::{RealFs, Vfs};

const MIN_BUDGET_BYTES: usize = 4 << 10;
const MAX_BLOCK_BYTES: usize = 16 << 20;

/// Larger memtables would only make recovery slow.
const MAX_MEMTABLE_BYTES: usize = 256 << 20;

/// What opening a store may do to its folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OpenMode {
    /// Reads and writes, and creates the store if there is none.
    #[default]
    CreateIfMissing,
    /// Reads and writes a store that exists.
    MustExist,
    /// Reads the store as it is now, even while another process writes it. This takes no lock,
    /// starts no thread and changes no file.
    ReadOnly,
}

/// The settings of an [`EmbeddedStore`](crate::EmbeddedStore). Any may change between openings.
#[derive(Clone, Debug)]
pub struct EmbeddedOptions {
    /// Whether to create the store, and whether to write.
    pub mode: OpenMode,
    /// The memory for memtables, indexes, filters and the block cache together: 256 MiB by default.
    /// A memtable takes up to an eighth, and the cache takes whatever the others leave.
    pub memory_budget_bytes: usize,
    /// How many table files are kept open at most: 512 by default.
    pub max_open_files: usize,
    /// The threads that flush and merge: 3 by default. With 0, writers do that work themselves.
    pub background_threads: usize,
    /// The codec of new files: LZ4 by default.
    pub codec: Codec,
    /// The uncompressed size of a block in new files: 4 KiB by default. Larger blocks make files
    /// smaller, and reads that miss the cache slower.
    pub block_size_bytes: usize,
    /// The size at which a new file is begun, once the row ends: 64 MiB by default.
    pub file_size_bytes: u64,
    /// The file system: the real one by default.
    pub vfs: Arc<dyn Vfs>,
}

impl Default for EmbeddedOptions {
    fn default() -> Self {
        Self {
            mode: OpenMode::default(),
            memory_budget_bytes: 256 << 20,
            max_open_files: 512,
            background_threads: 3,
            codec: Codec::Lz4,
            block_size_bytes: 4 << 10,
            file_size_bytes: 64 << 20,
            vfs: RealFs::shared(),
        }
    }
}

impl EmbeddedOptions {
    pub(crate) fn largest_memtable_bytes(&self) -> usize {
        (self.memory_budget_bytes / 8).min(MAX_MEMTABLE_BYTES)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let problem = if self.memory_budget_bytes < MIN_BUDGET_BYTES {
            format!("memory_budget_bytes must be at least {MIN_BUDGET_BYTES}")
        } else if self.max_open_files == 0 {
            "max_open_files must be at least 1".into()
        } else if !(1..=MAX_BLOCK_BYTES).contains(&self.block_size_bytes) {
            format!("block_size_bytes must be from 1 to {MAX_BLOCK_BYTES}")
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument(problem))
    }
}
