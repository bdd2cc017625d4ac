//! Comparing and copying the short byte strings of keys, for which a call to `memcmp` or `memcpy`
//! costs more than the work.

use std::cmp::Ordering;

/// The length of the longest common prefix.
#[inline(always)]
pub(crate) fn shared_prefix(a: &[u8], b: &[u8]) -> usize {
    let limit = a.len().min(b.len());
    let (a, b) = (&a[..limit], &b[..limit]);
    if limit < 8 {
        return a.iter().zip(b).take_while(|(a, b)| a == b).count();
    }
    let mut at = 0;
    loop {
        let difference = word_at(a, at) ^ word_at(b, at);
        if difference != 0 {
            return at + difference.trailing_zeros() as usize / 8;
        }
        if at + 8 == limit {
            return limit;
        }
        // The last word overlaps the one before it.
        at = (at + 8).min(limit - 8);
    }
}

#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..at + 8].try_into().expect("eight bytes"))
}

/// The order of two strings whose longest common prefix is known.
#[inline(always)]
pub(crate) fn compare_after(a: &[u8], b: &[u8], shared: usize) -> Ordering {
    match (a.get(shared), b.get(shared)) {
        (Some(a), Some(b)) => a.cmp(b),
        _ => a.len().cmp(&b.len()),
    }
}

#[inline(always)]
pub(crate) fn compare_bytes(a: &[u8], b: &[u8]) -> Ordering {
    compare_after(a, b, shared_prefix(a, b))
}

/// The first eight bytes, padded with zeros, as a number that never contradicts the strings' order.
#[inline]
pub(crate) fn leading_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(word) => u64::from_be_bytes(*word),
        None => (0..8).fold(0, |word, at| word << 8 | u64::from(*bytes.get(at).unwrap_or(&0))),
    }
}

/// A byte string whose tail is replaced often.
#[derive(Clone, Debug, Default)]
pub(crate) struct Field {
    /// Longer than `len`, so that a short tail can be copied as one fixed-size move.
    room: Vec<u8>,
    len: usize,
}

impl Field {
    const MOVE_BYTES: usize = 16;

    #[inline(always)]
    pub(crate) fn get(&self) -> &[u8] {
        &self.room[..self.len]
    }

    /// Keeps the first `keep` bytes and appends the first `count` of `source`.
    #[inline(always)]
    pub(crate) fn replace_tail(&mut self, keep: usize, source: &[u8], count: usize) {
        let target = self.room.get_mut(keep..keep + Self::MOVE_BYTES);
        match (target, source.first_chunk::<{ Self::MOVE_BYTES }>()) {
            (Some(target), Some(chunk)) if count <= Self::MOVE_BYTES => {
                target.copy_from_slice(chunk);
            }
            _ if count == 0 => {}
            _ => self.copy_exactly(keep, &source[..count]),
        }
        self.len = keep + count;
    }

    /// Inlined, this would be merged with the fixed-size move into one call of `memcpy`.
    #[inline(never)]
    fn copy_exactly(&mut self, keep: usize, tail: &[u8]) {
        let end = keep + tail.len();
        if self.room.len() < end + Self::MOVE_BYTES {
            self.room.resize(end + 2 * Self::MOVE_BYTES, 0);
        }
        self.room[keep..end].copy_from_slice(tail);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comparison_agrees_with_slices() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let a: Vec<u8> = (0..random.usize(..30)).map(|_| random.u8(0x7f..=0x80)).collect();
            let mut b = a[..random.usize(..=a.len())].to_vec();
            b.extend((0..random.usize(..12)).map(|_| random.u8(0x7f..=0x80)));
            assert_eq!(compare_bytes(&a, &b), a.cmp(&b), "{a:?} {b:?}");
            assert!(a > b || leading_word(&a) <= leading_word(&b), "{a:?} {b:?}");
        }
    }
}
