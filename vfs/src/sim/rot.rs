//! Damage to data at rest.

use fastrand::Rng;

use super::content::SECTOR_BYTES;

/// A way for [`SimDisk::rot`](super::SimDisk::rot) to damage a file, at a place that the seed picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rot {
    /// Flips one bit.
    FlipBit,
    /// Zeroes one 512-byte block.
    ZeroBlock,
    /// Swaps two 512-byte blocks, or the halves of a smaller file.
    SwapBlocks,
    /// Cuts off the end.
    Cut,
    /// Removes the file.
    Remove,
}

impl Rot {
    /// Each kind, for tests that try them in turn.
    pub const ALL: [Self; 5] =
        [Self::FlipBit, Self::ZeroBlock, Self::SwapBlocks, Self::Cut, Self::Remove];

    pub(super) fn apply(self, bytes: &mut Vec<u8>, rng: &mut Rng) {
        let size = bytes.len();
        if size == 0 {
            return;
        }
        let at = rng.usize(..size);
        match self {
            Self::FlipBit => bytes[at] ^= 1 << rng.u8(..8),
            Self::ZeroBlock => {
                let start = at - at % SECTOR_BYTES;
                bytes[start..size.min(start + SECTOR_BYTES)].fill(0);
            }
            Self::SwapBlocks if size >= 2 => {
                let block = SECTOR_BYTES.min(size / 2);
                let second = rng.usize(1..size / block);
                let (before, after) = bytes.split_at_mut(second * block);
                before[rng.usize(..second) * block..][..block].swap_with_slice(&mut after[..block]);
            }
            Self::Cut => bytes.truncate(at),
            Self::SwapBlocks | Self::Remove => {}
        }
    }
}
