//! Scans that take as many transactions as they need.

use std::fmt;

use crate::{
    Cursor, IndexEntry, Query, RawRecord, Record, RecordContext, RecordStore, RecordTransaction,
    Records, Result, ScanOptions, ScanType, StopReason, TupleRange,
};

/// What one transaction reads, unless the caller sets a scan limit.
const PAGE_RECORDS: u64 = 4096;
const PAGE_BYTES: u64 = 4 << 20;

/// An iterator over any number of results, which holds one page of them and no transaction.
///
/// It is not a snapshot: each page sees the store as it is then. A record that is left alone
/// meanwhile is seen exactly once, in order. Skip and limit apply to the whole, and the scan
/// limits to each page. It ends after an error.
pub struct LongScan<T>(Box<dyn Iterator<Item = Result<T>> + Send>);

impl<T> Iterator for LongScan<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.0.next()
    }
}

impl<T> fmt::Debug for LongScan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("LongScan")
    }
}

impl<T: Send + 'static> LongScan<T> {
    /// Calls `fetch` for each page, until it says that its page is the last.
    fn paged(mut fetch: impl FnMut() -> Result<(Vec<T>, bool)> + Send + 'static) -> Self {
        let (mut page, mut is_last) = (Vec::new().into_iter(), false);
        Self(Box::new(std::iter::from_fn(move || {
            while page.len() == 0 && !std::mem::replace(&mut is_last, true) {
                match fetch() {
                    Ok((items, last)) => (page, is_last) = (items.into_iter(), last),
                    Err(error) => return Some(Err(error)),
                }
            }
            page.next().map(Ok)
        })))
    }
}

impl RecordStore {
    /// A long scan over any cursor. `open` is called in each new transaction, with the options
    /// that make the next page.
    pub fn resumable<T, F>(&self, options: ScanOptions, mut open: F) -> LongScan<T>
    where
        T: Send + 'static,
        F: for<'t> FnMut(&'t RecordTransaction<'t>, &ScanOptions) -> Result<Cursor<'t, T>>
            + Send
            + 'static,
    {
        let (store, mut options) = (self.clone(), options.fail_on_scan_limit(false));
        options.scanned_record_limit.get_or_insert(PAGE_RECORDS);
        options.scanned_byte_limit.get_or_insert(PAGE_BYTES);
        LongScan::paged(move || {
            let page = store.read(|tx| open(tx, &options)?.page())?;
            options.limit = options.limit.map(|limit| limit.saturating_sub(page.items.len()));
            options.after = Some(page.continuation);
            Ok((
                page.items,
                matches!(page.stop_reason, StopReason::Exhausted | StopReason::ReturnLimit),
            ))
        })
    }

    /// The records of a range, as a [`LongScan`].
    pub fn long_scan<M: Record>(&self, range: TupleRange, options: ScanOptions) -> LongScan<M> {
        self.resumable(options, move |tx, options| tx.of()?.scan(&range, options))
    }

    /// The records of a range, not decoded, as a [`LongScan`].
    pub fn long_scan_raw(
        &self,
        record_type: &str,
        range: TupleRange,
        options: ScanOptions,
    ) -> LongScan<RawRecord<'static>> {
        let record_type = record_type.to_owned();
        self.resumable(options, move |tx, options| tx.raw(&record_type)?.scan(&range, options))
    }

    /// The entries of an index, as a [`LongScan`].
    pub fn long_scan_index(
        &self,
        index: &str,
        scan_type: ScanType,
        range: TupleRange,
        options: ScanOptions,
    ) -> LongScan<IndexEntry> {
        let index = index.to_owned();
        self.resumable(options, move |tx, options| {
            tx.scan_index(&index, scan_type, &range, options)
        })
    }

    /// The results of a query, as a [`LongScan`]. A sort that no index serves is done here and
    /// now, on one snapshot.
    ///
    /// # Errors
    ///
    /// As [`Records::query`].
    pub fn long_query<M: Record>(&self, query: impl Into<Query>) -> Result<LongScan<M>> {
        self.long_query_of(query.into(), |tx| tx.of())
    }

    /// As [`long_query`](Self::long_query), not decoded.
    ///
    /// # Errors
    ///
    /// As [`Records::query`].
    pub fn long_query_raw(
        &self,
        record_type: &str,
        query: impl Into<Query>,
    ) -> Result<LongScan<RawRecord<'static>>> {
        let record_type = record_type.to_owned();
        self.long_query_of(query.into(), move |tx| tx.raw(&record_type))
    }

    fn long_query_of<T, F>(&self, query: Query, records: F) -> Result<LongScan<T>>
    where
        T: Send + 'static,
        F: for<'t> Fn(&'t RecordTransaction<'t>) -> Result<Records<'t, T>> + Send + 'static,
    {
        // One plan serves all pages: an index that is built meanwhile must not change the order.
        let (plan, decode) =
            self.read(|tx| records(tx).and_then(|of| Ok((of.plan(&query)?, of.codec.decode))))?;
        let Some(mut sorted) = self.read(|tx| plan.start_sorted(tx, &query.options))? else {
            return Ok(self.resumable(query.options, move |tx, options| {
                records(tx)?.execute(&plan, options)
            }));
        };
        Ok(LongScan(Box::new(std::iter::from_fn(move || {
            let item = sorted.next_item().transpose()?;
            Some(
                item.and_then(|(key, bytes)| {
                    decode(&RawRecord::new(plan.record_type(), key, bytes))
                }),
            )
        }))))
    }
}
