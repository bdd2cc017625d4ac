use std::fmt::Debug;

use crate::{
    Cell, ColumnRange, ColumnSelection, Error, KeyValueService, KeyValueServiceExt, RangeRequest,
    Result, SweepRequest, TableRef, Timestamp, TimestampRangeDelete, Value,
};

/// One call, which can be made on any number of stores.
#[derive(Debug, Clone)]
pub struct Operation {
    pub(super) table: TableRef,
    pub(super) call: Call,
}

#[derive(Debug, Clone)]
pub(super) enum Call {
    Create(Vec<u8>),
    Drop,
    Truncate,
    PutMetadata(Vec<u8>),
    Put(Vec<(Cell, Value)>),
    MultiPut(TableRef, Vec<(Cell, Vec<u8>)>, Timestamp),
    Sentinels(Vec<Cell>),
    Delete(Vec<(Cell, Timestamp)>),
    DeleteAll(Vec<(Cell, TimestampRangeDelete)>),
    DeleteRange(RangeRequest),
    DeleteRows(Vec<Vec<u8>>),
    PutUnlessExists(Vec<(Cell, [u8; 1])>),
    CheckAndSet(Cell, Option<[u8; 1]>, [u8; 1]),
    MultiCheckAndSet(Cell, [u8; 1], [u8; 1]),
    DeleteAtomic(Vec<Cell>),
    Get(Vec<(Cell, Timestamp)>),
    GetRows(Vec<Vec<u8>>, ColumnSelection, Timestamp),
    ColumnRange(Vec<u8>, ColumnRange, Timestamp),
    Range(RangeRequest, Timestamp),
    RangeOfTimestamps(RangeRequest, Timestamp),
    Sweep(SweepRequest),
}

impl Operation {
    /// Makes the call, and describes its answer. A missing table or a failed condition is an answer.
    ///
    /// # Errors
    /// Any other failure of the store.
    pub fn apply(&self, store: &dyn KeyValueService) -> Result<String> {
        match self.call(store) {
            Err(Error::TableNotFound(_)) => Ok("no such table".into()),
            Err(
                Error::KeyAlreadyExists { .. }
                | Error::CheckAndSet { .. }
                | Error::MultiCheckAndSet { .. },
            ) => Ok("refused".into()),
            result => result,
        }
    }

    fn call(&self, store: &dyn KeyValueService) -> Result<String> {
        fn show(result: Result<impl Debug>) -> Result<String> {
            result.map(|answer| format!("{answer:?}"))
        }
        fn list(items: impl Iterator<Item = Result<impl Debug>>) -> Result<String> {
            items.map(show).collect()
        }
        let table = &self.table;
        match self.call.clone() {
            Call::Create(metadata) => show(store.create_table(table, &metadata)),
            Call::Drop => show(store.drop_table(table)),
            Call::Truncate => show(store.truncate_table(table)),
            Call::PutMetadata(metadata) => show(store.put_metadata_for_table(table, &metadata)),
            Call::Put(versions) => show(store.put_with_timestamps(table, versions)),
            Call::MultiPut(other, cells, timestamp) => {
                // What a batch leaves behind when one of its tables is missing is not defined.
                let tables = store.get_all_table_names()?;
                let present = [table, &other].into_iter().filter(|table| tables.contains(*table));
                show(store.multi_put(present.map(|table| (table, cells.clone())), timestamp))
            }
            Call::Sentinels(cells) => {
                show(store.add_garbage_collection_sentinel_values(table, cells))
            }
            Call::Delete(versions) => show(store.delete(table, versions)),
            Call::DeleteAll(cells) => show(store.delete_all_timestamps(table, cells)),
            Call::DeleteRange(range) => show(store.delete_range(table, &range)),
            Call::DeleteRows(rows) => show(store.delete_rows(table, rows)),
            Call::PutUnlessExists(cells) => show(store.put_unless_exists(table, &cells)),
            Call::CheckAndSet(cell, old, new) => {
                show(store.check_and_set(table, &cell, old.as_ref().map(|old| &old[..]), &new))
            }
            Call::MultiCheckAndSet(cell, old, new) => {
                let updates = [(cell.column(), &new[..]), (b"z", &new)];
                show(store.multi_check_and_set(
                    table,
                    cell.row(),
                    &[(cell.column(), &old)],
                    &updates,
                ))
            }
            Call::DeleteAtomic(cells) => show(store.delete_from_atomic_table(table, &cells)),
            Call::Get(reads) => {
                let one = store.get_cell(table, reads[0].0.below(reads[0].1))?;
                show(Ok((
                    one,
                    store.get(table, reads.iter().map(|(cell, bound)| cell.below(*bound)))?,
                )))
            }
            Call::GetRows(rows, columns, bound) => {
                show(store.get_rows(table, rows, &columns, bound))
            }
            Call::ColumnRange(row, columns, bound) => {
                list(store.get_rows_column_range_flat(table, [row], &columns, bound)?)
            }
            Call::Range(range, bound) => list(store.get_range(table, &range, bound)?),
            Call::RangeOfTimestamps(range, bound) => {
                list(store.get_range_of_timestamps(table, &range, bound)?)
            }
            Call::Sweep(request) => list(store.get_candidate_cells_for_sweeping(table, request)?),
        }
    }
}
