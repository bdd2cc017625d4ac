//! Stores on the simulated disk.

use fastrand::Rng;
use stratal_kvs_embedded::{Codec, EmbeddedOptions};
use stratal_vfs::sim::SimDisk;

pub(crate) const DIR: &str = "/db";

/// Options under which a few writes cause flushes and merges, in the same order for the same seed.
pub(crate) fn tiny(disk: &SimDisk) -> EmbeddedOptions {
    EmbeddedOptions {
        memory_budget_bytes: 16 << 10,
        background_threads: 0,
        block_size_bytes: 256,
        file_size_bytes: 1 << 10,
        vfs: disk.shared(),
        ..EmbeddedOptions::default()
    }
}

pub(crate) fn random_options(random: &mut Rng, disk: &SimDisk) -> EmbeddedOptions {
    EmbeddedOptions {
        memory_budget_bytes: [4 << 10, 16 << 10, 128 << 10, 8 << 20][random.usize(..4)],
        max_open_files: [1, 3, 512][random.usize(..3)],
        codec: [Codec::None, Codec::Lz4, Codec::Snappy][random.usize(..3)],
        block_size_bytes: [1, 100, 4096][random.usize(..3)],
        file_size_bytes: [200, 2000, 1 << 20][random.usize(..3)],
        ..tiny(disk)
    }
}
