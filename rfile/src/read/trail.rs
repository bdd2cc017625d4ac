//! Stepping backwards through entries that can only be decoded forwards.

use crate::format::entry::RunningKey;

/// Where a cursor stands in its block.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub entry_start: usize,
    pub value_start: usize,
    pub entry_end: usize,
    /// Counts from 1. It means something only in a block without restart points.
    pub ordinal: u32,
}

#[derive(Debug)]
struct Step {
    from: Place,
    timestamp: i64,
    deleted: bool,
    changes_before: usize,
}

#[derive(Debug)]
struct Change {
    field: usize,
    kept: usize,
    lost_before: usize,
}

/// An undo log of forward steps. It keeps only the bytes that each step overwrote, and so stays
/// in proportion to the block however long the keys are that share their prefixes.
#[derive(Debug, Default)]
pub(crate) struct Trail {
    steps: Vec<Step>,
    changes: Vec<Change>,
    lost: Vec<u8>,
}

impl Trail {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.steps.clear();
        self.changes.clear();
        self.lost.clear();
    }

    #[inline]
    pub(crate) fn start_step(&mut self, from: Place, key: &RunningKey) {
        let (timestamp, deleted) = (key.timestamp, key.deleted);
        self.steps.push(Step { from, timestamp, deleted, changes_before: self.changes.len() });
    }

    #[inline]
    pub(crate) fn note_change(&mut self, field: usize, old: &[u8], kept: usize) {
        self.changes.push(Change { field, kept, lost_before: self.lost.len() });
        self.lost.extend_from_slice(&old[kept..]);
    }

    /// Undoes the step that led to `place`, if that is the last one recorded.
    #[inline]
    pub(crate) fn undo(&mut self, place: &mut Place, key: &mut RunningKey) -> bool {
        let Some(step) = self.steps.pop_if(|step| step.from.entry_end == place.entry_start) else {
            return false;
        };
        for change in self.changes.drain(step.changes_before..).rev() {
            let lost = &self.lost[change.lost_before..];
            key.fields[change.field].replace_tail(change.kept, lost, lost.len());
            self.lost.truncate(change.lost_before);
        }
        (*place, key.timestamp, key.deleted) = (step.from, step.timestamp, step.deleted);
        true
    }
}
