//! Cursors: results one by one, with a way to stop and resume.

mod continuation;
mod driver;
mod long;
mod options;
mod range_scan;

use std::fmt;

pub use continuation::Continuation;
pub(crate) use continuation::fingerprint;
pub(crate) use driver::{Driver, Source, Step};
pub use long::LongScan;
pub(crate) use options::Budget;
pub use options::{ScanOptions, StopReason};
pub(crate) use range_scan::RangeScan;

use crate::{RawRecord, RecordType, Result};

/// The results of a scan or a query, inside one transaction.
///
/// It does not see what the transaction writes after it was opened, so records may be changed
/// while it runs. A cursor that has failed gives nothing more.
pub struct Cursor<'t, T> {
    driver: Driver<dyn Source + 't>,
    items: Items<'t, T>,
}

type DecodeEntry<'t, T> = Box<dyn Fn(&[u8], &[u8]) -> Result<T> + 't>;

enum Items<'t, T> {
    Records(&'t RecordType, fn(&RawRecord<'_>) -> Result<T>),
    Entries(DecodeEntry<'t, T>),
}

/// What a [`Cursor`] had left to give.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Page<T> {
    /// The results.
    pub items: Vec<T>,
    /// Why there are no more.
    pub stop_reason: StopReason,
    /// Where the next page starts.
    pub continuation: Continuation,
}

impl<'t, T> Cursor<'t, T> {
    pub(crate) fn of_records(
        driver: Driver<dyn Source + 't>,
        record_type: &'t RecordType,
        decode: fn(&RawRecord<'_>) -> Result<T>,
    ) -> Self {
        Self { driver, items: Items::Records(record_type, decode) }
    }

    pub(crate) fn of_entries(
        driver: Driver<dyn Source + 't>,
        decode: impl Fn(&[u8], &[u8]) -> Result<T> + 't,
    ) -> Self {
        Self { driver, items: Items::Entries(Box::new(decode)) }
    }

    /// Lends the next record without decoding or copying it.
    ///
    /// # Errors
    ///
    /// As the iterator's items, and [`Error::InvalidArgument`](crate::Error::InvalidArgument) on a
    /// cursor over index entries or changes.
    #[inline]
    pub fn next_raw(&mut self) -> Result<Option<RawRecord<'_>>> {
        let Items::Records(record_type, _) = self.items else {
            return Err(invalid!("this cursor is not over records"));
        };
        Ok(self.driver.next_item()?.map(|(key, bytes)| RawRecord::new(record_type, key, bytes)))
    }

    /// Why the cursor has stopped, once it has.
    pub fn stop_reason(&self) -> Option<StopReason> {
        self.driver.stop_reason()
    }

    /// The position just after the last result. After a failure it is where the cursor began.
    pub fn continuation(&self) -> Continuation {
        self.driver.continuation()
    }

    /// Collects the remaining results.
    ///
    /// # Errors
    ///
    /// The first error among them, or [`Error::InvalidArgument`](crate::Error::InvalidArgument) if
    /// the cursor has failed before.
    pub fn page(mut self) -> Result<Page<T>> {
        let items = self.by_ref().collect::<Result<_>>()?;
        let stop_reason = self.stop_reason().ok_or_else(|| invalid!("the cursor has failed"))?;
        Ok(Page { items, stop_reason, continuation: self.continuation() })
    }
}

impl<T> Iterator for Cursor<'_, T> {
    type Item = Result<T>;

    #[inline]
    fn next(&mut self) -> Option<Result<T>> {
        let item = self.driver.next_item().transpose()?;
        Some(item.and_then(|(key, value)| match &self.items {
            Items::Records(record_type, decode) => decode(&RawRecord::new(record_type, key, value)),
            Items::Entries(decode) => decode(key, value),
        }))
    }
}

impl<T> fmt::Debug for Cursor<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cursor").field("stop_reason", &self.stop_reason()).finish_non_exhaustive()
    }
}
