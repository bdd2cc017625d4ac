use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use parking_lot::RwLock;
use stratal_kvs_api::{
    Availability, Bytes, COUNTER_COLUMN, Capabilities, Cell, CellRead, Cursor, Entry, Error,
    GetFuture, KeyValueService, KeyValueServiceExt, Result, RowOutcome, RowUpdate, Scan, TableRef,
    Timestamp, WriteBatch, check_metadata,
};

use crate::runtime::Runtime;
use crate::{Driver, Layout, Merge, ServerUrl, Version};

/// A store on a server. Clones share its connections.
///
/// Calls block, and also work inside an asynchronous runtime.
pub struct RemoteStore<D: Driver> {
    /// Empty once closed. Calls that are under way keep the session until they end.
    session: Arc<RwLock<Option<Arc<Session<D>>>>>,
    shown_url: Arc<str>,
}

struct Session<D: Driver> {
    driver: D,
    known_tables: RwLock<HashMap<TableRef, Arc<D::Table>>>,
    runtime: Runtime,
}

impl<D: Driver> RemoteStore<D> {
    /// Connects to the store at `url`, and creates it if it is missing.
    ///
    /// # Errors
    /// `InvalidArgument` for a bad URL, and `Backend` if the server cannot be reached or refuses.
    /// No error shows the password.
    pub fn open(url: &str) -> Result<Self> {
        Self::connect(url, true)
    }

    /// Connects to a store that exists.
    ///
    /// # Errors
    /// As [`open`](Self::open), and `StoreNotFound`.
    pub fn open_existing(url: &str) -> Result<Self> {
        Self::connect(url, false)
    }

    fn connect(url: &str, create: bool) -> Result<Self> {
        let mut url = ServerUrl::parse(url, D::SCHEMES, D::DEFAULT_PORT)?;
        url.password = url.password.or_else(|| std::env::var(D::PASSWORD_VARIABLE).ok());
        let (shown_url, runtime) = (url.to_string().into(), Runtime::new()?);
        let driver = runtime.block_on(D::connect(url, create))?;
        let session = Session { driver, known_tables: RwLock::default(), runtime };
        Ok(Self { session: Arc::new(RwLock::new(Some(Arc::new(session)))), shown_url })
    }

    fn session(&self) -> Result<Arc<Session<D>>> {
        self.session.read().clone().ok_or(Error::Closed)
    }

    fn call<T>(&self, request: impl AsyncFnOnce(&Session<D>) -> Result<T>) -> Result<T> {
        let session = self.session()?;
        session.runtime.block_on(request(&session))
    }

    /// Makes a request that finds tables. If one was dropped after it was remembered, it is looked
    /// up afresh, since another client may have created it again.
    fn call_afresh<T>(&self, request: impl AsyncFn(&Session<D>) -> Result<T>) -> Result<T> {
        self.call(async |session| {
            let mut looked_up = Vec::new();
            loop {
                match request(session).await {
                    Err(Error::TableNotFound(name)) if !looked_up.contains(&name) => {
                        session.forget(&name);
                        looked_up.push(name);
                    }
                    result => return result,
                }
            }
        })
    }

    fn call_on<T>(
        &self,
        name: &TableRef,
        request: impl AsyncFn(&D, &Arc<D::Table>) -> Result<T>,
    ) -> Result<T> {
        self.call_afresh(async |session| {
            request(&session.driver, &session.table(name).await?).await
        })
    }

    fn create(&self, tables: &[(&TableRef, &[u8])], layout: Layout) -> Result<()> {
        tables.iter().try_for_each(|(_, metadata)| check_metadata(metadata))?;
        tables.iter().try_for_each(|(name, metadata)| {
            self.call(async |session| session.driver.create_table(name, metadata, layout).await)
        })
    }
}

impl<D: Driver> Session<D> {
    async fn table(&self, name: &TableRef) -> Result<Arc<D::Table>> {
        if let Some(table) = self.known_tables.read().get(name) {
            return Ok(table.clone());
        }
        let found = self.driver.find_table(name).await?;
        let table = Arc::new(found.ok_or_else(|| Error::TableNotFound(name.clone()))?);
        self.known_tables.write().insert(name.clone(), table.clone());
        Ok(table)
    }

    fn forget(&self, name: &TableRef) {
        self.known_tables.write().remove(name);
    }
}

impl<D: Driver> KeyValueService for RemoteStore<D> {
    fn scan(&self, table: &TableRef, scan: &Scan<'_>) -> Result<Box<dyn Cursor>> {
        self.call_on(table, async |driver, table| {
            let mut merge = Merge::new::<D>(table, scan)?;
            merge.refill(driver, table).await?;
            let (store, table) = (self.clone(), table.clone());
            Ok(Box::new(RemoteCursor { store, table, merge, current: None }) as Box<dyn Cursor>)
        })
    }

    fn read_cells(
        &self,
        table: &TableRef,
        reads: &[CellRead<'_>],
        visit: &mut dyn FnMut(usize, Timestamp, &[u8]),
    ) -> Result<()> {
        let found = self.call_on(table, async |driver, table| driver.read(table, reads).await)?;
        for (index, value) in found.iter().enumerate() {
            if let Some(value) = value {
                visit(index, value.timestamp, &value.contents);
            }
        }
        Ok(())
    }

    fn get_async(&self, table: &TableRef, reads: &[CellRead<'_>]) -> GetFuture {
        let (store, table) = (self.clone(), table.clone());
        let owned =
            |read: &CellRead<'_>| Some((Cell::new(read.row, read.column).ok()?, read.bound));
        let reads: Vec<_> = reads.iter().filter_map(owned).collect();
        let get = move || store.get(&table, reads.iter().map(|(cell, bound)| cell.below(*bound)));
        let task = self.session().map(|session| session.runtime.handle.spawn_blocking(get));
        Box::pin(async { task?.await.map_err(Error::backend)? })
    }

    fn write(&self, batch: &WriteBatch) -> Result<()> {
        self.call_afresh(async |session| {
            let mut sections = Vec::new();
            for (name, mutations) in batch.sections() {
                sections.push((session.table(name).await?, mutations));
            }
            if sections.is_empty() { Ok(()) } else { session.driver.write(&sections).await }
        })
    }

    fn update_rows(&self, table: &TableRef, updates: &[RowUpdate<'_>]) -> Result<Vec<RowOutcome>> {
        self.call_on(table, async |driver, table| driver.update_rows(table, updates).await)
    }

    fn increase_counter(&self, table: &TableRef, row: &[u8], amount: i64, _: i64) -> Result<i64> {
        if amount <= 0 {
            return Err(Error::InvalidArgument(format!(
                "the counter in table {table} can only rise"
            )));
        }
        let cell = Cell::new(row, COUNTER_COLUMN)?;
        self.call_on(table, async |driver, table| {
            driver.increase_counter(table, &cell, amount).await
        })
    }

    fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        self.call(async |session| session.driver.tables().await)
    }

    fn create_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.create(tables, Layout::Ordered)
    }

    fn create_unordered_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        self.create(tables, Layout::Unordered)
    }

    fn put_metadata_for_tables(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        tables.iter().try_for_each(|(_, metadata)| check_metadata(metadata))?;
        tables.iter().try_for_each(|(name, metadata)| {
            self.call_on(name, async |driver, table| driver.put_metadata(table, metadata).await)
        })
    }

    fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()> {
        tables.iter().try_for_each(|name| {
            self.call_on(name, async |driver, table| driver.truncate_table(table).await)
        })
    }

    fn drop_tables(&self, tables: &[&TableRef]) -> Result<()> {
        tables.iter().try_for_each(|name| {
            self.call(async |session| {
                session.forget(name);
                session.driver.drop_table(name).await
            })
        })
    }

    fn compact(&self, table: &TableRef, in_maintenance_mode: bool) -> Result<()> {
        self.call_on(table, async |driver, table| driver.compact(table, in_maintenance_mode).await)
    }

    fn capabilities(&self) -> Capabilities {
        D::capabilities()
    }

    fn availability(&self) -> Availability {
        let probed = self.call(async |session| Ok(session.driver.availability().await));
        probed.unwrap_or(Availability::Terminal)
    }

    fn is_valid(&self) -> bool {
        self.session.read().is_some()
    }

    fn close(&self) -> Result<()> {
        self.session.write().take();
        Ok(())
    }
}

impl<D: Driver> Clone for RemoteStore<D> {
    fn clone(&self) -> Self {
        Self { session: self.session.clone(), shown_url: self.shown_url.clone() }
    }
}

impl<D: Driver> fmt::Debug for RemoteStore<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RemoteStore").field(&self.shown_url).finish()
    }
}

struct RemoteCursor<D: Driver> {
    store: RemoteStore<D>,
    table: Arc<D::Table>,
    merge: Merge,
    current: Option<Version>,
}

impl<D: Driver> Cursor for RemoteCursor<D> {
    fn advance(&mut self) -> Result<bool> {
        if self.merge.is_starved() {
            self.store
                .call(async |session| self.merge.refill(&session.driver, &self.table).await)?;
        }
        self.current = self.merge.pop();
        Ok(self.current.is_some())
    }

    fn entry(&self) -> Entry<'_> {
        self.current.as_ref().expect("the cursor is on an entry").entry()
    }
}
