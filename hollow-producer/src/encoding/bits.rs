//! Bit strings: values of 0 to 64 bits laid end to end, low bit first.

use std::ops::Range;

/// The bits that `value` needs.
pub(crate) fn width_of(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// `width` ones.
#[inline]
pub(crate) fn mask(width: u32) -> u64 {
    u64::MAX.unbounded_shr(u64::BITS - width)
}

/// A bit string. A spare word at the end lets every access touch two words, whatever it straddles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Bits(Vec<u64>);

impl Bits {
    pub(crate) fn zeroed(bits: usize) -> Self {
        Self(vec![0; bits.div_ceil(64) + 1])
    }

    pub(crate) fn from_words(mut words: Vec<u64>) -> Self {
        words.reserve_exact(1);
        words.push(0);
        words.shrink_to_fit();
        Self(words)
    }

    pub(crate) fn words(&self) -> &[u64] {
        &self.0[..self.0.len() - 1]
    }

    pub(crate) fn capacity(&self) -> usize {
        self.words().len() * 64
    }

    pub(crate) fn resize(&mut self, bits: usize) {
        self.0.resize(bits.div_ceil(64) + 1, 0);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    /// The value at bit `at`. Past the end everything is zero.
    #[inline]
    pub(crate) fn get(&self, at: usize, mask: u64) -> u64 {
        match self.0.get(at / 64..at / 64 + 2) {
            Some(&[low, high]) => {
                ((u128::from(high) << 64 | u128::from(low)) >> (at % 64)) as u64 & mask
            }
            _ => 0,
        }
    }

    /// Flips the bits of `value` at bit `at`, which stores it if the place was zero.
    #[inline]
    pub(crate) fn xor(&mut self, at: usize, value: u64) {
        if let Some([low, high]) = self.0.get_mut(at / 64..at / 64 + 2) {
            let shifted = u128::from(value) << (at % 64);
            *low ^= shifted as u64;
            *high ^= (shifted >> 64) as u64;
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, at: usize, mask: u64, value: u64) {
        self.xor(at, self.get(at, mask) ^ value);
    }

    /// Copies a run of `source` to bit `at`, where all must be zero.
    pub(crate) fn copy(&mut self, at: usize, source: &Self, run: Range<usize>) {
        let head = (at.next_multiple_of(64) - at).min(run.len());
        self.xor(at, source.get(run.start, mask(head as u32)));
        let (at, from) = (at + head, run.start + head);

        let words = (run.end - from) / 64;
        let target = &mut self.0[at / 64..][..words];
        let whole = &source.0[from / 64..][..words + 1];
        match from % 64 {
            0 => target.copy_from_slice(&whole[..words]),
            shift => {
                for ((word, low), high) in target.iter_mut().zip(whole).zip(&whole[1..]) {
                    *word = low >> shift | high << (64 - shift);
                }
            }
        }

        let (at, from) = (at + words * 64, from + words * 64);
        self.xor(at, source.get(from, mask((run.end - from) as u32)));
    }

    /// Whether the first `bits` bits are the same.
    pub(crate) fn same_prefix(&self, other: &Self, bits: usize) -> bool {
        let (words, rest) = (bits / 64, mask((bits % 64) as u32));
        self.0[..words] == other.0[..words]
            && self.get(words * 64, rest) == other.get(words * 64, rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_round_trips_at_every_offset() {
        for width in 0..=64 {
            for at in 0..128 {
                let value = 0xd6e8_feb8_6659_fd93 & mask(width);
                let mut bits = Bits::from_words(vec![u64::MAX; 4]);
                bits.set(at, mask(width), value);
                assert_eq!(bits.get(at, mask(width)), value);
                let cleared: u32 = bits.words().iter().map(|word| word.count_zeros()).sum();
                assert_eq!(cleared, width - value.count_ones(), "neighbours stay as they were");
            }
        }
    }

    #[test]
    fn a_copy_moves_exactly_its_run() {
        let mut random = fastrand::Rng::with_seed(1);
        let source = Bits::from_words((0..8).map(|_| random.u64(..)).collect());
        for _ in 0..2000 {
            let (at, from, len) =
                (random.usize(..=200), random.usize(..=200), random.usize(..=312));
            let mut target = Bits::zeroed(512);
            target.copy(at, &source, from..from + len);
            for bit in 0..512 {
                let copied = (at..at + len).contains(&bit);
                let expected = if copied { source.get(from + bit - at, 1) } else { 0 };
                assert_eq!(target.get(bit, 1), expected);
            }
        }
    }
}
