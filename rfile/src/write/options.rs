//! The writer's settings.

use std::num::NonZero;
use std::sync::Arc;
use std::thread;

use stratal_vfs::{RealFs, Vfs};

use crate::{Codec, Error, MAX_ENTRY_BYTES, Result};

/// The version of the container that holds a file's blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Container {
    /// Version 1.0, which both Accumulo 1.9 and Accumulo 2 read.
    V1,
    /// Version 3.0, which Accumulo 2 writes.
    #[default]
    V3,
}

impl Container {
    /// The number in the file's trailer.
    pub fn major_version(self) -> u16 {
        match self {
            Self::V1 => 1,
            Self::V3 => 3,
        }
    }
}

/// How a [`Writer`](crate::Writer) lays out its file. The codec and sizes default to Accumulo's.
#[derive(Clone, Debug)]
pub struct WriterOptions {
    /// The codec of all data and index blocks.
    pub codec: Codec,
    /// One of the codec's [`levels`](Codec::levels), or `None` for a balance of speed and size.
    pub compression_level: Option<u32>,
    /// Threads that compress while the caller appends; with 0 the caller compresses. They start
    /// only once the file has some size. The default is the number of cores, up to 8.
    pub compression_threads: usize,
    /// The uncompressed size at which a data block ends: 100 KiB by default, at most 256 MiB.
    /// A block grows by up to an eighth to end with its row. Small blocks make uncached seeks
    /// quicker, and the file and its index larger.
    pub block_size_bytes: usize,
    /// The uncompressed size at which an index node ends: 128 KiB by default, at most 256 MiB.
    pub index_block_size_bytes: usize,
    /// A key is stored in full after this many entries, so that a seek can start there. Default 64.
    pub restart_interval: u32,
    /// Bits of filter for each distinct row, family and qualifier: see
    /// [`Reader::may_contain`](crate::Reader::may_contain). With 10, about 1 in 80 absent columns
    /// gets through. The default, 0, writes no filter. The writer holds 8 bytes for each column.
    pub filter_bits_per_column: u8,
    /// The container version.
    pub container: Container,
    /// The file system in which paths are created.
    pub vfs: Arc<dyn Vfs>,
}

impl Default for WriterOptions {
    fn default() -> Self {
        Self {
            codec: Codec::default(),
            compression_level: None,
            compression_threads: thread::available_parallelism().map_or(1, NonZero::get).min(8),
            block_size_bytes: 100 << 10,
            index_block_size_bytes: 128 << 10,
            restart_interval: 64,
            filter_bits_per_column: 0,
            container: Container::default(),
            vfs: RealFs::shared(),
        }
    }
}

impl WriterOptions {
    pub(crate) fn validate(&self) -> Result<()> {
        for size in [self.block_size_bytes, self.index_block_size_bytes] {
            if !(1..=MAX_ENTRY_BYTES).contains(&size) {
                let reason =
                    format!("a block size is from 1 to {MAX_ENTRY_BYTES} bytes, not {size}");
                return Err(Error::invalid(reason));
            }
        }
        if self.restart_interval == 0 {
            return Err(Error::invalid("the restart interval is at least 1"));
        }
        let codec = self.codec;
        match (self.compression_level, codec.levels()) {
            (Some(_), None) => Err(Error::invalid(format!("the {codec} codec has no levels"))),
            (Some(level), Some(levels)) if !levels.contains(&level) => {
                let (lowest, highest) = levels.into_inner();
                Err(Error::invalid(format!(
                    "{codec} has levels {lowest} to {highest}, not {level}"
                )))
            }
            _ => Ok(()),
        }
    }
}
