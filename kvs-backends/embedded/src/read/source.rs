//! One input of a merge.

use stratal_kvs_api::{Entry, Result};

use crate::memtable::MemoryCursor;
use crate::name::Names;
use crate::run::RunCursor;
use crate::tombstones::{DeletedRows, Stretch};

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation for each run")]
pub(super) enum Input {
    Memory(MemoryCursor),
    Run(RunCursor),
}

/// A layer's cursor, less the rows that newer layers have deleted. Each move returns whether it
/// is on an entry.
#[derive(Debug)]
pub(super) struct Source {
    input: Input,
    /// The layer's age: 0 is the newest.
    pub layer: usize,
    reverse: bool,
    deleted: Vec<DeletedRows>,
    /// Rows that none of `deleted` covers, which saves asking about each.
    clear: Stretch,
}

impl Source {
    pub(super) fn new(input: Input, layer: usize, reverse: bool, deleted: &[DeletedRows]) -> Self {
        Self { input, layer, reverse, deleted: deleted.to_vec(), clear: Stretch::default() }
    }

    #[inline(always)]
    pub(super) fn entry(&self) -> Entry<'_> {
        match &self.input {
            Input::Memory(cursor) => cursor.entry(),
            Input::Run(cursor) => cursor.entry(),
        }
    }

    /// Moves to the first cell at or after `target` or, in reverse, to the last one before it.
    pub(super) fn seek(&mut self, target: Names<'_>) -> Result<bool> {
        Ok(self.input.seek(target)? && self.leave_deleted_rows()?)
    }

    #[inline(always)]
    pub(super) fn step(&mut self) -> Result<bool> {
        let found = match &mut self.input {
            Input::Memory(cursor) => cursor.step(),
            Input::Run(cursor) => cursor.step()?,
        };
        Ok(found && (self.deleted.is_empty() || self.leave_deleted_rows()?))
    }

    /// Moves forward to the next cell.
    #[inline(always)]
    pub(super) fn skip_cell(&mut self) -> Result<bool> {
        let found = match &mut self.input {
            Input::Memory(cursor) => cursor.skip_cell(),
            Input::Run(cursor) => cursor.skip_cell()?,
        };
        Ok(found && (self.deleted.is_empty() || self.leave_deleted_rows()?))
    }

    #[inline(never)]
    fn leave_deleted_rows(&mut self) -> Result<bool> {
        loop {
            let row = self.entry().row;
            if (self.clear.start.as_ref()..self.clear.end.as_ref()).contains(&row) {
                return Ok(true);
            }
            let stretches = self.deleted.iter().map(|rows| rows.stretch_of(row));
            let Some(stretch) = stretches.reduce(deleted_or_overlap) else { return Ok(true) };
            if !stretch.is_deleted {
                self.clear = stretch;
                return Ok(true);
            }
            let edge = if self.reverse { stretch.start } else { stretch.end };
            if !self.input.seek((&edge, &[]))? {
                return Ok(false);
            }
        }
    }
}

impl Input {
    fn seek(&mut self, target: Names<'_>) -> Result<bool> {
        match self {
            Self::Memory(cursor) => Ok(cursor.seek(target)),
            Self::Run(cursor) => cursor.seek(target),
        }
    }
}

fn deleted_or_overlap(a: Stretch, b: Stretch) -> Stretch {
    match (a.is_deleted, b.is_deleted) {
        (true, _) => a,
        (_, true) => b,
        _ => Stretch { start: a.start.max(b.start), end: a.end.min(b.end), is_deleted: false },
    }
}
