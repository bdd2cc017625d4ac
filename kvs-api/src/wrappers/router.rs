use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;

use crate::{
    CellRead, Cursor, GetFuture, KeyValueService, Result, RowOutcome, RowUpdate, Scan, TableRef,
    Timestamp, WriteBatch,
};

/// Keeps each table in one of several services, chosen by its name or else by its namespace.
///
/// A batch that spans services is not atomic, so a router offers no exclusive commit.
///
/// ```
/// # use std::sync::Arc;
/// # use stratal_kvs_api::*;
/// let (main, scratch) = (Arc::new(MemoryStore::new()), Arc::new(MemoryStore::new()));
/// let router = TableRouter::new(main.clone()).route_namespace("scratch", scratch.clone());
/// router.create_table(&"scratch.sort".parse()?, b"")?;
/// assert_eq!((main.tables()?.len(), scratch.tables()?.len()), (0, 1));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TableRouter {
    /// The default comes first.
    delegates: Vec<Arc<dyn KeyValueService>>,
    by_table: BTreeMap<TableRef, usize>,
    by_namespace: BTreeMap<String, usize>,
}

impl TableRouter {
    /// Sends every table to `default`.
    pub fn new(default: Arc<dyn KeyValueService>) -> Self {
        Self { delegates: vec![default], by_table: BTreeMap::new(), by_namespace: BTreeMap::new() }
    }

    /// Sends one table to `service`.
    #[must_use]
    pub fn route_table(mut self, table: TableRef, service: Arc<dyn KeyValueService>) -> Self {
        let index = self.add(service);
        self.by_table.insert(table, index);
        self
    }

    /// Sends the tables of a namespace to `service`.
    #[must_use]
    pub fn route_namespace(mut self, namespace: &str, service: Arc<dyn KeyValueService>) -> Self {
        let index = self.add(service);
        self.by_namespace.insert(namespace.into(), index);
        self
    }

    fn add(&mut self, service: Arc<dyn KeyValueService>) -> usize {
        self.delegates.iter().position(|known| Arc::ptr_eq(known, &service)).unwrap_or_else(|| {
            self.delegates.push(service);
            self.delegates.len() - 1
        })
    }

    fn index_of(&self, table: &TableRef) -> usize {
        *self.by_table.get(table).or_else(|| self.by_namespace.get(table.namespace())).unwrap_or(&0)
    }

    fn delegate(&self, table: &TableRef) -> &dyn KeyValueService {
        &*self.delegates[self.index_of(table)]
    }

    /// Calls each delegate with its share of `items`, if it has one.
    fn split<T: Copy>(
        &self,
        items: &[T],
        table_of: impl Fn(&T) -> &TableRef,
        call: impl Fn(&dyn KeyValueService, &[T]) -> Result<()>,
    ) -> Result<()> {
        let mut shares = BTreeMap::<usize, Vec<T>>::new();
        for item in items {
            shares.entry(self.index_of(table_of(item))).or_default().push(*item);
        }
        shares.iter().try_for_each(|(&index, share)| call(&*self.delegates[index], share))
    }
}

impl KeyValueService for TableRouter {
    fn scan(&self, table: &TableRef, scan: &Scan<'_>) -> Result<Box<dyn Cursor>> {
        self.delegate(table).scan(table, scan)
    }

    fn read_cells(
        &self,
        table: &TableRef,
        reads: &[CellRead<'_>],
        visit: &mut dyn FnMut(usize, Timestamp, &[u8]),
    ) -> Result<()> {
        self.delegate(table).read_cells(table, reads, visit)
    }

    fn get_async(&self, table: &TableRef, reads: &[CellRead<'_>]) -> GetFuture {
        self.delegate(table).get_async(table, reads)
    }

    fn write(&self, batch: &WriteBatch) -> Result<()> {
        let mut shares = BTreeMap::<usize, WriteBatch>::new();
        for (table, mut mutations) in batch.sections() {
            let mut writer = shares.entry(self.index_of(table)).or_default().table(table);
            mutations.try_for_each(|mutation| writer.push(mutation))?;
        }
        shares.iter().try_for_each(|(&index, share)| self.delegates[index].write(share))
    }

    fn update_rows(&self, table: &TableRef, updates: &[RowUpdate<'_>]) -> Result<Vec<RowOutcome>> {
        self.delegate(table).update_rows(table, updates)
    }

    fn increase_counter(
        &self,
        table: &TableRef,
        row: &[u8],
        amount: i64,
        last_seen: i64,
    ) -> Result<i64> {
        self.delegate(table).increase_counter(table, row, amount, last_seen)
    }

    fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        let mut all = BTreeMap::new();
        for (index, delegate) in self.delegates.iter().enumerate() {
            let tables = delegate.tables()?.into_iter();
            all.extend(tables.filter(|(table, _)| self.index_of(table) == index));
        }
        Ok(all)
    }

    fn create_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.split(tables, |item| item.0, |delegate, share| delegate.create_tables(share))
    }

    fn create_unordered_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.split(tables, |item| item.0, |delegate, share| delegate.create_unordered_tables(share))
    }

    fn put_metadata_for_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.split(tables, |item| item.0, |delegate, share| delegate.put_metadata_for_tables(share))
    }

    fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.split(tables, |table| table, |delegate, share| delegate.truncate_tables(share))
    }

    fn drop_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.split(tables, |table| table, |delegate, share| delegate.drop_tables(share))
    }

    fn compact(&self, table: &TableRef, in_maintenance_mode: bool) -> Result<()> {
        self.delegate(table).compact(table, in_maintenance_mode)
    }

    fn get_delegates(&self) -> Vec<Arc<dyn KeyValueService>> {
        self.delegates.clone()
    }
}
