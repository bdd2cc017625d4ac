//! The cache of decompressed data blocks.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};

use crate::format::block::Block;

/// What the cache's tables and the allocator spend on a block.
const OVERHEAD_BYTES: u64 = 128;

/// A block must fit in one shard's part of the budget, so a small cache has few shards.
const MIN_SHARD_BYTES: u64 = 8 << 20;

/// A full cache takes one missed block in this many. Making room for a small block costs as much as
/// reading it, and a block that is often wanted still gets in soon.
const MISSES_PER_ADMISSION: u64 = 8;

/// An open file's number, and a block's offset in it.
type BlockId = (u64, u64);

#[derive(Clone)]
struct ByMemory;

impl Weighter<BlockId, Block> for ByMemory {
    fn weight(&self, _: &BlockId, block: &Block) -> u64 {
        block.memory_bytes() as u64 + OVERHEAD_BYTES
    }
}

/// Keeps checked, decompressed data blocks within a memory budget. Clones share one cache.
///
/// A file's blocks leave the cache when its last reader and cursor are dropped.
#[derive(Clone)]
pub struct BlockCache(Arc<Shared>);

struct Shared {
    blocks: Cache<BlockId, Block, ByMemory>,
    next_file: AtomicU64,
    hits: AtomicU64,
    misses: AtomicU64,
    /// As of the last insertion, since adding up the shards at each miss would be slow.
    is_full: AtomicBool,
}

impl BlockCache {
    /// An empty cache that will hold up to `capacity_bytes`.
    pub fn new(capacity_bytes: usize) -> Self {
        let capacity = capacity_bytes as u64;
        let options = OptionsBuilder::new()
            .weight_capacity(capacity)
            .estimated_items_capacity((capacity_bytes >> 13).clamp(64, 1 << 20))
            .shards((capacity / MIN_SHARD_BYTES).clamp(1, 16) as usize)
            .build()
            .expect("both capacities are set");
        let blocks = Cache::with_options(options, ByMemory, Default::default(), Default::default());
        let (next_file, hits, misses, is_full) = Default::default();
        Self(Arc::new(Shared { blocks, next_file, hits, misses, is_full }))
    }

    /// The budget.
    pub fn capacity_bytes(&self) -> u64 {
        self.0.blocks.capacity()
    }

    /// Changes the budget, evicting blocks if they are over it.
    pub fn set_capacity_bytes(&self, capacity_bytes: usize) {
        self.0.blocks.set_capacity(capacity_bytes as u64);
    }

    /// The memory that the blocks now take.
    pub fn used_bytes(&self) -> u64 {
        self.0.blocks.weight()
    }

    /// How many lookups have found their block.
    pub fn hits(&self) -> u64 {
        self.0.hits.load(Ordering::Relaxed)
    }

    /// How many lookups have not.
    pub fn misses(&self) -> u64 {
        self.0.misses.load(Ordering::Relaxed)
    }

    pub(crate) fn for_new_file(&self) -> FileCache {
        FileCache { shared: self.0.clone(), file: self.0.next_file.fetch_add(1, Ordering::Relaxed) }
    }
}

impl fmt::Debug for BlockCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BlockCache({} of {} bytes)", self.used_bytes(), self.capacity_bytes())
    }
}

/// One open file's view of the cache.
pub(crate) struct FileCache {
    shared: Arc<Shared>,
    file: u64,
}

impl FileCache {
    #[inline]
    pub(crate) fn get(&self, offset: u64) -> Option<Block> {
        let block = self.shared.blocks.get(&(self.file, offset));
        let counter = if block.is_some() { &self.shared.hits } else { &self.shared.misses };
        counter.fetch_add(1, Ordering::Relaxed);
        block
    }

    /// Whether the block that was just missed should be inserted.
    #[inline]
    pub(crate) fn admits(&self) -> bool {
        !self.shared.is_full.load(Ordering::Relaxed)
            || self.shared.misses.load(Ordering::Relaxed).is_multiple_of(MISSES_PER_ADMISSION)
    }

    pub(crate) fn insert(&self, offset: u64, block: Block) {
        let Shared { blocks, is_full, .. } = &*self.shared;
        blocks.insert((self.file, offset), block);
        is_full.store(blocks.weight() >= blocks.capacity() / 32 * 31, Ordering::Relaxed);
    }

    pub(crate) fn remove(&self, offset: u64) {
        self.shared.blocks.remove(&(self.file, offset));
    }
}
