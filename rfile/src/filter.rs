//! A split-block Bloom filter over the columns of a file.
//!
//! Its meta block is an array of 32-byte buckets, each eight little-endian words. The high half of
//! a hash picks the bucket and the low half one bit in every word, so a probe reads one cache line.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::MAX_ENTRY_BYTES;
use crate::error::{Parsed, ensure};

const BUCKET_BYTES: usize = 32;

/// Odd multipliers that spread a hash over the words of a bucket, as in Parquet's filters.
const SALTS: [u32; 8] = [
    0x47b6_137b,
    0x4497_4d91,
    0x8824_ad5b,
    0xa2b7_289d,
    0x7054_95c7,
    0x2df1_424b,
    0x9efc_4947,
    0x5c6b_fb31,
];

/// The hash of a row, family and qualifier: compute it once to probe the filters of many files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnHash(u64);

impl ColumnHash {
    /// Hashes a column of a row.
    #[inline]
    pub fn new(row: &[u8], family: &[u8], qualifier: &[u8]) -> Self {
        let mut hash = xxh3_64_with_seed(row, 0);
        if !family.is_empty() {
            hash = xxh3_64_with_seed(family, hash);
        }
        Self(xxh3_64_with_seed(qualifier, hash))
    }

    #[inline]
    fn bucket(self, buckets: usize) -> usize {
        (((self.0 >> 32) * buckets as u64) >> 32) as usize
    }

    #[inline]
    fn bits(self) -> [u32; 8] {
        SALTS.map(|salt| 1 << ((self.0 as u32).wrapping_mul(salt) >> 27))
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
struct Bucket([u32; 8]);

#[derive(Debug)]
pub(crate) struct Filter {
    buckets: Box<[Bucket]>,
}

impl Filter {
    pub(crate) fn encode(hashes: &[ColumnHash], bits_per_column: u8) -> Vec<u8> {
        let bytes = (hashes.len() * usize::from(bits_per_column) / 8).clamp(1, MAX_ENTRY_BYTES);
        let mut encoded = vec![0; bytes.next_multiple_of(BUCKET_BYTES)];
        let (buckets, _) = encoded.as_chunks_mut::<BUCKET_BYTES>();
        for hash in hashes {
            let (words, _) = buckets[hash.bucket(buckets.len())].as_chunks_mut();
            for (word, bit) in words.iter_mut().zip(hash.bits()) {
                *word = (u32::from_le_bytes(*word) | bit).to_le_bytes();
            }
        }
        encoded
    }

    pub(crate) fn parse(encoded: &[u8]) -> Parsed<Self> {
        let (buckets, rest) = encoded.as_chunks::<BUCKET_BYTES>();
        ensure(!buckets.is_empty() && rest.is_empty(), "the filter has a partial bucket")?;
        let buckets = buckets.iter().map(|bucket| {
            let (words, _) = bucket.as_chunks();
            Bucket(std::array::from_fn(|word| u32::from_le_bytes(words[word])))
        });
        Ok(Self { buckets: buckets.collect() })
    }

    #[inline]
    pub(crate) fn may_contain(&self, hash: ColumnHash) -> bool {
        let Bucket(words) = &self.buckets[hash.bucket(self.buckets.len())];
        words.iter().zip(hash.bits()).fold(0, |missing, (word, bit)| missing | (bit & !word)) == 0
    }

    pub(crate) fn memory_bytes(&self) -> usize {
        size_of_val(&*self.buckets)
    }
}
