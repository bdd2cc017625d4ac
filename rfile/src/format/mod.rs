//! The bytes of an RFile: each module encodes and parses one structure, and does no I/O.

pub(crate) mod block;
pub(crate) mod catalog;
pub(crate) mod entry;
mod input;
pub(crate) mod node;
mod output;
pub(crate) mod seal;
pub(crate) mod tail;

pub(crate) use input::Input;
pub(crate) use output::Output;

/// The largest block that the writer makes, and that the reader accepts by default: 1 GiB.
pub const MAX_BLOCK_BYTES: usize = 1 << 30;

/// The most bytes that a key and its value may have together: 256 MiB.
pub const MAX_ENTRY_BYTES: usize = 1 << 28;

/// Where a block lies in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Region {
    pub offset: u64,
    pub stored_bytes: u32,
    pub raw_bytes: u32,
}

impl Region {
    pub(crate) fn end(self) -> u64 {
        self.offset + u64::from(self.stored_bytes)
    }
}
