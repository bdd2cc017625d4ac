//! Row and column names, as the hot paths compare and keep them.

use std::cmp::Ordering;

use stratal_kvs_api::{Entry, MAX_NAME_BYTES};

/// A row name and a column name.
pub(crate) type Names<'a> = (&'a [u8], &'a [u8]);

/// Sorts after every row, and so stands for a missing upper bound.
pub(crate) const PAST_LAST_ROW: &[u8] = &[0xff; MAX_NAME_BYTES + 1];

/// An exclusive end that can be compared as it is.
pub(crate) fn upper_bound(end: &[u8]) -> &[u8] {
    if end.is_empty() { PAST_LAST_ROW } else { end }
}

#[inline(always)]
pub(crate) fn names_of<'a>(entry: &Entry<'a>) -> Names<'a> {
    (entry.row, entry.column)
}

/// The first eight bytes, padded with zeros, as a number that never contradicts the names' order.
#[inline(always)]
pub(crate) fn leading_word(name: &[u8]) -> u64 {
    match name.first_chunk() {
        Some(word) => u64::from_be_bytes(*word),
        None => name.iter().zip((0..8).rev()).map(|(&byte, at)| u64::from(byte) << (8 * at)).sum(),
    }
}

/// The order of two names. For short ones, a call to `memcmp` costs more than the work.
#[inline(always)]
pub(crate) fn compare(mut a: &[u8], mut b: &[u8]) -> Ordering {
    while let (Some((x, a_rest)), Some((y, b_rest))) =
        (a.split_first_chunk::<8>(), b.split_first_chunk::<8>())
    {
        if x != y {
            return u64::from_be_bytes(*x).cmp(&u64::from_be_bytes(*y));
        }
        (a, b) = (a_rest, b_rest);
    }
    let difference = a.iter().zip(b).find(|(x, y)| x != y);
    difference.map_or_else(|| a.len().cmp(&b.len()), |(x, y)| x.cmp(y))
}

#[inline(always)]
pub(crate) fn compare_cells(a: Names<'_>, b: Names<'_>) -> Ordering {
    compare(a.0, b.0).then_with(|| compare(a.1, b.1))
}

/// A copy of a cell's names that reuses its memory. At first it equals no cell.
#[derive(Debug, Default)]
pub(crate) struct CellName {
    bytes: Vec<u8>,
    row_bytes: usize,
}

impl CellName {
    #[inline]
    pub(crate) fn set(&mut self, (row, column): Names<'_>) {
        self.bytes.clear();
        self.bytes.extend_from_slice(row);
        self.bytes.extend_from_slice(column);
        self.row_bytes = row.len();
    }

    /// Becomes the lowest name above every cell of `row`.
    pub(crate) fn set_after_row(&mut self, row: &[u8]) {
        self.set((row, &[0]));
        self.row_bytes += 1;
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Names<'_> {
        self.bytes.split_at(self.row_bytes)
    }

    #[inline(always)]
    pub(crate) fn is(&self, names: Names<'_>) -> bool {
        compare_cells(self.get(), names).is_eq()
    }
}
