//! The container: puts checksummed blocks in the output, and ends it with the sealed tail.

use std::io::{self, Write};

use crate::codec::Compressor;
use crate::format::Region;
use crate::format::seal::{self, CHECKSUM_BYTES, SEAL_BLOCK, SEAL_BYTES};
use crate::format::tail::{self, MetaBlock};
use crate::{Codec, Container, MAX_BLOCK_BYTES, WriterOptions};

pub(crate) struct Sink<W> {
    output: W,
    pub offset: u64,
    pub compressor: Compressor,
    codec: Codec,
    meta_blocks: Vec<MetaBlock>,
}

impl<W: Write> Sink<W> {
    pub(crate) fn new(mut output: W, options: &WriterOptions) -> io::Result<Self> {
        output.write_all(&tail::MAGIC)?;
        Ok(Self {
            output,
            offset: tail::MAGIC.len() as u64,
            compressor: Compressor::new(options.codec, options.compression_level)?,
            codec: options.codec,
            meta_blocks: Vec::new(),
        })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.output.write_all(bytes)?;
        self.offset += bytes.len() as u64;
        Ok(())
    }

    pub(crate) fn write_block(&mut self, raw: &[u8]) -> io::Result<Region> {
        self.write_block_as(self.codec, raw)
    }

    /// `codec` is the file's or none.
    pub(crate) fn write_meta_block(
        &mut self,
        name: &str,
        codec: Codec,
        raw: &[u8],
    ) -> io::Result<()> {
        let region = self.write_block_as(codec, raw)?;
        self.meta_blocks.push(MetaBlock { name: name.into(), codec: codec.to_string(), region });
        Ok(())
    }

    fn write_block_as(&mut self, codec: Codec, raw: &[u8]) -> io::Result<Region> {
        if raw.len() > MAX_BLOCK_BYTES {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, "the index is too large"));
        }
        let mut stored = Vec::new();
        match codec {
            Codec::None => stored.extend_from_slice(raw),
            _ => self.compressor.compress(raw, &mut stored)?,
        }
        stored.extend_from_slice(&[0; CHECKSUM_BYTES]);
        let region = stamp(&mut stored, self.offset, raw.len());
        self.write(&stored)?;
        Ok(region)
    }

    /// Returns the output, flushed, and its size.
    pub(crate) fn finish(mut self, container: Container) -> io::Result<(W, u64)> {
        let size = SEAL_BYTES as u32;
        let region = Region { offset: self.offset, stored_bytes: size, raw_bytes: size };
        let codec = Codec::None.to_string();
        self.meta_blocks.push(MetaBlock { name: SEAL_BLOCK.into(), codec, region });
        let tail = tail::encode(&self.meta_blocks, region.end(), container);
        self.write(&[&seal::encode(seal::VERSION, &tail)[..], &tail].concat())?;
        self.output.flush()?;
        Ok((self.output, self.offset))
    }
}

/// Fills in the checksum at the end of a stored block that will lie at `offset`.
pub(crate) fn stamp(block: &mut [u8], offset: u64, raw_bytes: usize) -> Region {
    let (stored, checksum) = block.split_last_chunk_mut().expect("room was left for the checksum");
    *checksum = seal::block_checksum(stored, offset);
    Region { offset, stored_bytes: stored.len() as u32, raw_bytes: raw_bytes as u32 }
}
