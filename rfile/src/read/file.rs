//! An open file as a source of checked blocks.

use std::path::PathBuf;
use std::sync::Arc;

use super::cache::FileCache;
use crate::error::Damage;
use crate::format::Region;
use crate::format::seal::{self, CHECKSUM_BYTES};
use crate::{Codec, Error, ReadAt, Result};

pub(crate) struct BlockFile {
    pub source: Arc<dyn ReadAt>,
    pub name: PathBuf,
    pub size_bytes: u64,
    pub max_block_bytes: usize,
    /// Whether blocks have checksums and restart points.
    pub is_sealed: bool,
    /// The codec of the data and index blocks.
    pub codec: Codec,
    pub cache: Option<FileCache>,
}

impl BlockFile {
    /// The same file, without its cache.
    pub(crate) fn uncached(&self) -> Self {
        Self { source: self.source.clone(), name: self.name.clone(), cache: None, ..*self }
    }

    pub(crate) fn read(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        self.source.read_exact_at(buffer, offset).map_err(Error::io(&self.name))
    }

    /// Reads, checks and decompresses a block.
    pub(crate) fn read_block(&self, region: Region, codec: Codec) -> Result<Vec<u8>> {
        let mut stored = vec![0; self.bytes_to_read(region, codec)?];
        self.read(&mut stored, region.offset)?;
        if codec == Codec::None {
            self.check(region, &stored)?;
            stored.truncate(region.raw_bytes as usize);
            return Ok(stored);
        }
        let mut raw = vec![0; region.raw_bytes as usize];
        self.decode(region, codec, &stored, &mut raw)?;
        Ok(raw)
    }

    /// The size of a block and its checksum, once the region has been found plausible.
    #[inline]
    pub(crate) fn bytes_to_read(&self, region: Region, codec: Codec) -> Result<usize> {
        let checksum_bytes = if self.is_sealed { CHECKSUM_BYTES } else { 0 };
        if region.end() + checksum_bytes as u64 > self.size_bytes {
            return Err(self.corrupt(region.offset, "a block reaches past the end of the file"));
        }
        if !codec.can_expand(region.stored_bytes.into(), region.raw_bytes.into()) {
            return Err(self.corrupt(region.offset, "a block's two lengths contradict each other"));
        }
        self.ensure_within_limit(region.offset, region.stored_bytes.max(region.raw_bytes).into())?;
        Ok(region.stored_bytes as usize + checksum_bytes)
    }

    #[inline]
    pub(crate) fn ensure_within_limit(&self, offset: u64, bytes: u64) -> Result<()> {
        let limit = self.max_block_bytes;
        if bytes > limit as u64 {
            return Err(Error::BlockTooLarge { file: self.name.clone(), offset, bytes, limit });
        }
        Ok(())
    }

    /// Checks and decompresses the [`bytes_to_read`](Self::bytes_to_read) of a block.
    #[inline]
    pub(crate) fn decode(
        &self,
        region: Region,
        codec: Codec,
        read: &[u8],
        raw: &mut [u8],
    ) -> Result<()> {
        codec.decompress(self.check(region, read)?, raw).map_err(self.damaged(region.offset))
    }

    /// Returns the stored bytes without their checksum.
    #[inline]
    pub(crate) fn check<'a>(&self, region: Region, read: &'a [u8]) -> Result<&'a [u8]> {
        let (stored, checksum) = read.split_at(region.stored_bytes as usize);
        if self.is_sealed && checksum != seal::block_checksum(stored, region.offset) {
            return Err(self.corrupt(region.offset, "a block fails its checksum"));
        }
        Ok(stored)
    }

    #[cold]
    pub(crate) fn corrupt(&self, offset: u64, reason: &'static str) -> Error {
        Error::Corrupt { file: self.name.clone(), offset, reason }
    }

    pub(crate) fn damaged(&self, offset: u64) -> impl Fn(Damage) -> Error {
        move |Damage(reason)| self.corrupt(offset, reason)
    }

    pub(crate) fn unsupported(&self, reason: impl ToString) -> Error {
        Error::Unsupported { file: self.name.clone(), reason: reason.to_string() }
    }

    pub(crate) fn codec_named(&self, name: &str) -> Result<Codec> {
        name.parse().map_err(|unknown: Error| self.unsupported(unknown))
    }
}
