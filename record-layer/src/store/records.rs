//! The records of one type, inside a transaction.

use prost_reflect::DynamicMessage;

use super::write::Scratch;
use crate::cursor::{Driver, fingerprint};
use crate::key_set::{self, KeySet};
use crate::record::{Codec, stored_tuple};
use crate::{
    Cursor, IndexKind, Plan, Query, RawRecord, RecordTransaction, RecordType, Result, Saved,
    ScanOptions, Tuple, TupleRange,
};

/// Batches that are fetched ahead start small, and grow while they stay light.
const FIRST_PREFETCH_RECORDS: usize = 16;
const MOST_PREFETCHED_RECORDS: usize = 1024;
const PREFETCH_BYTES: usize = 4 << 20;
/// Each write counts for more than 128 bytes, so deleting more records than this is bound to fail.
const MOST_DELETED_RECORDS: usize = stratal_transactions::MAX_TRANSACTION_BYTES / 128;

/// The records of one type inside a transaction, as `T`: a struct, a [`DynamicMessage`] or a
/// [`RawRecord`].
///
/// # Errors
///
/// A key of the wrong length or types is [`Error::InvalidArgument`](crate::Error::InvalidArgument),
/// and a message that does not fit the schema [`Error::InvalidRecord`](crate::Error::InvalidRecord).
/// A write can also meet [`Error::KeyTooLong`](crate::Error::KeyTooLong) or
/// [`Error::UniqueViolation`](crate::Error::UniqueViolation). A call that fails changes nothing.
#[derive(Debug)]
pub struct Records<'t, T> {
    tx: &'t RecordTransaction<'t>,
    record_type: &'t RecordType,
    pub(crate) codec: Codec<T>,
}

#[expect(clippy::missing_errors_doc, reason = "stated once, for the whole type")]
impl<'t, T> Records<'t, T> {
    pub(super) fn new(
        tx: &'t RecordTransaction<'t>,
        record_type: &'t RecordType,
        codec: Codec<T>,
    ) -> Self {
        Self { tx, record_type, codec }
    }

    /// The record type.
    pub fn record_type(&self) -> &'t RecordType {
        self.record_type
    }

    /// Inserts a record, or replaces the one with its key.
    pub fn save(&self, record: &T) -> Result<Saved> {
        self.put(record, true)
    }

    /// As [`save`](Self::save), for a message in its protobuf encoding.
    pub fn save_bytes(&self, message: &[u8]) -> Result<Saved> {
        self.tx.with_scratch(|scratch| {
            self.tx.put_record(self.record_type, message, true, &mut scratch.buffers)
        })
    }

    /// Inserts a record, or fails with [`Error::RecordExists`](crate::Error::RecordExists).
    pub fn insert(&self, record: &T) -> Result<()> {
        self.put(record, false).map(drop)
    }

    /// Saves the records in order: all of them or, on an error, none. On a server it takes far
    /// fewer round trips than saving each.
    pub fn save_all<'r>(&self, records: impl IntoIterator<Item = &'r T>) -> Result<()>
    where
        T: 'r,
    {
        self.each_prefetched(records, |r| self.packed_key_of(r), |r| self.save(r).map(drop))
    }

    /// As [`save_all`](Self::save_all), where each key must be new.
    pub fn insert_all<'r>(&self, records: impl IntoIterator<Item = &'r T>) -> Result<()>
    where
        T: 'r,
    {
        self.each_prefetched(records, |r| self.packed_key_of(r), |r| self.insert(r))
    }

    /// As [`save_all`](Self::save_all), for encoded messages. It tells what each save did.
    pub fn save_all_bytes(
        &self,
        messages: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<Vec<Saved>> {
        let mut outcomes = Vec::new();
        self.each_prefetched(
            messages,
            |message| self.packed_key_in(message.as_ref()),
            |message| self.save_bytes(message.as_ref()).map(|saved| outcomes.push(saved)),
        )?;
        Ok(outcomes)
    }

    /// The primary key that `record` has.
    pub fn key_of(&self, record: &T) -> Result<Tuple> {
        stored_tuple(&self.packed_key_of(record)?[self.record_type.type_key().len()..])
    }

    /// The record with this primary key.
    pub fn load(&self, key: impl Into<Tuple>) -> Result<Option<T>> {
        self.read(&key.into(), self.codec.decode)?.transpose()
    }

    /// Whether there is a record with this primary key.
    pub fn exists(&self, key: impl Into<Tuple>) -> Result<bool> {
        Ok(self.read(&key.into(), |_| ())?.is_some())
    }

    /// Deletes the record with this primary key, and tells whether it was there.
    pub fn delete(&self, key: impl Into<Tuple>) -> Result<bool> {
        let mut packed = Vec::new();
        self.record_type.pack_key(&key.into(), &mut packed)?;
        self.tx.delete_record(self.record_type, &packed)
    }

    /// The records of a range, in the order of their primary keys.
    pub fn scan(&self, range: &TupleRange, options: &ScanOptions) -> Result<Cursor<'t, T>> {
        let range = range.pack(self.record_type.key_columns())?;
        let identity =
            fingerprint(&[b"scan", self.record_type.name().as_bytes(), &range.start, &range.end]);
        let keys = KeySet::from(key_set::within(self.record_type.type_key(), &range));
        let reader = self.tx.inner.reader(options.isolation);
        let driver = Driver::start(self.tx, identity, options, |after| {
            Ok(Box::new(self.tx.scan_records(reader, &keys, options.reverse, after)) as _)
        })?;
        Ok(Cursor::of_records(driver, self.record_type, self.codec.decode))
    }

    /// Plans a query and runs it.
    ///
    /// It fails on an unknown field, a value of the wrong type or an unbound parameter.
    pub fn query(&self, query: impl Into<Query>) -> Result<Cursor<'t, T>> {
        let query = query.into();
        self.execute(&self.plan(&query)?, &query.options)
    }

    /// Everything that a query finds.
    pub fn list(&self, query: impl Into<Query>) -> Result<Vec<T>> {
        self.query(query)?.collect()
    }

    /// How many records a query finds. Where an index can tell, it reads none.
    pub fn count(&self, query: impl Into<Query>) -> Result<u64> {
        let mut query = query.into().keys_only();
        // The order changes which records a limit keeps, but not how many. It must still be valid.
        if !query.order.is_empty() && query.options.after.is_none() {
            self.plan(&query)?;
            query.order.clear();
        }
        let (mut found, mut count) = (self.query(query)?, 0);
        while found.next_raw()?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    /// Chooses how to run a query. The plan can be printed, and run in later transactions.
    pub fn plan(&self, query: &Query) -> Result<Plan> {
        Plan::new(self.tx, self.record_type, query)
    }

    /// Runs a plan of this record type.
    pub fn execute(&self, plan: &Plan, options: &ScanOptions) -> Result<Cursor<'t, T>> {
        if plan.record_type() != self.record_type {
            return Err(invalid!(
                "the plan is for another record type, or another handle to the store"
            ));
        }
        Ok(Cursor::of_records(plan.start(self.tx, options)?, self.record_type, self.codec.decode))
    }

    /// Deletes what a query finds, and counts it.
    pub fn delete_by_query(&self, query: impl Into<Query>) -> Result<u64> {
        self.delete_found(&mut self.query(query.into().keys_only())?)
    }

    /// Deletes the records of a range, and counts them.
    pub fn delete_range(&self, range: &TupleRange) -> Result<u64> {
        self.delete_found(&mut self.scan(range, &ScanOptions::default())?)
    }

    pub(super) fn delete_found(&self, found: &mut Cursor<'_, T>) -> Result<u64> {
        let mut keys = Vec::new();
        while let Some(record) = found.next_raw()? {
            keys.push(record.key().to_vec());
            if keys.len() > MOST_DELETED_RECORDS {
                break;
            }
        }
        // A rank index looks for a score's neighbours, which deleting in order moves ever further.
        let indexes = self.tx.schema().indexes_on(self.record_type);
        if indexes.iter().any(|index| index.kind() == IndexKind::Rank) {
            keys.sort_by_cached_key(|key| fingerprint(&[key]));
        }
        let delete = |key: &&Vec<u8>| self.tx.delete_record(self.record_type, key).map(drop);
        self.each_prefetched(&keys, |key| Ok(key.to_vec()), delete)?;
        Ok(keys.len() as u64)
    }

    /// Makes all the changes or none. Each starts by reading its record, so those are fetched ahead.
    fn each_prefetched<I>(
        &self,
        items: impl IntoIterator<Item = I>,
        key_of: impl Fn(&I) -> Result<Vec<u8>>,
        mut change: impl FnMut(&I) -> Result<()>,
    ) -> Result<()> {
        let (store, mut items) = (self.tx.store, items.into_iter().peekable());
        self.tx.inner.atomically(|| {
            let mut batch_size = FIRST_PREFETCH_RECORDS;
            while items.peek().is_some() {
                let batch: Vec<_> = items.by_ref().take(batch_size).collect();
                // An item that has no key fails in its turn.
                let keys = batch.iter().filter_map(|item| key_of(item).ok());
                let keys = keys.map(|key| store.prefix.key(&key).to_vec());
                let bytes = self.tx.inner.prefetch(&store.tables.data, keys)?;
                let fitting = batch_size * PREFETCH_BYTES / bytes.max(1);
                batch_size = fitting.clamp(1, MOST_PREFETCHED_RECORDS.min(batch_size * 8));
                batch.iter().try_for_each(&mut change)?;
            }
            Ok(())
        })
    }

    fn packed_key_of(&self, record: &T) -> Result<Vec<u8>> {
        let mut message = Vec::new();
        (self.codec.encode)(record, self.record_type, &mut message)?;
        self.packed_key_in(&message)
    }

    fn packed_key_in(&self, message: &[u8]) -> Result<Vec<u8>> {
        let mut key = Vec::new();
        self.record_type.pack_key_of(&self.record_type.accept(message)?, &mut key).map(|()| key)
    }

    fn put(&self, record: &T, may_replace: bool) -> Result<Saved> {
        self.tx.with_scratch(|Scratch { message, buffers }| {
            message.clear();
            (self.codec.encode)(record, self.record_type, message)?;
            self.tx.put_record(self.record_type, message, may_replace, buffers)
        })
    }

    fn read<R>(&self, key: &Tuple, read: impl FnOnce(&RawRecord<'_>) -> R) -> Result<Option<R>> {
        let prefix = &self.tx.store.prefix;
        let mut packed = Vec::with_capacity(64);
        packed.extend_from_slice(prefix);
        self.record_type.pack_key(key, &mut packed)?;
        let read =
            |bytes: &[u8]| read(&RawRecord::new(self.record_type, &packed[prefix.len()..], bytes));
        Ok(self.tx.reader().get_with(&self.tx.store.tables.data, &packed, read)?)
    }
}

impl Records<'_, DynamicMessage> {
    /// A message of this type with no field set.
    pub fn new_message(&self) -> DynamicMessage {
        DynamicMessage::new(self.record_type.descriptor().clone())
    }
}
