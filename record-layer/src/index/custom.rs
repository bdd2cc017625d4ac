//! Indexes whose logic is the program's own.

use std::fmt;

use super::{Entries, Maintenance};
use crate::record::stored_tuple;
use crate::{
    Cursor, Error, IndexEntry, MAX_KEY_BYTES, RawRecord, Result, ScanOptions, ScanType, Tuple,
    TupleRange,
};

/// The logic of an [`Index::custom`](crate::Index::custom) index.
///
/// It runs inside the transaction that changes a record. A build shows it each existing record
/// as if it were new.
pub trait IndexMaintainer: Send + Sync {
    /// Updates the index for a change to one record.
    ///
    /// # Errors
    ///
    /// An error fails the save or delete, and undoes it.
    fn update(&self, space: &IndexSpace<'_>, change: &IndexChange<'_>) -> Result<()>;

    /// Whether being told of a record twice does no harm. During a build, writers then need not
    /// ask whether the builder has passed their record.
    fn is_idempotent(&self) -> bool {
        false
    }

    /// The keys of the space that answer a scan. By default, `range` itself.
    ///
    /// # Errors
    ///
    /// Any error refuses the scan, as for a scan type that the index lacks.
    fn scan_range(&self, scan_type: ScanType, range: &TupleRange) -> Result<TupleRange> {
        let _ = scan_type;
        Ok(range.clone())
    }
}

/// A change to one record. An insert has no old side, and a delete no new one.
#[derive(Debug)]
#[non_exhaustive]
pub struct IndexChange<'a> {
    /// The record as it was.
    pub old: Option<RawRecord<'a>>,
    /// The record as it is now.
    pub new: Option<RawRecord<'a>>,
    /// What the index's key gives for the old record, in order.
    pub old_keys: Vec<Tuple>,
    /// What it gives for the new record, in order.
    pub new_keys: Vec<Tuple>,
}

/// The keys that belong to one custom index: a map from tuples to tuples, read serializably.
///
/// # Errors
///
/// As the transaction's own reads and writes, and [`Error::KeyTooLong`].
pub struct IndexSpace<'t>(Maintenance<'t>);

#[expect(clippy::missing_errors_doc, reason = "stated once, for the whole type")]
impl<'t> IndexSpace<'t> {
    /// The value at `key`.
    pub fn get(&self, key: impl Into<Tuple>) -> Result<Option<Tuple>> {
        self.0
            .tx
            .reader()
            .get_with(self.0.table(), self.key(&key.into())?, stored_tuple)?
            .transpose()
    }

    /// Sets the value at `key`.
    pub fn put(&self, key: impl Into<Tuple>, value: impl Into<Tuple>) -> Result<()> {
        Ok(self.0.tx.inner.put(self.0.table(), self.key(&key.into())?, value.into().pack())?)
    }

    /// Removes `key`.
    pub fn delete(&self, key: impl Into<Tuple>) -> Result<()> {
        Ok(self.0.tx.inner.delete(self.0.table(), self.key(&key.into())?)?)
    }

    /// The entries of a range.
    pub fn scan(
        &self,
        range: &TupleRange,
        options: &ScanOptions,
    ) -> Result<Cursor<'t, IndexEntry>> {
        let range = range.pack(&[])?;
        self.0.entries(range.clone(), &range, options)
    }

    fn key(&self, key: &Tuple) -> Result<impl AsRef<[u8]> + use<>> {
        match key.pack() {
            packed if packed.len() <= MAX_KEY_BYTES => Ok(self.0.placement.entries.key(&packed)),
            packed => {
                Err(Error::KeyTooLong { of: self.0.index.name().into(), bytes: packed.len() })
            }
        }
    }
}

impl fmt::Debug for IndexSpace<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("IndexSpace").field(&self.0.index.name()).finish()
    }
}

type Side<'a> = (Option<RawRecord<'a>>, &'a Entries);

impl<'t> Maintenance<'t> {
    pub(super) fn maintainer(&self) -> Result<&'t dyn IndexMaintainer> {
        let (index, name) = (self.index.name(), &self.index.stored().maintainer);
        let missing = || {
            invalid!("the index {index:?} needs the maintainer {name:?}, which this program lacks")
        };
        self.tx.store.maintainers.get(name).map(|maintainer| &**maintainer).ok_or_else(missing)
    }

    pub(super) fn update_custom(&self, old: Side<'_>, new: Side<'_>) -> Result<()> {
        let keys = |entries: &Entries| {
            entries.iter().map(|(key, _)| stored_tuple(key)).collect::<Result<_>>()
        };
        let change =
            IndexChange { old_keys: keys(old.1)?, new_keys: keys(new.1)?, old: old.0, new: new.0 };
        self.maintainer()?.update(&IndexSpace(*self), &change)
    }
}
