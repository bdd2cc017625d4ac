//! Owned rows and cells, gathered from a lending cursor.

use std::collections::BTreeSet;

use bytes::Bytes;

use super::selection::just_above;
use crate::{
    Cell, ColumnSelection, Cursor, Entry, KeyValueService, NameRange, RangeRequest, Result, Scan,
    TableRef, Timestamp, Value, Versions,
};

/// A row's name and its columns in ascending order. It has at least one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RowResult<T> {
    /// The row name.
    pub row: Bytes,
    /// Each column's name, and what was read from it.
    pub columns: Vec<(Bytes, T)>,
}

/// The first rows of a range.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page {
    /// The rows, in the range's order.
    pub rows: Vec<RowResult<Value>>,
    /// If more rows remain, the row to give to [`RangeRequest::resume_at`].
    pub next_row: Option<Bytes>,
}

impl Page {
    /// Whether rows remain after this page.
    pub fn more_results(&self) -> bool {
        self.next_row.is_some()
    }
}

/// A cursor that can be looked at before it is consumed, and that ends after an error.
#[derive(Debug)]
pub(super) struct Lookahead {
    cursor: Option<Box<dyn Cursor>>,
    consumed: bool,
}

impl Lookahead {
    pub(super) fn new(cursor: Box<dyn Cursor>) -> Self {
        Self { cursor: Some(cursor), consumed: true }
    }

    /// Consumes entries for as long as `accept` returns true.
    pub(super) fn take_while(&mut self, mut accept: impl FnMut(Entry<'_>) -> bool) -> Result<()> {
        while let Some(mut cursor) = self.cursor.take() {
            if self.consumed && !cursor.advance()? {
                break;
            }
            self.consumed = accept(cursor.entry());
            self.cursor = Some(cursor);
            if !self.consumed {
                break;
            }
        }
        Ok(())
    }
}

type Gather<T> = fn(&mut Vec<(Bytes, T)>, Entry<'_>);

/// The rows of a range, read as they are asked for. Ends after an error.
#[derive(Debug)]
pub struct Rows<T> {
    entries: Lookahead,
    columns: ColumnSelection,
    reverse: bool,
    gather: Gather<T>,
}

impl<T> Rows<T> {
    fn open(
        store: &(impl KeyValueService + ?Sized),
        table: &TableRef,
        range: &RangeRequest,
        scan: Scan<'_>,
        gather: Gather<T>,
    ) -> Result<Self> {
        let RangeRequest { reverse, batch_hint, ref columns, .. } = *range;
        let start = columns.0.first().map_or(&[][..], |first| first);
        let end = columns.0.last().map_or_else(Vec::new, |last| just_above(last));
        let scan = scan.reverse(reverse).batch_hint(batch_hint);
        let cursor = store.scan(table, &scan.columns(NameRange::new(start, &end)))?;
        Ok(Self { entries: Lookahead::new(cursor), columns: columns.clone(), reverse, gather })
    }

    /// The name of the row that comes next, without reading the rest of it.
    pub(super) fn peek_row(&mut self) -> Result<Option<Bytes>> {
        let mut row = None;
        self.entries.take_while(|entry| {
            row = self.columns.contains(entry.column).then(|| Bytes::copy_from_slice(entry.row));
            row.is_none()
        })?;
        Ok(row)
    }

    fn next_row(&mut self) -> Result<Option<RowResult<T>>> {
        let Some(row) = self.peek_row()? else { return Ok(None) };
        let mut columns = Vec::new();
        self.entries.take_while(|entry| {
            let same_row = entry.row == row;
            if same_row && self.columns.contains(entry.column) {
                (self.gather)(&mut columns, entry);
            }
            same_row
        })?;
        if self.reverse {
            columns.reverse();
        }
        Ok(Some(RowResult { row, columns }))
    }
}

impl Rows<Value> {
    pub(super) fn values(
        store: &(impl KeyValueService + ?Sized),
        table: &TableRef,
        range: &RangeRequest,
        bound: Timestamp,
    ) -> Result<Self> {
        Self::open(store, table, range, Scan::new(range.rows(), bound), |columns, entry| {
            let value = Value::new(entry.value, entry.timestamp);
            columns.push((Bytes::copy_from_slice(entry.column), value));
        })
    }
}

impl Rows<BTreeSet<Timestamp>> {
    pub(super) fn timestamps(
        store: &(impl KeyValueService + ?Sized),
        table: &TableRef,
        range: &RangeRequest,
        bound: Timestamp,
    ) -> Result<Self> {
        let scan = Scan::new(range.rows(), bound).versions(Versions::All);
        Self::open(store, table, range, scan, |columns, entry| match columns.last_mut() {
            Some((column, all)) if column == entry.column => all.extend([entry.timestamp]),
            _ => columns.push((Bytes::copy_from_slice(entry.column), [entry.timestamp].into())),
        })
    }
}

impl<T> Iterator for Rows<T> {
    type Item = Result<RowResult<T>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().transpose()
    }
}

/// The cells of one row in ascending order, read as they are asked for. Ends after an error.
#[derive(Debug)]
pub struct Columns(pub(super) Option<Box<dyn Cursor>>);

impl Iterator for Columns {
    type Item = Result<(Cell, Value)>;

    fn next(&mut self) -> Option<Self::Item> {
        let cell = self.0.as_mut()?.next().transpose()?.map(|entry| {
            (Cell::copied(entry.row, entry.column), Value::new(entry.value, entry.timestamp))
        });
        self.0.take_if(|_| cell.is_err());
        Some(cell)
    }
}
