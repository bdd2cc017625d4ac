//! Walking one sorted list of a memtable.

use std::ops::Range;
use std::sync::Arc;

use stratal_kvs_api::{Entry, Timestamp};

use super::order::{SortedCell, count_before};
use super::{Arrival, Memtable, Sorted};
use crate::catalog::TableId;
use crate::name::Names;
use crate::read::Walk;
use crate::tombstones::{DeletedRows, LEADING_MARKER, TRAILING_MARKER};

const FIRST_PAGE_CELLS: usize = 4;
const LARGEST_PAGE_CELLS: usize = 256;

/// An entry of the page.
#[derive(Debug)]
struct Item {
    slot: u32,
    timestamp: Timestamp,
    /// The put or, for a marker, any mutation of the cell.
    arrival: Arrival,
    /// Where a marker's value is among the page's. Empty for a version.
    marker: Range<usize>,
}

/// Notes the entries of a page of cells at a time, so that it sees each cell in a single state and
/// yet holds no lock between calls.
#[derive(Debug)]
pub(crate) struct MemoryCursor {
    memtable: Arc<Memtable>,
    table: TableId,
    cells: Sorted,
    deleted_rows: DeletedRows,
    walk: Walk,
    /// The cells that are still to be paged.
    ahead: Range<usize>,
    page_cells: usize,
    page: Vec<Item>,
    markers: Vec<u8>,
    position: usize,
}

impl MemoryCursor {
    pub(crate) fn new(
        memtable: Arc<Memtable>,
        table: TableId,
        cells: Sorted,
        deleted_rows: DeletedRows,
        walk: Walk,
    ) -> Self {
        let (page, markers) = Default::default();
        let (ahead, page_cells, position) = (0..0, FIRST_PAGE_CELLS, 0);
        Self {
            memtable,
            table,
            cells,
            deleted_rows,
            walk,
            ahead,
            page_cells,
            page,
            markers,
            position,
        }
    }

    #[inline(always)]
    pub(crate) fn entry(&self) -> Entry<'_> {
        let Item { timestamp, arrival, ref marker, .. } = self.page[self.position];
        if marker.is_empty() {
            return self.memtable.batches.put_at(arrival);
        }
        let (row, column) = self.memtable.batches.names_at(arrival);
        Entry { row, column, timestamp, value: &self.markers[marker.clone()] }
    }

    pub(crate) fn seek(&mut self, target: Names<'_>) -> bool {
        let split = count_before(&self.memtable.batches, &self.cells, target);
        self.ahead = if self.walk.reverse { 0..split } else { split..self.cells.len() };
        self.page_cells = FIRST_PAGE_CELLS;
        self.turn_page()
    }

    #[inline]
    pub(crate) fn step(&mut self) -> bool {
        self.position += 1;
        self.position < self.page.len() || self.turn_page()
    }

    #[inline]
    pub(crate) fn skip_cell(&mut self) -> bool {
        let slot = self.page[self.position].slot;
        while self.page.get(self.position + 1).is_some_and(|next| next.slot == slot) {
            self.position += 1;
        }
        self.step()
    }

    fn turn_page(&mut self) -> bool {
        self.page.clear();
        self.markers.clear();
        self.position = 0;
        while self.page.is_empty() && !self.ahead.is_empty() {
            let count = self.page_cells.min(self.ahead.len());
            self.page_cells = (2 * self.page_cells).min(LARGEST_PAGE_CELLS);
            if self.walk.reverse {
                self.ahead.end -= count;
                self.note(self.ahead.end..self.ahead.end + count);
                self.page.reverse();
            } else {
                self.ahead.start += count;
                self.note(self.ahead.start - count..self.ahead.start);
            }
        }
        !self.page.is_empty()
    }

    fn note(&mut self, range: Range<usize>) {
        let Self { page, markers, walk, deleted_rows, .. } = self;
        let most_versions = if walk.newest_suffices { 1 } else { usize::MAX };
        self.memtable.inspect(self.table, |cells, batches| {
            let listed = &self.cells[range];
            // Cells lie in order of arrival, so each is a cache miss. In a loop this tight they overlap.
            let touched =
                listed.iter().map(|cell| batches.touch(cell.names) ^ cells.slot(cell.slot).touch());
            std::hint::black_box(touched.fold(0, |all, byte| all ^ byte));
            for &SortedCell { names, slot } in listed {
                let cell = cells.slot(slot);
                let start = markers.len();
                cell.deleted().inspect(|deleted| deleted.encode(markers));
                let marker = |timestamp| {
                    let marker = start..markers.len();
                    (!marker.is_empty()).then_some(Item { slot, timestamp, arrival: names, marker })
                };
                let deleted_at = match deleted_rows.is_empty() {
                    true => None,
                    false => deleted_rows.deleted_at(batches.names_at(names).0),
                };
                page.extend(marker(LEADING_MARKER));
                for version in cell.versions(walk.bound, deleted_at).take(most_versions) {
                    let (timestamp, arrival) = (version.timestamp, version.arrival);
                    page.push(Item { slot, timestamp, arrival, marker: 0..0 });
                }
                page.extend(marker(TRAILING_MARKER));
            }
        });
    }
}
