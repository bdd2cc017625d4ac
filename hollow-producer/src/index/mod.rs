//! Indexes. A state builds each on first use, and hands it on to the states that follow.

mod hash;
mod unique;

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

pub use hash::HashIndex;
use parking_lot::Mutex;
pub use unique::PrimaryKeyIndex;

use crate::encoding::HASHER;
use crate::schema::Key;
use crate::{Ordinal, Records, Result, State, Value};

/// The part of an index that does not borrow its state.
trait Structure: Sized {
    /// Whether paths may pass through collections.
    const THROUGH_COLLECTIONS: bool;

    fn build(state: &State, key: &Key) -> Self;

    /// This index of `old` brought up to `new`, one delta later, unless building is better.
    fn updated(
        &self,
        key: &Key,
        old: &State,
        new: &State,
        removed: &[Ordinal],
        added: &[Ordinal],
    ) -> Option<Self>;
}

#[derive(Debug)]
struct Entry<S> {
    type_name: String,
    paths: Vec<String>,
    key: Key,
    built: OnceLock<Arc<S>>,
}

impl<S: Structure> Entry<S> {
    fn structure(&self, state: &State) -> &Arc<S> {
        self.built.get_or_init(|| S::build(state, &self.key).into())
    }
}

struct Cache<S>(Mutex<Vec<Arc<Entry<S>>>>);

impl<S> Default for Cache<S> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<S: Structure> Cache<S> {
    fn entry(
        &self,
        state: &State,
        type_name: &str,
        paths: &[impl AsRef<str>],
    ) -> Result<Arc<Entry<S>>> {
        let names = || paths.iter().map(AsRef::as_ref);
        let mut entries = self.0.lock();
        let same =
            |entry: &&Arc<Entry<S>>| entry.type_name == type_name && names().eq(&entry.paths);
        if let Some(entry) = entries.iter().find(same) {
            return Ok(Arc::clone(entry));
        }
        let table = state.catalog.position(type_name)?;
        let key = Key::resolve_through(&state.catalog, table, paths, S::THROUGH_COLLECTIONS)?;
        let (type_name, paths) = (type_name.to_owned(), names().map(str::to_owned).collect());
        let entry = Arc::new(Entry { type_name, paths, key, built: OnceLock::new() });
        entries.push(Arc::clone(&entry));
        Ok(entry)
    }

    fn inherit(&self, state: &State, from: &Self, old: &State) {
        let entries = from.0.lock().clone();
        for before in entries {
            // New schemas may have lost the type or a path.
            let Ok(entry) = self.entry(state, &before.type_name, &before.paths) else { continue };
            let key = &entry.key;
            let updated = before.built.get().filter(|_| state.follows(old)).and_then(|built| {
                let [was, is] = [old, state].map(|state| &state.tables[key.table].populated);
                if was == is {
                    return Some(Arc::clone(built));
                }
                let [removed, added] =
                    [was.minus(is), is.minus(was)].map(|set| set.iter().collect::<Vec<_>>());
                built.updated(key, old, state, &removed, &added).map(Arc::new)
            });
            entry.built.get_or_init(|| updated.unwrap_or_else(|| S::build(state, key).into()));
        }
    }
}

#[derive(Default)]
pub(crate) struct Indexes {
    unique: Cache<unique::Slots>,
    hash: Cache<hash::Postings>,
}

impl State {
    /// Readies every index that `old` has, so that no reader of this state waits for one.
    pub(crate) fn inherit_indexes(&self, old: &Self) {
        self.indexes.unique.inherit(self, &old.indexes.unique, old);
        self.indexes.hash.inherit(self, &old.indexes.hash, old);
    }
}

impl<'a> Records<'a> {
    /// The index on the type's primary key.
    ///
    /// The first call builds it. From then on each refresh keeps it current, and this call is cheap.
    ///
    /// # Errors
    /// [`Error::Schema`](crate::Error::Schema) if the type has no primary key.
    pub fn primary_key_index(self) -> Result<PrimaryKeyIndex<'a>> {
        self.state.catalog.primary_key(self.position)?;
        self.unique_index(self.schema().key())
    }

    /// Like [`Records::primary_key_index`], on other paths.
    ///
    /// # Errors
    /// [`Error::Schema`](crate::Error::Schema) if a path does not lead to one value.
    pub fn unique_index(self, paths: &[impl AsRef<str>]) -> Result<PrimaryKeyIndex<'a>> {
        let entry = self.state.indexes.unique.entry(self.state, self.schema().name(), paths)?;
        Ok(PrimaryKeyIndex { records: self, slots: Arc::clone(entry.structure(self.state)), entry })
    }

    /// An index from the values at `paths` to all records that have them. It is built and kept
    /// current like [`Records::primary_key_index`].
    ///
    /// A path passes through a collection by `element`, `key` or `value`. Paths through the same
    /// collection must match on the same element.
    ///
    /// # Errors
    /// [`Error::Schema`](crate::Error::Schema) if a path does not lead to values.
    pub fn hash_index(self, paths: &[impl AsRef<str>]) -> Result<HashIndex<'a>> {
        let entry = self.state.indexes.hash.entry(self.state, self.schema().name(), paths)?;
        Ok(HashIndex { records: self, postings: Arc::clone(entry.structure(self.state)), entry })
    }
}

#[inline]
fn hash_value(value: Value) -> u64 {
    HASHER.hash_one(value)
}

/// Values are hashed apart and then combined, so that a shared string need be hashed only once.
#[inline]
fn combine(hash: u64, next: u64) -> u64 {
    let product = u128::from(hash ^ next) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn hash_values<'a>(values: impl Iterator<Item = Value<'a>>) -> u64 {
    values.map(hash_value).fold(0, combine)
}
