//! Moving among the entries of one data block.

use std::{hint, mem};

use super::trail::{Place, Trail};
use crate::KeyRef;
use crate::bytes::compare_bytes;
use crate::error::{Damage, Parsed, ensure};
use crate::format::Input;
use crate::format::block::{Block, BlockBuilder};
use crate::format::entry::{ROW, RunningKey, ensure_whole, whole_key};

const BAD_RESTART: Damage = Damage("a restart point is not at an entry");

/// About as many cache lines as a core can wait for together.
const LINES_AT_ONCE: usize = 12;
const CACHE_LINE_BYTES: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct BlockCursor {
    block: Block,
    key: RunningKey,
    place: Place,
    trail: Trail,
}

impl BlockCursor {
    /// Returns the block that it had. A seek must follow.
    #[inline]
    pub(crate) fn replace_block(&mut self, block: Block) -> Block {
        self.trail.clear();
        self.place = Place::default();
        mem::replace(&mut self.block, block)
    }

    #[inline(always)]
    pub(crate) fn key(&self) -> KeyRef<'_> {
        self.key.get()
    }

    #[inline(always)]
    pub(crate) fn value(&self) -> &[u8] {
        &self.block.entries()[self.place.value_start..self.place.entry_end]
    }

    #[inline(always)]
    pub(crate) fn is_on_last(&self) -> bool {
        self.block.ends_after(self.place.entry_end, self.place.ordinal)
    }

    /// Decodes the next entry, and returns the flags of the fields that are known to be unchanged.
    #[inline(always)]
    pub(crate) fn step(&mut self) -> Parsed<u8> {
        decode_next(&self.block, &mut self.place, &mut self.key, |_, _, _| {})
    }

    pub(crate) fn seek_first(&mut self) -> Parsed<()> {
        self.restart_at(0)
    }

    pub(crate) fn seek_last(&mut self) -> Parsed<()> {
        self.restart_at(self.restart_offset(self.block.restarts().len()))?;
        self.trail.clear();
        while !self.is_on_last() {
            self.step_with_trail()?;
        }
        Ok(())
    }

    /// Moves to the first entry at or after `target`. If there is none, stops on the last.
    #[inline]
    pub(crate) fn seek(&mut self, target: &KeyRef<'_>) -> Parsed<bool> {
        let restart = self.last_restart_before(target, 0)?;
        let offset = self.restart_offset(restart);
        let ahead = self.block.entries().get(offset..).unwrap_or_default();
        preload(ahead.iter().step_by(CACHE_LINE_BYTES).take(LINES_AT_ONCE));
        self.restart_at(offset)?;
        self.walk_to(target)
    }

    /// As [`seek`](Self::seek), from an entry that is before `target`.
    #[inline]
    pub(crate) fn seek_forward(&mut self, target: &KeyRef<'_>) -> Parsed<bool> {
        let passed = self.restarts_before(self.place.entry_end);
        if passed < self.block.restarts().len() && self.restart_key(passed + 1)? < *target {
            let restart = self.last_restart_before(target, passed + 1)?;
            self.restart_at(self.restart_offset(restart))?;
        }
        self.walk_to(target)
    }

    /// Moves to the previous entry, unless this is the first.
    #[inline]
    pub(crate) fn step_back(&mut self) -> Parsed<bool> {
        let start = self.place.entry_start;
        if start > 0 && !self.trail.undo(&mut self.place, &mut self.key) {
            let restart = self.restart_offset(self.restarts_before(start));
            self.restart_at(restart)?;
            self.trail.clear();
            while self.place.entry_end < start {
                self.step_with_trail()?;
            }
            ensure(self.place.entry_end == start, BAD_RESTART.0)?;
        }
        Ok(start > 0)
    }

    /// Encodes a block again with restart points, so that seeks in it can skip.
    pub(crate) fn add_restarts(block: Block, restart_interval: u32) -> Parsed<Block> {
        let mut builder = BlockBuilder::new(restart_interval);
        builder.bytes.reserve(block.entries().len() * 5 / 4);
        let mut cursor = Self { block, ..Self::default() };
        cursor.seek_first()?;
        loop {
            let key = cursor.key();
            builder.push(&key, &builder.last_key.difference(&key), cursor.value());
            if cursor.is_on_last() {
                builder.finish_block();
                return Block::with_restarts(builder.bytes.as_slice().into(), builder.bytes.len());
            }
            cursor.step()?;
        }
    }

    #[inline(always)]
    fn walk_to(&mut self, target: &KeyRef<'_>) -> Parsed<bool> {
        loop {
            let row_order = compare_bytes(self.key.fields[0].get(), target.row);
            if row_order.is_gt() || row_order.is_eq() && self.key() >= *target {
                return Ok(true);
            }
            loop {
                if self.is_on_last() {
                    return Ok(false);
                }
                // The rest of an earlier row needs no comparing.
                if self.step()? & ROW == 0 || row_order.is_eq() {
                    break;
                }
            }
        }
    }

    fn step_with_trail(&mut self) -> Parsed<u8> {
        self.trail.start_step(self.place, &self.key);
        decode_next(&self.block, &mut self.place, &mut self.key, |field, old, kept| {
            self.trail.note_change(field, old, kept);
        })
    }

    /// Restart point 0 is the start of the block.
    #[inline(always)]
    fn restart_offset(&self, restart: usize) -> usize {
        let listed = restart.checked_sub(1).map(|index| self.block.restarts()[index]);
        listed.map_or(0, u32::from_le_bytes) as usize
    }

    /// The last restart point that lies before `offset`.
    #[inline]
    fn restarts_before(&self, offset: usize) -> usize {
        self.block.restarts().partition_point(|&at| (u32::from_le_bytes(at) as usize) < offset)
    }

    #[inline(always)]
    fn restart_key(&self, restart: usize) -> Parsed<KeyRef<'_>> {
        whole_key(self.block.entries().get(self.restart_offset(restart)..).ok_or(BAD_RESTART)?)
    }

    /// The last restart point whose key is before `target`, but at least `low`.
    #[inline(always)]
    fn last_restart_before(&self, target: &KeyRef<'_>, mut low: usize) -> Parsed<usize> {
        let mut high = self.block.restarts().len();
        while low < high {
            // Each round searches among a few evenly spaced points, which are fetched together.
            let stride = (high - low + 1).div_ceil(LINES_AT_ONCE);
            let probe = |number: usize| low + number * stride;
            let (mut passed, mut last) = (0, (high - low) / stride);
            preload(
                (1..=last).filter_map(|number| {
                    self.block.entries().get(self.restart_offset(probe(number)))
                }),
            );
            while passed < last {
                let middle = (passed + last).div_ceil(2);
                if self.restart_key(probe(middle))? < *target {
                    passed = middle;
                } else {
                    last = middle - 1;
                }
            }
            (low, high) = (probe(passed), high.min(probe(passed + 1) - 1));
        }
        Ok(low)
    }

    #[inline]
    fn restart_at(&mut self, offset: usize) -> Parsed<()> {
        ensure_whole(*self.block.entries().get(offset).ok_or(BAD_RESTART)?)?;
        self.place = Place { entry_end: offset, ..Place::default() };
        self.step().map(drop)
    }
}

/// A block from the block cache is seldom in the processor's. Reading bytes that will soon be needed
/// makes the waits for them overlap, where a search would suffer them one after another.
#[inline(always)]
fn preload<'a>(bytes: impl Iterator<Item = &'a u8>) {
    hint::black_box(bytes.fold(0, |all, byte| all | byte));
}

#[inline(always)]
fn decode_next(
    block: &Block,
    place: &mut Place,
    key: &mut RunningKey,
    on_change: impl FnMut(usize, &[u8], usize),
) -> Parsed<u8> {
    let entries = block.entries();
    let mut input = Input::new(&entries[place.entry_end..]);
    let same = key.decode(&mut input, on_change)?;
    let value = input.sized_bytes()?;
    let entry_end = entries.len() - input.rest().len();
    *place = Place {
        entry_start: place.entry_end,
        value_start: entry_end - value.len(),
        entry_end,
        ordinal: place.ordinal + 1,
    };
    Ok(same)
}
