//! Finds or creates a store, and brings its schema up to date.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use prost::Message;
use stratal_transactions::{Database, KeyRange, Transaction};

use super::header::Header;
use super::layout::{KeySpace, Prefix, Tables, directory_prefix};
use super::{RecordStore, Shared};
use crate::record::stored_tuple;
use crate::schema::evolution::evolve;
use crate::schema::stored::StoredSchema;
use crate::{Error, IndexMaintainer, IndexState, Result, Schema, Tuple};

/// How a store is opened, and what its transactions check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OpenMode {
    /// As [`Open`](Self::Open), and a missing store is created if a schema is given.
    #[default]
    CreateOrOpen,
    /// A schema that adds to the stored one replaces it, and an older one is refused. Once another
    /// client replaces it, this handle's transactions fail with [`Error::StaleSchema`].
    Open,
    /// The stored schema is used and never replaced. If the given one is older, or another client
    /// replaces the stored one, this handle still reads, but may not write.
    Unchecked,
    /// As [`Unchecked`](Self::Unchecked), and a transaction reads the store's header only when it
    /// needs the state of an index.
    Lazy,
}

impl OpenMode {
    pub(super) fn is_checked(self) -> bool {
        matches!(self, Self::CreateOrOpen | Self::Open)
    }
}

/// Describes a [`RecordStore`] to open.
#[derive(Clone, Default)]
#[must_use]
pub struct StoreBuilder {
    key_space: KeySpace,
    schema: Option<Schema>,
    mode: OpenMode,
    maintainers: HashMap<String, Arc<dyn IndexMaintainer>>,
}

impl StoreBuilder {
    /// Names the store, so that a database can hold several.
    pub fn key_space(self, key_space: impl Into<KeySpace>) -> Self {
        Self { key_space: key_space.into(), ..self }
    }

    /// The program's schema. Without one, the stored schema is used.
    pub fn schema(self, schema: Schema) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// See [`OpenMode`].
    pub fn mode(self, mode: OpenMode) -> Self {
        Self { mode, ..self }
    }

    /// Supplies the logic of the [`Index::custom`](crate::Index::custom) indexes that name `name`.
    /// Without it, their record types can be read but not written.
    pub fn maintainer(
        mut self,
        name: impl Into<String>,
        maintainer: impl IndexMaintainer + 'static,
    ) -> Self {
        self.maintainers.insert(name.into(), Arc::new(maintainer));
        self
    }

    /// Opens the store.
    ///
    /// A new index over at most 200 records is built at once. A larger one starts write-only, and
    /// awaits [`RecordStore::build_index`].
    ///
    /// # Errors
    ///
    /// [`Error::StoreNotFound`], [`Error::StaleSchema`] or [`Error::IncompatibleSchema`], or
    /// whatever building a new index meets. The store is then as it was.
    pub fn open(&self, db: &Database) -> Result<RecordStore> {
        if !self.may_create() && !Tables::exist(db)? {
            return Err(Error::StoreNotFound(self.key_space.clone()));
        }
        let tables = Tables::open(db)?;
        let (store, has_garbage) =
            db.try_run(|transaction| self.open_in(db, &tables, transaction))?;
        if has_garbage && !db.is_read_only() {
            store.collect_garbage()?;
        }
        Ok(store)
    }

    fn may_create(&self) -> bool {
        self.mode == OpenMode::CreateOrOpen && self.schema.is_some()
    }

    fn open_in(
        &self,
        db: &Database,
        tables: &Tables,
        transaction: &Transaction,
    ) -> Result<(RecordStore, bool)> {
        let (prefix, mut header, stored) = match self.find(tables, transaction)? {
            Some(prefix) => {
                let read = |key| {
                    transaction.get(&tables.meta, key)?.ok_or_else(|| corrupt!("it has no header"))
                };
                let header = Header::parse(&read(prefix.header_key())?)?;
                let stored = StoredSchema::decode(&*read(prefix.schema_key())?);
                (prefix, header, stored.map_err(|error| corrupt!("its schema: {error}"))?)
            }
            None => (self.create(tables, transaction)?, Header::new(), StoredSchema::default()),
        };
        let stored = Schema::compile(stored)?;
        let evolved = self.schema.as_ref().map(|declared| evolve(&stored, declared)).transpose();
        // Saving a struct that lacks stored fields would erase them.
        let may_write = evolved.is_ok();
        let newer = if self.mode.is_checked() { evolved?.flatten() } else { None };
        let is_changed = newer.is_some() || header.schema_version == 0;
        header.schema_version += u64::from(is_changed);
        let shared = Shared {
            key_space: self.key_space.clone(),
            tables: tables.clone(),
            prefix,
            schema: newer.unwrap_or(stored),
            schema_version: may_write.then_some(header.schema_version),
            mode: self.mode,
            maintainers: self.maintainers.clone(),
            last_state: Default::default(),
        };
        let store = RecordStore { db: db.clone(), shared: Arc::new(shared) };
        if is_changed {
            header = store.install_schema(transaction, header)?;
        }
        Ok((store, !header.garbage.is_empty()))
    }

    fn find(&self, tables: &Tables, transaction: &Transaction) -> Result<Option<Prefix>> {
        match transaction.get(&tables.meta, self.key_space.directory_key())? {
            Some(number) => {
                let number = stored_tuple(&number)?.first().and_then(crate::Element::as_i64);
                let number = number.ok_or_else(|| corrupt!("its directory entry is no number"))?;
                Ok(Some(Prefix::default().child(number as u64)))
            }
            None if self.may_create() => Ok(None),
            None => Err(Error::StoreNotFound(self.key_space.clone())),
        }
    }

    fn create(&self, tables: &Tables, transaction: &Transaction) -> Result<Prefix> {
        let count_key = Tuple::from("stores").pack();
        let number = transaction.counter(&tables.meta, &count_key)? as u64;
        transaction.put(&tables.meta, &count_key, i128::from(number + 1).to_le_bytes())?;
        transaction.put(
            &tables.meta,
            self.key_space.directory_key(),
            Tuple::from(number).pack(),
        )?;
        Ok(Prefix::default().child(number))
    }
}

impl RecordStore {
    /// The names of all the stores in a database.
    ///
    /// # Errors
    ///
    /// [`Error::Transaction`] if the database cannot be read.
    pub fn list_key_spaces(db: &Database) -> Result<Vec<KeySpace>> {
        if !Tables::exist(db)? {
            return Ok(Vec::new());
        }
        let (meta, prefix) = (Tables::open(db)?.meta, directory_prefix());
        let transaction = db.begin_read()?;
        let entries = transaction.scan(&meta, KeyRange::prefix(&prefix))?;
        entries.map(|entry| stored_tuple(&entry?.0[prefix.len()..]).map(KeySpace)).collect()
    }

    /// A handle with whatever schema is stored now, for a tool that has met
    /// [`Error::StaleSchema`] and depends on no schema of its own.
    ///
    /// # Errors
    ///
    /// As [`StoreBuilder::open`].
    pub fn reopen(&self) -> Result<Self> {
        let Shared { key_space, mode, maintainers, .. } = &*self.shared;
        let (key_space, maintainers) = (key_space.clone(), maintainers.clone());
        StoreBuilder { key_space, schema: None, mode: *mode, maintainers }.open(&self.db)
    }

    /// Stores this handle's schema, and gives its new indexes their spaces.
    fn install_schema(&self, transaction: &Transaction, mut header: Header) -> Result<Header> {
        let Shared { schema, tables, prefix, .. } = &*self.shared;
        transaction.put(&tables.meta, prefix.schema_key(), schema.stored().encode_to_vec())?;
        header.remove_indexes(|known| !schema.indexes().iter().any(|index| known.is_for(index)));
        let is_new = |index: &&_| !header.indexes.iter().any(|known| known.is_for(index));
        let new: Vec<_> = schema.indexes().iter().filter(is_new).collect();
        new.iter().for_each(|index| header.reset_index(index, IndexState::WriteOnly));
        transaction.put(&tables.meta, prefix.header_key(), header.encode_to_vec())?;

        for index in new {
            self.within(transaction)?.build_if_small(index)?;
        }
        Ok(self.within(transaction)?.state()?.header.clone())
    }
}

impl fmt::Debug for StoreBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key_space, schema, mode, .. } = self;
        f.debug_tuple("StoreBuilder").field(key_space).field(schema).field(mode).finish()
    }
}
