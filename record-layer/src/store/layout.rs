//! Where a store's data sits in the database.
//!
//! ```text
//! records.meta     ("directory", path...)       the store's number
//!                  (store, 0)                   the header
//!                  (store, 1)                   the schema
//!                  (store, space, ...)          how far an index's build is
//! records.data     (store, type key, key...)    a record's protobuf bytes
//! records.indexes  (store, space, ...)          an index's entries
//! records.totals   (store, space, ...)          an index's counts, sums, extremes or ranks
//! records.feed     (store, space, ...)          a subscription's changes or note
//! ```
//!
//! Keys are packed tuples. The header hands out the numbers of spaces and never reuses one, so
//! an index is emptied at once by giving it new spaces; the old ones are cleared afterwards.

use std::fmt;

use smallvec::SmallVec;
use stratal_transactions::{Database, KeyRange, Table};

use crate::tuple::pack;
use crate::{IndexInfo, Result, Tuple, key_set};

const META_TABLE: &str = "records.meta";

/// The name of a store in its database. Stores with different names share nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeySpace(pub(crate) Tuple);

impl KeySpace {
    /// The store `name` of an environment, such as `production`.
    pub fn path(environment: &str, name: &str) -> Self {
        Self((environment, name).into())
    }

    pub(super) fn directory_key(&self) -> Vec<u8> {
        [directory_prefix(), self.0.pack()].concat()
    }
}

pub(super) fn directory_prefix() -> Vec<u8> {
    Tuple::from("directory").pack()
}

/// The store that [`RecordStore::open`](crate::RecordStore::open) and the `stratal` command use.
impl Default for KeySpace {
    fn default() -> Self {
        "default".into()
    }
}

impl From<&str> for KeySpace {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for KeySpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::text::joined(self.0.iter(), "/").fmt(f)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Tables {
    pub(crate) data: Table,
    pub(crate) indexes: Table,
    pub(crate) totals: Table,
    pub(crate) feed: Table,
    pub(crate) meta: Table,
}

impl Tables {
    pub(super) fn exist(db: &Database) -> Result<bool> {
        Ok(db.table_names()?.iter().any(|name| name == META_TABLE))
    }

    pub(super) fn open(db: &Database) -> Result<Self> {
        let (data, indexes) = (db.table("records.data")?, db.table("records.indexes")?);
        let (totals, feed) = (db.table_with_merges("records.totals")?, db.table("records.feed")?);
        // The meta table comes last, so that it exists only once all do.
        Ok(Self { data, indexes, totals, feed, meta: db.table(META_TABLE)? })
    }

    pub(crate) fn entries_of(&self, index: &IndexInfo) -> &Table {
        if index.is_aggregate() { &self.totals } else { &self.indexes }
    }
}

/// The packed numbers that all keys of a store, or of one of its spaces, begin with.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Prefix(SmallVec<[u8; 16]>);

impl Prefix {
    pub(crate) fn child(&self, number: u64) -> Self {
        let mut packed = self.0.to_vec();
        pack::int(number.into(), &mut packed);
        Self(packed.as_slice().into())
    }

    #[inline]
    pub(crate) fn key(&self, rest: &[u8]) -> SmallVec<[u8; 64]> {
        let mut key = SmallVec::from_elem(0, self.len() + rest.len());
        let (ours, theirs) = key.split_at_mut(self.len());
        ours.copy_from_slice(self);
        theirs.copy_from_slice(rest);
        key
    }

    pub(crate) fn range(&self, rest: &key_set::KeyRange) -> KeyRange {
        (self.key(&rest.start)..self.key(&rest.end)).into()
    }

    pub(crate) fn everything(&self) -> KeyRange {
        KeyRange::prefix(&**self)
    }

    pub(super) fn header_key(&self) -> Self {
        self.child(0)
    }

    pub(super) fn schema_key(&self) -> Self {
        self.child(1)
    }
}

impl std::ops::Deref for Prefix {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Prefix {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
