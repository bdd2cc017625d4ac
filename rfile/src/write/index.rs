//! Building a locality group's index tree from the bottom up.

use std::io::{self, Write};

use super::sink::Sink;
use crate::format::Region;
use crate::format::node::{NodeBuilder, NodeHeader};

#[derive(Debug, Default)]
struct Level {
    node: NodeBuilder,
    blocks_before: usize,
}

/// Holds the open node of each level. A full node is written only when another entry comes, since
/// its header says whether one does.
#[derive(Debug)]
pub(crate) struct IndexBuilder {
    levels: Vec<Level>,
    node_size_bytes: usize,
    pub blocks: usize,
}

impl IndexBuilder {
    pub(crate) fn new(node_size_bytes: usize) -> Self {
        Self { levels: vec![Level::default()], node_size_bytes, blocks: 0 }
    }

    pub(crate) fn add_block(
        &mut self,
        sink: &mut Sink<impl Write>,
        full_key: &[u8],
        entries: u32,
        region: Region,
    ) -> io::Result<()> {
        self.make_room(sink, 0, self.blocks)?;
        self.levels[0].node.push(full_key, entries, region);
        self.blocks += 1;
        Ok(())
    }

    /// Prepares `level` for an entry that covers the data blocks from `first_block` on.
    fn make_room(
        &mut self,
        sink: &mut Sink<impl Write>,
        level: usize,
        first_block: usize,
    ) -> io::Result<()> {
        if level == self.levels.len() {
            self.levels.push(Level::default());
        }
        let node = &self.levels[level].node;
        if node.count() >= 2 && node.size_bytes() > self.node_size_bytes {
            self.write_node(sink, level, true)?;
            self.levels[level].blocks_before = first_block;
        }
        Ok(())
    }

    fn write_node(
        &mut self,
        sink: &mut Sink<impl Write>,
        level: usize,
        has_next: bool,
    ) -> io::Result<()> {
        let Level { node, blocks_before } = &mut self.levels[level];
        let (header, last_key) = (
            NodeHeader { level, blocks_before: *blocks_before, has_next },
            node.last_key().to_vec(),
        );
        let mut raw = Vec::new();
        node.finish(header, &mut raw);
        let region = sink.write_block(&raw)?;
        self.make_room(sink, level + 1, header.blocks_before)?;
        self.levels[level + 1].node.push(&last_key, 0, region);
        Ok(())
    }

    /// Writes every open node but the root, which goes in `out`. The builder starts afresh.
    pub(crate) fn finish(
        &mut self,
        sink: &mut Sink<impl Write>,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        let mut level = 0;
        // Writing a node can add a level.
        while level + 1 < self.levels.len() {
            self.write_node(sink, level, false)?;
            level += 1;
        }
        self.levels[level].node.finish(NodeHeader { level, ..NodeHeader::default() }, out);
        *self = Self::new(self.node_size_bytes);
        Ok(())
    }
}
