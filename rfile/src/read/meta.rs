//! Finding and reading a file's meta blocks.

use super::file::BlockFile;
use crate::format::seal::{self, SEAL_BLOCK, SEAL_BYTES, Seal};
use crate::format::tail::{self, MAX_TRAILER_BYTES, MetaBlock};
use crate::{Container, Error, Result};

const ENCRYPTED: &str = "it is encrypted, which is not supported";

#[derive(Debug)]
pub(crate) struct MetaIndex {
    pub container: Container,
    pub blocks: Vec<MetaBlock>,
    pub is_sealed: bool,
    offset: u64,
}

impl MetaIndex {
    pub(crate) fn read(file: &BlockFile) -> Result<Self> {
        let (container, offset, crypto_offset) = read_trailer(file)?;
        let damaged = file.damaged(offset);
        let seal_offset =
            offset.checked_sub(SEAL_BYTES as u64).filter(|_| offset < file.size_bytes);
        let seal_offset = seal_offset.ok_or_else(|| outside(file))?;
        file.ensure_within_limit(offset, file.size_bytes - offset)?;
        let mut end = vec![0; (file.size_bytes - seal_offset) as usize];
        file.read(&mut end, seal_offset)?;
        let (seal, tail): (&Seal, _) = end.split_first_chunk().expect("the seal was read");

        // Either sign of a seal is enough, so that damage to one cannot turn the checksums off.
        let blocks = tail::parse_meta_index(tail);
        let is_sealed =
            seal::has_magic(seal) || blocks.iter().flatten().any(|block| block.name == SEAL_BLOCK);
        if is_sealed {
            let version = seal::check(seal, tail).map_err(&damaged)?;
            if version != seal::VERSION {
                return Err(
                    file.unsupported(format!("its checksums have unknown version {version}"))
                );
            }
        }
        if let Some(crypto_offset) = crypto_offset {
            let crypto = crypto_offset.checked_sub(offset).and_then(|at| tail.get(at as usize..));
            if tail::is_encrypted(crypto.ok_or_else(|| outside(file))?).map_err(&damaged)? {
                return Err(file.unsupported(ENCRYPTED));
            }
        }
        Ok(Self { container, blocks: blocks.map_err(damaged)?, is_sealed, offset })
    }

    pub(crate) fn find(&self, name: &str) -> Option<&MetaBlock> {
        self.blocks.iter().find(|block| block.name == name)
    }

    /// The offset and content of a block that every file has.
    pub(crate) fn read_required(&self, file: &BlockFile, name: &str) -> Result<(u64, Vec<u8>)> {
        let block = self.find(name);
        let block = block.ok_or_else(|| file.corrupt(self.offset, "the index is missing"))?;
        Ok((block.region.offset, file.read_meta_block(block)?))
    }
}

impl BlockFile {
    pub(crate) fn read_meta_block(&self, block: &MetaBlock) -> Result<Vec<u8>> {
        self.read_block(block.region, self.codec_named(&block.codec)?)
    }
}

fn read_trailer(file: &BlockFile) -> Result<(Container, u64, Option<u64>)> {
    let mut trailer = [0; MAX_TRAILER_BYTES];
    let not_rfile = || Error::NotRFile { file: file.name.clone() };
    let start = file.size_bytes.checked_sub(trailer.len() as u64).ok_or_else(not_rfile)?;
    file.read(&mut trailer, start)?;
    let (offsets, version) = tail::split_version(&trailer).ok_or_else(not_rfile)?;
    let container = match version {
        1 => Container::V1,
        2 => return Err(file.unsupported(ENCRYPTED)),
        3 => Container::V3,
        _ => return Err(file.unsupported(format!("its container has unknown version {version}"))),
    };
    let (meta_index, crypto) =
        tail::parse_offsets(offsets, container).map_err(file.damaged(start))?;
    Ok((container, meta_index, crypto))
}

fn outside(file: &BlockFile) -> Error {
    file.corrupt(file.size_bytes - MAX_TRAILER_BYTES as u64, "the trailer points outside the file")
}
