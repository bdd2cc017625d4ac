//! The writer of one file from sorted entries.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, mem};

use stratal_vfs::{AtomicFile, Vfs};

use super::blocks::BlockWriter;
use super::families::{Declarations, FamilyCounts};
use crate::filter::Filter;
use crate::format::catalog::{self, CODEC_BLOCK, GROUPS_BLOCK, GroupRecord};
use crate::format::entry::{FAMILY, QUALIFIER, ROW, VISIBILITY};
use crate::format::seal::FILTER_BLOCK;
use crate::{
    Codec, ColumnHash, Error, Key, KeyRef, MAX_ENTRY_BYTES, Result, WriterOptions,
    validate_visibility,
};

/// Meta blocks whose names start like this are Accumulo's or this crate's.
const RESERVED_NAMES: [&str; 5] = ["RFile.", "BCFile.", "accumulo.", "acu_", "stratal."];

/// What a finished file holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileSummary {
    /// Where the file is. Empty for a [`Writer::new`].
    pub path: PathBuf,
    /// The file's size.
    pub size_bytes: u64,
    /// The number of entries, delete markers included.
    pub entries: u64,
    /// The smallest key, unless the file is empty.
    pub first_key: Option<Key>,
    /// The largest key, unless the file is empty.
    pub last_key: Option<Key>,
}

/// Writes an RFile from entries that are sorted within each locality group.
///
/// Named groups come first. The default group is last, and an append starts it if no group has
/// been started. After a [refusal](Error::is_refusal) the writer goes on as if the call had not
/// been made.
///
/// ```
/// use stratal_rfile::{KeyRef, Reader, Writer, WriterOptions};
///
/// let mut bytes = Vec::new();
/// let mut writer = Writer::new(&mut bytes, WriterOptions::default())?;
/// writer.start_group("photos", ["photo"])?;
/// writer.append(KeyRef::new("grace", "photo", "1952"), b"...")?;
/// writer.start_default_group()?;
/// writer.append(KeyRef::new("ada", "profile", "born"), b"1815")?;
/// assert_eq!(writer.finish()?.entries, 2);
///
/// assert_eq!(Reader::from_bytes(bytes)?.groups().len(), 2);
/// # Ok::<(), stratal_rfile::Error>(())
/// ```
pub struct Writer<W = AtomicFile> {
    blocks: BlockWriter<W>,
    commit: fn(W) -> io::Result<()>,
    has_failed: bool,
    declarations: Declarations,
    /// `None` until the first group starts.
    group: Option<GroupRecord>,
    families: FamilyCounts,
    finished_groups: usize,
    finished_records: Vec<u8>,
    column_hashes: Vec<ColumnHash>,
    meta_blocks: BTreeMap<String, Vec<u8>>,
    summary: FileSummary,
}

impl Writer {
    /// Starts a file at `path`. It appears, whole and durable, only when [`finish`](Self::finish)
    /// succeeds; dropping the writer before then leaves nothing.
    ///
    /// # Errors
    /// If the name does not end in `.rf`, the file exists, an option is invalid or the disk fails.
    pub fn create(path: impl AsRef<Path>, options: WriterOptions) -> Result<Self> {
        let path = path.as_ref();
        ensure_creatable(&*options.vfs, path)?;
        let file = AtomicFile::create(&options.vfs, path).map_err(Error::io(path))?;
        Self::start(file, path, options, AtomicFile::commit_new)
    }
}

impl<W: Write> Writer<W> {
    /// Starts a file in `output`, which needs no buffer. It is flushed at the end, and not synced.
    ///
    /// # Errors
    /// If an option is invalid or the output fails.
    pub fn new(output: W, options: WriterOptions) -> Result<Self> {
        Self::start(output, Path::new(""), options, |_| Ok(()))
    }

    pub(crate) fn start(
        output: W,
        path: &Path,
        options: WriterOptions,
        commit: fn(W) -> io::Result<()>,
    ) -> Result<Self> {
        options.validate()?;
        Ok(Self {
            blocks: BlockWriter::new(output, options).map_err(Error::io(shown(path)))?,
            commit,
            has_failed: false,
            declarations: Declarations::default(),
            group: None,
            families: FamilyCounts::default(),
            finished_groups: 0,
            finished_records: Vec::new(),
            column_hashes: Vec::new(),
            meta_blocks: BTreeMap::new(),
            summary: FileSummary { path: path.into(), ..FileSummary::default() },
        })
    }

    /// Starts a named locality group, to which the entries of `families`, and only those, belong.
    ///
    /// # Errors
    /// If the default group has started, an earlier group has one of the families, or the disk fails.
    pub fn start_group(
        &mut self,
        name: &str,
        families: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<()> {
        self.ensure_before_default_group()?;
        let families: Vec<_> =
            families.into_iter().map(|family| family.as_ref().to_vec()).collect();
        let counts = FamilyCounts::declared(&families);
        self.declarations.declare(name, families)?;
        self.switch_group(Some(name.into()), counts)
    }

    /// Starts the default locality group, which takes every family that no named group has.
    ///
    /// # Errors
    /// If it has already started, or the disk fails.
    pub fn start_default_group(&mut self) -> Result<()> {
        self.ensure_before_default_group()?;
        self.switch_group(None, FamilyCounts::default())
    }

    /// Appends an entry. Its key may equal the previous one of the group, but not sort before it.
    ///
    /// # Errors
    /// If the key is out of order, its family belongs to another group, its visibility is invalid,
    /// the entry is over [`MAX_ENTRY_BYTES`], or the disk fails.
    #[inline]
    pub fn append(&mut self, key: KeyRef<'_>, value: &[u8]) -> Result<()> {
        let mut difference = self.blocks.builder.last_key.difference(&key);
        let bytes = key.field_bytes() + value.len();
        if difference.order.is_lt() || bytes > MAX_ENTRY_BYTES || self.has_failed {
            return Err(self.refusal(key, bytes));
        }
        let block_bytes = self.blocks.builder.block_bytes();
        if block_bytes == 0 {
            // This key is the first of its group.
            difference.same = 0;
        }
        if difference.same & VISIBILITY == 0 {
            validate_visibility(key.visibility)?;
        }
        if difference.same & FAMILY == 0 {
            self.select_family(key)?;
        }
        // A block grows a little to end with its row, which then takes one read and a short index key.
        let size = self.blocks.options.block_size_bytes;
        if block_bytes >= size && (difference.same & ROW == 0 || block_bytes > size + size / 8) {
            self.guarded(|writer| writer.blocks.end_block(key))?;
        }
        const COLUMN: u8 = ROW | FAMILY | QUALIFIER;
        if self.blocks.options.filter_bits_per_column > 0 && difference.same & COLUMN != COLUMN {
            self.column_hashes.push(ColumnHash::new(key.row, key.family, key.qualifier));
        }
        self.blocks.builder.push(&key, &difference, value);
        self.families.count_entry();
        self.summary.entries += 1;
        Ok(())
    }

    /// Appends entries until one fails. Those before it stay appended.
    ///
    /// # Errors
    /// As for [`append`](Self::append).
    pub fn append_all<'a>(
        &mut self,
        entries: impl IntoIterator<Item = (KeyRef<'a>, impl AsRef<[u8]>)>,
    ) -> Result<()> {
        entries.into_iter().try_for_each(|(key, value)| self.append(key, value.as_ref()))
    }

    /// Stores `bytes` under a name, for [`Reader::meta_block`](crate::Reader::meta_block), in place
    /// of any given that name before. Accumulo ignores such blocks, and drops them when it compacts.
    ///
    /// # Errors
    /// If the name starts with `RFile.`, `BCFile.`, `accumulo.`, `acu_` or `stratal.`, or there are
    /// more than [`MAX_ENTRY_BYTES`].
    pub fn set_meta_block(&mut self, name: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        let bytes = bytes.into();
        if RESERVED_NAMES.iter().any(|reserved| name.starts_with(reserved)) {
            return Err(Error::invalid(format!("the meta block name {name:?} is reserved")));
        }
        if bytes.len() > MAX_ENTRY_BYTES {
            return Err(Error::EntryTooLarge { bytes: bytes.len() });
        }
        self.meta_blocks.insert(name.into(), bytes);
        Ok(())
    }

    /// The number of entries appended so far.
    pub fn entries(&self) -> u64 {
        self.summary.entries
    }

    /// About how large the data appended so far will be in the file.
    pub fn estimated_size_bytes(&self) -> u64 {
        self.blocks.estimated_bytes()
    }

    /// Completes the file. One that [`create`](Writer::create) started then survives power loss.
    ///
    /// # Errors
    /// If the disk fails or has failed, or another file has taken the name meanwhile.
    pub fn finish(mut self) -> Result<FileSummary> {
        self.guarded(|writer| writer.end_group().and_then(|()| writer.write_meta_blocks()))?;
        let Self { blocks: BlockWriter { sink, options, .. }, commit, summary, .. } = self;
        let finished = sink.finish(options.container);
        let committed = finished.and_then(|(output, size)| commit(output).map(|()| size));
        let size_bytes = committed.map_err(Error::io(shown(&summary.path)))?;
        Ok(FileSummary { size_bytes, ..summary })
    }

    /// For input that names a group's families only as they come. An entry of the family must follow.
    #[cfg(feature = "json")]
    pub(crate) fn add_family_to_named_group(&mut self, family: &[u8]) -> Result<()> {
        let is_named = self.group.as_ref().is_some_and(|group| group.name.is_some());
        if is_named && !self.families.select(family) {
            self.declarations.extend(self.declarations.groups.len() - 1, family)?;
            self.families.list(family);
        }
        Ok(())
    }

    #[cold]
    fn refusal(&self, key: KeyRef<'_>, bytes: usize) -> Error {
        if self.has_failed {
            Error::Stopped
        } else if bytes > MAX_ENTRY_BYTES {
            Error::EntryTooLarge { bytes }
        } else {
            let previous = self.blocks.builder.last_key.get().to_key();
            Error::OutOfOrder { previous: previous.into(), key: key.to_key().into() }
        }
    }

    /// The last check of an append, because it takes note of the key.
    fn select_family(&mut self, key: KeyRef<'_>) -> Result<()> {
        if !self.families.select(key.family) {
            if let Some(name) = self.group.as_ref().and_then(|group| group.name.clone()) {
                return Err(Error::FamilyNotInGroup { family: key.family.into(), group: name });
            }
            self.declarations.ensure_unowned(key.family)?;
            self.families.add(key.family);
        }
        self.group.get_or_insert_default().first_key.get_or_insert_with(|| key.to_key());
        Ok(())
    }

    fn ensure_before_default_group(&self) -> Result<()> {
        let has_started = self.group.as_ref().is_some_and(|group| group.name.is_none());
        if has_started { Err(Error::GroupAfterDefault) } else { Ok(()) }
    }

    fn switch_group(&mut self, name: Option<String>, families: FamilyCounts) -> Result<()> {
        self.guarded(Self::end_group)?;
        self.group = Some(GroupRecord { name, ..GroupRecord::default() });
        self.families = families;
        Ok(())
    }

    fn end_group(&mut self) -> io::Result<()> {
        let Some(mut group) = self.group.take() else { return Ok(()) };
        if let Some(first) = &group.first_key {
            let FileSummary { first_key, last_key, .. } = &mut self.summary;
            *first_key = first_key.take().into_iter().chain([first.clone()]).min();
            *last_key = last_key.take().max(Some(self.blocks.builder.last_key.get().to_key()));
        }
        self.blocks.end_group()?;
        group.families = mem::take(&mut self.families).finish();
        group.blocks = self.blocks.index.blocks;
        group.encode(&mut self.finished_records);
        self.finished_groups += 1;
        self.blocks.index.finish(&mut self.blocks.sink, &mut self.finished_records)
    }

    fn write_meta_blocks(&mut self) -> io::Result<()> {
        let BlockWriter { sink, options, .. } = &mut self.blocks;
        if options.filter_bits_per_column > 0 {
            let filter = Filter::encode(&self.column_hashes, options.filter_bits_per_column);
            sink.write_meta_block(FILTER_BLOCK, Codec::None, &filter)?;
        }
        for (name, bytes) in &self.meta_blocks {
            sink.write_meta_block(name, options.codec, bytes)?;
        }
        let groups = catalog::encode_groups(self.finished_groups, &self.finished_records);
        sink.write_meta_block(GROUPS_BLOCK, options.codec, &groups)?;
        sink.write_meta_block(CODEC_BLOCK, Codec::None, &catalog::encode_codec(options.codec))
    }

    /// Runs a step that writes. After a failed one the output has a gap, so no other may follow.
    fn guarded(&mut self, step: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<()> {
        if mem::replace(&mut self.has_failed, true) {
            return Err(Error::Stopped);
        }
        step(self)
            .map_err(|source| Error::Io { file: shown(&self.summary.path).into(), source })?;
        self.has_failed = false;
        Ok(())
    }
}

pub(crate) fn ensure_creatable(vfs: &dyn Vfs, path: &Path) -> Result<()> {
    // Accumulo's compactions write to `.rf_tmp`.
    if !path.extension().is_some_and(|extension| extension == "rf" || extension == "rf_tmp") {
        return Err(Error::BadFileName { file: path.into() });
    }
    if vfs.exists(path).map_err(Error::io(path))? {
        return Err(Error::AlreadyExists { file: path.into() });
    }
    Ok(())
}

fn shown(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new("the output") } else { path }
}

impl<W> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("summary", &self.summary).finish_non_exhaustive()
    }
}
