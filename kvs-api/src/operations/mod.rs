//! The whole contract, written once on the core trait.

mod atomic;
mod rows;
mod selection;
mod sweep;

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use bytes::Bytes;

pub use self::rows::{Columns, Page, RowResult, Rows};
pub use self::selection::{ColumnRange, ColumnSelection, RangeRequest};
use self::selection::{bound, just_above};
pub use self::sweep::{SweepBatches, SweepCandidate, SweepRequest, TimestampRangeDelete};
use crate::cell::check_name;
use crate::error::require;
use crate::{
    Cell, CellRead, KeyValueService, LATEST, NameRange, Result, Scan, TableRef, TableWriter,
    Timestamp, Value, Versions, WriteBatch,
};

/// The operations of every [`KeyValueService`], with owned results.
///
/// Reads see versions strictly below their bound. Writes are durable when they return, and may be
/// repeated after any failure, except for the three conditional ones. Empty input does nothing.
///
/// # Errors
/// Those of the core trait, and `InvalidArgument` for a bad name, value or timestamp.
#[expect(clippy::missing_errors_doc, reason = "stated once, for the whole trait")]
pub trait KeyValueServiceExt: KeyValueService {
    /// The newest version of one cell.
    fn get_cell(&self, table: &TableRef, read: CellRead<'_>) -> Result<Option<Value>> {
        let mut found = None;
        self.read_cell(table, read, &mut |at, contents| found = Some(Value::new(contents, at)))?;
        Ok(found)
    }

    /// The newest version of each cell below its own bound. Cells with none are left out.
    fn get<'a>(
        &self,
        table: &TableRef,
        reads: impl IntoIterator<Item = CellRead<'a>>,
    ) -> Result<BTreeMap<Cell, Value>> {
        read_owned(self, table, reads, |timestamp, contents| Value::new(contents, timestamp))
    }

    /// As [`get`](Self::get), with only the timestamps.
    fn get_latest_timestamps<'a>(
        &self,
        table: &TableRef,
        reads: impl IntoIterator<Item = CellRead<'a>>,
    ) -> Result<BTreeMap<Cell, Timestamp>> {
        read_owned(self, table, reads, |timestamp, _| timestamp)
    }

    /// The newest version of the selected cells of these rows.
    fn get_rows(
        &self,
        table: &TableRef,
        rows: impl IntoIterator<Item: AsRef<[u8]>>,
        columns: &ColumnSelection,
        bound: Timestamp,
    ) -> Result<BTreeMap<Cell, Value>> {
        let rows: BTreeSet<_> = row_names(rows)?.into_iter().collect();
        if columns.0.is_empty() {
            let all = ColumnRange::default();
            return self.get_rows_column_range_flat(table, rows, &all, bound)?.collect();
        }
        let cells = rows.iter().flat_map(|row| columns.0.iter().map(move |column| (row, column)));
        self.get(table, cells.map(|(row, column)| CellRead { row, column, bound }))
    }

    /// A lazy iterator over the columns of each row, also for empty rows. Rows must be distinct.
    fn get_rows_column_range(
        &self,
        table: &TableRef,
        rows: impl IntoIterator<Item: AsRef<[u8]>>,
        columns: &ColumnRange,
        bound: Timestamp,
    ) -> Result<BTreeMap<Bytes, Columns>> {
        let open = |row: Bytes| Ok((row.clone(), open_row(self, table, &row, columns, bound)?));
        distinct_row_names(rows)?.into_iter().map(open).collect()
    }

    /// One lazy iterator over the columns of the rows, in the caller's order of rows, which must be
    /// distinct.
    fn get_rows_column_range_flat(
        &self,
        table: &TableRef,
        rows: impl IntoIterator<Item: AsRef<[u8]>>,
        columns: &ColumnRange,
        bound: Timestamp,
    ) -> Result<impl Iterator<Item = Result<(Cell, Value)>>> {
        Ok(distinct_row_names(rows)?.into_iter().flat_map(move |row| {
            let opened = open_row(self, table, &row, columns, bound);
            let failure = opened.as_ref().err().cloned().map(Err);
            opened.into_iter().flatten().chain(failure)
        }))
    }

    /// The rows of a range, lazily, with the newest version of each kept column.
    fn get_range(
        &self,
        table: &TableRef,
        range: &RangeRequest,
        bound: Timestamp,
    ) -> Result<Rows<Value>> {
        Rows::values(self, table, range, bound)
    }

    /// The first page of each range: as many rows as its batch hint, or one.
    fn get_first_batch_for_ranges(
        &self,
        table: &TableRef,
        ranges: impl IntoIterator<Item = RangeRequest>,
        bound: Timestamp,
    ) -> Result<BTreeMap<RangeRequest, Page>> {
        let first_page = |range: RangeRequest| {
            let mut all = self.get_range(table, &range, bound)?;
            let rows = all.by_ref().take(range.batch_hint.unwrap_or(1)).collect::<Result<_>>()?;
            Ok((range, Page { rows, next_row: all.peek_row()? }))
        };
        ranges.into_iter().map(first_page).collect()
    }

    /// Every timestamp of each cell, the sentinel's included. Cells with none are left out.
    fn get_all_timestamps(
        &self,
        table: &TableRef,
        cells: impl IntoIterator<Item: Borrow<Cell>>,
        bound: Timestamp,
    ) -> Result<BTreeMap<Cell, BTreeSet<Timestamp>>> {
        let mut found = BTreeMap::new();
        for cell in cells {
            let cell = cell.borrow();
            let (row_end, column_end) = (just_above(cell.row()), just_above(cell.column()));
            let scan = Scan::new(NameRange::new(cell.row(), &row_end), bound)
                .columns(NameRange::new(cell.column(), &column_end));
            let mut cursor = self.scan(table, &scan.versions(Versions::All))?;
            let mut timestamps = BTreeSet::new();
            while let Some(entry) = cursor.next()? {
                timestamps.insert(entry.timestamp);
            }
            if !timestamps.is_empty() {
                found.insert(cell.clone(), timestamps);
            }
        }
        Ok(found)
    }

    /// The rows of a range, lazily, with every timestamp of each kept column.
    fn get_range_of_timestamps(
        &self,
        table: &TableRef,
        range: &RangeRequest,
        bound: Timestamp,
    ) -> Result<Rows<BTreeSet<Timestamp>>> {
        Rows::timestamps(self, table, range, bound)
    }

    /// Every cell with something to sweep, lazily, each once with all its timestamps.
    fn get_candidate_cells_for_sweeping(
        &self,
        table: &TableRef,
        request: SweepRequest,
    ) -> Result<SweepBatches> {
        SweepBatches::open(self, table, request)
    }

    /// Up to `most` row names from `first` to `last`, **both inclusive**. Empty is no bound.
    fn get_row_keys_in_range(
        &self,
        table: &TableRef,
        first: &[u8],
        last: &[u8],
        most: usize,
    ) -> Result<Vec<Bytes>> {
        require!(last.is_empty() || first <= last, "the bounds of a row range are inverted");
        let (start, end) = (bound("row", first)?, just_above(&bound("row", last)?));
        let mut cursor = self.scan(table, &Scan::new(NameRange::new(&start, &end), LATEST))?;
        let mut rows = Vec::new();
        while rows.len() < most
            && let Some(entry) = cursor.next()?
        {
            if rows.last().is_none_or(|row| row != entry.row) {
                rows.push(Bytes::copy_from_slice(entry.row));
            }
        }
        Ok(rows)
    }

    /// Writes one version of each cell.
    fn put(
        &self,
        table: &TableRef,
        cells: impl IntoIterator<Item = (impl Borrow<Cell>, impl AsRef<[u8]>)>,
        timestamp: Timestamp,
    ) -> Result<()> {
        self.multi_put([(table, cells)], timestamp)
    }

    /// [`put`](Self::put) into several tables.
    fn multi_put<'a, C: Borrow<Cell>, V: AsRef<[u8]>>(
        &self,
        tables: impl IntoIterator<Item = (&'a TableRef, impl IntoIterator<Item = (C, V)>)>,
        timestamp: Timestamp,
    ) -> Result<()> {
        let mut batch = WriteBatch::new();
        batch.set_timestamp(timestamp)?;
        for (table, cells) in tables {
            let mut writer = batch.table(table);
            for (cell, value) in cells {
                writer.put(cell.borrow().row(), cell.borrow().column(), value.as_ref())?;
            }
        }
        self.write(&batch)
    }

    /// Writes versions that each have their own timestamp. A cell may come many times.
    fn put_with_timestamps(
        &self,
        table: &TableRef,
        versions: impl IntoIterator<Item = (impl Borrow<Cell>, Value)>,
    ) -> Result<()> {
        write_each(self, table, versions, |writer, (cell, value)| {
            let cell = cell.borrow();
            writer.put_at(cell.row(), cell.column(), value.timestamp, &value.contents)
        })
    }

    /// Gives each cell the empty version at timestamp -1.
    fn add_garbage_collection_sentinel_values(
        &self,
        table: &TableRef,
        cells: impl IntoIterator<Item: Borrow<Cell>>,
    ) -> Result<()> {
        write_each(self, table, cells, |writer, cell| {
            writer.put_sentinel(cell.borrow().row(), cell.borrow().column())
        })
    }

    /// Creates cells of an atomic table. A row with a cell that exists, even with the same bytes,
    /// is not written, and the call fails with `KeyAlreadyExists`; other rows are written.
    fn put_unless_exists(
        &self,
        table: &TableRef,
        cells: &[(impl Borrow<Cell>, impl AsRef<[u8]>)],
    ) -> Result<()> {
        atomic::put_unless_exists(self, table, atomic::puts(cells)?)
    }

    /// Replaces `expected`, where `None` is an absent cell, or fails with `CheckAndSet`.
    fn check_and_set(
        &self,
        table: &TableRef,
        cell: &Cell,
        expected: Option<&[u8]>,
        new: &[u8],
    ) -> Result<()> {
        atomic::check_and_set(self, table, cell, expected, new)
    }

    /// Writes `(column, value)` pairs of a row if the `expected` ones match, or fails with
    /// `MultiCheckAndSet`. If nothing is expected, the updated cells must be new.
    fn multi_check_and_set(
        &self,
        table: &TableRef,
        row: &[u8],
        expected: &[(&[u8], &[u8])],
        updates: &[(&[u8], &[u8])],
    ) -> Result<()> {
        atomic::multi_check_and_set(self, table, row, expected, updates)
    }

    /// Gives cells of an atomic table their final value, whatever they held.
    fn set_once(
        &self,
        table: &TableRef,
        cells: &[(impl Borrow<Cell>, impl AsRef<[u8]>)],
    ) -> Result<()> {
        self.update_rows(table, &atomic::puts(cells)?).map(drop)
    }

    /// Makes cells of an atomic table absent.
    fn delete_from_atomic_table(
        &self,
        table: &TableRef,
        cells: &[impl Borrow<Cell>],
    ) -> Result<()> {
        let updates = atomic::by_row(cells.iter().map(|cell| (cell.borrow(), None)))?;
        self.update_rows(table, &updates).map(drop)
    }

    /// Removes exactly these versions, each cell's from oldest to newest.
    fn delete(
        &self,
        table: &TableRef,
        versions: impl IntoIterator<Item = (impl Borrow<Cell>, Timestamp)>,
    ) -> Result<()> {
        let mut versions: Vec<_> = versions.into_iter().collect();
        versions.sort_by_key(|(_, timestamp)| *timestamp);
        write_each(self, table, versions, |writer, (cell, at)| {
            writer.delete_versions(cell.borrow().row(), cell.borrow().column(), at..=at)
        })
    }

    /// Removes each cell's versions up to a boundary, the one at the boundary last.
    fn delete_all_timestamps(
        &self,
        table: &TableRef,
        cells: impl IntoIterator<Item = (impl Borrow<Cell>, TimestampRangeDelete)>,
    ) -> Result<()> {
        write_each(self, table, cells, |writer, (cell, range)| {
            writer.delete_versions(cell.borrow().row(), cell.borrow().column(), range.covered())
        })
    }

    /// Removes every version in the rows of a range, which must not name columns.
    fn delete_range(&self, table: &TableRef, range: &RangeRequest) -> Result<()> {
        require!(range.columns.0.is_empty(), "delete_range removes whole rows, not columns");
        write_each(self, table, [range.rows()], |writer, rows| writer.delete_rows(rows))
    }

    /// Removes whole rows. Repeated and missing ones are fine.
    fn delete_rows(
        &self,
        table: &TableRef,
        rows: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<()> {
        write_each(self, table, row_names(rows)?, |writer, row| {
            writer.delete_rows(NameRange::new(&row, &just_above(&row)))
        })
    }

    /// Creates a table if it is missing. An existing one keeps its data and its metadata.
    fn create_table(&self, table: &TableRef, metadata: &[u8]) -> Result<()> {
        self.create_tables(&[(table, metadata)])
    }

    /// Removes a table's data, and keeps its metadata.
    fn truncate_table(&self, table: &TableRef) -> Result<()> {
        self.truncate_tables(&[table])
    }

    /// Removes a table, if it exists.
    fn drop_table(&self, table: &TableRef) -> Result<()> {
        self.drop_tables(&[table])
    }

    /// The names of all tables, system tables included.
    fn get_all_table_names(&self) -> Result<BTreeSet<TableRef>> {
        Ok(self.tables()?.into_keys().collect())
    }

    /// A table's metadata; empty if the table is missing.
    fn get_metadata_for_table(&self, table: &TableRef) -> Result<Bytes> {
        Ok(self.tables()?.remove(table).unwrap_or_default())
    }

    /// The metadata of all tables but the system ones.
    fn get_metadata_for_tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        Ok(self.tables()?.into_iter().filter(|(table, _)| !table.is_system()).collect())
    }

    /// Replaces a table's metadata.
    fn put_metadata_for_table(&self, table: &TableRef, metadata: &[u8]) -> Result<()> {
        self.put_metadata_for_tables(&[(table, metadata)])
    }
}

impl<S: KeyValueService + ?Sized> KeyValueServiceExt for S {}

fn read_owned<'a, T>(
    store: &(impl KeyValueService + ?Sized),
    table: &TableRef,
    reads: impl IntoIterator<Item = CellRead<'a>>,
    own: impl Fn(Timestamp, &[u8]) -> T,
) -> Result<BTreeMap<Cell, T>> {
    let mut reads: Vec<_> = reads.into_iter().collect();
    reads.sort_by_key(|read| (read.row, read.column));
    let mut found = Vec::with_capacity(reads.len());
    store.read_cells(table, &reads, &mut |index, timestamp, contents| {
        let CellRead { row, column, .. } = reads[index];
        found.push((Cell::copied(row, column), own(timestamp, contents)));
    })?;
    Ok(found.into_iter().collect())
}

fn open_row(
    store: &(impl KeyValueService + ?Sized),
    table: &TableRef,
    row: &[u8],
    columns: &ColumnRange,
    bound: Timestamp,
) -> Result<Columns> {
    let end = just_above(row);
    Ok(Columns(Some(store.scan(table, &columns.scan(NameRange::new(row, &end), bound))?)))
}

fn write_each<T>(
    store: &(impl KeyValueService + ?Sized),
    table: &TableRef,
    items: impl IntoIterator<Item = T>,
    mut add: impl FnMut(&mut TableWriter<'_>, T) -> Result<()>,
) -> Result<()> {
    let mut batch = WriteBatch::new();
    let mut writer = batch.table(table);
    items.into_iter().try_for_each(|item| add(&mut writer, item))?;
    store.write(&batch)
}

fn row_names(rows: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Vec<Bytes>> {
    let copy = |row: &[u8]| check_name("row", row).map(|()| Bytes::copy_from_slice(row));
    rows.into_iter().map(|row| copy(row.as_ref())).collect()
}

fn distinct_row_names(rows: impl IntoIterator<Item: AsRef<[u8]>>) -> Result<Vec<Bytes>> {
    let rows = row_names(rows)?;
    let mut seen = HashSet::new();
    for row in &rows {
        require!(seen.insert(row), "row {row:?} is asked for twice");
    }
    Ok(rows)
}
