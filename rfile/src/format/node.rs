//! Index nodes. An entry holds a key that no key of its child exceeds, and the child's place.
//!
//! ```text
//! level, data blocks before this node, has-next flag   (from index version 6)
//! count, the offset of each entry, their total length  (version 3 has only the count)
//! each entry: full key, entries in the data block, region (from version 6)
//! ```

use super::{Input, Output, Region};
use crate::KeyRef;
use crate::bytes::{compare_after, leading_word, shared_prefix};
use crate::error::{Damage, Parsed, ensure};

/// What an index entry points to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Child {
    pub region: Region,
    /// The number of entries in a data block, and 0 for an index node.
    pub entries: u32,
    key_start: u32,
}

/// A node's place in its tree. Accumulo's reader steers by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct NodeHeader {
    pub level: usize,
    pub blocks_before: usize,
    pub has_next: bool,
}

/// A node, laid out for searching.
#[derive(Debug, Default)]
pub(crate) struct Node {
    pub header: NodeHeader,
    pub children: Vec<Child>,
    keys: Vec<u8>,
    /// What all the rows start with.
    row_prefix: Vec<u8>,
    /// The eight bytes of each row after that, which settle most of a search in few cache lines.
    row_words: Vec<u64>,
}

impl Node {
    pub(crate) fn parse(input: &mut Input<'_>) -> Parsed<Self> {
        let (level, blocks_before, has_next) = (input.length()?, input.length()?, input.bool()?);
        let node = Self::parse_entries(input, true, Input::region)?;
        Ok(Self { header: NodeHeader { level, blocks_before, has_next }, ..node })
    }

    /// Parses the single-level index of versions 3 and 4, whose blocks are listed elsewhere.
    pub(crate) fn parse_flat(
        input: &mut Input<'_>,
        version: i32,
        blocks: &[Region],
    ) -> Parsed<Self> {
        let mut blocks = blocks.iter().copied();
        Self::parse_entries(input, version == 4, |_| {
            blocks.next().ok_or(Damage("the index has more blocks than the file"))
        })
    }

    fn parse_entries<'a>(
        input: &mut Input<'a>,
        has_offsets: bool,
        mut region: impl FnMut(&mut Input<'a>) -> Parsed<Region>,
    ) -> Parsed<Self> {
        const SMALLEST_ENTRY_BYTES: usize = 10;
        let count = input.length()?;
        ensure(count <= input.rest().len() / SMALLEST_ENTRY_BYTES, "an index node is cut short")?;
        if has_offsets {
            input.bytes(4 * count + 4)?;
        }
        let mut node = Self { children: Vec::with_capacity(count), ..Self::default() };
        for _ in 0..count {
            let encoded = input.rest();
            input.full_key()?;
            let encoded = &encoded[..encoded.len() - input.rest().len()];
            let (entries, key_start) = (input.length()? as u32, node.keys.len() as u32);
            node.children.push(Child { region: region(input)?, entries, key_start });
            node.keys.extend_from_slice(encoded);
        }
        node.prepare_search()
    }

    /// Joins the nodes of one level into one.
    pub(crate) fn concatenate(nodes: impl IntoIterator<Item = Self>) -> Parsed<Self> {
        let mut joined = Self::default();
        for node in nodes {
            let shift = joined.keys.len() as u32;
            let moved = |child: &Child| Child { key_start: child.key_start + shift, ..*child };
            joined.children.extend(node.children.iter().map(moved));
            joined.keys.extend_from_slice(&node.keys);
            joined.header.level = node.header.level;
        }
        joined.prepare_search()
    }

    fn prepare_search(mut self) -> Parsed<Self> {
        self.keys.shrink_to_fit();
        let Some(last) = self.last_key() else { return Ok(self) };
        let prefix = last.row[..shared_prefix(self.key(0).row, last.row)].to_vec();
        let mut words = Vec::with_capacity(self.children.len());
        for index in 0..self.children.len() {
            let row = self.key(index).row;
            ensure(shared_prefix(row, &prefix) == prefix.len(), "the index is out of order")?;
            words.push(leading_word(&row[prefix.len()..]));
        }
        ensure(words.is_sorted(), "the index is out of order")?;
        Ok(Self { row_prefix: prefix, row_words: words, ..self })
    }

    #[inline]
    pub(crate) fn key(&self, index: usize) -> KeyRef<'_> {
        self.key_of(&self.children[index])
    }

    pub(crate) fn last_key(&self) -> Option<KeyRef<'_>> {
        self.children.last().map(|child| self.key_of(child))
    }

    #[inline]
    fn key_of(&self, child: &Child) -> KeyRef<'_> {
        let mut input = Input::new(&self.keys[child.key_start as usize..]);
        input.full_key().expect("the key was parsed before")
    }

    /// The index of the first entry whose key is at least `target`, or the number of entries.
    #[inline]
    pub(crate) fn find(&self, target: &KeyRef<'_>) -> usize {
        let shared = shared_prefix(target.row, &self.row_prefix);
        if shared < self.row_prefix.len() {
            let is_before = compare_after(target.row, &self.row_prefix, shared).is_lt();
            return if is_before { 0 } else { self.children.len() };
        }
        let word = leading_word(&target.row[shared..]);
        let start = self.row_words.partition_point(|&other| other < word);
        if self.row_words.get(start) != Some(&word) {
            return start;
        }
        let ties = self.row_words[start..].partition_point(|&other| other == word);
        let tied = &self.children[start..start + ties];
        start + tied.partition_point(|child| self.key_of(child) < *target)
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        let per_child = size_of::<Child>() + size_of::<u64>();
        self.children.len() * per_child + self.keys.len() + self.row_prefix.len()
    }
}

/// Encodes the nodes of one level, one after another.
#[derive(Debug, Default)]
pub(crate) struct NodeBuilder {
    offsets: Vec<u8>,
    entries: Vec<u8>,
    last_key: std::ops::Range<usize>,
}

impl NodeBuilder {
    pub(crate) fn push(&mut self, full_key: &[u8], entries: u32, region: Region) {
        self.offsets.put_length(self.entries.len());
        self.last_key = self.entries.len()..self.entries.len() + full_key.len();
        self.entries.extend_from_slice(full_key);
        self.entries.put_length(entries as usize);
        self.entries.put_region(region);
    }

    pub(crate) fn count(&self) -> usize {
        self.offsets.len() / 4
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.offsets.len() + self.entries.len()
    }

    pub(crate) fn last_key(&self) -> &[u8] {
        &self.entries[self.last_key.clone()]
    }

    /// Moves the node into `out`, leaving the builder empty.
    pub(crate) fn finish(&mut self, header: NodeHeader, out: &mut Vec<u8>) {
        out.put_length(header.level);
        out.put_length(header.blocks_before);
        out.push(header.has_next.into());
        out.put_length(self.count());
        out.append(&mut self.offsets);
        out.put_length(self.entries.len());
        out.append(&mut self.entries);
    }
}
