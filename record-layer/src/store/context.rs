//! What a store and an open transaction have in common.

use crate::{
    Aggregate, Element, Query, Record, RecordStore, RecordTransaction, Result, Saved, Tuple,
    TupleRange,
};

/// A [`RecordStore`], where each call is a transaction of its own, or a [`RecordTransaction`],
/// which each call joins. A function that takes `&impl RecordContext` serves both.
///
/// # Errors
///
/// The shortcuts fail as the methods of [`Records`](crate::Records) do.
#[expect(clippy::missing_errors_doc, reason = "stated once, for the whole trait")]
pub trait RecordContext {
    /// Runs `work` so that all of its changes are made or, if it fails, none.
    ///
    /// On a store this commits durably, and runs `work` again after a conflict, so `work` should
    /// have no effects outside the transaction.
    fn run<T>(&self, work: impl FnMut(&RecordTransaction<'_>) -> Result<T>) -> Result<T>;

    /// Runs `work` on one consistent state. On a store it may not write, and never conflicts.
    fn read<T>(&self, work: impl FnOnce(&RecordTransaction<'_>) -> Result<T>) -> Result<T>;

    /// Inserts a record, or replaces the one with its key.
    fn save<M: Record>(&self, record: &M) -> Result<Saved> {
        self.run(|tx| tx.of()?.save(record))
    }

    /// Inserts a record whose key must be new.
    fn insert<M: Record>(&self, record: &M) -> Result<()> {
        self.run(|tx| tx.of()?.insert(record))
    }

    /// Saves all the records, or none.
    fn save_all<M: Record>(&self, records: &[M]) -> Result<()> {
        self.run(|tx| tx.of()?.save_all(records))
    }

    /// Inserts all the records, or none.
    fn insert_all<M: Record>(&self, records: &[M]) -> Result<()> {
        self.run(|tx| tx.of()?.insert_all(records))
    }

    /// The record with this primary key.
    fn load<M: Record>(&self, key: impl Into<Tuple>) -> Result<Option<M>> {
        self.read(|tx| tx.of()?.load(key))
    }

    /// Whether there is a record with this primary key.
    fn exists<M: Record>(&self, key: impl Into<Tuple>) -> Result<bool> {
        self.read(|tx| tx.of::<M>()?.exists(key))
    }

    /// Deletes the record with this primary key, and tells whether it was there.
    fn delete<M: Record>(&self, key: impl Into<Tuple>) -> Result<bool> {
        let key = key.into();
        self.run(|tx| tx.of::<M>()?.delete(&key))
    }

    /// Everything that a query finds.
    fn list<M: Record>(&self, query: impl Into<Query>) -> Result<Vec<M>> {
        self.read(|tx| tx.of()?.list(query))
    }

    /// How many records a query finds.
    fn count<M: Record>(&self, query: impl Into<Query>) -> Result<u64> {
        self.read(|tx| tx.of::<M>()?.count(query))
    }

    /// Deletes what a query finds, and counts it.
    fn delete_by_query<M: Record>(&self, query: impl Into<Query>) -> Result<u64> {
        let query = query.into();
        self.run(|tx| tx.of::<M>()?.delete_by_query(&query))
    }

    /// Deletes the records of a range, and counts them.
    fn delete_range<M: Record>(&self, range: &TupleRange) -> Result<u64> {
        self.run(|tx| tx.of::<M>()?.delete_range(range))
    }

    /// See [`RecordTransaction::aggregate`].
    fn aggregate(
        &self,
        function: Aggregate,
        index: &str,
        group: impl Into<Tuple>,
    ) -> Result<Element> {
        self.read(|tx| RecordTransaction::aggregate(tx, function, index, group))
    }
}

impl RecordContext for RecordStore {
    fn run<T>(&self, work: impl FnMut(&RecordTransaction<'_>) -> Result<T>) -> Result<T> {
        self.try_run(work)
    }

    fn read<T>(&self, work: impl FnOnce(&RecordTransaction<'_>) -> Result<T>) -> Result<T> {
        work(&self.within(&self.database().begin_read()?)?)
    }
}

impl RecordContext for RecordTransaction<'_> {
    fn run<T>(&self, mut work: impl FnMut(&RecordTransaction<'_>) -> Result<T>) -> Result<T> {
        self.inner.atomically(|| work(self))
    }

    fn read<T>(&self, work: impl FnOnce(&RecordTransaction<'_>) -> Result<T>) -> Result<T> {
        work(self)
    }
}
