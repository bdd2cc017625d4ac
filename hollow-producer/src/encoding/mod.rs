//! The primitives that blobs are made of.

mod bits;
mod hash;
mod input;
mod ordinal_set;
mod output;

use std::sync::LazyLock;

use hashbrown::DefaultHashBuilder;

pub(crate) use bits::{Bits, mask, width_of};
pub(crate) use hash::{bucket_count, key_hash, mix, murmur};
pub(crate) use input::Input;
pub(crate) use ordinal_set::OrdinalSet;
pub(crate) use output::Output;

/// For tables in memory. Seeded at random, so that no dataset can be made to collide.
pub(crate) static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);

#[inline]
pub(crate) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[inline]
pub(crate) fn unzigzag(stored: u64) -> i64 {
    (stored >> 1) as i64 ^ -((stored & 1) as i64)
}

/// Seven bits a byte, most significant first, with the top bit set on all but the last.
pub(crate) fn varint(value: u64) -> impl Iterator<Item = u8> {
    let groups = width_of(value).div_ceil(7).max(1);
    (0..groups).rev().map(move |group| {
        let more = if group == 0 { 0 } else { 0x80 };
        (value >> (7 * group)) as u8 & 0x7f | more
    })
}
