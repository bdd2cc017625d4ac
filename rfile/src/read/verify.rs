//! Checking a whole file.

use std::collections::{BTreeMap, HashSet};

use super::file::BlockFile;
use super::group::OpenGroup;
use super::index::Position;
use crate::error::{Parsed, ensure};
use crate::format::tail::MAGIC;
use crate::{ColumnHash, Cursor, Group, Key, Reader, Result};

/// What [`Reader::verify`] went through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// The number of entries, delete markers included.
    pub entries: u64,
    /// The number of data blocks.
    pub data_blocks: u64,
    /// Without checksums, damage that leaves the file well-formed goes unnoticed.
    pub has_checksums: bool,
}

impl Reader {
    /// Reads the whole file afresh, past any cache, and checks its checksums, the order of its
    /// keys, and that the index, the family counts and the filter agree with the entries.
    ///
    /// # Errors
    /// The first damage that it finds, or a failed read.
    pub fn verify(&self) -> Result<Verified> {
        self.verify_with_progress(|_| {})
    }

    /// As [`verify`](Self::verify), reporting after each block how far into the file it is.
    ///
    /// # Errors
    /// The first damage that it finds, or a failed read.
    pub fn verify_with_progress(&self, mut on_progress: impl FnMut(u64)) -> Result<Verified> {
        let reader = Self::read_structure(self.0.file.uncached(), self.has_checksums())?;
        let file = &*reader.0.file;
        let mut start = [0; MAGIC.len()];
        file.read(&mut start, 0)?;
        ensure(start == MAGIC, "the file does not start with its magic number")
            .map_err(file.damaged(0))?;
        reader.meta_block_names().try_for_each(|name| reader.meta_block(name).map(drop))?;

        let mut verified = Verified { has_checksums: file.is_sealed, ..Verified::default() };
        for group in reader.groups() {
            let mut check = GroupCheck::new(&reader, group);
            let mut position = group.0.index.first(file)?;
            while let Some(at) = position {
                verified.entries += check.block(at)?;
                on_progress(group.0.index.block(at).region.end());
                position = group.0.index.next(file, at)?;
            }
            check.totals().map_err(reader.damaged_catalog())?;
            verified.data_blocks += check.blocks as u64;
        }
        families_are_disjoint(reader.groups()).map_err(reader.damaged_catalog())?;
        on_progress(file.size_bytes);
        Ok(verified)
    }
}

struct GroupCheck<'a> {
    reader: &'a Reader,
    file: &'a BlockFile,
    group: &'a Group,
    cursor: Cursor,
    blocks: usize,
    /// No key that is still to come may be below this one.
    floor: Key,
    /// The entries of each family that have not been met yet.
    unseen: Option<BTreeMap<Vec<u8>, u64>>,
}

impl<'a> GroupCheck<'a> {
    fn new(reader: &'a Reader, group: &'a Group) -> Self {
        let OpenGroup { file, record, .. } = &*group.0;
        let (floor, unseen) =
            (record.first_key.clone().unwrap_or_default(), record.families.clone());
        Self { reader, file, group, cursor: group.cursor(), blocks: 0, floor, unseen }
    }

    /// Returns the number of entries.
    fn block(&mut self, position: Position) -> Result<u64> {
        let index = &self.group.0.index;
        let child = index.block(position);
        let damaged = self.file.damaged(child.region.offset);
        let require = |holds, otherwise| ensure(holds, otherwise).map_err(&damaged);
        require(index.leaf_header_is_right(position, self.blocks), "an index leaf is misplaced")?;
        if self.blocks == 0 {
            self.cursor.seek_first()?;
            require(
                self.cursor.key() == self.floor.as_ref(),
                "the first key is not the listed one",
            )?;
        }
        let mut entries = 0;
        while self.cursor.block_position() == Some(position) {
            let key = self.cursor.key();
            require(key >= self.floor.as_ref(), "the keys are out of order")?;
            require(
                self.reader.may_contain(ColumnHash::new(key.row, key.family, key.qualifier))?,
                "the filter lacks a key",
            )?;
            if let Some(unseen) = &mut self.unseen {
                let left = unseen.get_mut(key.family).filter(|left| **left > 0);
                require(
                    left.map(|left| *left -= 1).is_some(),
                    "a family has more entries than listed",
                )?;
            }
            self.floor.set(key);
            entries += 1;
            self.cursor.advance()?;
        }
        require(entries == u64::from(child.entries), "a block's entries are miscounted")?;
        let order = self.floor.as_ref().cmp(&index.key(position));
        let fits = if self.cursor.is_valid() { order.is_le() } else { order.is_eq() };
        require(fits, "a block's last key disagrees with the index")?;
        self.floor.set(index.key(position));
        self.blocks += 1;
        Ok(entries)
    }

    fn totals(&self) -> Parsed<()> {
        ensure(self.blocks == self.group.blocks(), "a locality group's blocks are miscounted")?;
        let all_seen = self.unseen.iter().flatten().all(|(_, &left)| left == 0);
        ensure(all_seen, "a family has fewer entries than listed")
    }
}

fn families_are_disjoint(groups: &[Group]) -> Parsed<()> {
    let mut seen = HashSet::new();
    let mut used = groups.iter().filter_map(Group::families).flatten().filter(|(_, n)| **n > 0);
    ensure(used.all(|(family, _)| seen.insert(family)), "a family is in two locality groups")
}
