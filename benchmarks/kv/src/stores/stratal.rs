use std::path::Path;

use anyhow::Result;
use stratal_kvs_api::{CellRead, KeyValueService, NameRange, Scan, TableRef, WriteBatch};
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore};

use super::{CACHE_BYTES, Store};
use crate::data::{COLUMN, Digest, RowName, Version};

pub struct Stratal {
    store: EmbeddedStore,
    table: TableRef,
}

impl Stratal {
    pub fn open(dir: &Path) -> Result<Self> {
        let options =
            EmbeddedOptions { memory_budget_bytes: CACHE_BYTES, ..EmbeddedOptions::default() };
        let (store, table) = (EmbeddedStore::open(dir, options)?, "cells".parse()?);
        store.create_tables(&[(&table, b"")])?;
        Ok(Self { store, table })
    }
}

fn read(row: &RowName, bound: u64) -> CellRead<'_> {
    CellRead { row, column: COLUMN, bound: bound as i64 }
}

impl Store for Stratal {
    fn write(&self, versions: &[Version], durable: bool) -> Result<()> {
        let mut batch = WriteBatch::with_capacity(versions.len() * 140);
        let mut cells = batch.table(&self.table);
        for version in versions {
            cells.put_at(&version.row, COLUMN, version.timestamp as i64, &version.value)?;
        }
        Ok(if durable { self.store.write(&batch) } else { self.store.append(&batch).map(drop) }?)
    }

    fn settle(&self) -> Result<()> {
        Ok(self.store.settle()?)
    }

    fn get(&self, row: &RowName, bound: u64, found: &mut Digest) -> Result<()> {
        Ok(self.store.read_cell(&self.table, read(row, bound), &mut |_, value| found.add(value))?)
    }

    fn multi_get(&self, rows: &[RowName], bound: u64, found: &mut Digest) -> Result<()> {
        let reads: Vec<_> = rows.iter().map(|row| read(row, bound)).collect();
        Ok(self.store.read_cells(&self.table, &reads, &mut |_, _, value| found.add(value))?)
    }

    fn range(&self, start: &RowName, count: usize, bound: u64, found: &mut Digest) -> Result<()> {
        let mut cursor =
            self.store.scan(&self.table, &Scan::new(NameRange::new(start, &[]), bound as i64))?;
        for _ in 0..count {
            let Some(entry) = cursor.next()? else { break };
            found.add(entry.value);
        }
        Ok(())
    }
}
