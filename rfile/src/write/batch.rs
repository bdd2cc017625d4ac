//! Batches: runs of data blocks that are compressed and written together, so that small blocks
//! cost no more hand-overs between threads, and no more system calls, than large ones.

use std::io;

use crate::codec::Compressor;
use crate::format::seal::CHECKSUM_BYTES;

/// Where one block ends in each of its batch's buffers.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct BlockEnd {
    pub raw: usize,
    pub stored: usize,
    pub index_key: usize,
    pub entries: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub blocks: Vec<BlockEnd>,
    pub raw: Vec<u8>,
    pub index_keys: Vec<u8>,
    /// The compressed blocks, each followed by room for its checksum.
    pub stored: Vec<u8>,
}

impl Batch {
    pub(crate) fn compress(&mut self, compressor: &mut Compressor) -> io::Result<()> {
        let mut start = 0;
        for block in &mut self.blocks {
            compressor.compress(&self.raw[start..block.raw], &mut self.stored)?;
            self.stored.extend_from_slice(&[0; CHECKSUM_BYTES]);
            block.stored = self.stored.len();
            start = block.raw;
        }
        Ok(())
    }

    pub(crate) fn clear(&mut self) {
        self.blocks.clear();
        self.raw.clear();
        self.index_keys.clear();
        self.stored.clear();
    }
}
