//! A locality group's index, as a flat list of leaves that are loaded on first use.

use std::sync::OnceLock;

use super::file::BlockFile;
use crate::error::ensure;
use crate::format::node::{Child, Node};
use crate::format::{Input, Region};
use crate::{KeyRef, Result};

/// A data block's place in the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    leaf: usize,
    slot: usize,
}

#[derive(Debug)]
pub(crate) struct Index {
    /// The level above the leaves, joined into one node; `None` when the root is the only leaf.
    directory: Option<Node>,
    leaves: Box<[OnceLock<Node>]>,
    pub levels: usize,
}

impl Index {
    /// Reads the levels above the leaves, which are a tiny part of any real index. `bytes_read`
    /// adds them up over the groups of a file, to hold them all to the limit of one block.
    pub(crate) fn open(file: &BlockFile, root: Node, bytes_read: &mut u64) -> Result<Self> {
        let levels = root.header.level + 1;
        if levels == 1 || root.children.is_empty() {
            let leaves = (!root.children.is_empty()).then(|| root.into()).into_iter().collect();
            return Ok(Self { directory: None, leaves, levels });
        }
        let mut directory = root;
        while directory.header.level > 1 {
            let offset = directory.children[0].region.offset;
            *bytes_read +=
                directory.children.iter().map(|c| u64::from(c.region.raw_bytes)).sum::<u64>();
            file.ensure_within_limit(offset, *bytes_read)?;
            let nodes =
                (0..directory.children.len()).map(|slot| read_child(file, &directory, slot));
            let nodes = nodes.collect::<Result<Vec<_>>>()?;
            directory = Node::concatenate(nodes).map_err(file.damaged(offset))?;
        }
        let leaves = directory.children.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { directory: Some(directory), leaves, levels })
    }

    #[inline]
    fn leaf(&self, file: &BlockFile, leaf: usize) -> Result<&Node> {
        match self.leaves[leaf].get() {
            Some(node) => Ok(node),
            None => self.load_leaf(file, leaf),
        }
    }

    #[cold]
    fn load_leaf(&self, file: &BlockFile, leaf: usize) -> Result<&Node> {
        let directory = self.directory.as_ref().expect("a root is always loaded");
        let node = read_child(file, directory, leaf)?;
        Ok(self.leaves[leaf].get_or_init(|| node))
    }

    #[inline]
    fn leaf_at(&self, position: Position) -> &Node {
        self.leaves[position.leaf].get().expect("a position comes from a loaded leaf")
    }

    #[inline]
    pub(crate) fn block(&self, position: Position) -> Child {
        self.leaf_at(position).children[position.slot]
    }

    /// No key of the block is above this one, and no key of a later block is below it.
    #[inline]
    pub(crate) fn key(&self, position: Position) -> KeyRef<'_> {
        self.leaf_at(position).key(position.slot)
    }

    /// The first block that can hold a key at or after `target`.
    #[inline]
    pub(crate) fn find(&self, file: &BlockFile, target: &KeyRef<'_>) -> Result<Option<Position>> {
        let leaf = self.directory.as_ref().map_or(0, |directory| directory.find(target));
        if leaf == self.leaves.len() {
            return Ok(None);
        }
        let node = self.leaf(file, leaf)?;
        let slot = node.find(target);
        Ok((slot < node.children.len()).then_some(Position { leaf, slot }))
    }

    pub(crate) fn first(&self, file: &BlockFile) -> Result<Option<Position>> {
        self.start_of(file, 0)
    }

    pub(crate) fn last(&self, file: &BlockFile) -> Result<Option<Position>> {
        self.end_before(file, self.leaves.len())
    }

    pub(crate) fn next(&self, file: &BlockFile, position: Position) -> Result<Option<Position>> {
        let slot = position.slot + 1;
        if slot < self.leaf_at(position).children.len() {
            return Ok(Some(Position { slot, ..position }));
        }
        self.start_of(file, position.leaf + 1)
    }

    pub(crate) fn previous(
        &self,
        file: &BlockFile,
        position: Position,
    ) -> Result<Option<Position>> {
        match position.slot.checked_sub(1) {
            Some(slot) => Ok(Some(Position { slot, ..position })),
            None => self.end_before(file, position.leaf),
        }
    }

    fn start_of(&self, file: &BlockFile, leaf: usize) -> Result<Option<Position>> {
        if leaf == self.leaves.len() {
            return Ok(None);
        }
        self.leaf(file, leaf)?;
        Ok(Some(Position { leaf, slot: 0 }))
    }

    fn end_before(&self, file: &BlockFile, leaf: usize) -> Result<Option<Position>> {
        let Some(leaf) = leaf.checked_sub(1) else { return Ok(None) };
        Ok(Some(Position { leaf, slot: self.leaf(file, leaf)?.children.len() - 1 }))
    }

    /// Whether the leaf tells Accumulo's reader the truth about the block with that number.
    pub(crate) fn leaf_header_is_right(&self, position: Position, number: usize) -> bool {
        let header = self.leaf_at(position).header;
        header.blocks_before + position.slot == number
            && header.has_next == (position.leaf + 1 < self.leaves.len())
    }

    pub(crate) fn last_key(&self) -> Option<KeyRef<'_>> {
        self.directory.as_ref().or_else(|| self.leaves.first()?.get())?.last_key()
    }

    pub(crate) fn loaded_leaves(&self) -> impl Iterator<Item = &Node> {
        self.leaves.iter().filter_map(OnceLock::get)
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        let nodes = self.loaded_leaves().chain(&self.directory);
        size_of_val(&*self.leaves) + nodes.map(Node::memory_bytes).sum::<usize>()
    }
}

fn read_child(file: &BlockFile, parent: &Node, slot: usize) -> Result<Node> {
    let Region { offset, .. } = parent.children[slot].region;
    let raw = file.read_block(parent.children[slot].region, file.codec)?;
    let parse = || {
        // Nodes are written in order, so none is reached twice.
        let earlier = slot.checked_sub(1).map_or(0, |slot| parent.children[slot].region.end());
        ensure(earlier <= offset, "index nodes overlap")?;
        let node = Node::parse(&mut Input::new(&raw))?;
        ensure(node.header.level + 1 == parent.header.level, "an index node has the wrong level")?;
        ensure(node.last_key() == Some(parent.key(slot)), "an index node is not its parent's")?;
        Ok(node)
    };
    parse().map_err(file.damaged(offset))
}
