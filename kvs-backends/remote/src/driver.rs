use std::collections::BTreeMap;
use std::sync::Arc;

use stratal_kvs_api::{
    Availability, Bytes, Capabilities, Cell, CellRead, Error, MAX_VALUE_BYTES, Mutations, Result,
    RowOutcome, RowUpdate, TableRef, Value,
};

use crate::{ServerUrl, Slice, Version};

/// How a table will be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// By cell, by row and by ranges of rows.
    Ordered,
    /// By cell and by row only.
    Unordered,
}

/// The statements of one kind of server. [`RemoteStore`](crate::RemoteStore) makes a whole
/// `KeyValueService` of them, and that trait says what each method must do.
///
/// A driver retries passing failures itself. Its futures run on the caller's thread.
///
/// # Errors
/// A method that takes a [`Table`](Self::Table) fails with `TableNotFound` if that table has been
/// dropped since it was found, even if another now has its name.
#[expect(async_fn_in_trait, reason = "the futures never change threads")]
#[expect(clippy::missing_errors_doc, reason = "stated once, for the whole trait")]
pub trait Driver: Sized + Send + Sync + 'static {
    /// Where one table's cells are.
    type Table: Send + Sync;

    /// The schemes of this driver's URLs.
    const SCHEMES: &[&str];
    /// The port of a host that names none.
    const DEFAULT_PORT: u16;
    /// The environment variable that holds the password if the URL does not.
    const PASSWORD_VARIABLE: &str;

    /// Connects. A missing store is created, or else is `StoreNotFound`.
    async fn connect(url: ServerUrl, create: bool) -> Result<Self>;

    /// How the server behaves.
    fn capabilities() -> Capabilities;

    /// Probes the server.
    async fn availability(&self) -> Availability;

    /// Looks a table up in the catalogue.
    async fn find_table(&self, name: &TableRef) -> Result<Option<Self::Table>>;

    /// Every table, with its metadata.
    async fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>>;

    /// Creates a table unless it exists.
    async fn create_table(&self, name: &TableRef, metadata: &[u8], layout: Layout) -> Result<()>;

    /// Replaces a table's metadata.
    async fn put_metadata(&self, table: &Self::Table, metadata: &[u8]) -> Result<()>;

    /// Removes a table's cells.
    async fn truncate_table(&self, table: &Self::Table) -> Result<()>;

    /// Removes a table if it exists.
    async fn drop_table(&self, name: &TableRef) -> Result<()>;

    /// Reclaims space.
    async fn compact(&self, table: &Self::Table, in_maintenance_mode: bool) -> Result<()>;

    /// The sorted runs that hold `row`, or else the whole table. No row is in two of them.
    fn partitions(table: &Self::Table, row: Option<&[u8]>) -> Result<Vec<i64>>;

    /// The first versions of a slice of one partition: fewer than its limit only if there are no more.
    async fn fetch(&self, table: &Self::Table, slice: Slice<'_>) -> Result<Vec<Version>>;

    /// What each read finds, in order.
    async fn read(&self, table: &Self::Table, reads: &[CellRead<'_>])
    -> Result<Vec<Option<Value>>>;

    /// Applies the sections of a batch.
    async fn write(&self, sections: &[(Arc<Self::Table>, Mutations<'_>)]) -> Result<()>;

    /// Makes conditional writes to distinct rows.
    async fn update_rows(
        &self,
        table: &Self::Table,
        updates: &[RowUpdate<'_>],
    ) -> Result<Vec<RowOutcome>>;

    /// Raises the eight big-endian bytes of an atomic cell by at least `amount`, which is positive.
    async fn increase_counter(&self, table: &Self::Table, cell: &Cell, amount: i64) -> Result<i64>;
}

/// What an update leaves in each column. Of two writes to one column, the later counts.
///
/// # Errors
/// `InvalidArgument` for a bad name or an oversized value.
pub fn checked_writes<'a>(update: &RowUpdate<'a>) -> Result<BTreeMap<&'a [u8], Option<&'a [u8]>>> {
    for (column, value) in update.expected.iter().chain(&update.writes) {
        Cell::new(update.row, column)?;
        let length = value.map_or(0, <[u8]>::len);
        if length > MAX_VALUE_BYTES {
            let message = format!("a value may hold {MAX_VALUE_BYTES} bytes, not {length}");
            return Err(Error::InvalidArgument(message));
        }
    }
    Ok(update.writes.iter().copied().collect())
}
