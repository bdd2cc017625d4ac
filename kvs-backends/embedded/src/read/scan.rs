//! The cursor that a scan returns.

use stratal_kvs_api::{Cursor, Entry, Result, SENTINEL_TIMESTAMP, Scan, Timestamp, Versions};

use super::{CellState, Layers, Merge, Walk};
use crate::name::{CellName, compare, names_of, upper_bound};
use crate::tombstones::is_marker;

/// Where the cursor's entry is, which tells how to move on from it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    /// There is none.
    Nowhere,
    /// The merge is on it, and no more is wanted of its cell.
    LastOfCell,
    /// The merge is on it.
    WithinCell,
    /// In `copy`, and the merge is past its cell.
    Copied(Timestamp),
}

#[derive(Debug)]
pub(crate) struct ScanCursor {
    merge: Merge,
    /// The bound of the rows at which the walk ends, if it has one.
    last_edge: Option<Vec<u8>>,
    /// The start and the end of the columns, unless all are wanted.
    columns: Option<[Vec<u8>; 2]>,
    reverse: bool,
    versions: Versions,
    place: Place,
    cell: CellState,
    copy: Vec<u8>,
}

impl ScanCursor {
    pub(crate) fn new(layers: Layers<'_>, scan: &Scan<'_>) -> Result<Self> {
        let Scan { rows, columns, reverse, versions, .. } = *scan;
        let bound = scan.bound.max(SENTINEL_TIMESTAMP);
        let newest_suffices = versions == Versions::Newest;
        let walk = Walk { bound, reverse, newest_suffices, bypasses_cache: false };
        let mut merge = Merge::new(layers, rows, walk)?;
        if !rows.is_empty() && !columns.is_empty() {
            let end = upper_bound(rows.end);
            merge.start_at(if reverse { (end, &[]) } else { (rows.start, columns.start) })?;
        }
        let last_edge = if reverse { rows.start } else { rows.end };
        Ok(Self {
            merge,
            last_edge: (!last_edge.is_empty()).then(|| last_edge.into()),
            columns: (columns != <_>::default())
                .then(|| [columns.start.into(), upper_bound(columns.end).into()]),
            reverse,
            versions,
            place: Place::Nowhere,
            cell: CellState::default(),
            copy: Vec::new(),
        })
    }

    #[inline(always)]
    fn is_past_the_rows(&self, row: &[u8]) -> bool {
        self.last_edge.as_ref().is_some_and(|edge| compare(row, edge).is_lt() == self.reverse)
    }

    /// Finds the next entry, from wherever the merge is.
    #[inline(never)]
    fn search(&mut self) -> Result<bool> {
        self.place = Place::Nowhere;
        while let Some((entry, layer)) = self.merge.current() {
            if !self.cell.name.is(names_of(&entry)) {
                if self.place != Place::Nowhere {
                    break;
                }
                if self.is_past_the_rows(entry.row) {
                    self.merge.stop();
                    break;
                }
                if let Some(target) = self.next_wanted_column(&entry) {
                    self.merge.skip_to(target.get())?;
                    continue;
                }
                self.cell.start(names_of(&entry));
            }
            if self.cell.admits(&entry, layer) {
                if self.versions == Versions::All || !self.reverse {
                    let is_last = self.versions == Versions::Newest;
                    self.place = if is_last { Place::LastOfCell } else { Place::WithinCell };
                    break;
                }
                // Walking backwards, only the end of the cell shows which version is the newest.
                entry.value.clone_into(&mut self.copy);
                self.place = Place::Copied(entry.timestamp);
            }
            self.merge.step()?;
        }
        Ok(self.place != Place::Nowhere)
    }

    /// Where to go on, if the entry's column is not wanted.
    fn next_wanted_column(&self, entry: &Entry<'_>) -> Option<CellName> {
        let [start, end] = self.columns.as_ref()?;
        let mut target = CellName::default();
        if entry.column < &start[..] {
            target.set((entry.row, if self.reverse { &[] } else { start }));
        } else if entry.column < &end[..] {
            return None;
        } else if self.reverse {
            target.set((entry.row, end));
        } else {
            target.set_after_row(entry.row);
        }
        Some(target)
    }
}

impl Cursor for ScanCursor {
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        match self.place {
            Place::LastOfCell => {
                self.merge.skip_cell()?;
                // A cell that starts with a version has no markers, so that version is its newest.
                if let Some((entry, _)) = self.merge.current()
                    && !is_marker(entry.timestamp)
                    && self.columns.is_none()
                    && !self.is_past_the_rows(entry.row)
                {
                    return Ok(true);
                }
            }
            Place::WithinCell => self.merge.step()?,
            Place::Nowhere | Place::Copied(_) => {}
        }
        self.search()
    }

    #[inline(always)]
    fn entry(&self) -> Entry<'_> {
        if let Place::Copied(timestamp) = self.place {
            let (row, column) = self.cell.name.get();
            return Entry { row, column, timestamp, value: &self.copy };
        }
        self.merge.current().expect("the cursor is on an entry").0
    }
}
