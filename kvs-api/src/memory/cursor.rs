use std::collections::VecDeque;
use std::ops::Bound;

use super::MemoryStore;
use super::table::{below, row_bounds};
use crate::{Cell, Cursor, Entry, NameRange, Result, Scan, TableRef, Timestamp, Value, Versions};

const FIRST_PAGE_CELLS: usize = 16;
const LARGEST_PAGE_CELLS: usize = 1024;

/// Copies a page of cells at a time, so that it holds no lock between calls.
pub(super) struct PagedCursor {
    store: MemoryStore,
    table: TableRef,
    rows: [Vec<u8>; 2],
    columns: [Vec<u8>; 2],
    bound: Timestamp,
    reverse: bool,
    versions: Versions,
    page_cells: usize,
    /// The current entry, then those after it.
    page: VecDeque<(Cell, Value)>,
    last_visited: Option<Cell>,
    exhausted: bool,
}

impl PagedCursor {
    pub(super) fn new(store: MemoryStore, table: TableRef, scan: &Scan<'_>) -> Self {
        Self {
            store,
            table,
            rows: [scan.rows.start.to_vec(), scan.rows.end.to_vec()],
            columns: [scan.columns.start.to_vec(), scan.columns.end.to_vec()],
            bound: scan.bound,
            reverse: scan.reverse,
            versions: scan.versions,
            page_cells: scan.batch_hint.unwrap_or(FIRST_PAGE_CELLS).clamp(1, LARGEST_PAGE_CELLS),
            page: VecDeque::new(),
            last_visited: None,
            exhausted: scan.rows.is_empty() || scan.columns.is_empty(),
        }
    }

    fn fill(&mut self) -> Result<()> {
        let state = self.store.0.state.read();
        let rows = NameRange::new(&self.rows[0], &self.rows[1]);
        let columns = NameRange::new(&self.columns[0], &self.columns[1]);
        let (mut start, mut end) = row_bounds(rows);
        if rows.end.strip_suffix(&[0]) == Some(rows.start) {
            // Within one row, which may be wide, the columns bound the walk too.
            start = Bound::Included((rows.start, columns.start));
            if !columns.end.is_empty() {
                end = Bound::Excluded((rows.start, columns.end));
            }
        }
        let last_visited = self.last_visited.take();
        if let Some(cell) = &last_visited {
            *(if self.reverse { &mut end } else { &mut start }) =
                Bound::Excluded((cell.row(), cell.column()));
        }
        let mut cells = state.table(&self.table)?.range(start, end);
        for visited in 1..=self.page_cells {
            let Some((cell, history)) =
                (if self.reverse { cells.next_back() } else { cells.next() })
            else {
                self.exhausted = true;
                break;
            };
            if visited == self.page_cells {
                self.last_visited = Some(cell.clone());
            }
            if columns.contains(cell.column()) {
                let mut visible = below(history, self.bound);
                if self.versions == Versions::Newest {
                    visible = &visible[visible.len().saturating_sub(1)..];
                }
                let entries = visible.iter().map(|value| (cell.clone(), value.clone()));
                if self.reverse {
                    self.page.extend(entries)
                } else {
                    self.page.extend(entries.rev())
                }
            }
        }
        self.page_cells = (self.page_cells * 2).min(LARGEST_PAGE_CELLS);
        Ok(())
    }
}

impl Cursor for PagedCursor {
    fn advance(&mut self) -> Result<bool> {
        self.page.pop_front();
        while self.page.is_empty() && !self.exhausted {
            self.fill()?;
        }
        Ok(!self.page.is_empty())
    }

    fn entry(&self) -> Entry<'_> {
        let (cell, Value { contents, timestamp }) = &self.page[0];
        Entry { row: cell.row(), column: cell.column(), timestamp: *timestamp, value: contents }
    }
}
