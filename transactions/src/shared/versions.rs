//! Walks each cell's versions down to the first that counts.

use std::sync::atomic::Ordering;

use bytes::Bytes;

use super::Coordinator;
use super::outcomes::ABORTED;
use crate::kvs::{self, CellRead, Entry, NameRange, Scan};
use crate::{Result, Table, Timestamp};

/// Pages start small, for a caller who wants little, and double while they stay light.
const FIRST_PAGE_CELLS: usize = 16;
pub(super) const LARGEST_PAGE_CELLS: usize = 4096;
const PAGE_BYTES: usize = 4 << 20;
const CROWDED_ROW_CELLS: usize = 128;

/// One version of one cell.
#[derive(Debug)]
pub(super) struct Version {
    pub(super) row: Bytes,
    pub(super) column: Bytes,
    pub(super) contents: Bytes,
    /// Its writer's start timestamp.
    pub(super) start: Timestamp,
    /// Its writer's commit timestamp, once that is known.
    pub(super) commit: Option<Timestamp>,
}

impl Version {
    pub(super) fn new(entry: Entry<'_>) -> Self {
        let mut all = Bytes::from([entry.row, entry.column, entry.value].concat());
        let (row, column) = (all.split_to(entry.row.len()), all.split_to(entry.column.len()));
        Self { row, column, contents: all, start: entry.timestamp, commit: None }
    }

    fn older(&self) -> CellRead<'_> {
        CellRead { row: &self.row, column: &self.column, bound: self.start }
    }
}

/// One table, as the commits below `before` have left it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    pub(super) coordinator: &'a Coordinator,
    pub(super) table: &'a Table,
    /// The start timestamp of the transaction that looks.
    pub(super) asker: Timestamp,
    pub(super) before: Timestamp,
}

impl Coordinator {
    /// What the transaction that started at `start` reads.
    pub(crate) fn view<'a>(&'a self, table: &'a Table, start: Timestamp) -> View<'a> {
        View { coordinator: self, table, asker: start, before: start }
    }
}

impl View<'_> {
    /// For each read, the newest committed version below its bound.
    pub(super) fn cells(&self, reads: &[CellRead<'_>]) -> Result<Vec<Option<Version>>> {
        self.settle(self.fetch(reads)?)
    }

    pub(super) fn pages(&self, rows: NameRange<'_>, reverse: bool) -> Result<Pages> {
        let scan = Scan::new(rows, self.before).reverse(reverse);
        let cursor = self.coordinator.backend.scan(&self.table.name, &scan)?;
        Ok(Pages { cursor: Some(cursor), ahead: None, cells: FIRST_PAGE_CELLS })
    }

    /// Replaces each version by the first at or below it that counts. The asker's own version ends
    /// a walk with nothing, since validation has vouched for what lies below that.
    fn settle(&self, mut versions: Vec<Option<Version>>) -> Result<Vec<Option<Version>>> {
        loop {
            versions.iter_mut().for_each(|slot| drop(slot.take_if(|v| v.start == self.asker)));
            let unsettled = versions.iter().flatten().filter(|version| version.commit.is_none());
            let outcomes = self.coordinator.outcomes(self.asker, unsettled.map(|v| v.start))?;

            let mut passed = Vec::new();
            for (position, slot) in versions.iter_mut().enumerate() {
                let Some(version) = slot.as_mut().filter(|v| v.commit.is_none()) else { continue };
                match outcomes[&version.start] {
                    commit if commit != ABORTED && commit < self.before => {
                        version.commit = Some(commit);
                    }
                    _ => passed.extend(slot.take().map(|version| (position, version))),
                }
            }
            if passed.is_empty() {
                return Ok(versions);
            }
            let reads: Vec<_> = passed.iter().map(|(_, version)| version.older()).collect();
            for ((position, _), older) in passed.iter().zip(self.fetch(&reads)?) {
                versions[*position] = older;
            }
        }
    }

    fn fetch(&self, reads: &[CellRead<'_>]) -> Result<Vec<Option<Version>>> {
        let mut found: Vec<_> = reads.iter().map(|_| None).collect();
        let visit = &mut |at: usize, timestamp, value: &[u8]| {
            let CellRead { row, column, .. } = reads[at];
            found[at] = Some(Version::new(Entry { row, column, timestamp, value }));
        };
        self.coordinator.backend.read_cells(&self.table.name, reads, visit)?;
        Ok(found)
    }
}

/// The versions of a range that count, some whole rows at a time.
#[derive(Debug)]
pub(super) struct Pages {
    cursor: Option<Box<dyn kvs::Cursor>>,
    /// The first cell of the next page.
    ahead: Option<Version>,
    cells: usize,
}

impl Pages {
    /// A page may be empty without being the last.
    pub(super) fn next(&mut self, view: &View<'_>) -> Result<Option<Vec<Version>>> {
        let Some(mut cursor) = self.cursor.take() else { return Ok(None) };
        let (mut page, mut bytes) = (Vec::from_iter(self.ahead.take()), 0);
        while let Some(entry) = cursor.next()? {
            let is_full = page.len() >= self.cells || bytes >= PAGE_BYTES;
            if is_full && page.last().is_some_and(|last| last.row != entry.row) {
                self.ahead = Some(Version::new(entry));
                self.cursor = Some(cursor);
                break;
            }
            bytes += entry.value.len();
            page.push(Version::new(entry));
        }
        if page.chunk_by(|a, b| a.row == b.row).any(|row| row.len() > CROWDED_ROW_CELLS) {
            view.coordinator.is_crowded.store(true, Ordering::Relaxed);
        }
        self.cells = (self.cells * 4).min(LARGEST_PAGE_CELLS);
        let settled = view.settle(page.into_iter().map(Some).collect())?;
        Ok(Some(settled.into_iter().flatten().collect()))
    }
}
