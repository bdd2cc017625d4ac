//! What a sweeper reads, and how it says what to delete.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::rows::Lookahead;
use super::selection::{bound, check_hint};
use crate::{
    Cell, KeyValueService, NameRange, Result, SENTINEL_TIMESTAMP, Scan, TableRef, Timestamp,
    Versions,
};

/// All versions of a cell up to a timestamp.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimestampRangeDelete {
    /// The boundary.
    pub timestamp: Timestamp,
    /// Whether the version at the boundary goes too, after all the others.
    pub end_inclusive: bool,
    /// Whether the sentinel goes too.
    pub delete_sentinels: bool,
}

impl TimestampRangeDelete {
    pub(super) fn covered(self) -> RangeInclusive<Timestamp> {
        let oldest = if self.delete_sentinels { SENTINEL_TIMESTAMP } else { 0 };
        oldest..=self.timestamp.saturating_sub((!self.end_inclusive).into())
    }
}

/// Asks for the cells that a sweep should look at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SweepRequest {
    /// The first row to look at. Empty means the table's first.
    pub start_row: Vec<u8>,
    /// Only versions strictly below this are listed.
    pub sweep_timestamp: Timestamp,
    /// Timestamps to leave out. A conservative sweep names the sentinel here.
    pub ignored_timestamps: BTreeSet<Timestamp>,
    /// The most candidates in a batch.
    pub batch_hint: usize,
}

impl SweepRequest {
    /// The whole table, ignoring nothing, a thousand candidates at a time.
    pub fn below(sweep_timestamp: Timestamp) -> Self {
        let (start_row, ignored_timestamps) = Default::default();
        Self { start_row, sweep_timestamp, ignored_timestamps, batch_hint: 1000 }
    }
}

/// A cell with versions below the sweep timestamp.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SweepCandidate {
    /// The cell.
    pub cell: Cell,
    /// Its timestamps that are below the bound and not ignored, ascending. Never empty.
    pub timestamps: Vec<Timestamp>,
    /// Whether the version at the last of them has empty contents.
    pub is_latest_value_empty: bool,
}

/// Batches of candidates in cell order, read as they are asked for. Ends after an error.
#[derive(Debug)]
pub struct SweepBatches {
    entries: Lookahead,
    request: SweepRequest,
}

impl SweepBatches {
    pub(super) fn open(
        store: &(impl KeyValueService + ?Sized),
        table: &TableRef,
        request: SweepRequest,
    ) -> Result<Self> {
        let start = bound("row", &request.start_row)?;
        let scan = Scan::new(NameRange::new(&start, &[]), request.sweep_timestamp)
            .versions(Versions::All)
            .batch_hint(Some(check_hint(request.batch_hint)?));
        Ok(Self { entries: Lookahead::new(store.scan(table, &scan)?), request })
    }
}

impl Iterator for SweepBatches {
    type Item = Result<Vec<SweepCandidate>>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut batch = Vec::<SweepCandidate>::new();
        let read = self.entries.take_while(|entry| {
            if self.request.ignored_timestamps.contains(&entry.timestamp) {
                return true;
            }
            let is_full = batch.len() == self.request.batch_hint;
            match batch.last_mut() {
                Some(last)
                    if (last.cell.row(), last.cell.column()) == (entry.row, entry.column) =>
                {
                    last.timestamps.push(entry.timestamp);
                }
                _ if is_full => return false,
                _ => batch.push(SweepCandidate {
                    cell: Cell::copied(entry.row, entry.column),
                    timestamps: vec![entry.timestamp],
                    is_latest_value_empty: entry.value.is_empty(),
                }),
            }
            true
        });
        batch.iter_mut().for_each(|candidate| candidate.timestamps.reverse());
        read.map(|()| (!batch.is_empty()).then_some(batch)).transpose()
    }
}
