//! The one path by which a record changes, together with its indexes and the change feed.

use crate::index::{EntryBuffers, Maintenance};
use crate::key_set::KeySet;
use crate::record::stored_tuple;
use crate::{Error, RecordTransaction, RecordType, Result};

/// What saving a record did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    /// There was no record with its key.
    Inserted,
    /// It replaced another.
    Replaced,
    /// The very same bytes were there, so nothing was written.
    Unchanged,
}

/// Buffers that the writes of a transaction reuse.
#[derive(Default)]
pub(super) struct Scratch {
    pub(super) message: Vec<u8>,
    pub(super) buffers: Buffers,
}

#[derive(Default)]
pub(super) struct Buffers {
    key: Vec<u8>,
    old: Vec<u8>,
    entries: EntryBuffers,
}

impl RecordTransaction<'_> {
    pub(super) fn with_scratch<T>(&self, work: impl FnOnce(&mut Scratch) -> T) -> T {
        let mut scratch = self.scratch.take().unwrap_or_default();
        let result = work(&mut scratch);
        self.scratch.set(Some(scratch));
        result
    }

    pub(super) fn put_record(
        &self,
        record_type: &RecordType,
        message: &[u8],
        may_replace: bool,
        buffers: &mut Buffers,
    ) -> Result<Saved> {
        let message = record_type.accept(message)?;
        buffers.key.clear();
        record_type.pack_key_of(&message, &mut buffers.key)?;
        let exists = self.read_old(buffers)?;
        if exists && !may_replace {
            let key = stored_tuple(&buffers.key[record_type.type_key().len()..])?;
            return Err(Error::RecordExists { record_type: record_type.name().into(), key });
        }
        if exists && buffers.old == *message {
            return Ok(Saved::Unchanged);
        }
        self.change(record_type, exists, Some(&message), buffers)?;
        Ok(if exists { Saved::Replaced } else { Saved::Inserted })
    }

    /// Deletes the record with this type key and primary key, and tells whether it was there.
    pub(super) fn delete_record(&self, record_type: &RecordType, key: &[u8]) -> Result<bool> {
        self.with_scratch(|Scratch { buffers, .. }| {
            key.clone_into(&mut buffers.key);
            let exists = self.read_old(buffers)?;
            if exists {
                self.change(record_type, exists, None, buffers)?;
            }
            Ok(exists)
        })
    }

    /// Deletes every record and empties every index, and counts the records. The schema, the
    /// states of the indexes and the subscriptions stay.
    ///
    /// # Errors
    ///
    /// [`Error::Transaction`] if that is more than one transaction holds.
    pub fn delete_all(&self) -> Result<u64> {
        let (state, tables) = (self.current_state()?, &self.store.tables);
        self.inner.atomically(|| {
            let everything = KeySet::from(crate::key_set::extensions(&[]));
            let mut records = self.scan_records(self.reader(), &everything, false, None);
            let mut deleted = 0;
            while records.advance()? {
                self.write_record(records.entry().0, None)?;
                deleted += 1;
            }
            for index in self.schema().indexes() {
                let placement = state.placement(index);
                self.inner
                    .delete_range(tables.entries_of(index), placement.entries.everything())?;
                self.inner.delete_range(&tables.totals, placement.ranks.everything())?;
            }
            Ok(deleted)
        })
    }

    fn read_old(&self, Buffers { key, old, .. }: &mut Buffers) -> Result<bool> {
        let key = self.store.prefix.key(key);
        Ok(self
            .reader()
            .get_with(&self.store.tables.data, key, |bytes| bytes.clone_into(old))?
            .is_some())
    }

    fn change(
        &self,
        record_type: &RecordType,
        exists: bool,
        new: Option<&[u8]>,
        buffers: &mut Buffers,
    ) -> Result<()> {
        let state = self.current_state()?;
        let (key, old) = (&buffers.key[..], exists.then_some(&buffers.old[..]));
        self.inner.atomically(|| {
            for index in self.schema().indexes_on(record_type) {
                let maintenance = Maintenance::new(self, index, state.placement(index));
                if maintenance.is_due(key)? {
                    maintenance.update(record_type, key, old, new, &mut buffers.entries)?;
                }
            }
            self.write_record(key, new)
        })
    }

    fn write_record(&self, key: &[u8], message: Option<&[u8]>) -> Result<()> {
        let (data, full_key) = (&self.store.tables.data, self.store.prefix.key(key));
        match message {
            Some(message) => self.inner.put(data, full_key, message)?,
            None => self.inner.delete(data, full_key)?,
        }
        self.feed_change(key)
    }
}
