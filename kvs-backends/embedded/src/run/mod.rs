//! Sorted runs: the layers of a table that are on disk.

mod cursor;
mod file;
mod folder;
mod pool;
mod sample;
mod writer;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use stratal_kvs_api::{NameRange, Result, Timestamp};

pub(crate) use self::cursor::RunCursor;
pub(crate) use self::file::{Contents, TableFile, key_at};
pub(crate) use self::folder::Folder;
pub(crate) use self::pool::PooledCursor;
pub(crate) use self::writer::RunWriter;
use crate::error::from_file;
use crate::memtable::Arrival;
use crate::name::compare;
use crate::tombstones::DeletedRows;

/// Files that share no row, in ascending order, and the rows that they delete in older runs.
#[derive(Debug, Default)]
pub(crate) struct Run {
    pub files: Vec<Arc<TableFile>>,
    /// Has an entry for each deleted range, with its start as the row and its end as the value.
    pub tombstones: Option<Arc<TableFile>>,
    /// About how much of the older runs this one deletes or overwrites.
    pub hidden_bytes: u64,
    deleted_rows: OnceLock<DeletedRows>,
}

impl Run {
    pub(crate) fn new(
        files: Vec<Arc<TableFile>>,
        tombstones: Option<Arc<TableFile>>,
        hidden_bytes: u64,
    ) -> Self {
        Self { files, tombstones, hidden_bytes, deleted_rows: OnceLock::new() }
    }

    pub(crate) fn all_files(&self) -> impl Iterator<Item = &Arc<TableFile>> {
        self.files.iter().chain(&self.tombstones)
    }

    pub(crate) fn size_bytes(&self) -> u64 {
        self.all_files().map(|file| file.size_bytes).sum()
    }

    /// Adds up a figure of the files.
    pub(crate) fn total(&self, figure: impl Fn(&Contents) -> u64) -> u64 {
        self.files.iter().map(|file| figure(&file.contents)).sum()
    }

    pub(crate) fn oldest_timestamp(&self) -> Timestamp {
        self.files.iter().map(|file| file.contents.oldest_timestamp).min().unwrap_or(Timestamp::MAX)
    }

    /// How many files end before `row`.
    #[inline]
    pub(crate) fn files_before(&self, row: &[u8]) -> usize {
        self.files.partition_point(|file| compare(&file.contents.last_row, row).is_lt())
    }

    /// The files that may hold some of `rows`.
    pub(crate) fn files_in(&self, rows: NameRange<'_>) -> Range<usize> {
        let end = self.files.partition_point(|file| rows.ends_after(&file.contents.first_row));
        self.files_before(rows.start).min(end)..end
    }

    #[inline]
    pub(crate) fn deleted_rows(&self) -> Result<Option<&DeletedRows>> {
        let Some(file) = &self.tombstones else { return Ok(None) };
        if self.deleted_rows.get().is_none() {
            let rows = read_deleted_rows(file)?;
            self.deleted_rows.get_or_init(|| rows);
        }
        Ok(self.deleted_rows.get())
    }
}

#[cold]
fn read_deleted_rows(file: &TableFile) -> Result<DeletedRows> {
    let mut rows = DeletedRows::default();
    let mut cursor = file.group()?.cursor();
    cursor.bypass_cache(true);
    cursor.seek_first().map_err(from_file)?;
    while cursor.is_valid() {
        rows.insert(cursor.key().row, cursor.value(), Arrival::default());
        cursor.advance().map_err(from_file)?;
    }
    Ok(rows)
}
