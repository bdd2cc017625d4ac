//! A store inside one transaction.

use std::cell::{Cell, OnceCell};
use std::fmt;
use std::sync::Arc;

use prost::Message;
use prost_reflect::DynamicMessage;
use stratal_transactions::{Isolation, Reader, Transaction};

use super::header::{Header, State};
use super::write::Scratch;
use super::{RecordStore, Shared};
use crate::record::Codec;
use crate::{Error, IndexState, OpenMode, RawRecord, Record, Records, Result, Schema};

/// A [`RecordStore`] inside one transaction. It sees one state with its own changes on top, and a
/// call on it that fails changes nothing.
///
/// Pick a record type with [`of`](Self::of), [`dynamic`](Self::dynamic) or [`raw`](Self::raw), or
/// use the shortcuts of [`RecordContext`](crate::RecordContext).
pub struct RecordTransaction<'t> {
    pub(crate) store: &'t Shared,
    pub(crate) inner: &'t Transaction,
    state: OnceCell<Arc<State>>,
    pub(super) scratch: Cell<Option<Box<Scratch>>>,
}

impl<'t> RecordTransaction<'t> {
    pub(super) fn new(store: &'t RecordStore, inner: &'t Transaction) -> Result<Self> {
        let tx =
            Self { store: &store.shared, inner, state: OnceCell::new(), scratch: Cell::new(None) };
        match tx.store.mode {
            OpenMode::CreateOrOpen | OpenMode::Open => tx.current_state().map(drop)?,
            OpenMode::Unchecked => tx.state().map(drop)?,
            OpenMode::Lazy => {}
        }
        Ok(tx)
    }

    /// The store's schema.
    pub fn schema(&self) -> &'t Schema {
        &self.store.schema
    }

    /// The transaction underneath, for plain tables of the same database.
    pub fn transaction(&self) -> &'t Transaction {
        self.inner
    }

    /// The records whose message is the struct `M`.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`] if the schema has no such type.
    pub fn of<M: Record>(&self) -> Result<Records<'_, M>> {
        Ok(Records::new(self, self.schema().type_of::<M>()?, Codec::typed()))
    }

    /// The records of the type with this name, as dynamic messages.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`] if the schema has no such type.
    pub fn dynamic(&self, record_type: &str) -> Result<Records<'_, DynamicMessage>> {
        Ok(Records::new(self, self.schema().record_type(record_type)?, Codec::dynamic()))
    }

    /// The records of the type with this name, not decoded.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`] if the schema has no such type.
    pub fn raw(&self, record_type: &str) -> Result<Records<'_, RawRecord<'static>>> {
        Ok(Records::new(self, self.schema().record_type(record_type)?, Codec::raw()))
    }

    /// Whether an index is maintained and read.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`] if the schema has no such index.
    pub fn index_state(&self, index: &str) -> Result<IndexState> {
        Ok(self.state()?.placement(self.schema().index(index)?).state)
    }

    pub(crate) fn reader(&self) -> Reader<'t> {
        self.inner.reader(Isolation::Serializable)
    }

    /// The header as it was when it was first needed.
    #[inline]
    pub(crate) fn state(&self) -> Result<&State> {
        if let Some(state) = self.state.get() {
            return Ok(state);
        }
        let Shared { tables, prefix, schema, last_state, .. } = self.store;
        let state = self.reader().get_with(&tables.meta, prefix.header_key(), |bytes| {
            let last = last_state.read().clone();
            if last.bytes == bytes {
                return Ok(last);
            }
            let state = Arc::new(State::new(bytes, prefix, schema)?);
            *last_state.write() = state.clone();
            Result::<_>::Ok(state)
        })?;
        let state = state.ok_or_else(|| Error::StoreNotFound(self.store.key_space.clone()))??;
        Ok(self.state.get_or_init(|| state))
    }

    /// The header, provided that this handle's schema is still the stored one.
    #[inline]
    pub(crate) fn current_state(&self) -> Result<&State> {
        let state = self.state()?;
        if Some(state.header.schema_version) == self.store.schema_version {
            return Ok(state);
        }
        Err(Error::StaleSchema("another client has changed the store's".into()))
    }

    /// Changes the header. [`state`](Self::state) does not follow, so this is a last step.
    pub(crate) fn update_header<T>(&self, change: impl FnOnce(&mut Header) -> T) -> Result<T> {
        let before = &self.current_state()?.header;
        let mut header = before.clone();
        let result = change(&mut header);
        if header != *before {
            self.inner.put(
                &self.store.tables.meta,
                self.store.prefix.header_key(),
                header.encode_to_vec(),
            )?;
        }
        Ok(result)
    }
}

impl fmt::Debug for RecordTransaction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RecordTransaction").field(&self.store.key_space).finish()
    }
}
