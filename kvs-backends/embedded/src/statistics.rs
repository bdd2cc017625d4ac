//! What a store holds and has done.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use stratal_kvs_api::{Result, TableRef, Timestamp};

use crate::catalog::Table;
use crate::engine::Engine;

/// The state of a store, and its work since it was opened.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// What each table has in files.
    pub tables: BTreeMap<TableRef, TableStatistics>,
    /// The highest timestamp ever put, or 0.
    pub highest_timestamp: Timestamp,
    /// The memory taken by the writes that are in the log and in no table file yet.
    pub memtable_bytes: u64,
    /// About how much memory the indexes and filters take once all have been read.
    pub index_bytes: u64,
    /// The memory that the block cache takes.
    pub cache_bytes: u64,
    /// How many blocks were found in the cache.
    pub cache_hits: u64,
    /// How many blocks were read from files.
    pub cache_misses: u64,
    /// How many table files are open.
    pub open_files: usize,
    /// The size of the batches written.
    pub logged_bytes: u64,
    /// How many memtables were flushed.
    pub flushes: u64,
    /// The size of the files that flushes wrote.
    pub flushed_bytes: u64,
    /// How many times runs were merged.
    pub merges: u64,
    /// The size of the files that merges wrote.
    pub merged_bytes: u64,
    /// How long writers were held back for flushes and merges to catch up.
    pub stalled: Duration,
}

/// The files of one table. They may hold versions that are deleted and not yet merged away.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableStatistics {
    /// The sorted runs, each of which a scan must visit.
    pub runs: usize,
    /// The number of files.
    pub files: usize,
    /// Their size.
    pub file_bytes: u64,
    /// The versions in them.
    pub versions: u64,
    /// The size of those versions' names and values before compression.
    pub raw_bytes: u64,
    /// The deleted ranges of rows, and the cells with deleted versions, that await a merge.
    pub tombstones: u64,
}

impl Statistics {
    /// The size of all table files.
    pub fn file_bytes(&self) -> u64 {
        self.tables.values().map(|table| table.file_bytes).sum()
    }

    pub(crate) fn of(engine: &Engine) -> Result<Self> {
        let (view, counters, cache) = (engine.view.load(), &engine.counters, &engine.folder.cache);
        let tables = view.check_open()?.catalog.tables.iter();
        Ok(Self {
            tables: tables
                .map(|(name, table)| (name.clone(), TableStatistics::of(table)))
                .collect(),
            highest_timestamp: engine.highest_timestamp.load(Relaxed),
            memtable_bytes: view.memtables.iter().map(|each| each.memory_bytes() as u64).sum(),
            index_bytes: view.index_bytes,
            cache_bytes: cache.used_bytes(),
            cache_hits: cache.hits(),
            cache_misses: cache.misses(),
            open_files: engine.folder.open_files(),
            logged_bytes: counters.logged_bytes.load(Relaxed),
            flushes: counters.flushes.load(Relaxed),
            flushed_bytes: counters.flushed_bytes.load(Relaxed),
            merges: counters.merges.load(Relaxed),
            merged_bytes: counters.merged_bytes.load(Relaxed),
            stalled: Duration::from_nanos(counters.stalled_nanos.load(Relaxed)),
        })
    }
}

impl TableStatistics {
    fn of(table: &Table) -> Self {
        let mut sum = Self { runs: table.runs.len(), ..Self::default() };
        for run in &table.runs {
            sum.files += run.all_files().count();
            sum.file_bytes += run.size_bytes();
            sum.versions += run.total(|file| file.versions);
            sum.raw_bytes += run.total(|file| file.raw_bytes);
            sum.tombstones += run.total(|file| file.marked_cells);
            sum.tombstones += run.tombstones.as_ref().map_or(0, |file| file.contents.cells);
        }
        sum
    }
}

#[derive(Debug, Default)]
pub(crate) struct Counters {
    pub logged_bytes: AtomicU64,
    pub flushes: AtomicU64,
    pub flushed_bytes: AtomicU64,
    pub merges: AtomicU64,
    pub merged_bytes: AtomicU64,
    stalled_nanos: AtomicU64,
}

impl Counters {
    pub(crate) fn add_stall(&self, time: Duration) {
        self.stalled_nanos.fetch_add(time.as_nanos() as u64, Relaxed);
    }
}
