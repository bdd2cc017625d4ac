//! The seal: the meta block that marks a file as having checksums and restart points.
//!
//! It lies just before the meta index, uncompressed. Integers are little-endian.
//!
//! ```text
//! offset  size  field
//!      0     8  "STRATAL\0"
//!      8     4  version
//!     12     4  CRC-32 of bytes 0 .. 12 and of everything from the seal's end to the file's
//! ```
//!
//! In a sealed file, four bytes that no index mentions follow every other block: the CRC-32 of its
//! stored bytes, mixed with its offset so that a block in the wrong place fails too.

use crate::error::{Parsed, ensure};

pub(crate) const SEAL_BLOCK: &str = "stratal.seal";
pub(crate) const FILTER_BLOCK: &str = "stratal.filter";
pub(crate) const SEAL_BYTES: usize = 16;
pub(crate) const CHECKSUM_BYTES: usize = 4;
pub(crate) const VERSION: u32 = 1;

const MAGIC: &[u8; 8] = b"STRATAL\0";

pub(crate) type Seal = [u8; SEAL_BYTES];

pub(crate) fn encode(version: u32, tail: &[u8]) -> Seal {
    let mut seal = [0; SEAL_BYTES];
    seal[..8].copy_from_slice(MAGIC);
    seal[8..12].copy_from_slice(&version.to_le_bytes());
    let mut crc = crc32fast::Hasher::new();
    crc.update(&seal[..12]);
    crc.update(tail);
    seal[12..].copy_from_slice(&crc.finalize().to_le_bytes());
    seal
}

pub(crate) fn has_magic(seal: &Seal) -> bool {
    seal.starts_with(MAGIC)
}

/// Checks the tail against its seal, and returns the seal's version.
pub(crate) fn check(seal: &Seal, tail: &[u8]) -> Parsed<u32> {
    let version = u32::from_le_bytes(seal.as_chunks().0[2]);
    ensure(*seal == encode(version, tail), "the end of the file fails its checksum")?;
    Ok(version)
}

pub(crate) fn block_checksum(stored: &[u8], offset: u64) -> [u8; CHECKSUM_BYTES] {
    let place = (offset.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
    (crc32fast::hash(stored) ^ place).to_le_bytes()
}
