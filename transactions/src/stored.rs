//! What is stored as of a transaction's snapshot, under either protocol.

use bytes::Bytes;

use crate::kvs::{self, Scan};
use crate::protocol::Protocol;
use crate::table::{self, value_of};
use crate::{Error, KeyRange, Result, Table, Transaction, shared};

impl Transaction {
    #[inline]
    pub(crate) fn read_stored<T>(
        &self,
        table: &Table,
        key: &[u8],
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>> {
        match &self.database.protocol {
            Protocol::Exclusive(owner) => owner.read(table, key, self.start_timestamp(), read),
            Protocol::Shared(coordinator, _) => {
                let view = coordinator.view(table, self.start_timestamp());
                Ok(self.shared_value(&view, table, key)?.as_deref().map(read))
            }
        }
    }

    pub(crate) fn read_many_stored(
        &self,
        table: &Table,
        keys: &[&[u8]],
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        let start = self.start_timestamp();
        let values = match &self.database.protocol {
            Protocol::Exclusive(owner) => return owner.read_many(table, keys, start, visit),
            Protocol::Shared(coordinator, _) => coordinator.view(table, start).values(keys),
        };
        for (position, value) in self.noting_expiry(values)?.iter().enumerate() {
            value.iter().for_each(|value| visit(position, value));
        }
        Ok(())
    }

    /// Fetches `keys` from a server in one go, so that reading them one by one costs no round
    /// trips. It replaces what was fetched from the table before, and does not count as a read.
    /// It returns the size of the values.
    ///
    /// Where the store is in this process it does nothing, and does not even look at `keys`.
    ///
    /// # Errors
    ///
    /// As a read.
    pub fn prefetch(
        &self,
        table: &Table,
        keys: impl IntoIterator<Item: Into<Vec<u8>>>,
    ) -> Result<usize> {
        self.check_table(table)?;
        let Some(view) = self.shared_view(table) else { return Ok(0) };
        let keys = keys.into_iter().map(Into::into).filter(|key| table::is_storable(key));
        let keys: Vec<Vec<u8>> = keys.collect();
        let values = view.values(&keys.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let values = self.noting_expiry(values)?;
        let bytes = values.iter().flatten().map(Bytes::len).sum();
        let fetched = keys.into_iter().zip(values).collect();
        self.prefetched.borrow_mut().get_or_insert_default().insert(table.id, fetched);
        Ok(bytes)
    }

    pub(crate) fn scan_stored(
        &self,
        table: &Table,
        range: &KeyRange,
        reverse: bool,
    ) -> Result<Stored> {
        if let Some(view) = self.shared_view(table) {
            return Ok(Stored::Shared(Box::new((
                view.cursor(range.names(), reverse)?,
                table.clone(),
            ))));
        }
        let scan = Scan::new(range.names(), self.start_timestamp() + 1).reverse(reverse);
        Ok(Stored::Direct(self.database.backend.scan(&table.name, &scan)?))
    }

    #[inline]
    fn shared_view<'a>(&'a self, table: &'a Table) -> Option<shared::View<'a>> {
        match &self.database.protocol {
            Protocol::Exclusive(_) => None,
            Protocol::Shared(coordinator, _) => {
                Some(coordinator.view(table, self.start_timestamp()))
            }
        }
    }

    fn shared_value(
        &self,
        view: &shared::View<'_>,
        table: &Table,
        key: &[u8],
    ) -> Result<Option<Bytes>> {
        let prefetched = self.prefetched.borrow();
        match prefetched.as_ref().and_then(|tables| tables.get(&table.id)?.get(key)) {
            Some(value) => Ok(value.clone()),
            None => Ok(self.noting_expiry(view.values(&[key]))?.pop().flatten()),
        }
    }

    fn noting_expiry<T>(&self, outcome: Result<T>) -> Result<T> {
        if matches!(outcome, Err(Error::TooOld)) {
            self.has_expired.set(true);
        }
        outcome
    }
}

/// A cursor over stored values.
#[derive(Debug)]
pub(crate) enum Stored {
    /// Every version that the backend shows is committed.
    Direct(Box<dyn kvs::Cursor>),
    Shared(Box<(shared::RowCursor, Table)>),
}

impl Stored {
    #[inline]
    pub(crate) fn advance(&mut self, transaction: &Transaction) -> Result<bool> {
        match self {
            Self::Direct(cursor) => {
                while let Some(entry) = cursor.next()? {
                    if value_of(entry.value).is_some() {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            Self::Shared(shared) => {
                let (cursor, table) = &mut **shared;
                let view = transaction.shared_view(table).expect("the protocol is shared");
                transaction.noting_expiry(cursor.advance(&view))
            }
        }
    }

    #[inline]
    pub(crate) fn entry(&self) -> (&[u8], &[u8]) {
        match self {
            Self::Direct(cursor) => {
                let entry = cursor.entry();
                (entry.row, value_of(entry.value).unwrap_or_default())
            }
            Self::Shared(shared) => shared.0.entry(),
        }
    }
}
