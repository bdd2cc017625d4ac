//! The change feed: which records have been saved or deleted, kept for each subscriber until it
//! says that it has used them.
//!
//! An entry's key is the writer's start timestamp and the record's key, and it is written in the
//! writer's transaction. There is no position to remember, which would skip a writer that began
//! early and committed late: a subscriber deletes exactly the entries that it has read.

use std::borrow::Borrow;

use crate::cursor::{Driver, RangeScan, fingerprint};
use crate::key_set::extensions;
use crate::record::{malformed_key, stored_tuple};
use crate::tuple::{pack, unpack};
use crate::{
    Cursor, RawRecord, RecordContext, RecordStore, RecordTransaction, RecordType, Result,
    ScanOptions, Tuple,
};

const ACKNOWLEDGED_PER_TRANSACTION: usize = 100_000;

/// A record that was saved or deleted. To learn which, load it in the same transaction.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    record_type: RecordType,
    entry: Vec<u8>,
    /// Where the record's key starts in `entry`.
    key_start: usize,
}

impl Change {
    /// The record's type.
    pub fn record_type(&self) -> &RecordType {
        &self.record_type
    }

    /// The record's primary key.
    ///
    /// # Errors
    ///
    /// [`Error::Corrupt`](crate::Error::Corrupt) if the stored key is not a tuple.
    pub fn primary_key(&self) -> Result<Tuple> {
        stored_tuple(self.packed_primary_key())
    }

    /// The record's primary key as [`Tuple::pack`] gives it.
    pub fn packed_primary_key(&self) -> &[u8] {
        &self.entry[self.key_start + self.record_type.type_key().len()..]
    }
}

impl RecordStore {
    /// Starts to keep changes under `name`, and tells whether the subscription is new. Every
    /// change that a later snapshot lacks is in the feed.
    ///
    /// # Errors
    ///
    /// As [`RecordContext::run`].
    pub fn subscribe(&self, name: &str) -> Result<bool> {
        self.run(|tx| {
            let is_new = tx.state()?.subscriptions.iter().all(|known| known.name != name);
            tx.update_header(|header| is_new.then(|| header.add_subscription(name)).is_some())
        })
    }

    /// Ends a subscription and drops its changes, and tells whether there was one.
    ///
    /// # Errors
    ///
    /// As [`RecordContext::run`].
    pub fn unsubscribe(&self, name: &str) -> Result<bool> {
        let existed = self.run(|tx| tx.update_header(|header| header.remove_subscription(name)))?;
        self.collect_garbage().map(|()| existed)
    }

    /// Drops `changes` from a subscription, and keeps `note` with it: say, the version that they
    /// were published as. Very many take several transactions, the note going with the first, so
    /// that a crash repeats changes and never loses one.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`](crate::Error::Unknown) if there is no such subscription.
    pub fn acknowledge(&self, subscription: &str, changes: &[Change], note: &[u8]) -> Result<()> {
        let (first, rest) = changes.split_at(changes.len().min(ACKNOWLEDGED_PER_TRANSACTION));
        self.run(|tx| {
            tx.set_subscription_note(subscription, note)?;
            tx.acknowledge(subscription, first)
        })?;
        let mut batches = rest.chunks(ACKNOWLEDGED_PER_TRANSACTION);
        batches.try_for_each(|batch| self.run(|tx| tx.acknowledge(subscription, batch)))
    }
}

#[expect(
    clippy::missing_errors_doc,
    reason = "they fail on an unknown subscription, or as reads do"
)]
impl RecordTransaction<'_> {
    /// The names of the subscriptions.
    pub fn subscriptions(&self) -> Result<Vec<String>> {
        Ok(self.state()?.subscriptions.iter().map(|known| known.name.clone()).collect())
    }

    /// The changes that a subscription has not acknowledged. A record comes once for each
    /// transaction that changed it.
    pub fn changes(&self, subscription: &str, options: &ScanOptions) -> Result<Cursor<'_, Change>> {
        let space = &self.current_state()?.subscription(subscription)?.changes;
        let (reader, feed) = (self.inner.reader(options.isolation), &self.store.tables.feed);
        let driver = Driver::start(self, fingerprint(&[b"changes", space]), options, |after| {
            let all = extensions(&[]).into();
            Ok(Box::new(RangeScan::new(reader, feed, space, &all, options.reverse, after)) as _)
        })?;
        Ok(Cursor::of_entries(driver, |entry, _| {
            let (start, key) = unpack::split_after(entry, 1).ok_or_else(|| malformed_key(entry))?;
            let record_type = self.schema().type_at(key)?.clone();
            Ok(Change { record_type, entry: entry.to_vec(), key_start: start.len() })
        }))
    }

    /// The record that `change` is about, as it is now, or `None` if it has been deleted.
    pub fn load_changed(&self, change: &Change) -> Result<Option<RawRecord<'static>>> {
        let key = &change.entry[change.key_start..];
        let owned = |bytes: &[u8]| RawRecord::new(&change.record_type, key, bytes).to_owned();
        Ok(self.reader().get_with(&self.store.tables.data, self.store.prefix.key(key), owned)?)
    }

    /// Drops `changes` from a subscription, as part of this transaction.
    pub fn acknowledge(
        &self,
        subscription: &str,
        changes: impl IntoIterator<Item: Borrow<Change>>,
    ) -> Result<()> {
        let space = &self.state()?.subscription(subscription)?.changes;
        let delete =
            |change: &Change| self.inner.delete(&self.store.tables.feed, space.key(&change.entry));
        Ok(self
            .inner
            .atomically(|| changes.into_iter().try_for_each(|change| delete(change.borrow())))?)
    }

    /// The bytes that were last kept with a subscription.
    pub fn subscription_note(&self, subscription: &str) -> Result<Option<Vec<u8>>> {
        Ok(self
            .inner
            .get(&self.store.tables.feed, &self.state()?.subscription(subscription)?.note)?)
    }

    /// Keeps a few bytes of the subscriber's own with a subscription.
    pub fn set_subscription_note(&self, subscription: &str, note: &[u8]) -> Result<()> {
        Ok(self.inner.put(
            &self.store.tables.feed,
            &self.state()?.subscription(subscription)?.note,
            note,
        )?)
    }

    /// Two writers with one start timestamp cannot both commit a change to one record, so an entry
    /// that has been read is never written again.
    pub(crate) fn feed_change(&self, key: &[u8]) -> Result<()> {
        for subscription in &self.state()?.subscriptions {
            let mut entry = subscription.changes.to_vec();
            pack::int(self.inner.start_timestamp().into(), &mut entry);
            entry.extend_from_slice(key);
            self.inner.put(&self.store.tables.feed, entry, [])?;
        }
        Ok(())
    }
}
