//! The store that keeps everything in memory, and the model that other backends are compared with.

mod cursor;
mod table;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use bytes::Bytes;
use parking_lot::{Mutex, RwLock};

use self::cursor::PagedCursor;
use self::table::Table;
use crate::{
    CellRead, Claim, ClaimFlag, Cursor, Error, ExclusiveCommit, KeyValueService, Mutation, Result,
    RowOutcome, RowUpdate, Scan, TableRef, Ticket, Timestamp, WriteBatch, check_metadata,
};

/// A complete [`KeyValueService`] that lasts as long as its handles. Clones share the data.
#[derive(Debug, Clone, Default)]
pub struct MemoryStore(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    /// Held across a conditional write's read and write. Taken before `state`.
    writer: Mutex<()>,
    state: RwLock<State>,
    horizon: AtomicI64,
    claim: ClaimFlag,
}

#[derive(Debug, Default)]
struct State {
    tables: BTreeMap<TableRef, Table>,
    highest_timestamp: Timestamp,
    closed: bool,
}

impl State {
    fn check_open(&self) -> Result<()> {
        if self.closed { Err(Error::Closed) } else { Ok(()) }
    }

    fn table(&self, table: &TableRef) -> Result<&Table> {
        self.check_open()?;
        self.tables.get(table).ok_or_else(|| Error::TableNotFound(table.clone()))
    }

    fn table_mut(&mut self, table: &TableRef) -> Result<&mut Table> {
        self.tables.get_mut(table).ok_or_else(|| Error::TableNotFound(table.clone()))
    }
}

impl MemoryStore {
    /// A store with no tables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Changes the state if the store is open and has all of `tables`.
    fn change<'a>(
        &self,
        tables: impl IntoIterator<Item = &'a TableRef>,
        change: impl FnOnce(&mut State) -> Result<()>,
    ) -> Result<()> {
        let mut state = self.0.state.write();
        state.check_open()?;
        tables.into_iter().try_for_each(|table| state.table(table).map(drop))?;
        change(&mut state)
    }

    fn apply(&self, batch: &WriteBatch) -> Result<()> {
        self.change(batch.sections().map(|(table, _)| table), |state| {
            for (name, mutations) in batch.sections() {
                let mut highest = state.highest_timestamp;
                let table = state.table_mut(name)?;
                for mutation in mutations {
                    if let Mutation::Put(entry) = mutation {
                        highest = highest.max(entry.timestamp);
                    }
                    table.apply(mutation);
                }
                table.prune(self.0.horizon.load(Relaxed));
                state.highest_timestamp = highest;
            }
            Ok(())
        })
    }
}

impl KeyValueService for MemoryStore {
    fn scan(&self, table: &TableRef, scan: &Scan<'_>) -> Result<Box<dyn Cursor>> {
        self.0.state.read().table(table)?;
        Ok(Box::new(PagedCursor::new(self.clone(), table.clone(), scan)))
    }

    fn read_cells(
        &self,
        table: &TableRef,
        reads: &[CellRead<'_>],
        visit: &mut dyn FnMut(usize, Timestamp, &[u8]),
    ) -> Result<()> {
        for (index, read) in reads.iter().enumerate() {
            // The lock is released first, so that the visitor may call the store.
            let found = self.0.state.read().table(table)?.read(read).cloned();
            if let Some(value) = found {
                visit(index, value.timestamp, &value.contents);
            }
        }
        Ok(())
    }

    fn write(&self, batch: &WriteBatch) -> Result<()> {
        let _writer = self.0.writer.lock();
        self.apply(batch)
    }

    fn update_rows(&self, table: &TableRef, updates: &[RowUpdate<'_>]) -> Result<Vec<RowOutcome>> {
        let _writer = self.0.writer.lock();
        let mut batch = WriteBatch::new();
        let staged = updates.iter().map(|update| update.stage(self, table, &mut batch));
        let outcomes = staged.collect::<Result<_>>()?;
        self.apply(&batch)?;
        Ok(outcomes)
    }

    fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        let state = self.0.state.read();
        state.check_open()?;
        Ok(state
            .tables
            .iter()
            .map(|(name, table)| (name.clone(), table.metadata.clone()))
            .collect())
    }

    fn create_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        tables.iter().try_for_each(|(_, metadata)| check_metadata(metadata))?;
        self.change([], |state| {
            for &(name, metadata) in tables {
                if !state.tables.contains_key(name) {
                    let table = state.tables.entry(name.clone()).or_default();
                    table.metadata = Bytes::copy_from_slice(metadata);
                }
            }
            Ok(())
        })
    }

    fn put_metadata_for_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        tables.iter().try_for_each(|(_, metadata)| check_metadata(metadata))?;
        self.change(tables.iter().map(|(name, _)| *name), |state| {
            for (name, metadata) in tables {
                state.table_mut(name)?.metadata = Bytes::copy_from_slice(metadata);
            }
            Ok(())
        })
    }

    fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()> {
        let _writer = self.0.writer.lock();
        self.change(tables.iter().copied(), |state| {
            tables.iter().try_for_each(|name| state.table_mut(name).map(Table::truncate))
        })
    }

    fn drop_tables(&self, tables: &[&TableRef]) -> Result<()> {
        let _writer = self.0.writer.lock();
        self.change([], |state| {
            for &name in tables {
                state.tables.remove(name);
            }
            Ok(())
        })
    }

    fn compact(&self, table: &TableRef, _in_maintenance_mode: bool) -> Result<()> {
        let horizon = self.0.horizon.load(Relaxed);
        self.change([table], |state| state.table_mut(table).map(|table| table.prune(horizon)))
    }

    fn claim_exclusive(&self) -> Result<Option<Box<dyn ExclusiveCommit>>> {
        self.0.state.read().check_open()?;
        Ok(Some(Box::new(Exclusive { store: self.clone(), _claim: self.0.claim.claim()? })))
    }

    fn is_valid(&self) -> bool {
        !self.0.state.read().closed
    }

    fn close(&self) -> Result<()> {
        *self.0.state.write() = State { closed: true, ..State::default() };
        Ok(())
    }
}

#[derive(Debug)]
struct Exclusive {
    store: MemoryStore,
    _claim: Claim,
}

impl ExclusiveCommit for Exclusive {
    fn append(&self, batch: &WriteBatch) -> Result<Ticket> {
        self.store.write(batch).map(|()| Ticket::ready())
    }

    fn highest_timestamp(&self) -> Timestamp {
        self.store.0.state.read().highest_timestamp
    }

    fn create_retained_table(&self, table: &TableRef, metadata: &[u8]) -> Result<()> {
        self.store.create_tables(&[(table, metadata)])?;
        self.store.change([], |state| state.table_mut(table).map(|table| table.retained = true))
    }

    fn advance_horizon(&self, horizon: Timestamp) {
        self.store.0.horizon.fetch_max(horizon, Relaxed);
    }
}
