//! The two meta blocks that every file has: `RFile.index`, which lists the locality groups, and
//! `BCFile.index`, which names the codec of the data and index blocks.

use std::collections::BTreeMap;

use super::node::Node;
use super::{Input, Output, Region};
use crate::error::{Damage, Parsed, ensure};
use crate::{Codec, Key};

pub(crate) const GROUPS_BLOCK: &str = "RFile.index";
pub(crate) const CODEC_BLOCK: &str = "BCFile.index";
pub(crate) const READABLE_VERSIONS: [i32; 5] = [3, 4, 6, 7, 8];

const MAGIC: i32 = 0x2063_7474;
const WRITTEN_VERSION: i32 = 8;
const UNTRACKED: i32 = -1;

/// What the catalog says of a locality group, apart from its index.
#[derive(Debug, Default)]
pub(crate) struct GroupRecord {
    /// `None` for the default group.
    pub name: Option<String>,
    /// The entries of each family; `None` if the default group met too many to track.
    pub families: Option<BTreeMap<Vec<u8>, u64>>,
    pub first_key: Option<Key>,
    pub blocks: usize,
}

impl GroupRecord {
    /// The root node of the group's index must follow.
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        out.push(self.name.is_none().into());
        self.name.iter().for_each(|name| out.put_java_string(name));
        let count = self.families.as_ref().map_or(UNTRACKED, |families| families.len() as i32);
        out.extend_from_slice(&count.to_be_bytes());
        for (family, entries) in self.families.iter().flatten() {
            out.put_length(family.len());
            out.extend_from_slice(family);
            out.extend_from_slice(&entries.to_be_bytes());
        }
        out.push(self.first_key.is_some().into());
        self.first_key.iter().for_each(|key| out.put_full_key(key.as_ref()));
        out.put_length(self.blocks);
    }

    fn parse(input: &mut Input<'_>, version: i32, regions: &[Region]) -> Parsed<(Self, Node)> {
        let name = if input.bool()? { None } else { Some(input.java_string()?) };
        let first_block = if version < 8 { input.i32()? } else { 0 };
        let families = match input.i32()? {
            UNTRACKED if name.is_none() => None,
            ..0 => return Err(Damage("a locality group does not list its families")),
            count => {
                let family = |_| Ok((input.sized_bytes()?.to_vec(), input.u64()?));
                Some((0..count).map(family).collect::<Parsed<_>>()?)
            }
        };
        let first_key = if input.bool()? { Some(input.full_key()?.to_key()) } else { None };
        let (blocks, root) = if version >= 6 {
            (input.length()?, Node::parse(input)?)
        } else {
            let own = regions.get(first_block as usize..).unwrap_or_default();
            let root = Node::parse_flat(input, version, own)?;
            (root.children.len(), root)
        };
        let is_empty = first_key.is_none();
        let agrees = is_empty == root.children.is_empty() && is_empty == (blocks == 0);
        ensure(agrees, "a locality group is both empty and not")?;
        Ok((Self { name, families, first_key, blocks }, root))
    }
}

/// `records` is the encoded groups, each with its root node.
pub(crate) fn encode_groups(count: usize, records: &[u8]) -> Vec<u8> {
    const NO_SAMPLE: u8 = 0;
    let mut out = [MAGIC, WRITTEN_VERSION, count as i32].map(i32::to_be_bytes).concat();
    out.extend_from_slice(records);
    out.push(NO_SAMPLE);
    out
}

pub(crate) fn parse_version(input: &mut Input<'_>) -> Parsed<i32> {
    ensure(input.i32()? == MAGIC, "the list of locality groups lacks its magic number")?;
    input.i32()
}

/// Parses what follows the version, and leaves any sample unread.
pub(crate) fn parse_groups(
    input: &mut Input<'_>,
    version: i32,
    regions: &[Region],
) -> Parsed<Vec<(GroupRecord, Node)>> {
    (0..input.length()?).map(|_| GroupRecord::parse(input, version, regions)).collect()
}

pub(crate) fn encode_codec(codec: Codec) -> Vec<u8> {
    let mut out = Vec::new();
    out.put_container_string(codec.name());
    out.put_container_varint(0);
    out
}

/// The codec's name, and the list of data blocks that index versions 3 and 4 rely on.
pub(crate) fn parse_codec(bytes: &[u8]) -> Parsed<(&str, Vec<Region>)> {
    let mut input = Input::new(bytes);
    let name = input.container_string()?;
    let count: usize = input.container_varint()?;
    Ok((name, (0..count).map(|_| input.region()).collect::<Parsed<_>>()?))
}
