//! Writing the files of a run.

use std::sync::Arc;

use stratal_kvs_api::{Entry, Error, Result, Timestamp};
use stratal_rfile::{Writer, WriterOptions};
use stratal_vfs::{File, FileCursor};

use super::sample::Sample;
use super::{Contents, Folder, TableFile, key_at};
use crate::error::from_file;
use crate::name::{compare, names_of};
use crate::tombstones::{DeletedRows, LEADING_MARKER, TRAILING_MARKER};

const FILTER_BITS_PER_CELL: u8 = 10;
const RESTART_INTERVAL: u32 = 16;

/// What a reader keeps for each block, besides a row.
const INDEX_ENTRY_BYTES: u64 = 56;

/// What a range of deleted rows takes in memory, besides its two ends.
const DELETED_RANGE_BYTES: u64 = 200;

/// Turns entries, in order, into files. Dropping it or them removes whatever no manifest lists.
pub(crate) struct RunWriter<'a> {
    folder: &'a Arc<Folder>,
    files: Vec<Arc<TableFile>>,
    current: Option<OpenFile<'a>>,
    pub sample: Sample,
}

impl<'a> RunWriter<'a> {
    pub(crate) fn new(folder: &'a Arc<Folder>, is_retained: bool) -> Self {
        Self { folder, files: Vec::new(), current: None, sample: Sample::new(is_retained) }
    }

    /// Appends a version or marker. `starts_cell` tells whether it is the first of its cell.
    #[inline]
    pub(crate) fn append(&mut self, entry: Entry<'_>, starts_cell: bool) -> Result<()> {
        if starts_cell && self.current.as_mut().is_some_and(|file| file.ends_before(entry.row)) {
            self.end_file()?;
        }
        let file = match &mut self.current {
            Some(file) => file,
            None => self.current.insert(OpenFile::create(self.folder, entry.row)?),
        };
        self.sample.note(&entry, starts_cell);
        file.append(entry, starts_cell)
    }

    /// Takes a file of another run as it is.
    pub(crate) fn adopt(&mut self, file: &Arc<TableFile>) -> Result<()> {
        self.end_file()?;
        self.files.push(Arc::clone(file));
        Ok(())
    }

    /// The files, whose bytes are durable. Their names are not yet.
    pub(crate) fn finish(mut self) -> Result<Vec<Arc<TableFile>>> {
        self.end_file()?;
        Ok(self.files)
    }

    /// Writes the file of a run's deleted rows, if it has any.
    pub(crate) fn write_tombstones(&self, rows: &DeletedRows) -> Result<Option<Arc<TableFile>>> {
        let Some((first, _)) = rows.ranges().next() else { return Ok(None) };
        let mut file = OpenFile::create(self.folder, first)?;
        for (start, end) in rows.ranges() {
            file.append(Entry { row: start, column: &[], timestamp: 0, value: end }, true)?;
        }
        let loaded_bytes = file.contents.raw_bytes + file.contents.cells * DELETED_RANGE_BYTES;
        file.finish(loaded_bytes).map(Some)
    }

    fn end_file(&mut self) -> Result<()> {
        if let Some(file) = self.current.take() {
            self.files.push(file.finish(0)?);
        }
        Ok(())
    }
}

struct OpenFile<'a> {
    writer: Writer<FileCursor>,
    handle: Arc<dyn File>,
    name: Unfinished<'a>,
    contents: Contents,
    /// Whether the current cell has had a version.
    has_version: bool,
    /// The row at which the file was found full, and with which it will end.
    final_row: Option<Vec<u8>>,
}

impl<'a> OpenFile<'a> {
    fn create(folder: &'a Arc<Folder>, first_row: &[u8]) -> Result<Self> {
        let name = Unfinished { folder, number: folder.take_number() };
        let handle =
            folder.options.vfs.create(&folder.path(name.number)).map_err(Error::backend)?;
        let options = WriterOptions {
            codec: folder.options.codec,
            block_size_bytes: folder.options.block_size_bytes,
            restart_interval: RESTART_INTERVAL,
            filter_bits_per_column: FILTER_BITS_PER_CELL,
            compression_threads: 1,
            ..WriterOptions::default()
        };
        let writer =
            Writer::new(FileCursor::new(Arc::clone(&handle)), options).map_err(from_file)?;
        let contents = Contents {
            first_row: first_row.into(),
            last_row: Vec::new(),
            oldest_timestamp: Timestamp::MAX,
            newest_timestamp: Timestamp::MIN,
            cells: 0,
            versions: 0,
            marked_cells: 0,
            raw_bytes: 0,
            superseded_bytes: 0,
        };
        Ok(Self { writer, handle, name, contents, has_version: false, final_row: None })
    }

    #[inline]
    fn ends_before(&mut self, row: &[u8]) -> bool {
        if let Some(final_row) = &self.final_row {
            return compare(final_row, row).is_ne();
        }
        if self.writer.estimated_size_bytes() >= self.name.folder.options.file_size_bytes {
            self.final_row = Some(row.into());
        }
        false
    }

    #[inline]
    fn append(&mut self, entry: Entry<'_>, starts_cell: bool) -> Result<()> {
        let contents = &mut self.contents;
        contents.cells += u64::from(starts_cell);
        self.has_version &= !starts_cell;
        match entry.timestamp {
            LEADING_MARKER => contents.marked_cells += 1,
            TRAILING_MARKER => {}
            timestamp => {
                let bytes = (entry.row.len() + entry.column.len() + entry.value.len()) as u64;
                contents.oldest_timestamp = contents.oldest_timestamp.min(timestamp);
                contents.newest_timestamp = contents.newest_timestamp.max(timestamp);
                contents.versions += 1;
                contents.raw_bytes += bytes;
                if self.has_version || entry.value.is_empty() {
                    contents.superseded_bytes += bytes;
                }
                self.has_version = true;
            }
        }
        self.writer
            .append(key_at(names_of(&entry), entry.timestamp), entry.value)
            .map_err(from_file)
    }

    fn finish(self, more_memory_bytes: u64) -> Result<Arc<TableFile>> {
        let Self { writer, handle, name, mut contents, .. } = self;
        let summary = writer.finish().map_err(from_file)?;
        handle.sync().map_err(Error::backend)?;
        contents.last_row = summary.last_key.map(|key| key.row).unwrap_or_default();
        let Unfinished { folder, number } = name;
        let blocks =
            summary.entries.min(contents.raw_bytes / folder.options.block_size_bytes as u64);
        let index_bytes = (blocks + 1) * (INDEX_ENTRY_BYTES + contents.last_row.len() as u64)
            + contents.cells * u64::from(FILTER_BITS_PER_CELL) / 8
            + more_memory_bytes;
        let file = TableFile::new(folder, number, summary.size_bytes, index_bytes, contents);
        file.set_listed(false);
        std::mem::forget(name);
        Ok(Arc::new(file))
    }
}

/// Removes a file that was not completed.
struct Unfinished<'a> {
    folder: &'a Arc<Folder>,
    number: u64,
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        self.folder.discard(self.number);
    }
}
