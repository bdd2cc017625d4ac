//! The key-value contract, and the exclusive commit.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Relaxed, Release};

use bytes::Bytes;
use stratal_kvs_api::{
    Availability, Capabilities, CellRead, Claim, Cursor, ExclusiveCommit, KeyValueService, Result,
    RowOutcome, RowUpdate, Scan, TableRef, Ticket, Timestamp, WriteBatch,
};

use crate::read::{PointReader, ScanCursor};
use crate::{EmbeddedStore, OpenMode};

impl KeyValueService for EmbeddedStore {
    fn scan(&self, table: &TableRef, scan: &Scan<'_>) -> Result<Box<dyn Cursor>> {
        Ok(Box::new(ScanCursor::new(self.engine().view.load().layers(table)?, scan)?))
    }

    fn read_cells(
        &self,
        table: &TableRef,
        reads: &[CellRead<'_>],
        visit: &mut dyn FnMut(usize, Timestamp, &[u8]),
    ) -> Result<()> {
        if reads.is_empty() {
            return Ok(());
        }
        let view = self.engine().view.load();
        let mut reader = PointReader::new(view.layers(table)?);
        for (index, read) in reads.iter().enumerate() {
            reader.read(read, |timestamp, value| visit(index, timestamp, value))?;
        }
        Ok(())
    }

    fn write(&self, batch: &WriteBatch) -> Result<()> {
        self.append(batch)?.wait()
    }

    fn update_rows(&self, table: &TableRef, updates: &[RowUpdate<'_>]) -> Result<Vec<RowOutcome>> {
        let (outcomes, ticket) = self.engine().append_prepared(|batch| {
            updates.iter().map(|update| update.stage(self, table, batch)).collect()
        })?;
        ticket.wait().map(|()| outcomes)
    }

    fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        let view = self.engine().view.load();
        let tables = view.check_open()?.catalog.tables.iter();
        Ok(tables.map(|(name, table)| (name.clone(), table.metadata.clone())).collect())
    }

    fn create_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.engine().create_tables(tables, false)
    }

    fn put_metadata_for_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.engine().put_metadata(tables)
    }

    fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.engine().truncate_tables(tables)
    }

    fn drop_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.engine().drop_tables(tables)
    }

    fn compact(&self, table: &TableRef, _in_maintenance_mode: bool) -> Result<()> {
        self.engine().compact(table)
    }

    fn claim_exclusive(&self) -> Result<Option<Box<dyn ExclusiveCommit>>> {
        self.engine().view.load().check_open()?;
        Ok(Some(Box::new(Exclusive { store: self.clone(), _claim: self.0.claim.claim()? })))
    }

    fn capabilities(&self) -> Capabilities {
        let mut capabilities = Capabilities::default();
        capabilities.read_only = self.engine().folder.options.mode == OpenMode::ReadOnly;
        capabilities
    }

    fn availability(&self) -> Availability {
        match self.engine().failure.get() {
            None if self.is_valid() => Availability::AllAvailable,
            _ => Availability::Terminal,
        }
    }

    fn is_valid(&self) -> bool {
        self.engine().view.load().check_open().is_ok()
    }

    fn close(&self) -> Result<()> {
        self.engine().close()
    }
}

#[derive(Debug)]
struct Exclusive {
    store: EmbeddedStore,
    _claim: Claim,
}

impl ExclusiveCommit for Exclusive {
    fn append(&self, batch: &WriteBatch) -> Result<Ticket> {
        self.store.append(batch)
    }

    fn highest_timestamp(&self) -> Timestamp {
        self.store.engine().highest_timestamp.load(Relaxed)
    }

    fn create_retained_table(&self, table: &TableRef, metadata: &[u8]) -> Result<()> {
        self.store.engine().create_tables(&[(table, metadata)], true)
    }

    fn advance_horizon(&self, horizon: Timestamp) {
        self.store.engine().horizon.fetch_max(horizon, Release);
    }
}
