use bytes::Bytes;

use crate::{ATOMIC_TIMESTAMP, CellRead, KeyValueService, Result, TableRef, WriteBatch};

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
