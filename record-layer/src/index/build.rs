//! Builds an index while others write.
//!
//! Each transaction indexes the next records in key order and, with them, stores a mark at the last
//! one's key: a record is built if any mark is at or past its key. A writer looks for such a mark,
//! and the builder reads its records, both serializably. So when they meet on a record one of them
//! runs again, and no record is skipped or counted twice. A later mark does not touch what a writer
//! has read to find an earlier one, so the two do not otherwise conflict.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use stratal_transactions::Table;

use super::{EntryBuffers, Maintenance};
use crate::cursor::RangeScan;
use crate::key_set::{KeySet, extensions, successor};
use crate::store::layout::Prefix;
use crate::{IndexInfo, IndexState, RecordContext, RecordStore, RecordTransaction, Result};

/// A new index over no more records than this is built as the store opens.
const SMALL_BUILD_RECORDS: usize = 200;
/// A transaction of the build ends once it has read or written this much.
const TRANSACTION_BYTES: usize = 16 << 20;
/// The mark past every record.
const END: &[u8] = &[0xff];

/// How an index is built. The default is gentle enough to run beside a live service.
#[derive(Clone)]
pub struct ReindexOptions {
    /// The most records in a transaction. After a conflict the builder takes fewer for a while.
    /// Default: 100.
    pub limit: usize,
    /// The builder sleeps to stay under this rate. Default: 10,000.
    pub records_per_second: Option<u32>,
    /// How many conflicts in a row end the build. Default: 100.
    pub max_retries: u32,
    /// How often `on_progress` is called, beside once at each end. Default: 10 s.
    pub progress_interval: Duration,
    /// Told how far the build is.
    pub on_progress: Option<Arc<dyn Fn(BuildProgress) + Send + Sync>>,
}

/// How far a build is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildProgress {
    /// The records that this call has indexed.
    pub records_done: u64,
    /// The records that were left to index when it began.
    pub records_total: u64,
}

impl Default for ReindexOptions {
    fn default() -> Self {
        Self {
            limit: 100,
            records_per_second: Some(10_000),
            max_retries: 100,
            progress_interval: Duration::from_secs(10),
            on_progress: None,
        }
    }
}

impl ReindexOptions {
    /// As fast as possible, in large transactions.
    pub fn unthrottled() -> Self {
        let progress_interval = Duration::from_millis(100);
        Self { limit: 4_000, records_per_second: None, progress_interval, ..Self::default() }
    }
}

impl fmt::Debug for ReindexOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReindexOptions")
            .field("limit", &self.limit)
            .field("records_per_second", &self.records_per_second)
            .field("max_retries", &self.max_retries)
            .finish_non_exhaustive()
    }
}

impl RecordStore {
    /// Builds an index again from nothing, whatever its state, and counts the records indexed.
    /// Meanwhile it is write-only. After a crash, [`build_index`](Self::build_index) resumes.
    ///
    /// # Errors
    ///
    /// As [`build_index`](Self::build_index).
    pub fn reindex(&self, index: &str, options: &ReindexOptions) -> Result<u64> {
        options.check()?;
        self.reset_index(index, IndexState::WriteOnly)?;
        self.build_index(index, options)
    }

    /// Empties an index, and stops writes from maintaining it until it is built again.
    ///
    /// # Errors
    ///
    /// [`Error::Unknown`](crate::Error::Unknown) if there is no such index.
    pub fn disable_index(&self, index: &str) -> Result<()> {
        self.reset_index(index, IndexState::Disabled)
    }

    /// Makes an index readable, going on from where any earlier build stopped, and counts the
    /// records indexed. Others may write meanwhile. A readable index is left as it is.
    ///
    /// # Errors
    ///
    /// [`Error::UniqueViolation`](crate::Error::UniqueViolation) or
    /// [`Error::KeyTooLong`](crate::Error::KeyTooLong) for records that the index cannot hold:
    /// change them and call this again. The last conflict, after `max_retries` in a row.
    pub fn build_index(&self, index: &str, options: &ReindexOptions) -> Result<u64> {
        options.check()?;
        match self.read(|tx| tx.index_state(index))? {
            IndexState::Readable => return Ok(0),
            IndexState::Disabled => self.reset_index(index, IndexState::WriteOnly)?,
            IndexState::WriteOnly => {}
        }
        let index = self.schema().index(index)?;
        let mut progress = BuildProgress { records_done: 0, records_total: 0 };
        if options.on_progress.is_some() {
            progress.records_total = self.read(|tx| tx.building(index)?.count_unbuilt(u64::MAX))?;
        }
        let report = |progress| options.on_progress.iter().for_each(|report| report(progress));
        report(progress);

        let (started, mut reported) = (Instant::now(), Instant::now());
        let (mut limit, mut retries) = (options.limit, 0);
        let once = self
            .with_retry(crate::RetryOptions { max_attempts: 1, ..self.database().retry_options() });
        loop {
            match once.run(|tx| tx.building(index)?.step(limit)) {
                Ok(None) => break,
                Ok(Some(records)) => {
                    progress.records_done += records;
                    (limit, retries) = (limit.saturating_mul(2).min(options.limit), 0);
                }
                Err(error) if error.is_retryable() && retries < options.max_retries => {
                    (limit, retries) = ((limit / 4).max(1), retries + 1);
                }
                Err(error) => return Err(error),
            }
            if reported.elapsed() >= options.progress_interval {
                reported = Instant::now();
                report(progress);
            }
            if let Some(rate) = options.records_per_second {
                let due = Duration::from_secs(progress.records_done) / rate;
                std::thread::sleep(due.saturating_sub(started.elapsed()));
            }
        }
        report(progress);
        self.collect_garbage().map(|()| progress.records_done)
    }

    fn reset_index(&self, index: &str, state: IndexState) -> Result<()> {
        let index = self.schema().index(index)?;
        self.run(|tx| tx.update_header(|header| header.reset_index(index, state)))?;
        self.collect_garbage()
    }
}

impl ReindexOptions {
    fn check(&self) -> Result<()> {
        if self.limit == 0 || self.records_per_second == Some(0) {
            return Err(invalid!("a build's limit and rate must be above 0"));
        }
        Ok(())
    }
}

impl RecordTransaction<'_> {
    pub(crate) fn build_if_small(&self, index: &IndexInfo) -> Result<()> {
        let build = self.building(index)?;
        if build.count_unbuilt(SMALL_BUILD_RECORDS as u64 + 1)? <= SMALL_BUILD_RECORDS as u64 {
            while build.step(SMALL_BUILD_RECORDS)?.is_some() {}
        }
        Ok(())
    }

    fn building<'a>(&'a self, index: &'a IndexInfo) -> Result<Maintenance<'a>> {
        Ok(Maintenance::new(self, index, self.current_state()?.placement(index)))
    }
}

impl<'t> Maintenance<'t> {
    /// A small table, since scanning a large one that is being written makes it sort its news.
    pub(super) fn build_table(&self) -> &'t Table {
        &self.tx.store.tables.meta
    }

    fn marks(&self) -> Prefix {
        self.placement.build.child(0)
    }

    /// Holds the keys of a unique index that have been seen twice during its build.
    pub(super) fn suspects(&self) -> Prefix {
        self.placement.build.child(1)
    }

    pub(super) fn is_built(&self, record_key: &[u8]) -> Result<bool> {
        self.tx
            .scan_space(
                self.build_table(),
                &self.marks(),
                record_key.to_vec()..successor(END),
                false,
            )
            .advance()
    }

    /// The records past the last mark, or `None` if that is the end.
    fn unbuilt(&self) -> Result<Option<RangeScan<'t>>> {
        let mut marks =
            self.tx.scan_space(self.build_table(), &self.marks(), Vec::new()..successor(END), true);
        let last = marks.advance()?.then(|| marks.entry().0);
        let types: KeySet =
            self.index.record_types().map(|known| extensions(known.type_key())).collect();
        Ok((last != Some(END)).then(|| self.tx.scan_records(self.tx.reader(), &types, false, last)))
    }

    fn count_unbuilt(&self, at_most: u64) -> Result<u64> {
        let Some(mut records) = self.unbuilt()? else { return Ok(0) };
        let mut count = 0;
        while count < at_most && records.advance()? {
            count += 1;
        }
        Ok(count)
    }

    /// Indexes up to `limit` more records and counts them, or gives `None` once the index is
    /// readable.
    fn step(&self, limit: usize) -> Result<Option<u64>> {
        match self.placement.state {
            IndexState::Readable => return Ok(None),
            IndexState::Disabled => {
                return Err(invalid!("{:?} was disabled during its build", self.index.name()));
            }
            IndexState::WriteOnly => {}
        }
        let Some(mut records) = self.unbuilt()? else { return self.finish().map(|()| None) };
        let (mut buffers, mut count, mut bytes_read) = (EntryBuffers::default(), 0, 0);
        let mark = loop {
            if !records.advance()? {
                break END;
            }
            let (key, message) = records.entry();
            self.update(self.tx.schema().type_at(key)?, key, None, Some(message), &mut buffers)?;
            (count, bytes_read) = (count + 1, bytes_read + message.len());
            if count == limit || bytes_read.max(self.tx.inner.size_bytes()) >= TRANSACTION_BYTES {
                break key;
            }
        };
        self.tx.inner.put(self.build_table(), self.marks().key(mark), [])?;
        Ok(Some(count as u64))
    }

    fn finish(&self) -> Result<()> {
        let mut suspects =
            self.tx.scan_space(self.build_table(), &self.suspects(), extensions(&[]), false);
        while suspects.advance()? {
            let columns = suspects.entry().0;
            let mut alike = self.scan_entries(extensions(columns), false);
            if alike.advance()? && alike.advance()? {
                return Err(self.violation(columns));
            }
        }
        self.tx.update_header(|header| header.mark_readable(self.index))
    }
}
