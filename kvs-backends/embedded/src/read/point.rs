//! Reading single cells.

use smallvec::SmallVec;
use stratal_kvs_api::{CellRead, Result, SENTINEL_TIMESTAMP, Timestamp};
use stratal_rfile::{ColumnHash, Cursor, KeyRef};

use super::Layers;
use crate::catalog::TableId;
use crate::error::from_file;
use crate::memtable::{Memtable, Version};
use crate::name::{Names, compare, compare_cells};
use crate::run::{PooledCursor, TableFile, key_at};
use crate::tombstones::{DeletedVersions, LEADING_MARKER, TRAILING_MARKER};

/// Where the contents of the best version so far are.
enum Found<'a> {
    InMemory(&'a [u8]),
    /// Under the cursor with this index.
    InFile(usize),
}

/// The state of one read as it goes down the layers.
struct Search<'a> {
    names: Names<'a>,
    bound: Timestamp,
    /// The timestamp of `found`, which an older layer must exceed.
    best: Timestamp,
    found: Option<Found<'a>>,
    /// What the layers passed so far delete.
    deleted: DeletedVersions,
}

/// Reads cells of one table. It keeps its place in each run, which makes nearby reads cheap.
pub(crate) struct PointReader<'a> {
    layers: Layers<'a>,
    /// A cursor for each run that has needed one, with the index of that run.
    cursors: SmallVec<[(usize, PooledCursor); 1]>,
}

impl<'a> PointReader<'a> {
    #[inline]
    pub(crate) fn new(layers: Layers<'a>) -> Self {
        Self { layers, cursors: SmallVec::new() }
    }

    #[inline]
    pub(crate) fn read(
        &mut self,
        read: &CellRead<'_>,
        visit: impl FnOnce(Timestamp, &[u8]),
    ) -> Result<()> {
        let mut search = Search {
            names: (read.row, read.column),
            bound: read.bound,
            best: TRAILING_MARKER,
            found: None,
            deleted: DeletedVersions::default(),
        };
        let Layers { table, memtables, .. } = self.layers;
        if memtables.iter().all(|memtable| search.pass_memtable(memtable, table)) {
            self.pass_runs(&mut search)?;
        }
        match search.found {
            Some(Found::InMemory(value)) => visit(search.best, value),
            Some(Found::InFile(index)) => visit(search.best, self.cursors[index].1.value()),
            None => {}
        }
        Ok(())
    }

    #[inline]
    fn pass_runs(&mut self, search: &mut Search<'_>) -> Result<()> {
        let (row, column) = search.names;
        let mut hash = None;
        for (index, run) in self.layers.runs.iter().enumerate() {
            if let Some(file) = run.files.get(run.files_before(row))
                && search.may_gain_from(file)
                && (file.reader()?)
                    .may_contain(*hash.get_or_insert_with(|| ColumnHash::new(row, &[], column)))
                    .map_err(from_file)?
            {
                let slot = self.cursor_for(index, file)?;
                let cursor = &mut self.cursors[slot].1;
                if search.pass_file(file, cursor).map_err(from_file)? {
                    search.found = Some(Found::InFile(slot));
                }
            }
            if run.deleted_rows()?.is_some_and(|rows| rows.deleted_at(row).is_some()) {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn cursor_for(&mut self, run: usize, file: &TableFile) -> Result<usize> {
        let group = file.group()?;
        let Some(slot) = self.cursors.iter().position(|(owner, _)| *owner == run) else {
            self.cursors.push((run, PooledCursor::new(group)));
            return Ok(self.cursors.len() - 1);
        };
        let cursor = &mut self.cursors[slot].1;
        cursor.switch_to(group);
        Ok(slot)
    }
}

impl<'a> Search<'a> {
    /// Returns whether older layers still count.
    #[inline]
    fn pass_memtable(&mut self, memtable: &'a Memtable, table: TableId) -> bool {
        let row_is_deleted = memtable.inspect(table, |cells, batches| {
            let deleted_at = cells.deleted_rows.deleted_at(self.names.0);
            if let Some(cell) = cells.find(batches, self.names) {
                let is_live =
                    |version: &Version| self.deleted.covering(version.timestamp).is_none();
                let newest = cell.versions(self.bound, deleted_at).find(is_live);
                if let Some(version) = newest.filter(|version| version.timestamp > self.best) {
                    self.best = version.timestamp;
                    self.found = Some(Found::InMemory(memtable.value(version.arrival)));
                }
                cell.deleted().inspect(|deleted| self.deleted.insert_all(deleted));
            }
            deleted_at.is_some()
        });
        row_is_deleted != Some(true)
    }

    #[inline]
    fn may_gain_from(&self, file: &TableFile) -> bool {
        let contents = &file.contents;
        let has_better =
            contents.newest_timestamp > self.best && contents.oldest_timestamp < self.bound;
        (has_better || contents.marked_cells > 0)
            && compare(&contents.first_row, self.names.0).is_le()
    }

    /// Returns whether the cursor is now on a better version.
    fn pass_file(&mut self, file: &TableFile, cursor: &mut Cursor) -> stratal_rfile::Result<bool> {
        let mut own = DeletedVersions::default();
        if file.contents.marked_cells > 0 {
            match self.seek(cursor, LEADING_MARKER)? {
                Some(LEADING_MARKER) => own.insert_encoded(cursor.value()),
                Some(_) => {}
                None => return Ok(false),
            }
        }
        let (mut bound, mut is_better) = (self.bound, false);
        while bound > SENTINEL_TIMESTAMP
            && let Some(timestamp) = self.seek(cursor, bound - 1)?
            && timestamp > self.best
        {
            match self.deleted.covering(timestamp) {
                Some(oldest) => bound = oldest,
                None => {
                    (self.best, is_better) = (timestamp, true);
                    break;
                }
            }
        }
        self.deleted.insert_all(&own);
        Ok(is_better)
    }

    /// Moves to the cell's first entry at or below `timestamp`, and returns its timestamp.
    #[inline]
    fn seek(
        &self,
        cursor: &mut Cursor,
        timestamp: Timestamp,
    ) -> stratal_rfile::Result<Option<i64>> {
        let target = key_at(self.names, timestamp);
        let is_behind = cursor.is_valid() && cursor.key() <= target;
        let found = if is_behind { cursor.seek_forward(target)? } else { cursor.seek(target)? };
        let KeyRef { row, qualifier, timestamp, .. } = cursor.key();
        Ok((found && compare_cells((row, qualifier), self.names).is_eq()).then_some(timestamp))
    }
}
