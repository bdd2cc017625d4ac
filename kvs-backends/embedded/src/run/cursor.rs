//! Walking the files of a run.

use std::ops::Range;
use std::sync::Arc;

use stratal_kvs_api::{Entry, Result};
use stratal_rfile::Cursor;

use super::{PooledCursor, Run, key_at};
use crate::error::from_file;
use crate::name::{CellName, Names};
use crate::read::Walk;
use crate::tombstones::{LEADING_MARKER, TRAILING_MARKER};

/// After this many versions that are not wanted, a seek is likely to be cheaper than more steps.
const STEPS_BEFORE_SEEK: usize = 12;

/// Gives a run's markers, and its versions below the bound.
#[derive(Debug)]
pub(crate) struct RunCursor {
    run: Arc<Run>,
    files: Range<usize>,
    file: usize,
    /// Whether each cell of the current file is a single entry.
    has_plain_cells: bool,
    cursor: PooledCursor,
    walk: Walk,
    cell: CellName,
}

impl RunCursor {
    /// Keeps to `files`, which are at least one. A seek must follow.
    pub(crate) fn new(run: Arc<Run>, files: Range<usize>, walk: Walk) -> Result<Self> {
        let file = if walk.reverse { files.end - 1 } else { files.start };
        let mut cursor = PooledCursor::new(run.files[file].group()?);
        cursor.bypass_cache(walk.bypasses_cache);
        Ok(Self { run, files, file, has_plain_cells: false, cursor, walk, cell: <_>::default() })
    }

    #[inline(always)]
    pub(crate) fn entry(&self) -> Entry<'_> {
        let (key, value) = (self.cursor.key(), self.cursor.value());
        Entry { row: key.row, column: key.qualifier, timestamp: key.timestamp, value }
    }

    pub(crate) fn seek(&mut self, target: Names<'_>) -> Result<bool> {
        let file = self.run.files_before(target.0).clamp(self.files.start, self.files.end - 1);
        let key = key_at(target, LEADING_MARKER);
        let is_near = file == self.file && self.cursor.is_valid() && self.cursor.key() < key;
        self.enter(file)?;
        let found = match self.walk.reverse {
            true => self.cursor.seek_before(key),
            false if is_near => self.cursor.seek_forward(key),
            false => self.cursor.seek(key),
        };
        self.settle(found.map_err(from_file)?)
    }

    #[inline(always)]
    pub(crate) fn step(&mut self) -> Result<bool> {
        let found = self.move_on()?;
        self.settle(found)
    }

    /// Moves forward to the next cell.
    #[inline(always)]
    pub(crate) fn skip_cell(&mut self) -> Result<bool> {
        let found = if self.has_plain_cells {
            self.cursor.advance().map_err(from_file)?
        } else {
            self.leave_cell().map_err(from_file)?
        };
        self.settle(found)
    }

    #[inline(always)]
    fn move_on(&mut self) -> Result<bool> {
        let moved = if self.walk.reverse { self.cursor.retreat() } else { self.cursor.advance() };
        moved.map_err(from_file)
    }

    fn leave_cell(&mut self) -> stratal_rfile::Result<bool> {
        let Self { cursor, cell, .. } = self;
        cell.set((cursor.key().row, cursor.key().qualifier));
        let is_in_cell = |cursor: &Cursor| cell.is((cursor.key().row, cursor.key().qualifier));
        let mut steps = 0;
        while cursor.advance()? && is_in_cell(cursor) {
            steps += 1;
            if steps == STEPS_BEFORE_SEEK
                && !(cursor.seek_forward(key_at(cell.get(), TRAILING_MARKER))?
                    && is_in_cell(cursor))
            {
                break;
            }
        }
        Ok(cursor.is_valid())
    }

    /// Stays on the entry that a move `found` if it is wanted, or else goes on to one that is.
    #[inline(always)]
    fn settle(&mut self, found: bool) -> Result<bool> {
        if found && self.cursor.key().timestamp < self.walk.bound {
            return Ok(true);
        }
        self.search(found)
    }

    fn search(&mut self, mut found: bool) -> Result<bool> {
        let mut steps = 0;
        loop {
            if !found {
                let next =
                    if self.walk.reverse { self.file.wrapping_sub(1) } else { self.file + 1 };
                if !self.files.contains(&next) {
                    return Ok(false);
                }
                self.enter(next)?;
                let cursor = &mut self.cursor;
                let entered =
                    if self.walk.reverse { cursor.seek_last() } else { cursor.seek_first() };
                found = entered.map_err(from_file)?;
                continue;
            }
            let key = self.cursor.key();
            if key.timestamp < self.walk.bound || key.timestamp == LEADING_MARKER {
                return Ok(true);
            }
            steps += 1;
            found = if steps % STEPS_BEFORE_SEEK == 0 && !self.walk.reverse {
                self.cell.set((key.row, key.qualifier));
                let target = key_at(self.cell.get(), self.walk.bound - 1);
                self.cursor.seek_forward(target).map_err(from_file)?
            } else {
                self.move_on()?
            };
        }
    }

    fn enter(&mut self, index: usize) -> Result<()> {
        let file = &self.run.files[index];
        if index != self.file {
            self.cursor.switch_to(file.group()?);
            self.file = index;
        }
        self.has_plain_cells =
            file.contents.marked_cells == 0 && file.contents.versions == file.contents.cells;
        Ok(())
    }
}
