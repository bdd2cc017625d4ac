//! The path of a finished data block: into a batch, through a compressor, to the output and index.

use std::io::{self, Write};
use std::mem;

use super::batch::{Batch, BlockEnd};
use super::compressors::Compressors;
use super::index::IndexBuilder;
use super::separator::put_separator;
use super::sink::{Sink, stamp};
use crate::format::Output;
use crate::format::block::BlockBuilder;
use crate::{Codec, KeyRef, WriterOptions};

const BATCH_BYTES: usize = 192 << 10;

pub(crate) struct BlockWriter<W> {
    pub builder: BlockBuilder,
    pub sink: Sink<W>,
    pub index: IndexBuilder,
    pub options: WriterOptions,
    /// Lists the blocks that have ended in the builder's buffer.
    batch: Batch,
    compressors: Option<Compressors>,
    /// The raw size of the data blocks that have left the builder, and of those in the output.
    raw_bytes_sent: u64,
    raw_bytes_written: u64,
}

impl<W: Write> BlockWriter<W> {
    pub(crate) fn new(output: W, options: WriterOptions) -> io::Result<Self> {
        Ok(Self {
            builder: BlockBuilder::new(options.restart_interval),
            sink: Sink::new(output, &options)?,
            index: IndexBuilder::new(options.index_block_size_bytes),
            options,
            batch: Batch::default(),
            compressors: None,
            raw_bytes_sent: 0,
            raw_bytes_written: 0,
        })
    }

    /// Ends the current block, because `next` starts another.
    pub(crate) fn end_block(&mut self, next: KeyRef<'_>) -> io::Result<()> {
        put_separator(&mut self.batch.index_keys, self.builder.last_key.get(), next);
        self.add_block_to_batch();
        if self.builder.bytes.len() < BATCH_BYTES {
            return Ok(());
        }
        let wants_threads =
            self.options.compression_threads > 0 && self.options.codec != Codec::None;
        if wants_threads && self.compressors.is_none() {
            self.compressors = Some(Compressors::start(&self.options)?);
        }
        self.send_batch()
    }

    /// Ends the current block as the last of its group, and writes all that is pending.
    pub(crate) fn end_group(&mut self) -> io::Result<()> {
        if self.builder.block_bytes() > 0 {
            // Accumulo takes the last index key for the last key of the group.
            self.batch.index_keys.put_full_key(self.builder.last_key.get());
            self.add_block_to_batch();
            self.send_batch()?;
        }
        while let Some(mut batch) = self.compressors.as_mut().map_or(Ok(None), Compressors::take)? {
            self.write_batch(&mut batch)?;
        }
        self.builder.last_key = Default::default();
        Ok(())
    }

    /// What the file would take so far, if what is pending shrinks as the rest did.
    pub(crate) fn estimated_bytes(&self) -> u64 {
        let raw_bytes = self.raw_bytes_sent + self.builder.bytes.len() as u64;
        match self.raw_bytes_written {
            0 => raw_bytes,
            written => (raw_bytes as f64 / written as f64 * self.sink.offset as f64) as u64,
        }
    }

    fn add_block_to_batch(&mut self) {
        let entries = self.builder.finish_block();
        let (raw, index_key) = (self.builder.bytes.len(), self.batch.index_keys.len());
        self.batch.blocks.push(BlockEnd { raw, stored: 0, index_key, entries });
    }

    fn send_batch(&mut self) -> io::Result<()> {
        let mut batch = mem::take(&mut self.batch);
        batch.raw = mem::take(&mut self.builder.bytes);
        self.raw_bytes_sent += batch.raw.len() as u64;
        let compressed = match &mut self.compressors {
            Some(compressors) => {
                compressors.give(batch)?;
                if compressors.is_full() { compressors.take()? } else { None }
            }
            None => Some(batch.compress(&mut self.sink.compressor).map(|()| batch)?),
        };
        if let Some(mut batch) = compressed {
            self.write_batch(&mut batch)?;
            batch.clear();
            self.builder.bytes = mem::take(&mut batch.raw);
            self.batch = batch;
        }
        Ok(())
    }

    fn write_batch(&mut self, batch: &mut Batch) -> io::Result<()> {
        let mut indexed = Vec::with_capacity(batch.blocks.len());
        let mut start = BlockEnd::default();
        for &end in &batch.blocks {
            let offset = self.sink.offset + start.stored as u64;
            let region =
                stamp(&mut batch.stored[start.stored..end.stored], offset, end.raw - start.raw);
            indexed.push((&batch.index_keys[start.index_key..end.index_key], end.entries, region));
            start = end;
        }
        self.sink.write(&batch.stored)?;
        self.raw_bytes_written += batch.raw.len() as u64;
        indexed.into_iter().try_for_each(|(key, entries, region)| {
            self.index.add_block(&mut self.sink, key, entries, region)
        })
    }
}
