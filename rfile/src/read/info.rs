//! A description of a file, for people.

use std::collections::BTreeMap;
use std::fmt;

use crate::{Codec, Container, Group, Key, KeyRef, Reader, Result};

/// So that a file with a family for each entry still fits on a screen.
const MAX_FAMILIES_SHOWN: usize = 20;

/// What a file holds and how it is laid out. It displays as a short report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is the `Reader` method of that name")]
pub struct FileInfo {
    pub size_bytes: u64,
    pub container: Container,
    pub index_version: i32,
    pub codec: Codec,
    pub has_checksums: bool,
    pub meta_block_names: Vec<String>,
    pub groups: Vec<GroupInfo>,
}

/// A locality group's part of a [`FileInfo`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field without a comment is the `Group` method of that name")]
pub struct GroupInfo {
    pub name: Option<String>,
    pub families: Option<BTreeMap<Vec<u8>, u64>>,
    pub first_key: Option<Key>,
    pub last_key: Option<Key>,
    pub blocks: usize,
    pub index_levels: usize,
    /// The number of entries, delete markers included.
    pub entries: u64,
    /// The size of the data blocks in the file.
    pub stored_bytes: u64,
    /// Their size when decompressed.
    pub raw_bytes: u64,
}

impl Reader {
    /// Describes the file from its index, without reading data.
    ///
    /// # Errors
    /// If the index is damaged or cannot be read.
    pub fn info(&self) -> Result<FileInfo> {
        Ok(FileInfo {
            size_bytes: self.size_bytes(),
            container: self.container(),
            index_version: self.index_version(),
            codec: self.codec(),
            has_checksums: self.has_checksums(),
            meta_block_names: self.meta_block_names().map(String::from).collect(),
            groups: self.groups().iter().map(describe).collect::<Result<_>>()?,
        })
    }
}

fn describe(group: &Group) -> Result<GroupInfo> {
    let mut info = GroupInfo {
        name: group.name().map(String::from),
        families: group.families().cloned(),
        first_key: group.first_key().map(KeyRef::to_key),
        last_key: group.last_key().map(KeyRef::to_key),
        blocks: group.blocks(),
        index_levels: group.index_levels(),
        ..GroupInfo::default()
    };
    let (file, index) = (&group.0.file, &group.0.index);
    let mut position = index.first(file)?;
    while let Some(at) = position {
        let block = index.block(at);
        info.entries += u64::from(block.entries);
        info.stored_bytes += u64::from(block.region.stored_bytes);
        info.raw_bytes += u64::from(block.region.raw_bytes);
        position = index.next(file, at)?;
    }
    Ok(info)
}

impl FileInfo {
    /// The number of entries in all groups, delete markers included.
    pub fn entries(&self) -> u64 {
        self.groups.iter().map(|group| group.entries).sum()
    }
}

impl fmt::Display for FileInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (container, index) = (self.container.major_version(), self.index_version);
        writeln!(f, "size          {} bytes", self.size_bytes)?;
        writeln!(f, "entries       {}", self.entries())?;
        writeln!(f, "format        container {container}, index {index}")?;
        writeln!(f, "codec         {}", self.codec)?;
        writeln!(f, "checksums     {}", if self.has_checksums { "yes" } else { "no" })?;
        write!(f, "meta blocks   {}", self.meta_block_names.join(", ").escape_debug())?;
        self.groups.iter().try_for_each(|group| write!(f, "\n\n{group}"))
    }
}

impl fmt::Display for GroupInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => writeln!(f, "locality group {name:?}")?,
            None => writeln!(f, "default locality group")?,
        }
        let Self { blocks, stored_bytes, raw_bytes, .. } = self;
        writeln!(f, "  entries       {}", self.entries)?;
        writeln!(f, "  data blocks   {blocks} ({stored_bytes} bytes, {raw_bytes} uncompressed)")?;
        writeln!(f, "  index levels  {}", self.index_levels)?;
        if let (Some(first), Some(last)) = (&self.first_key, &self.last_key) {
            writeln!(f, "  first key     {first}\n  last key      {last}")?;
        }
        let Some(families) = &self.families else {
            return write!(f, "  families      too many to be listed in the file");
        };
        write!(f, "  families      {}", families.len())?;
        for (family, entries) in families.iter().take(MAX_FAMILIES_SHOWN) {
            write!(f, "\n    \"{}\": {entries}", family.escape_ascii())?;
        }
        if families.len() > MAX_FAMILIES_SHOWN { write!(f, "\n    ...") } else { Ok(()) }
    }
}
