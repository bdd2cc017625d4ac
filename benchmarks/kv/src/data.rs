//! The cells, as a function of their number, so that no side has to hold them.

pub const COLUMN: &[u8; 8] = b"contents";
pub const BATCH_CELLS: usize = 100;

pub type RowName = [u8; 8];

pub struct Version {
    pub row: RowName,
    pub timestamp: u64,
    pub value: [u8; 100],
}

#[derive(Clone, Copy)]
pub struct Data {
    pub seed: u64,
}

impl Data {
    /// Distinct numbers give distinct rows, in random order.
    pub fn row(self, cell: u64) -> RowName {
        mix(cell.wrapping_add(mix(self.seed))).to_be_bytes()
    }

    /// The value is 50 random bytes, twice.
    pub fn version(self, cell: u64, timestamp: u64) -> Version {
        let row = self.row(cell);
        let start = u64::from_be_bytes(row) ^ mix(timestamp);
        let words: [_; 7] =
            std::array::from_fn(|at| mix(start.wrapping_add(at as u64)).to_le_bytes());
        let mut value = [0; 100];
        value[..50].copy_from_slice(&words.as_flattened()[..50]);
        value.copy_within(..50, 50);
        Version { row, timestamp, value }
    }
}

/// SplitMix64's bijection.
fn mix(mut word: u64) -> u64 {
    word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// What a side has read, whatever the order.
#[derive(Clone, Copy, Default)]
pub struct Digest(pub i64);

impl Digest {
    #[inline]
    pub fn add(&mut self, value: &[u8]) {
        let word = value.last_chunk().map_or(0, |word| i64::from_le_bytes(*word));
        self.0 = self.0.wrapping_add(word | 1);
    }
}
