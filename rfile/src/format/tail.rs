//! The end of a file, from which everything else is found.
//!
//! ```text
//! meta index  count; for each meta block "data:" and its name, its codec, its region
//! crypto      32-bit length, parameters                            (container 3 only)
//! trailer     offset of the meta index, offset of the crypto part  (the latter in 3 only)
//!             16-bit major and minor version, magic
//! ```

use super::{Input, Output, Region};
use crate::Container;
use crate::error::{Damage, Parsed};

/// Starts and ends every file.
pub(crate) const MAGIC: [u8; 16] = 0xd111_d368_91b5_d7b6_39df_4140_92ba_e150_u128.to_be_bytes();
pub(crate) const MAX_TRAILER_BYTES: usize = 36;

const NAME_PREFIX: &str = "data:";
const UNENCRYPTED: &[u8] = b"U+1F47B";

/// A named block.
#[derive(Debug)]
pub(crate) struct MetaBlock {
    pub name: String,
    pub codec: String,
    pub region: Region,
}

/// Encodes a tail that will start at `offset`.
pub(crate) fn encode(blocks: &[MetaBlock], offset: u64, container: Container) -> Vec<u8> {
    let mut out = Vec::new();
    out.put_container_varint(blocks.len() as u64);
    for block in blocks {
        out.put_container_string(&format!("{NAME_PREFIX}{}", block.name));
        out.put_container_string(&block.codec);
        out.put_region(block.region);
    }
    let crypto_offset = offset + out.len() as u64;
    match container {
        Container::V1 => out.extend_from_slice(&offset.to_be_bytes()),
        Container::V3 => {
            out.put_length(UNENCRYPTED.len());
            out.extend_from_slice(UNENCRYPTED);
            out.extend_from_slice(&offset.to_be_bytes());
            out.extend_from_slice(&crypto_offset.to_be_bytes());
        }
    }
    out.extend_from_slice(&container.major_version().to_be_bytes());
    out.extend_from_slice(&[0, 0]);
    out.extend_from_slice(&MAGIC);
    out
}

/// The container's major version and the bytes before it, if `end` ends as an RFile does.
pub(crate) fn split_version(end: &[u8]) -> Option<(&[u8], u16)> {
    let (before, &[high, low, _, _]) = end.strip_suffix(&MAGIC)?.split_last_chunk()?;
    Some((before, u16::from_be_bytes([high, low])))
}

/// The offsets of the meta index and of the crypto part, which end `before_version`.
pub(crate) fn parse_offsets(
    before_version: &[u8],
    container: Container,
) -> Parsed<(u64, Option<u64>)> {
    let has_crypto = container == Container::V3;
    let start = before_version.len().saturating_sub(if has_crypto { 16 } else { 8 });
    let mut input = Input::new(&before_version[start..]);
    Ok((input.u64()?, has_crypto.then(|| input.u64()).transpose()?))
}

pub(crate) fn parse_meta_index(bytes: &[u8]) -> Parsed<Vec<MetaBlock>> {
    let mut input = Input::new(bytes);
    let count: usize = input.container_varint()?;
    let block = |_| {
        let name = input.container_string()?.strip_prefix(NAME_PREFIX);
        let name = name.ok_or(Damage("a meta block's name lacks its prefix"))?.to_owned();
        Ok(MetaBlock { name, codec: input.container_string()?.to_owned(), region: input.region()? })
    };
    (0..count).map(block).collect()
}

pub(crate) fn is_encrypted(crypto: &[u8]) -> Parsed<bool> {
    Ok(Input::new(crypto).sized_bytes()? != UNENCRYPTED)
}
