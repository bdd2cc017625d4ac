//! Data blocks, and the restart points that let a seek skip most of one.
//!
//! ```text
//! entries   the first, and each at a restart point, has its key in full
//! restarts  the offset of each such entry but the first, as little-endian u32
//! count     the number of those offsets, as little-endian u32
//! ```
//!
//! Accumulo writes only the entries. It reads as many as the index says, so it never sees the rest.

use std::sync::Arc;

use super::Output;
use super::entry::{Difference, RunningKey};
use crate::KeyRef;
use crate::error::{Damage, Parsed, ensure};

/// A decompressed data block.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    /// May be longer than the block, when a cursor has reused it. An empty `Arc` would not do for
    /// `None`: all of those share one counter, on which threads would contend.
    bytes: Option<Arc<[u8]>>,
    entries_end: u32,
    restarts: u32,
    /// Without restart points, only the index's count says where the entries end.
    counted_entries: Option<u32>,
}

impl Block {
    pub(crate) fn with_restarts(bytes: Arc<[u8]>, raw_bytes: usize) -> Parsed<Self> {
        const BAD_TABLE: Damage = Damage("a block's restart points do not fit in it");
        let (before, count) = bytes[..raw_bytes].split_last_chunk().ok_or(BAD_TABLE)?;
        let restarts = u32::from_le_bytes(*count);
        let entries_end = (before.len() as u64).checked_sub(4 * u64::from(restarts));
        let entries_end = entries_end.ok_or(BAD_TABLE)? as u32;
        Ok(Self { bytes: Some(bytes), entries_end, restarts, counted_entries: None })
    }

    pub(crate) fn counted(bytes: Arc<[u8]>, raw_bytes: usize, entries: u32) -> Parsed<Self> {
        ensure(entries > 0, "the index says that a data block is empty")?;
        Ok(Self {
            bytes: Some(bytes),
            entries_end: raw_bytes as u32,
            restarts: 0,
            counted_entries: Some(entries),
        })
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn entries(&self) -> &[u8] {
        &self.bytes()[..self.entries_end as usize]
    }

    #[inline(always)]
    pub(crate) fn restarts(&self) -> &[[u8; 4]] {
        &self.bytes()[self.entries_end as usize..].as_chunks().0[..self.restarts as usize]
    }

    /// Whether the entry that ends at `offset`, being the block's `ordinal`th, is the last.
    #[inline(always)]
    pub(crate) fn ends_after(&self, offset: usize, ordinal: u32) -> bool {
        match self.counted_entries {
            Some(entries) => ordinal == entries,
            None => offset == self.entries_end as usize,
        }
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        self.bytes().len()
    }

    pub(crate) fn into_buffer(self) -> Option<Arc<[u8]>> {
        self.bytes
    }
}

/// Encodes data blocks one after another into one buffer.
#[derive(Debug)]
pub(crate) struct BlockBuilder {
    pub bytes: Vec<u8>,
    pub last_key: RunningKey,
    restart_interval: u32,
    entries: u32,
    entries_since_restart: u32,
    block_start: usize,
    whole_key_end: usize,
    restarts: Vec<u8>,
}

impl BlockBuilder {
    pub(crate) fn new(restart_interval: u32) -> Self {
        Self {
            bytes: Vec::new(),
            last_key: RunningKey::default(),
            restart_interval,
            entries: 0,
            entries_since_restart: 0,
            block_start: 0,
            whole_key_end: 0,
            restarts: Vec::new(),
        }
    }

    /// The size so far of the block being built.
    #[inline(always)]
    pub(crate) fn block_bytes(&self) -> usize {
        if self.entries == 0 { 0 } else { self.bytes.len() - self.block_start }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, key: &KeyRef<'_>, difference: &Difference, value: &[u8]) {
        // Waiting for as many bytes as the key has keeps a huge row from being repeated endlessly.
        if self.entries == 0
            || self.entries_since_restart >= self.restart_interval
                && self.bytes.len() - self.whole_key_end >= key.field_bytes()
        {
            self.restart(key);
        } else {
            self.last_key.encode(&mut self.bytes, key, difference);
        }
        self.bytes.put_length(value.len());
        self.bytes.extend_from_slice(value);
        self.entries += 1;
        self.entries_since_restart += 1;
    }

    fn restart(&mut self, key: &KeyRef<'_>) {
        self.entries_since_restart = 0;
        if self.entries == 0 {
            self.block_start = self.bytes.len();
        } else {
            let offset = (self.bytes.len() - self.block_start) as u32;
            self.restarts.extend_from_slice(&offset.to_le_bytes());
        }
        self.last_key.encode_whole(&mut self.bytes, key);
        self.whole_key_end = self.bytes.len();
    }

    /// Ends the block, and returns how many entries it has.
    pub(crate) fn finish_block(&mut self) -> u32 {
        let restarts = self.restarts.len() as u32 / 4;
        self.bytes.append(&mut self.restarts);
        self.bytes.extend_from_slice(&restarts.to_le_bytes());
        std::mem::take(&mut self.entries)
    }
}
