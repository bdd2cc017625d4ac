//! Numbered byte strings that wait for their turn, in memory while few and on disk beyond that.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};
use prost::encoding::{decode_varint, encode_varint};

const BLOCK_BYTES: usize = 256 << 10;
const NO_SPACE: &str = "cannot write a temporary file; set TMPDIR to a folder with room";

#[derive(Debug)]
pub(super) struct Spool {
    /// The newest entries. No entry spans two blocks.
    blocks: Vec<Vec<u8>>,
    memory_bytes: usize,
    /// The older blocks, with their lengths.
    spilled: Option<(File, Vec<usize>)>,
    len: u64,
}

impl Spool {
    pub(super) fn new(memory_bytes: usize) -> Self {
        Self { blocks: Vec::new(), memory_bytes, spilled: None, len: 0 }
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    pub(super) fn push(&mut self, number: u64, bytes: &[u8]) -> Result<()> {
        let needed = bytes.len() + 20;
        if self.blocks.last().is_none_or(|block| block.capacity() - block.len() < needed) {
            if self.blocks.iter().map(Vec::capacity).sum::<usize>() > self.memory_bytes {
                self.spill().context(NO_SPACE)?;
            }
            self.blocks.push(Vec::with_capacity(BLOCK_BYTES.max(needed)));
        }
        let block = self.blocks.last_mut().expect("pushed above");
        encode_varint(number, block);
        encode_varint(bytes.len() as u64, block);
        block.extend_from_slice(bytes);
        self.len += 1;
        Ok(())
    }

    fn spill(&mut self) -> std::io::Result<()> {
        let (file, lengths) = match &mut self.spilled {
            Some(spilled) => spilled,
            none => none.insert((tempfile::tempfile()?, Vec::new())),
        };
        for block in self.blocks.drain(..) {
            file.write_all(&block)?;
            lengths.push(block.len());
        }
        Ok(())
    }

    /// Hands over the entries in the order of their arrival.
    pub(super) fn for_each(&self, mut visit: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        self.blocks().try_for_each(|block| {
            entries(&block?).try_for_each(|(number, bytes)| visit(number, bytes))
        })
    }

    /// The blocks in order, each for [`entries`] to read. Nothing is pushed after this.
    pub(super) fn blocks(&self) -> impl Iterator<Item = Result<Cow<'_, [u8]>>> + Send {
        let spilled = self.spilled.iter().flat_map(|(file, lengths)| {
            lengths.iter().scan(0, move |offset, &len| {
                let (mut file, mut block) = (file, vec![0; len]);
                let read =
                    file.seek(SeekFrom::Start(*offset)).and_then(|_| file.read_exact(&mut block));
                *offset += len as u64;
                Some(read.map(|()| block.into()).context("cannot read a temporary file"))
            })
        });
        spilled.chain(self.blocks.iter().map(|block| Ok(block.into())))
    }
}

pub(super) fn entries(mut block: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    std::iter::from_fn(move || {
        (!block.is_empty()).then(|| {
            let mut varint = || decode_varint(&mut block).expect("as it was pushed");
            let (number, len) = (varint(), varint());
            (number, block.split_off(..len as usize).expect("as it was pushed"))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_back_in_order_from_disk_and_memory() -> Result<()> {
        let entry = |number: u64| vec![number as u8; (number as usize * 7919) % (2 * BLOCK_BYTES)];
        let mut spool = Spool::new(2 * BLOCK_BYTES);
        (0..100).try_for_each(|number| spool.push(number, &entry(number)))?;
        assert!(spool.spilled.is_some() && spool.blocks.len() <= 3);
        for _ in 0..2 {
            let mut expected = 0..100;
            spool.for_each(|number, bytes| {
                assert_eq!((Some(number), bytes), (expected.next(), &*entry(number)));
                Ok(())
            })?;
            assert_eq!(expected.next(), None);
        }
        Ok(())
    }
}
