//! One RFile of a run.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use stratal_kvs_api::{Error, NameRange, Result, Timestamp};
use stratal_rfile::{Group, KeyRef, Reader};

use super::Folder;
use crate::error::{corrupt, from_file};
use crate::name::Names;
use crate::tombstones::is_marker;

const COPY_BYTES: u64 = 1 << 20;

/// The RFile key of a version or marker.
#[inline(always)]
pub(crate) fn key_at<'a>((row, column): Names<'a>, timestamp: Timestamp) -> KeyRef<'a> {
    let deleted = is_marker(timestamp);
    KeyRef { row, family: &[], qualifier: column, visibility: &[], timestamp, deleted }
}

/// What the manifest knows of a file's entries, so that most files need not be opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Contents {
    pub first_row: Vec<u8>,
    pub last_row: Vec<u8>,
    pub oldest_timestamp: Timestamp,
    pub newest_timestamp: Timestamp,
    pub cells: u64,
    pub versions: u64,
    /// The cells that have markers.
    pub marked_cells: u64,
    /// The size of the versions' names and values.
    pub raw_bytes: u64,
    /// The part of that in empty versions, and in those that are not their cell's newest.
    pub superseded_bytes: u64,
}

#[derive(Debug)]
pub(crate) struct TableFile {
    pub number: u64,
    pub size_bytes: u64,
    /// About how much memory the index and the filter take once they have been read.
    pub index_bytes: u64,
    pub contents: Contents,
    folder: Arc<Folder>,
    reader: OnceLock<Reader>,
    /// Whether a manifest, current or possibly so, lists the file.
    is_listed: AtomicBool,
}

impl TableFile {
    pub(crate) fn new(
        folder: &Arc<Folder>,
        number: u64,
        size_bytes: u64,
        index_bytes: u64,
        contents: Contents,
    ) -> Self {
        let (folder, reader, is_listed) = (Arc::clone(folder), OnceLock::new(), true.into());
        Self { number, size_bytes, index_bytes, contents, folder, reader, is_listed }
    }

    /// A file that is not listed is removed when its last user lets go of it.
    pub(crate) fn set_listed(&self, is_listed: bool) {
        self.is_listed.store(is_listed, Relaxed);
    }

    #[inline]
    pub(crate) fn reader(&self) -> Result<&Reader> {
        if let Some(reader) = self.reader.get() {
            return Ok(reader);
        }
        let reader = self.folder.reader(self.number, self.size_bytes)?;
        Ok(self.reader.get_or_init(|| reader))
    }

    #[inline]
    pub(crate) fn group(&self) -> Result<&Group> {
        let reader = self.reader()?;
        reader.default_group().ok_or_else(|| corrupt(reader.path(), "it has no entries"))
    }

    /// Reads the whole file afresh. `on_progress` gets how far into it the check is.
    pub(crate) fn verify(&self, on_progress: impl FnMut(u64)) -> Result<()> {
        self.folder.check_present(self.number)?;
        let (reader, contents) =
            (self.folder.reader(self.number, self.size_bytes)?, &self.contents);
        let entries = reader.verify_with_progress(on_progress).map_err(from_file)?.entries;
        let rows = [reader.first_key(), reader.last_key()].map(|key| key.map(|key| key.row));
        if entries != contents.versions + 2 * contents.marked_cells
            || rows != [Some(&contents.first_row[..]), Some(&contents.last_row[..])]
        {
            return Err(corrupt(reader.path(), "it is not the file that the manifest lists"));
        }
        Ok(())
    }

    /// Checks the file and copies it into another folder, where no manifest lists it yet.
    pub(crate) fn copy_to(
        &self,
        target: &Arc<Folder>,
        on_copied: &mut dyn FnMut(u64),
    ) -> Result<Arc<Self>> {
        self.verify(|_| {})?;
        let source = self.folder.handle(self.number)?;
        let output =
            target.options.vfs.create(&target.path(self.number)).map_err(Error::backend)?;
        let copy = Self::new(
            target,
            self.number,
            self.size_bytes,
            self.index_bytes,
            self.contents.clone(),
        );
        copy.set_listed(false);
        let mut buffer = vec![0; self.size_bytes.min(COPY_BYTES) as usize];
        for offset in (0..self.size_bytes).step_by(COPY_BYTES as usize) {
            let chunk = &mut buffer[..COPY_BYTES.min(self.size_bytes - offset) as usize];
            let read = source.read_exact_at(chunk, offset);
            read.and_then(|()| output.write_all_at(chunk, offset)).map_err(Error::backend)?;
            on_copied(chunk.len() as u64);
        }
        output.sync().map_err(Error::backend)?;
        Ok(Arc::new(copy))
    }

    /// About how much of the file lies in `rows`, which overlap it and have an end.
    pub(crate) fn bytes_in(&self, rows: NameRange<'_>) -> Result<u64> {
        if rows.contains(&self.contents.first_row) && rows.contains(&self.contents.last_row) {
            return Ok(self.size_bytes);
        }
        let group = self.group()?;
        let offset_of =
            |row| group.approximate_offset(KeyRef::first_in_row(row)).map_err(from_file);
        let between = offset_of(rows.end)?.saturating_sub(offset_of(rows.start)?);
        Ok(between.max(self.size_bytes / self.contents.cells.max(1)))
    }

    /// About how much of the file a retention horizon above all of it would free.
    pub(crate) fn prunable_bytes(&self) -> u64 {
        let share = self.contents.superseded_bytes as f64 / self.contents.raw_bytes.max(1) as f64;
        (self.size_bytes as f64 * share) as u64
    }
}

impl Drop for TableFile {
    fn drop(&mut self) {
        if !*self.is_listed.get_mut() {
            self.folder.discard(self.number);
        }
    }
}
