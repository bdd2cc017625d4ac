//! The record store: opening it, its transactions, and reading and writing records.

mod context;
mod garbage;
pub(crate) mod header;
pub(crate) mod layout;
mod open;
mod records;
mod transaction;
mod write;

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

pub use context::RecordContext;
pub use header::IndexState;
pub use layout::KeySpace;
pub use open::{OpenMode, StoreBuilder};
use parking_lot::RwLock;
pub use records::Records;
use stratal_transactions::{Database, RetryOptions, Transaction};
pub use transaction::RecordTransaction;
pub use write::Saved;

use self::header::State;
use self::layout::{Prefix, Tables};
use crate::{Error, IndexMaintainer, Query, Result, Schema};

/// Records of several types under one [`Schema`], in a [`Database`]. Clones share it.
///
/// Most of what it does is on [`RecordContext`], and on the [`RecordTransaction`] that
/// [`run`](RecordContext::run) and [`read`](RecordContext::read) lend.
#[derive(Clone)]
pub struct RecordStore {
    db: Database,
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub(crate) key_space: KeySpace,
    pub(crate) tables: Tables,
    pub(crate) prefix: Prefix,
    pub(crate) schema: Schema,
    /// Absent if the program's own schema is behind the stored one.
    schema_version: Option<u64>,
    mode: OpenMode,
    pub(crate) maintainers: HashMap<String, Arc<dyn IndexMaintainer>>,
    /// The header that a transaction saw last, which the next is likely to see too.
    last_state: RwLock<Arc<State>>,
}

impl RecordStore {
    /// Opens the default store of the database at `location`, a folder or `memory:`. It is created
    /// if it is missing, and upgraded if `schema` adds to the stored one.
    ///
    /// # Errors
    ///
    /// As [`Database::open`] and [`StoreBuilder::open`].
    pub fn open(location: impl AsRef<std::path::Path>, schema: Schema) -> Result<Self> {
        Self::builder().schema(schema).open(&Database::open(location)?)
    }

    /// Starts to describe a store, with more choices than [`open`](Self::open) has.
    pub fn builder() -> StoreBuilder {
        StoreBuilder::default()
    }

    /// The stored schema, as it was when this handle was opened.
    pub fn schema(&self) -> &Schema {
        &self.shared.schema
    }

    /// The store's name.
    pub fn key_space(&self) -> &KeySpace {
        &self.shared.key_space
    }

    /// The database that holds it.
    pub fn database(&self) -> &Database {
        &self.db
    }

    /// A handle to the same store that retries differently.
    #[must_use]
    pub fn with_retry(&self, options: RetryOptions) -> Self {
        Self { db: self.db.with_retry(options), shared: self.shared.clone() }
    }

    /// Works on this store inside a transaction that the caller began and will commit. Several
    /// stores, and plain tables, can share one transaction so.
    ///
    /// # Errors
    ///
    /// [`Error::StaleSchema`] if the stored schema has changed since this handle was opened.
    pub fn within<'t>(&'t self, transaction: &'t Transaction) -> Result<RecordTransaction<'t>> {
        RecordTransaction::new(self, transaction)
    }

    /// As [`RecordContext::run`], for a function with an error type of its own.
    ///
    /// # Errors
    ///
    /// As [`RecordContext::run`].
    pub fn try_run<T, E: From<Error>>(
        &self,
        mut work: impl FnMut(&RecordTransaction<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let attempt = |transaction: &Transaction| {
            self.within(transaction).map_err(E::from).and_then(|tx| work(&tx)).map_err(Failure)
        };
        self.db.try_run(attempt).map_err(|Failure(error)| error)
    }

    /// Deletes what `query` finds among the records of a type, `batch_size` in each transaction,
    /// and counts them, telling `on_progress` the count after each. For more records than one
    /// transaction holds; it is not atomic.
    ///
    /// # Errors
    ///
    /// As [`Records::delete_by_query`]. The batches before the error stay deleted.
    pub fn delete_in_batches(
        &self,
        record_type: &str,
        query: impl Into<Query>,
        batch_size: usize,
        mut on_progress: impl FnMut(u64),
    ) -> Result<u64> {
        let mut query = query.into();
        // All of it goes, so no order matters, and a sort would be done again for each batch.
        query.order.clear();
        if batch_size == 0 || query.options.skip > 0 || query.options.limit.is_some() {
            return Err(invalid!(
                "deleting in batches takes a batch size above 0, and no skip or limit"
            ));
        }
        let plan = self.read(|tx| tx.raw(record_type)?.plan(&query.keys_only()))?;
        let (mut deleted, mut options) = (0, crate::ScanOptions::default().limit(batch_size));
        while !options.after.as_ref().is_some_and(crate::Continuation::is_end) {
            let (count, next) = self.run(|tx| {
                let records = tx.raw(record_type)?;
                let mut found = records.execute(&plan, &options)?;
                Ok((records.delete_found(&mut found)?, found.continuation()))
            })?;
            deleted += count;
            on_progress(deleted);
            options.after = Some(next);
        }
        Ok(deleted)
    }

    /// Closes the database, for every store and handle in it. See [`Database::close`].
    ///
    /// # Errors
    ///
    /// [`Error::Transaction`] if the backend could not finish its work.
    pub fn close(self) -> Result<()> {
        Ok(self.db.close()?)
    }
}

/// Carries a caller's error through the runner of the layer below.
struct Failure<E>(E);

impl<E: From<Error>> From<stratal_transactions::Error> for Failure<E> {
    fn from(error: stratal_transactions::Error) -> Self {
        Self(Error::from(error).into())
    }
}

impl fmt::Debug for RecordStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecordStore")
            .field("key_space", self.key_space())
            .field("schema", self.schema())
            .finish()
    }
}
