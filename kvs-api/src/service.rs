use std::collections::BTreeMap;
use std::fmt::Debug;
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;

use crate::{
    Availability, Capabilities, Cell, CellRead, Cursor, ExclusiveCommit, KeyValueServiceExt,
    NameRange, Result, RowOutcome, RowUpdate, Scan, TableRef, Timestamp, Value, WriteBatch,
};

/// The answer of [`KeyValueService::get_async`].
pub type GetFuture = Pin<Box<dyn Future<Output = Result<BTreeMap<Cell, Value>>> + Send>>;

/// A store of tables that map `(row, column, timestamp)` to bytes.
///
/// This is the core that a backend implements: eight required methods, and others that it overrides
/// only if it can do better. They lend their results and allocate nothing per cell. The rest of
/// the contract is [`KeyValueServiceExt`], written once on top.
///
/// # Errors
/// Any method may fail with `Backend`, `Corrupt` or `Closed`, one that names a missing table with
/// `TableNotFound` unless it says otherwise, and one that writes with `ReadOnly`.
#[expect(clippy::missing_errors_doc, reason = "stated once, for the whole trait")]
pub trait KeyValueService: Send + Sync + Debug {
    /// Opens a cursor. A missing table may be reported by its first `advance` instead.
    fn scan(&self, table: &TableRef, scan: &Scan<'_>) -> Result<Box<dyn Cursor>>;

    /// Applies a batch, and returns once it is durable.
    ///
    /// Mutations of one cell take effect in the batch's order. Nothing else is promised: a failure
    /// may leave a part applied. Putting other bytes at an existing version keeps one of the two.
    fn write(&self, batch: &WriteBatch) -> Result<()>;

    /// Makes conditional writes to distinct rows, each atomic by itself, and returns their outcomes
    /// in order, once what they saw and wrote is durable.
    fn update_rows(&self, table: &TableRef, updates: &[RowUpdate<'_>]) -> Result<Vec<RowOutcome>>;

    /// Every table, with its metadata.
    fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>>;

    /// Creates the tables that are missing, with their metadata. Existing ones do not change.
    fn create_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()>;

    /// Replaces the metadata of existing tables.
    fn put_metadata_for_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()>;

    /// Removes all data, and keeps the tables and their metadata.
    fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()>;

    /// Removes tables with their data and metadata. A missing table is fine.
    fn drop_tables(&self, tables: &[&TableRef]) -> Result<()>;

    /// Calls `visit(index, timestamp, contents)` for each read that finds a version, in the order
    /// of `reads`. Reads in ascending order of cell may be much cheaper than others.
    fn read_cells(
        &self,
        table: &TableRef,
        reads: &[CellRead<'_>],
        visit: &mut dyn FnMut(usize, Timestamp, &[u8]),
    ) -> Result<()> {
        for (index, read) in reads.iter().enumerate() {
            let (row_end, column_end) = ([read.row, &[0]].concat(), [read.column, &[0]].concat());
            let scan = Scan::new(NameRange::new(read.row, &row_end), read.bound)
                .columns(NameRange::new(read.column, &column_end))
                .batch_hint(Some(1));
            if let Some(entry) = self.scan(table, &scan)?.next()? {
                visit(index, entry.timestamp, entry.value);
            }
        }
        Ok(())
    }

    /// Calls `visit(timestamp, contents)` if the read finds a version.
    fn read_cell(
        &self,
        table: &TableRef,
        read: CellRead<'_>,
        visit: &mut dyn FnMut(Timestamp, &[u8]),
    ) -> Result<()> {
        self.read_cells(table, &[read], &mut |_, timestamp, value| visit(timestamp, value))
    }

    /// [`get`](KeyValueServiceExt::get) as a future, which is ready at once unless the backend's
    /// driver is asynchronous.
    fn get_async(&self, table: &TableRef, reads: &[CellRead<'_>]) -> GetFuture {
        Box::pin(std::future::ready(self.get(table, reads.iter().copied())))
    }

    /// Adds at least `amount` to the counter named `row` in an atomic table, and returns its new
    /// value once that is durable. It starts at 0. `last_seen` is a guess that saves a read.
    ///
    /// The `amount` numbers up to the result belong to this call alone. After an error they belong
    /// to nobody, whether or not the counter moved.
    fn increase_counter(
        &self,
        table: &TableRef,
        row: &[u8],
        amount: i64,
        last_seen: i64,
    ) -> Result<i64> {
        crate::conditional::increase_counter(self, table, row, amount, last_seen)
    }

    /// As [`create_tables`](Self::create_tables), for tables that are only read by cell or by row.
    /// A cluster spreads those more widely, and may refuse a range of rows as `Unsupported`.
    fn create_unordered_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.create_tables(tables)
    }

    /// Reclaims what space it can, and returns when done. It may block readers and writers only in
    /// maintenance mode.
    fn compact(&self, _table: &TableRef, _in_maintenance_mode: bool) -> Result<()> {
        Ok(())
    }

    /// Makes the caller this backend's only transaction manager, if it supports one.
    /// Fails with `InUse` while an earlier claim is alive. A read-only store can be claimed.
    fn claim_exclusive(&self) -> Result<Option<Box<dyn ExclusiveCommit>>> {
        Ok(None)
    }

    /// The services that this one wraps directly. None for a real backend.
    fn get_delegates(&self) -> Vec<Arc<dyn KeyValueService>> {
        Vec::new()
    }

    /// How this service behaves. A wrapper combines its delegates' answers.
    fn capabilities(&self) -> Capabilities {
        let delegates = self.get_delegates();
        let each = delegates.iter().map(|delegate| delegate.capabilities());
        each.reduce(Capabilities::combine).unwrap_or_default()
    }

    /// Probes the store. A wrapper reports the worst of its delegates.
    fn availability(&self) -> Availability {
        let each = self.get_delegates().into_iter().map(|delegate| delegate.availability());
        each.max().unwrap_or(Availability::AllAvailable)
    }

    /// Whether start-up has finished. It says nothing about reaching the store.
    fn is_initialized(&self) -> bool {
        self.get_delegates().iter().all(|delegate| delegate.is_initialized())
    }

    /// Whether the service takes requests just now; not once it is closed.
    fn is_valid(&self) -> bool {
        self.get_delegates().iter().all(|delegate| delegate.is_valid())
    }

    /// Releases files, connections and threads, for every handle to the store. Safe to repeat.
    /// Dropping the last handle does the same, but cannot report a failure.
    fn close(&self) -> Result<()> {
        let closed: Vec<_> = self.get_delegates().iter().map(|delegate| delegate.close()).collect();
        closed.into_iter().collect()
    }
}
