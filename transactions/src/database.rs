//! The handle that transactions start from.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;

use crate::exclusive::Coordinator;
use crate::kvs::{KeyValueService, MemoryStore, TableRef};
use crate::table::TableId;
use crate::{Error, Result, RetryOptions, Table, Transaction};

/// Holds no cells. Its metadata tells how the store's commits are laid out.
const PROTOCOL_TABLE: &str = "_transactions";
const PROTOCOL: &[u8] = b"exclusive, format 1";
const TABLE_METADATA: &[u8] = b"transactional";

/// A key-value service with serializable transactions on top. Clones share it.
#[derive(Clone, Debug)]
pub struct Database {
    pub(crate) shared: Arc<Shared>,
    pub(crate) retry: RetryOptions,
}

#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) id: u32,
    pub(crate) backend: Arc<dyn KeyValueService>,
    pub(crate) coordinator: Coordinator,
    read_only: bool,
    tables: Mutex<Vec<Table>>,
}

impl Database {
    /// Takes charge of a backend. [`open`](Self::open) makes one from a folder or a URL.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`] if another `Database` has the backend, and [`Error::Unsupported`] if the
    /// backend lacks exclusive commits or was written under another protocol.
    pub fn new(backend: Arc<dyn KeyValueService>) -> Result<Self> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);

        let lacking = || Error::Unsupported("the backend does not offer exclusive commits".into());
        let owner = backend.claim_exclusive()?.ok_or_else(lacking)?;
        let read_only = backend.capabilities().read_only;
        let marker = TableRef::new("", PROTOCOL_TABLE)?;
        match backend.tables()?.get(&marker) {
            Some(protocol) if protocol != PROTOCOL => {
                return Err(Error::Unsupported(format!(
                    "the store's commits are \"{}\", and this version reads only \"{}\"",
                    protocol.escape_ascii(),
                    PROTOCOL.escape_ascii()
                )));
            }
            None if !read_only => backend.create_tables(&[(&marker, PROTOCOL)])?,
            _ => {}
        }
        let shared = Shared {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            coordinator: Coordinator::new(backend.clone(), owner),
            backend,
            read_only,
            tables: Mutex::default(),
        };
        Ok(Self { shared: Arc::new(shared), retry: RetryOptions::default() })
    }

    /// An empty database that lives as long as its handles.
    pub fn in_memory() -> Self {
        Self::new(Arc::new(MemoryStore::new())).expect("a new memory store has no owner")
    }

    /// The table with this name, `name` or `namespace.name`, which is created if it is missing.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the backend has such a table that transactions did not write.
    pub fn table(&self, name: &str) -> Result<Table> {
        let name: TableRef = name.parse()?;
        let mut tables = self.shared.tables.lock();
        if let Some(known) = tables.iter().find(|known| known.name == name) {
            return Ok(known.clone());
        }
        if self.backend().tables()?.get(&name).is_some_and(|metadata| metadata != TABLE_METADATA) {
            return Err(Error::InvalidArgument(format!("the table {name} is not transactional")));
        }
        self.shared.coordinator.create_table(&name, TABLE_METADATA)?;
        let id = TableId { database: self.shared.id, table: tables.len() as u32 };
        tables.push(Table { name: name.clone(), id });
        Ok(Table { name, id })
    }

    /// The names of all transactional tables, in order.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`] if the backend fails.
    pub fn table_names(&self) -> Result<Vec<String>> {
        let tables = self.backend().tables()?.into_iter();
        let ours = tables.filter(|(_, metadata)| metadata == TABLE_METADATA);
        Ok(ours.map(|(name, _)| name.as_str().to_owned()).collect())
    }

    /// Starts a transaction for the caller to commit. [`run`](Self::run) also retries it.
    pub fn begin(&self) -> Transaction {
        Transaction::new(self, !self.shared.read_only)
    }

    /// Starts a transaction that only reads. It tracks nothing, never conflicts, and sees one
    /// state for as long as it is kept; the versions that it needs are kept with it.
    pub fn begin_read(&self) -> Transaction {
        Transaction::new(self, false)
    }

    /// Whether the backend was opened for reading only.
    pub fn is_read_only(&self) -> bool {
        self.shared.read_only
    }

    /// The service underneath, for its status and upkeep. Never write to transactional tables
    /// through it.
    pub fn backend(&self) -> &Arc<dyn KeyValueService> {
        &self.shared.backend
    }

    /// Closes the backend, for every handle. Dropping the last handle does too, but cannot report
    /// a failure. Every commit is durable either way.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`] if the backend could not finish its work.
    pub fn close(self) -> Result<()> {
        Ok(self.backend().close()?)
    }
}
