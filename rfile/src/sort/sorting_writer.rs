//! The writer for entries in any order and any number.

use std::mem;
use std::path::{Path, PathBuf};

use super::buffer::Buffer;
use super::outputs::Outputs;
use super::runs::{Runs, write_groups};
use crate::format::entry::RunningKey;
use crate::write::Declarations;
use crate::{
    Error, FileSummary, KeyRef, MAX_ENTRY_BYTES, Result, WriterOptions, validate_visibility,
};

/// How a [`SortingWriter`] sorts, and how it divides its output.
#[derive(Clone, Debug)]
pub struct SortOptions {
    /// The memory for entries, 256 MiB by default. Writing takes a few MiB more.
    pub memory_bytes: usize,
    /// The named locality groups, each with its families.
    pub groups: Vec<(String, Vec<Vec<u8>>)>,
    /// The table's split rows, in any order. As in Accumulo, a split is the last row of its tablet.
    pub splits: Vec<Vec<u8>>,
    /// Where sorted runs wait; by default beside the output. They have no names, so none is ever left.
    pub temporary_dir: Option<PathBuf>,
    /// How the output files are written.
    pub writer: WriterOptions,
}

impl Default for SortOptions {
    fn default() -> Self {
        Self {
            memory_bytes: 256 << 20,
            groups: Vec::new(),
            splits: Vec::new(),
            temporary_dir: None,
            writer: WriterOptions::default(),
        }
    }
}

/// Writes the files of a bulk import from entries in any order, however many there are.
///
/// Without splits the output is the one file `name.rf`. With them, the file of the first tablet is
/// `name-00000.rf`, and so on. No file is written that would be empty.
///
/// ```
/// use stratal_rfile::{KeyRef, SortOptions, SortingWriter};
///
/// # let dir = tempfile::tempdir()?;
/// let options = SortOptions { splits: vec!["f".into(), "m".into()], ..SortOptions::default() };
/// let mut writer = SortingWriter::create(dir.path().join("people.rf"), options)?;
/// for row in ["tim", "ada", "alan"] {
///     writer.append(KeyRef::new(row, "profile", "seen"), b"yes")?;
/// }
/// let files = writer.finish()?;
/// assert!(files[0].path.ends_with("people-00000.rf") && files[0].entries == 2);
/// assert!(files[1].path.ends_with("people-00002.rf") && files[1].entries == 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct SortingWriter {
    pub(crate) groups: Declarations,
    buffer: Buffer,
    memory_bytes: usize,
    runs: Runs,
    outputs: Outputs,
    has_failed: bool,
}

impl SortingWriter {
    /// Starts a sort whose output is named after `path`.
    ///
    /// # Errors
    /// If the name does not end in `.rf`, an output file exists, two groups have the same name or
    /// family, an option is invalid, or a folder is missing.
    pub fn create(path: impl AsRef<Path>, options: SortOptions) -> Result<Self> {
        let SortOptions { memory_bytes, splits, temporary_dir, writer, .. } = options;
        let (path, vfs) = (path.as_ref(), writer.vfs.clone());
        let mut groups = Declarations::default();
        for (name, families) in options.groups {
            if groups.number_of(&name).is_some() {
                return Err(Error::invalid(format!("two locality groups are named {name:?}")));
            }
            groups.declare(&name, families)?;
        }
        let outputs = Outputs::new(path, splits, writer)?;
        let output_dir = Path::new(".").join(path).with_file_name("");
        let temporary_dir = temporary_dir.unwrap_or_else(|| output_dir.clone());
        for dir in [&output_dir, &temporary_dir] {
            vfs.metadata(dir).map_err(Error::io(dir))?;
        }
        let runs = Runs::new(vfs, temporary_dir, memory_bytes);
        Ok(Self {
            groups,
            buffer: Buffer::default(),
            memory_bytes,
            runs,
            outputs,
            has_failed: false,
        })
    }

    /// Takes an entry. Entries with equal keys are all kept, in the order in which they came.
    ///
    /// # Errors
    /// If the visibility is invalid or the entry is over [`MAX_ENTRY_BYTES`], after which the writer
    /// is still usable, or if the disk fails.
    pub fn append(&mut self, key: KeyRef<'_>, value: &[u8]) -> Result<()> {
        let bytes = key.field_bytes() + value.len();
        if bytes > MAX_ENTRY_BYTES {
            return Err(Error::EntryTooLarge { bytes });
        }
        validate_visibility(key.visibility)?;
        if key.deleted && key < RunningKey::default().get() {
            let previous = RunningKey::default().get().to_key().into();
            return Err(Error::OutOfOrder { previous, key: key.to_key().into() });
        }
        if self.has_failed || self.buffer.memory_bytes + bytes > self.memory_bytes {
            self.spill()?;
        }
        self.buffer.push(self.groups.owner(key.family), key, value);
        Ok(())
    }

    /// Writes the files, each of them atomically and durably, and describes them in row order.
    ///
    /// # Errors
    /// If the disk fails or has failed. The files finished until then are removed again.
    pub fn finish(mut self) -> Result<Vec<FileSummary>> {
        self.spill()?;
        self.outputs.write(self.runs.merged(&self.groups)?)
    }

    fn spill(&mut self) -> Result<()> {
        if mem::replace(&mut self.has_failed, true) {
            return Err(Error::Stopped);
        }
        // The buffer moves into the closure, so its memory is free again before any merge.
        let (mut buffer, groups) = (mem::take(&mut self.buffer), &self.groups);
        self.runs.add(groups, move |run| {
            write_groups(run, groups, |run, group| run.append_all(buffer.sorted(group)))
        })?;
        self.has_failed = false;
        Ok(())
    }
}
