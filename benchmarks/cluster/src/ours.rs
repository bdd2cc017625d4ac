use harness::Result;
use stratal_kvs_api::{CellRead, KeyValueService, LATEST, TableRef, WriteBatch};

use crate::cells::{COLUMN, Cell, Side, TIMESTAMP, digest};

pub struct Ours<S> {
    pub store: S,
    pub table: TableRef,
}

impl<S: KeyValueService> Ours<S> {
    pub fn new(store: S) -> Result<Self> {
        let table = "cells".parse()?;
        store.create_tables(&[(&table, b"")])?;
        Ok(Self { store, table })
    }
}

impl<S: KeyValueService> Side for Ours<S> {
    fn put(&self, cells: &[Cell]) -> Result<()> {
        let mut batch = WriteBatch::new();
        batch.set_timestamp(TIMESTAMP)?;
        let mut writer = batch.table(&self.table);
        cells.iter().try_for_each(|cell| writer.put(&cell.row, COLUMN, &cell.value))?;
        Ok(self.store.write(&batch)?)
    }

    fn get(&self, cells: &[Cell]) -> Result<u64> {
        let reads =
            cells.iter().map(|cell| CellRead { row: &cell.row, column: COLUMN, bound: LATEST });
        let mut sum = 0;
        self.store.read_cells(&self.table, &reads.collect::<Vec<_>>(), &mut |_, _, value| {
            sum += digest(value)
        })?;
        Ok(sum)
    }
}
