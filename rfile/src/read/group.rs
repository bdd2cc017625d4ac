//! Locality groups.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::file::BlockFile;
use super::index::Index;
use crate::format::catalog::GroupRecord;
use crate::{Cursor, CursorBuffers, Key, KeyRef, Result};

/// A locality group: the sorted entries of some families, stored apart from the others.
///
/// It is cheap to clone, and keeps its file open.
#[derive(Clone)]
pub struct Group(pub(super) Arc<OpenGroup>);

pub(super) struct OpenGroup {
    pub file: Arc<BlockFile>,
    pub record: GroupRecord,
    pub index: Index,
}

impl Group {
    /// The name, which the default group lacks.
    pub fn name(&self) -> Option<&str> {
        self.0.record.name.as_deref()
    }

    /// The number of entries in each family, or `None` for a default group with over 1,001 families.
    pub fn families(&self) -> Option<&BTreeMap<Vec<u8>, u64>> {
        self.0.record.families.as_ref()
    }

    /// The smallest key, unless the group is empty. Nothing is read.
    pub fn first_key(&self) -> Option<KeyRef<'_>> {
        self.0.record.first_key.as_ref().map(Key::as_ref)
    }

    /// The largest key, unless the group is empty. Nothing is read.
    pub fn last_key(&self) -> Option<KeyRef<'_>> {
        self.0.index.last_key()
    }

    /// The number of data blocks.
    pub fn blocks(&self) -> usize {
        self.0.record.blocks
    }

    /// The height of the index tree.
    pub fn index_levels(&self) -> usize {
        self.0.index.levels
    }

    /// A cursor that is on no entry yet. Making one reads and allocates nothing.
    #[inline]
    pub fn cursor(&self) -> Cursor {
        self.cursor_with(CursorBuffers::default())
    }

    /// As [`cursor`](Self::cursor), reusing what [`Cursor::into_buffers`] has kept.
    #[inline]
    pub fn cursor_with(&self, buffers: CursorBuffers) -> Cursor {
        Cursor::new(self.clone(), buffers)
    }

    /// The offset in the file of the data block in which a seek to `key` would start, or the end of
    /// the group's last block if `key` is beyond it. The difference of two estimates a range's size.
    ///
    /// # Errors
    /// If the index, which is all that this reads, is damaged or cannot be read.
    pub fn approximate_offset(&self, key: KeyRef<'_>) -> Result<u64> {
        let OpenGroup { file, index, .. } = &*self.0;
        Ok(match index.find(file, &key)? {
            Some(position) => index.block(position).region.offset,
            None => index.last(file)?.map_or(0, |last| index.block(last).region.end()),
        })
    }
}

impl Drop for OpenGroup {
    fn drop(&mut self) {
        if let Some(cache) = &self.file.cache {
            let blocks = self.index.loaded_leaves().flat_map(|leaf| &leaf.children);
            blocks.for_each(|block| cache.remove(block.region.offset));
        }
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Group");
        fields.field("file", &self.0.file.name).field("name", &self.name()).finish_non_exhaustive()
    }
}
