//! A transaction's reads.

use crate::table::is_storable;
use crate::write_set::Write;
use crate::{Cursor, KeyRange, Result, Table, Transaction, merge};

/// Whether a read takes part in the check for conflicts. Both kinds see the same data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    /// The commit fails if what was read has changed, or has appeared in a scanned range.
    #[default]
    Serializable,
    /// The commit ignores this read.
    Snapshot,
}

/// Reads a transaction as it was when [`Transaction::reader`] was called.
///
/// # Errors
///
/// As the reads of a [`Transaction`]. A key that is too long to be written is not found.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'t> {
    pub(crate) transaction: &'t Transaction,
    /// How many of the transaction's own writes are seen.
    pub(crate) as_of: usize,
    pub(crate) is_tracked: bool,
}

#[expect(clippy::missing_errors_doc, reason = "stated once, for the whole type")]
impl<'t> Reader<'t> {
    pub(crate) fn new(transaction: &'t Transaction, isolation: Isolation) -> Self {
        let is_tracked = isolation == Isolation::Serializable && transaction.snapshot.may_write;
        Self { transaction, as_of: transaction.writes.borrow().len(), is_tracked }
    }

    /// The value of `key`.
    pub fn get(&self, table: &Table, key: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        self.get_with(table, key, <[u8]>::to_vec)
    }

    /// The total that [`Transaction::add`] has made at `key`, or 0.
    pub fn counter(&self, table: &Table, key: impl AsRef<[u8]>) -> Result<i128> {
        self.get_with(table, key, |value| merge::counter(Some(value)))?.unwrap_or(Ok(0))
    }

    /// Lends the value of `key` to `read`, if there is one.
    pub fn get_with<T>(
        &self,
        table: &Table,
        key: impl AsRef<[u8]>,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>> {
        let key = key.as_ref();
        self.transaction.check_table(table)?;
        let own = self
            .transaction
            .writes
            .borrow()
            .get(table.id, key, self.as_of)
            .map(|own| own.to_owned());
        Ok(match own {
            None => self.stored(table, key, read)?,
            Some(Write::Set(value)) => value.as_deref().map(read),
            Some(Write::Merge(merge)) => {
                let merged = self.stored(table, key, |before| merge.apply(Some(before)))?;
                merged.unwrap_or_else(|| merge.apply(None))?.as_deref().map(read)
            }
        })
    }

    /// Calls `visit(position, value)` for each of `keys` that has a value, in any order. It is
    /// much cheaper than a call for each, most of all when the keys ascend.
    pub fn get_many<'k>(
        &self,
        table: &Table,
        keys: impl IntoIterator<Item = &'k [u8]>,
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        self.transaction.check_table(table)?;
        let keys: Vec<_> = keys.into_iter().collect();
        let is_plain = |key: &&&[u8]| {
            is_storable(key)
                && self.transaction.writes.borrow().get(table.id, key, self.as_of).is_none()
        };
        let mut next = 0;
        while let Some(first) = keys.get(next) {
            let run = &keys[next..next + keys[next..].iter().take_while(is_plain).count()];
            if run.is_empty() {
                self.get_with(table, first, |value| visit(next, value))?;
            } else {
                run.iter().for_each(|key| self.track(table, key));
                self.transaction
                    .read_many_stored(table, run, |at, value| visit(next + at, value))?;
            }
            next += run.len().max(1);
        }
        Ok(())
    }

    /// The keys and values of `range`, descending if `reverse`. Only the part that the cursor gets
    /// through counts as read.
    pub fn scan(
        &self,
        table: &Table,
        range: impl Into<KeyRange>,
        reverse: bool,
    ) -> Result<Cursor<'t>> {
        self.transaction.check_table(table)?;
        Cursor::open(*self, table, range.into(), reverse)
    }

    fn stored<T>(
        &self,
        table: &Table,
        key: &[u8],
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>> {
        if !is_storable(key) {
            return Ok(None);
        }
        self.track(table, key);
        self.transaction.read_stored(table, key, read)
    }

    #[inline]
    fn track(&self, table: &Table, key: &[u8]) {
        if self.is_tracked {
            self.transaction.reads.borrow_mut().add_key(table.id, key);
        }
    }
}
