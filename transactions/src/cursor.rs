//! Walks a range, laying the transaction's own writes over what is stored.

use std::cmp::Ordering;

use crate::range::successor;
use crate::stored::Stored;
use crate::table::TableId;
use crate::write_set::Write;
use crate::{KeyRange, Reader, Result, Table};

/// The keys and values of a range. It does not see writes made after it was opened.
///
/// As an iterator it gives owned pairs. [`advance`](Self::advance) and [`entry`](Self::entry) lend
/// them instead.
#[derive(Debug)]
pub struct Cursor<'t> {
    reader: Reader<'t>,
    table: TableId,
    range: KeyRange,
    reverse: bool,
    stored: Stored,
    /// Whether `stored` stands on an entry that is still to be handed out.
    stored_is_ahead: bool,
    /// The transaction's next write in the range.
    own: Option<(Vec<u8>, Write<Vec<u8>>)>,
    position: Position,
    /// The whole range is in the read set until the cursor is dropped, which narrows it.
    tracked: Option<usize>,
}

#[derive(Debug)]
enum Position {
    Start,
    Stored,
    Own(Vec<u8>, Vec<u8>),
    End,
}

impl<'t> Cursor<'t> {
    pub(crate) fn open(
        reader: Reader<'t>,
        table: &Table,
        range: KeyRange,
        reverse: bool,
    ) -> Result<Self> {
        let transaction = reader.transaction;
        let stored = transaction.scan_stored(table, &range, reverse)?;
        let own = transaction.writes.borrow().next(table.id, &range, None, reverse, reader.as_of);
        let track = || transaction.reads.borrow_mut().add_range(table.id, range.clone());
        let tracked = reader.is_tracked.then(track);
        let (table, position) = (table.id, Position::Start);
        Ok(Self {
            reader,
            table,
            range,
            reverse,
            stored,
            stored_is_ahead: false,
            own,
            position,
            tracked,
        })
    }

    /// Moves to the next entry, and tells whether there is one.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`](crate::Error::Storage) if the backend fails. That ends the cursor.
    #[inline]
    pub fn advance(&mut self) -> Result<bool> {
        if matches!(std::mem::replace(&mut self.position, Position::End), Position::End) {
            return Ok(false);
        }
        if self.own.is_some() || self.stored_is_ahead {
            self.position = self.next_merged()?;
            return Ok(!matches!(self.position, Position::End));
        }
        let found = self.next_stored()?;
        if found {
            self.position = Position::Stored;
        }
        Ok(found)
    }

    /// The current key and value.
    ///
    /// # Panics
    ///
    /// Unless the last [`advance`](Self::advance) returned true.
    #[inline]
    pub fn entry(&self) -> (&[u8], &[u8]) {
        match &self.position {
            Position::Stored => self.stored.entry(),
            Position::Own(key, value) => (key, value),
            Position::Start | Position::End => panic!("the cursor is not on an entry"),
        }
    }

    /// The current value, read as the counter that [`Transaction::add`](crate::Transaction::add) keeps.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if it is not one.
    pub fn counter(&self) -> Result<i128> {
        crate::merge::counter(Some(self.entry().1))
    }

    #[inline]
    fn next_stored(&mut self) -> Result<bool> {
        self.stored.advance(self.reader.transaction)
    }

    fn next_merged(&mut self) -> Result<Position> {
        loop {
            let has_stored = std::mem::take(&mut self.stored_is_ahead) || self.next_stored()?;
            let stored = has_stored.then(|| self.stored.entry());
            let order = match (stored, &self.own) {
                (None, None) => return Ok(Position::End),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (Some(stored), Some((key, _))) if self.reverse => key[..].cmp(stored.0),
                (Some(stored), Some((key, _))) => stored.0.cmp(key),
            };
            let Some((key, write)) = self.own.take_if(|_| order.is_ge()) else {
                return Ok(Position::Stored);
            };
            self.stored_is_ahead = has_stored && order.is_gt();
            let value = match write {
                Write::Set(value) => value,
                Write::Merge(merge) => merge
                    .apply(stored.filter(|_| order.is_eq()).map(|(_, value)| value))?
                    .map(Vec::from),
            };
            let writes = self.reader.transaction.writes.borrow();
            self.own =
                writes.next(self.table, &self.range, Some(&key), self.reverse, self.reader.as_of);
            if let Some(value) = value {
                return Ok(Position::Own(key, value));
            }
        }
    }
}

impl Iterator for Cursor<'_> {
    type Item = Result<(Vec<u8>, Vec<u8>)>;

    fn next(&mut self) -> Option<Self::Item> {
        let owned = |(key, value): (&[u8], &[u8])| (key.to_vec(), value.to_vec());
        self.advance().map(|found| found.then(|| owned(self.entry()))).transpose()
    }
}

impl Drop for Cursor<'_> {
    fn drop(&mut self) {
        let Some(tracked) = self.tracked else { return };
        let mut reads = self.reader.transaction.reads.borrow_mut();
        let read = reads.range_mut(tracked);
        match self.position {
            Position::End => {}
            Position::Start => *read = (..[0]).into(),
            _ if self.reverse => read.start = self.entry().0.to_vec(),
            _ => read.end = successor(self.entry().0),
        }
    }
}
