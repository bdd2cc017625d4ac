//! The reader of one file.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::file::BlockFile;
use super::group::{Group, OpenGroup};
use super::index::Index;
use super::meta::MetaIndex;
use crate::error::Damage;
use crate::filter::Filter;
use crate::format::Input;
use crate::format::catalog::{self, CODEC_BLOCK, GROUPS_BLOCK, READABLE_VERSIONS};
use crate::format::seal::{FILTER_BLOCK, SEAL_BLOCK};
use crate::{
    BlockCache, Codec, ColumnHash, Container, Error, KeyRef, ReadAt, ReaderOptions, Result,
};

/// An open RFile. It is cheap to clone, and any number of threads can read through it.
///
/// Opening reads only the end of the file and the top of its index. The index's leaves and the
/// filter are read when first needed, and then kept.
#[derive(Clone)]
pub struct Reader(pub(super) Arc<OpenFile>);

pub(super) struct OpenFile {
    pub file: Arc<BlockFile>,
    pub meta: MetaIndex,
    index_version: i32,
    groups: Vec<Group>,
    filter: OnceLock<Option<Filter>>,
}

impl Reader {
    /// Opens the file at `path`.
    ///
    /// # Errors
    /// If it cannot be read, is not an RFile, is damaged, is encrypted or uses an unknown codec.
    pub fn open(path: impl AsRef<Path>, options: &ReaderOptions) -> Result<Self> {
        let path = path.as_ref();
        Self::new(options.vfs.open(path).map_err(Error::io(path))?, path, options)
    }

    /// Opens a file that is in memory, with default options.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::new(bytes.into(), "the buffer", &ReaderOptions::default())
    }

    /// Opens the file in `source`, which errors will call `name`.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn new(
        source: impl ReadAt,
        name: impl Into<PathBuf>,
        options: &ReaderOptions,
    ) -> Result<Self> {
        let name = name.into();
        let file = BlockFile {
            size_bytes: source.size().map_err(Error::io(&name))?,
            source: Arc::new(source),
            name,
            max_block_bytes: options.max_block_bytes.min(i32::MAX as usize),
            is_sealed: false,
            codec: Codec::None,
            cache: options.cache.as_ref().map(BlockCache::for_new_file),
        };
        Self::read_structure(file, options.require_checksums)
    }

    pub(super) fn read_structure(mut file: BlockFile, require_checksums: bool) -> Result<Self> {
        let meta = MetaIndex::read(&file)?;
        file.is_sealed = meta.is_sealed;
        if require_checksums && !file.is_sealed {
            return Err(file.unsupported("it has no checksums, and they are required"));
        }
        let (offset, bytes) = meta.read_required(&file, CODEC_BLOCK)?;
        let (codec, regions) = catalog::parse_codec(&bytes).map_err(file.damaged(offset))?;
        file.codec = file.codec_named(codec)?;
        let file = Arc::new(file);

        let (offset, bytes) = meta.read_required(&file, GROUPS_BLOCK)?;
        let mut input = Input::new(&bytes);
        let index_version = catalog::parse_version(&mut input).map_err(file.damaged(offset))?;
        if !READABLE_VERSIONS.contains(&index_version) {
            return Err(file.unsupported(format!("its index has unknown version {index_version}")));
        }
        let records = catalog::parse_groups(&mut input, index_version, &regions);
        let mut index_bytes = 0;
        let groups = records.map_err(file.damaged(offset))?.into_iter().map(|(record, root)| {
            let index = Index::open(&file, root, &mut index_bytes)?;
            Ok(Group(Arc::new(OpenGroup { file: file.clone(), record, index })))
        });
        let groups = groups.collect::<Result<_>>()?;
        Ok(Self(Arc::new(OpenFile { file, meta, index_version, groups, filter: OnceLock::new() })))
    }

    /// Blames the list of locality groups.
    pub(super) fn damaged_catalog(&self) -> impl Fn(Damage) -> Error {
        self.0.file.damaged(self.0.meta.find(GROUPS_BLOCK).map_or(0, |block| block.region.offset))
    }

    /// The locality groups in the file's order, in which the default one is last.
    #[inline]
    pub fn groups(&self) -> &[Group] {
        &self.0.groups
    }

    /// The default locality group, if the file has one.
    #[inline]
    pub fn default_group(&self) -> Option<&Group> {
        self.groups().last().filter(|group| group.name().is_none())
    }

    /// The smallest key, unless the file is empty. Nothing is read.
    pub fn first_key(&self) -> Option<KeyRef<'_>> {
        self.groups().iter().filter_map(Group::first_key).min()
    }

    /// The largest key, unless the file is empty. Nothing is read.
    pub fn last_key(&self) -> Option<KeyRef<'_>> {
        self.groups().iter().filter_map(Group::last_key).max()
    }

    /// Whether the file may hold some version of a column. `false` is certain. A file that was
    /// written without a [filter](crate::WriterOptions::filter_bits_per_column) always may.
    ///
    /// # Errors
    /// If the filter, which the first call reads, is damaged or cannot be read.
    #[inline]
    pub fn may_contain(&self, column: ColumnHash) -> Result<bool> {
        let filter = match self.0.filter.get() {
            Some(filter) => filter,
            None => self.load_filter()?,
        };
        Ok(filter.as_ref().is_none_or(|filter| filter.may_contain(column)))
    }

    #[cold]
    fn load_filter(&self) -> Result<&Option<Filter>> {
        let OpenFile { file, meta, filter, .. } = &*self.0;
        let loaded = meta.find(FILTER_BLOCK).filter(|_| file.is_sealed).map(|block| {
            Filter::parse(&file.read_meta_block(block)?).map_err(file.damaged(block.region.offset))
        });
        let loaded = loaded.transpose()?;
        Ok(filter.get_or_init(|| loaded))
    }

    /// Reads the meta block of that name, if there is one.
    ///
    /// # Errors
    /// If it is damaged or cannot be read.
    pub fn meta_block(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let block = self.0.meta.find(name).filter(|_| name != SEAL_BLOCK);
        block.map(|block| self.0.file.read_meta_block(block)).transpose()
    }

    /// The names of the meta blocks that [`meta_block`](Self::meta_block) can read.
    pub fn meta_block_names(&self) -> impl Iterator<Item = &str> {
        self.0.meta.blocks.iter().map(|block| &*block.name).filter(|&name| name != SEAL_BLOCK)
    }

    /// The path or name under which the file was opened.
    pub fn path(&self) -> &Path {
        &self.0.file.name
    }

    /// The file's size.
    pub fn size_bytes(&self) -> u64 {
        self.0.file.size_bytes
    }

    /// The codec of the data and index blocks.
    pub fn codec(&self) -> Codec {
        self.0.file.codec
    }

    /// The container's version.
    pub fn container(&self) -> Container {
        self.0.meta.container
    }

    /// The index's version: 3, 4, 6, 7 or 8.
    pub fn index_version(&self) -> i32 {
        self.0.index_version
    }

    /// Whether everything read from the file is under a checksum, as in all that this crate writes.
    pub fn has_checksums(&self) -> bool {
        self.0.file.is_sealed
    }

    /// The memory that the filter and the parts of the index read so far take.
    pub fn memory_bytes(&self) -> usize {
        let filter = self.0.filter.get().and_then(Option::as_ref).map_or(0, Filter::memory_bytes);
        filter + self.groups().iter().map(|group| group.0.index.memory_bytes()).sum::<usize>()
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("path", &self.path()).finish_non_exhaustive()
    }
}
