use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::Mutex;

use crate::{
    CellRead, Cursor, ExclusiveCommit, GetFuture, KeyValueService, Result, RowOutcome, RowUpdate,
    Scan, TableRef, Ticket, Timestamp, WriteBatch,
};

/// Counts the calls to a service, and runs each in a debug-level `tracing` span named `kvs`.
///
/// Spans hold the method, the table and the number of items, never names of cells or values.
///
/// ```
/// # use std::sync::Arc;
/// # use stratal_kvs_api::*;
/// let store = Traced::new(Arc::new(MemoryStore::new()));
/// assert!(store.truncate_table(&"missing".parse()?).is_err());
/// assert_eq!(store.counts()["truncate_tables"].failures, 1);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Traced {
    inner: Arc<dyn KeyValueService>,
    tally: Tally,
}

/// What the calls to one method add up to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallCount {
    /// How often it was called.
    pub calls: u64,
    /// How many of the calls returned an error.
    pub failures: u64,
    /// The reads, mutations, rows or tables that the calls carried.
    pub items: u64,
    /// The time spent in them. For a scan or a future, that is the time to start it.
    pub elapsed: Duration,
}

#[derive(Debug, Clone, Default)]
struct Tally(Arc<Mutex<BTreeMap<&'static str, CallCount>>>);

impl Tally {
    fn call<T>(
        &self,
        method: &'static str,
        table: Option<&TableRef>,
        items: usize,
        call: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let table = table.map(TableRef::as_str);
        let _span = tracing::debug_span!("kvs", method, table, items).entered();
        let start = Instant::now();
        let result = call();
        let mut counts = self.0.lock();
        let count = counts.entry(method).or_default();
        count.calls += 1;
        count.failures += u64::from(result.is_err());
        count.items += items as u64;
        count.elapsed += start.elapsed();
        result
    }
}

impl Traced {
    /// Wraps `inner`.
    pub fn new(inner: Arc<dyn KeyValueService>) -> Self {
        Self { inner, tally: Tally::default() }
    }

    /// The totals so far, by the name of the core method.
    pub fn counts(&self) -> BTreeMap<&'static str, CallCount> {
        self.tally.0.lock().clone()
    }
}

impl KeyValueService for Traced {
    fn scan(&self, table: &TableRef, scan: &Scan<'_>) -> Result<Box<dyn Cursor>> {
        self.tally.call("scan", Some(table), 1, || self.inner.scan(table, scan))
    }

    fn read_cells(
        &self,
        table: &TableRef,
        reads: &[CellRead<'_>],
        visit: &mut dyn FnMut(usize, Timestamp, &[u8]),
    ) -> Result<()> {
        let call = || self.inner.read_cells(table, reads, visit);
        self.tally.call("read_cells", Some(table), reads.len(), call)
    }

    fn get_async(&self, table: &TableRef, reads: &[CellRead<'_>]) -> GetFuture {
        let call = || Ok(self.inner.get_async(table, reads));
        let started = self.tally.call("get_async", Some(table), reads.len(), call);
        Box::pin(async { started?.await })
    }

    fn write(&self, batch: &WriteBatch) -> Result<()> {
        self.tally.call("write", None, batch.len(), || self.inner.write(batch))
    }

    fn update_rows(&self, table: &TableRef, updates: &[RowUpdate<'_>]) -> Result<Vec<RowOutcome>> {
        let call = || self.inner.update_rows(table, updates);
        self.tally.call("update_rows", Some(table), updates.len(), call)
    }

    fn increase_counter(
        &self,
        table: &TableRef,
        row: &[u8],
        amount: i64,
        last_seen: i64,
    ) -> Result<i64> {
        let call = || self.inner.increase_counter(table, row, amount, last_seen);
        self.tally.call("increase_counter", Some(table), 1, call)
    }

    fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        self.tally.call("tables", None, 0, || self.inner.tables())
    }

    fn create_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.tally.call("create_tables", None, tables.len(), || self.inner.create_tables(tables))
    }

    fn create_unordered_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        let call = || self.inner.create_unordered_tables(tables);
        self.tally.call("create_unordered_tables", None, tables.len(), call)
    }

    fn put_metadata_for_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        let call = || self.inner.put_metadata_for_tables(tables);
        self.tally.call("put_metadata_for_tables", None, tables.len(), call)
    }

    fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.tally
            .call("truncate_tables", None, tables.len(), || self.inner.truncate_tables(tables))
    }

    fn drop_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.tally.call("drop_tables", None, tables.len(), || self.inner.drop_tables(tables))
    }

    fn compact(&self, table: &TableRef, in_maintenance_mode: bool) -> Result<()> {
        self.tally
            .call("compact", Some(table), 1, || self.inner.compact(table, in_maintenance_mode))
    }

    fn claim_exclusive(&self) -> Result<Option<Box<dyn ExclusiveCommit>>> {
        let tally = self.tally.clone();
        Ok(self.inner.claim_exclusive()?.map(|inner| Box::new(TracedCommit { inner, tally }) as _))
    }

    fn get_delegates(&self) -> Vec<Arc<dyn KeyValueService>> {
        vec![self.inner.clone()]
    }
}

#[derive(Debug)]
struct TracedCommit {
    inner: Box<dyn ExclusiveCommit>,
    tally: Tally,
}

impl ExclusiveCommit for TracedCommit {
    fn append(&self, batch: &WriteBatch) -> Result<Ticket> {
        self.tally.call("append", None, batch.len(), || self.inner.append(batch))
    }

    fn highest_timestamp(&self) -> Timestamp {
        self.inner.highest_timestamp()
    }

    fn create_retained_table(&self, table: &TableRef, metadata: &[u8]) -> Result<()> {
        let call = || self.inner.create_retained_table(table, metadata);
        self.tally.call("create_retained_table", Some(table), 1, call)
    }

    fn advance_horizon(&self, horizon: Timestamp) {
        self.inner.advance_horizon(horizon);
    }
}
