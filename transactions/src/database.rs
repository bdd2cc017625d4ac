//! The handle that transactions start from.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use crate::kvs::{self, KeyValueService, MemoryStore, TableRef};
use crate::protocol::Protocol;
use crate::table::{self, TableId};
use crate::{Error, Result, RetryOptions, Swept, Table, Transaction};

/// A key-value service with serializable transactions on top. Clones share it.
#[derive(Clone, Debug)]
pub struct Database {
    pub(crate) core: Arc<Core>,
    pub(crate) retry: RetryOptions,
}

#[derive(Debug)]
pub(crate) struct Core {
    pub(crate) id: u32,
    pub(crate) protocol: Protocol,
    pub(crate) backend: Arc<dyn KeyValueService>,
    read_only: bool,
    pub(crate) tables: Mutex<Vec<Table>>,
}

/// Choices for [`Database::with_options`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DatabaseOptions {
    /// Refuses writes, also where the backend would take them. Default: false.
    pub read_only: bool,
    /// Where this process owns the backend, the most memory for values that were read by key, on
    /// top of the backend's own. Default: 64 MiB.
    pub cache_bytes: usize,
    /// Where processes share a backend, how long one waits for another that shows no sign of life
    /// before it aborts that one's commit. Give all of them the same. Default: 2 s.
    pub patience: Duration,
    /// Where processes share a backend, the least time between two [sweeps](Database::sweep) in the
    /// background, or `None` for none. Default: 5 minutes.
    pub sweep_interval: Option<Duration>,
}

impl Default for DatabaseOptions {
    fn default() -> Self {
        let (patience, sweep_interval) = (Duration::from_secs(2), Some(Duration::from_secs(300)));
        Self { read_only: false, cache_bytes: 64 << 20, patience, sweep_interval }
    }
}

impl Database {
    /// Runs transactions on a backend. [`open`](Self::open) makes one from a folder or a URL.
    ///
    /// A backend that offers exclusive commits belongs to this handle and its clones. Any other
    /// needs conditional writes, and may be shared by any number of processes.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`] if another `Database` owns the backend, [`Error::Unsupported`] if the
    /// store was written under another protocol, and [`Error::UnfinishedCopy`].
    pub fn new(backend: Arc<dyn KeyValueService>) -> Result<Self> {
        Self::with_options(backend, DatabaseOptions::default())
    }

    /// As [`new`](Self::new), with choices.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_options(
        backend: Arc<dyn KeyValueService>,
        options: DatabaseOptions,
    ) -> Result<Self> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);

        let core = Core {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            protocol: Protocol::open(&backend, &options)?,
            read_only: options.read_only || backend.capabilities().read_only,
            backend,
            tables: Mutex::default(),
        };
        Ok(Self { core: Arc::new(core), retry: RetryOptions::default() })
    }

    /// An empty database that lives as long as its handles.
    pub fn in_memory() -> Self {
        Self::new(Arc::new(MemoryStore::new())).expect("a new memory store has no owner")
    }

    /// The table with this name, `name` or `namespace.name`, which is created if it is missing.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the backend has a table of this name and of another kind.
    pub fn table(&self, name: &str) -> Result<Table> {
        self.open_table(name, false)
    }

    /// As [`table`](Self::table), for one that also takes [`Transaction::add`] and the other merges.
    /// On a server, each of its keys that is read or set alone costs a scan.
    ///
    /// # Errors
    ///
    /// As [`table`](Self::table).
    pub fn table_with_merges(&self, name: &str) -> Result<Table> {
        self.open_table(name, true)
    }

    pub(crate) fn open_table(&self, name: &str, has_merges: bool) -> Result<Table> {
        let (name, metadata): (TableRef, _) = (name.parse()?, table::metadata(has_merges));
        let mut tables = self.core.tables.lock();
        if let Some(known) = tables.iter().find(|t| t.name == name && t.has_merges == has_merges) {
            return Ok(known.clone());
        }
        let mut stored = self.backend().tables()?.remove(&name);
        if stored.is_none() && self.is_read_only() {
            return Err(kvs::Error::TableNotFound(name).into());
        } else if stored.is_none() {
            match &self.core.protocol {
                Protocol::Exclusive(coordinator) => coordinator.create_table(&name, metadata)?,
                Protocol::Shared(..) => self.backend().create_tables(&[(&name, metadata)])?,
            }
            stored = self.backend().tables()?.remove(&name);
        }
        if stored.as_deref() != Some(metadata) {
            let wanted = metadata.escape_ascii();
            return Err(Error::InvalidArgument(format!(
                "the table {name} exists, and is not {wanted}"
            )));
        }
        let id = TableId { database: self.core.id, table: tables.len() as u32 };
        tables.push(Table { name: name.clone(), id, has_merges });
        Ok(Table { name, id, has_merges })
    }

    /// The names of all transactional tables, in order.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`] if the backend fails.
    pub fn table_names(&self) -> Result<Vec<String>> {
        Ok(table::list_tables(&**self.backend())?.iter().map(|table| table.name().into()).collect())
    }

    /// Starts a transaction for the caller to commit. [`run`](Self::run) also retries it.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`] if a server cannot be reached.
    pub fn begin(&self) -> Result<Transaction> {
        Transaction::new(self, !self.core.read_only)
    }

    /// Starts a transaction that only reads. It tracks nothing, never conflicts, and sees one
    /// state for as long as it is kept; the versions that it needs are kept with it.
    ///
    /// # Errors
    ///
    /// As [`begin`](Self::begin).
    pub fn begin_read(&self) -> Result<Transaction> {
        Transaction::new(self, false)
    }

    /// Whether the database was opened for reading only.
    pub fn is_read_only(&self) -> bool {
        self.core.read_only
    }

    /// The service underneath, for its status and upkeep. Never write to transactional tables
    /// through it.
    pub fn backend(&self) -> &Arc<dyn KeyValueService> {
        &self.core.backend
    }

    /// Where processes share the backend, removes the versions that no open transaction can need.
    /// It reads every table, after a wait of three times the [patience](DatabaseOptions::patience).
    /// A process that stays up does this by itself, and an exclusive backend has no need of it.
    ///
    /// # Errors
    ///
    /// [`Error::ReadOnly`], or [`Error::Storage`], as when a replica is down. It is safe to repeat.
    pub fn sweep(&self) -> Result<Swept> {
        match &self.core.protocol {
            _ if self.is_read_only() => Err(Error::ReadOnly),
            Protocol::Exclusive(_) => Ok(Swept::default()),
            Protocol::Shared(coordinator, _) => coordinator.sweep(&|time| {
                std::thread::sleep(time);
                true
            }),
        }
    }

    /// Closes the backend, for every handle. Dropping the last handle does too, but cannot report
    /// a failure. Every commit is durable either way.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`] if the backend could not finish its work.
    pub fn close(self) -> Result<()> {
        if let Protocol::Shared(_, upkeep) = &self.core.protocol {
            upkeep.stop();
        }
        Ok(self.backend().close()?)
    }
}
