use bytes::Bytes;

use crate::{
    ATOMIC_TIMESTAMP, CellRead, Error, KeyValueService, LATEST, Result, TableRef, WriteBatch,
};

/// The column in which a counter keeps its eight big-endian bytes.
pub const COUNTER_COLUMN: &[u8] = b"count";

/// A column name and its contents at timestamp 0. `None` is an absent cell, not an empty one.
pub type ColumnState<'a> = (&'a [u8], Option<&'a [u8]>);

/// A conditional write to one row of an atomic table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RowUpdate<'a> {
    /// The row name.
    pub row: &'a [u8],
    /// What must hold for anything to be written. With none, the update is unconditional.
    pub expected: Vec<ColumnState<'a>>,
    /// What the columns hold afterwards.
    pub writes: Vec<ColumnState<'a>>,
}

/// What became of a [`RowUpdate`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum RowOutcome {
    /// Every expectation held, and every write was made.
    Applied,
    /// Nothing was written. Holds the actual contents of each expected column, in order, or
    /// nothing if the backend cannot tell.
    Refused(Vec<Option<Bytes>>),
}

impl RowUpdate<'_> {
    /// Reads the expected columns from `store` and, if they match, adds the writes to `batch`.
    ///
    /// This is all of [`KeyValueService::update_rows`] for a backend that can keep other writers out
    /// until it has applied the batch.
    ///
    /// # Errors
    /// `InvalidArgument` for a bad name or value, and any failure to read.
    pub fn stage(
        &self,
        store: &dyn KeyValueService,
        table: &TableRef,
        batch: &mut WriteBatch,
    ) -> Result<RowOutcome> {
        let (row, bound) = (self.row, ATOMIC_TIMESTAMP + 1);
        let reads: Vec<_> =
            self.expected.iter().map(|&(column, _)| CellRead { row, column, bound }).collect();
        let mut actual = vec![None; reads.len()];
        store.read_cells(table, &reads, &mut |index, timestamp, value| {
            actual[index] = (timestamp == ATOMIC_TIMESTAMP).then(|| Bytes::copy_from_slice(value));
        })?;
        if !actual.iter().map(Option::as_deref).eq(self.expected.iter().map(|state| state.1)) {
            return Ok(RowOutcome::Refused(actual));
        }
        let mut writer = batch.table(table);
        for &(column, value) in &self.writes {
            match value {
                Some(value) => writer.put_at(row, column, ATOMIC_TIMESTAMP, value)?,
                None => writer.delete_versions(row, column, ATOMIC_TIMESTAMP..=ATOMIC_TIMESTAMP)?,
            }
        }
        Ok(RowOutcome::Applied)
    }
}

/// [`KeyValueService::increase_counter`] on a cell that holds eight big-endian bytes.
pub(crate) fn increase_counter(
    store: &(impl KeyValueService + ?Sized),
    table: &TableRef,
    row: &[u8],
    amount: i64,
    mut current: i64,
) -> Result<i64> {
    let refusal = |what| Error::InvalidArgument(format!("the counter in table {table} {what}"));
    loop {
        let next = current.checked_add(amount).filter(|&next| next > current);
        let next = next.ok_or_else(|| refusal("can only rise, and not past 2^63"))?;
        let (before, after) = (current.to_be_bytes(), next.to_be_bytes());
        let expected = vec![(COUNTER_COLUMN, (current != 0).then_some(&before[..]))];
        let update = RowUpdate { row, expected, writes: vec![(COUNTER_COLUMN, Some(&after))] };
        let Some(RowOutcome::Refused(mut actual)) = store.update_rows(table, &[update])?.pop()
        else {
            return Ok(next);
        };
        if actual.is_empty() {
            let read = CellRead { row, column: COUNTER_COLUMN, bound: LATEST };
            let keep = &mut |_, value: &[u8]| actual.push(Some(Bytes::copy_from_slice(value)));
            store.read_cell(table, read, keep)?;
        }
        let bytes = actual.pop().flatten().map_or(Ok([0; 8]), |bytes| bytes[..].try_into());
        current = i64::from_be_bytes(bytes.map_err(|_| refusal("holds something else"))?);
    }
}
