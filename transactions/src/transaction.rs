//! A transaction's life, and its writes.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::database::Core;
use crate::merge::Merge;
use crate::protocol::Snapshot;
use crate::read_set::ReadSet;
use crate::shared::Prefetched;
use crate::write_set::{OVERHEAD_BYTES, Write, WriteSet};
use crate::{
    Cursor, Database, Error, Isolation, KeyRange, MAX_KEY_BYTES, MAX_TRANSACTION_BYTES,
    MAX_VALUE_BYTES, Reader, Result, Table, Timestamp,
};

/// Reads one state of the database with its own writes on top, and commits all of them or none.
/// Dropping it discards them.
///
/// # Errors
///
/// A read fails if the backend does, or with [`Error::TooOld`] if this process has been cut off
/// from a server for a while.
/// A write fails with [`Error::ReadOnly`],
/// [`Error::TooLarge`] or, for an empty key, [`Error::InvalidArgument`], and then changes nothing.
#[derive(Debug)]
pub struct Transaction {
    pub(crate) database: Arc<Core>,
    pub(crate) snapshot: Snapshot,
    pub(crate) reads: RefCell<ReadSet>,
    pub(crate) writes: RefCell<WriteSet>,
    pub(crate) prefetched: RefCell<Option<Box<Prefetched>>>,
    /// Whether a read has failed with [`Error::TooOld`].
    pub(crate) has_expired: Cell<bool>,
}

#[expect(clippy::missing_errors_doc, reason = "stated once, for the whole type")]
impl Transaction {
    pub(crate) fn new(database: &Database, may_write: bool) -> Result<Self> {
        let snapshot = database.core.protocol.snapshot(may_write)?;
        let (reads, writes, prefetched, has_expired) = Default::default();
        Ok(Self {
            database: database.core.clone(),
            snapshot,
            reads,
            writes,
            prefetched,
            has_expired,
        })
    }

    /// This transaction sees the commits with timestamps up to this one.
    pub fn start_timestamp(&self) -> Timestamp {
        self.snapshot.timestamp
    }

    /// What the writes so far count towards [`MAX_TRANSACTION_BYTES`]: their keys and values, and
    /// 128 bytes for each.
    pub fn size_bytes(&self) -> usize {
        self.writes.borrow().size_bytes()
    }

    /// All forms of reading, on the transaction as it is now: its later writes stay unseen.
    pub fn reader(&self, isolation: Isolation) -> Reader<'_> {
        Reader::new(self, isolation)
    }

    /// The value of `key`.
    pub fn get(&self, table: &Table, key: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        self.reader(Isolation::Serializable).get(table, key)
    }

    /// The total that [`add`](Self::add) has made at `key`, or 0.
    pub fn counter(&self, table: &Table, key: impl AsRef<[u8]>) -> Result<i128> {
        self.reader(Isolation::Serializable).counter(table, key)
    }

    /// The keys and values of `range`, in ascending order. See [`Reader::scan`].
    pub fn scan(&self, table: &Table, range: impl Into<KeyRange>) -> Result<Cursor<'_>> {
        self.reader(Isolation::Serializable).scan(table, range, false)
    }

    /// The keys and values of `range`, in descending order.
    pub fn scan_reverse(&self, table: &Table, range: impl Into<KeyRange>) -> Result<Cursor<'_>> {
        self.reader(Isolation::Serializable).scan(table, range, true)
    }

    /// Sets the value of `key`. An empty value is a value.
    pub fn put(&self, table: &Table, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<()> {
        let (key, value) = (key.as_ref(), value.as_ref());
        self.check_write(table, key, value)?;
        self.writes.borrow_mut().push(table, key, Write::Set(Some(value)));
        Ok(())
    }

    /// Removes `key`, whether or not it is there.
    pub fn delete(&self, table: &Table, key: impl AsRef<[u8]>) -> Result<()> {
        self.check_write(table, key.as_ref(), &[])?;
        self.writes.borrow_mut().push(table, key.as_ref(), Write::Set(None));
        Ok(())
    }

    /// Removes the keys of `range`, and counts them. Each counts as a write.
    pub fn delete_range(&self, table: &Table, range: impl Into<KeyRange>) -> Result<u64> {
        let mut cursor = self.scan(table, range)?;
        self.atomically(|| {
            let mut deleted = 0;
            while cursor.advance()? {
                self.delete(table, cursor.entry().0)?;
                deleted += 1;
            }
            Ok(deleted)
        })
    }

    /// Adds to the counter at `key`, a 16-byte little-endian integer, without reading it: so
    /// transactions that only add never conflict. Like the other merges below, it needs a
    /// [table with merges](Database::table_with_merges).
    pub fn add(&self, table: &Table, key: impl AsRef<[u8]>, delta: i128) -> Result<()> {
        self.merge(table, key.as_ref(), &[], |_| Merge::Add { delta, clear_when_zero: false })
    }

    /// As [`add`](Self::add), and removes the key if the total comes to zero.
    pub fn add_or_clear(&self, table: &Table, key: impl AsRef<[u8]>, delta: i128) -> Result<()> {
        self.merge(table, key.as_ref(), &[], |_| Merge::Add { delta, clear_when_zero: true })
    }

    /// Sets `key` to `value` unless it holds bytes that sort lower. It conflicts with nothing.
    pub fn put_min(
        &self,
        table: &Table,
        key: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.merge(table, key.as_ref(), value.as_ref(), Merge::Min)
    }

    /// Sets `key` to `value` unless it holds bytes that sort higher. It conflicts with nothing.
    pub fn put_max(
        &self,
        table: &Table,
        key: impl AsRef<[u8]>,
        value: impl AsRef<[u8]>,
    ) -> Result<()> {
        self.merge(table, key.as_ref(), value.as_ref(), Merge::Max)
    }

    /// Runs `step`, and undoes its writes if it fails. The transaction goes on either way.
    pub fn atomically<T, E>(&self, step: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let before = self.writes.borrow().len();
        step().inspect_err(|_| self.writes.borrow_mut().truncate(before))
    }

    /// Makes the writes durable and visible, and returns the timestamp at which they took effect.
    /// With no writes it cannot fail, and returns the start timestamp.
    ///
    /// It fails with [`Error::Conflict`] if, since this transaction began, another has written a
    /// key that this one put, deleted or read serializably, or a key in a range that it scanned.
    /// After [`Error::OutcomeUnknown`] the writes are all there or all absent.
    pub fn commit(self) -> Result<Timestamp> {
        let writes = self.writes.take();
        if writes.len() == 0 {
            return Ok(self.start_timestamp());
        }
        let tables = || self.database.tables.lock().clone();
        self.database.protocol.commit(self.snapshot, self.reads.take(), writes, tables)
    }

    fn merge(
        &self,
        table: &Table,
        key: &[u8],
        operand: &[u8],
        merge: impl FnOnce(bytes::Bytes) -> Merge,
    ) -> Result<()> {
        self.check_write(table, key, operand)?;
        if !table.has_merges {
            let problem = format!("the table {} was not made by `table_with_merges`", table.name());
            return Err(Error::InvalidArgument(problem));
        }
        let merge = merge(bytes::Bytes::copy_from_slice(operand));
        let combined = match self.writes.borrow().get(table.id, key, usize::MAX) {
            None => Some(merge.clone()),
            Some(Write::Merge(earlier)) => earlier.then(&merge),
            Some(Write::Set(_)) => None,
        };
        if let Some(combined) = combined {
            self.writes.borrow_mut().push(table, key, Write::Merge(combined.into()));
        } else {
            let value = merge.apply(self.get(table, key)?.as_deref())?;
            self.writes.borrow_mut().push(table, key, Write::Set(value.as_deref()));
        }
        Ok(())
    }

    #[inline]
    fn check_write(&self, table: &Table, key: &[u8], value: &[u8]) -> Result<()> {
        self.check_table(table)?;
        if !self.snapshot.may_write {
            return Err(Error::ReadOnly);
        }
        if key.is_empty() {
            return Err(Error::InvalidArgument("a key needs at least one byte".into()));
        }
        Error::check_size("key", key.len(), MAX_KEY_BYTES)?;
        Error::check_size("value", value.len(), MAX_VALUE_BYTES)?;
        let total = self.size_bytes() + key.len() + value.len() + OVERHEAD_BYTES;
        Error::check_size("transaction", total, MAX_TRANSACTION_BYTES)
    }

    #[inline]
    pub(crate) fn check_table(&self, table: &Table) -> Result<()> {
        if table.id.database == self.database.id {
            return Ok(());
        }
        Err(Error::InvalidArgument(format!("the table {} is another database's", table.name())))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        self.database.protocol.release(self.snapshot);
    }
}
