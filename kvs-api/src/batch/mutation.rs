use super::{DELETE_ROWS, DELETE_VERSIONS, PUT, PUT_AT, TABLE};
use crate::{Entry, NameRange, Timestamp};

/// One change in a [`WriteBatch`](super::WriteBatch).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mutation<'a> {
    /// Stores a version. Timestamp -1 is a sentinel.
    Put(Entry<'a>),
    /// Removes the versions of a cell from `oldest` to `newest`, both inclusive.
    DeleteVersions {
        /// The row name.
        row: &'a [u8],
        /// The column name.
        column: &'a [u8],
        /// The lowest timestamp to remove.
        oldest: Timestamp,
        /// The highest timestamp to remove. It must not vanish before the others.
        newest: Timestamp,
    },
    /// Removes every version in a range of rows, which is never empty.
    DeleteRows(NameRange<'a>),
}

/// Consecutive mutations of one table.
#[derive(Debug, Clone)]
pub struct Mutations<'a> {
    batch: &'a [u8],
    offset: usize,
}

impl<'a> Mutations<'a> {
    /// Resumes in an encoded batch at an [`offset`](Self::offset) taken earlier, which lets a backend
    /// keep the batch's bytes and index them in place.
    #[inline]
    pub fn new(batch: &'a [u8], offset: usize) -> Self {
        Self { batch, offset }
    }

    /// Where in the encoded batch the next mutation starts.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }
}

impl<'a> Iterator for Mutations<'a> {
    type Item = Mutation<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Mutation<'a>> {
        let mut input = Input(self.batch.get(self.offset..)?);
        let [tag] = input.array()?;
        let (row, column) = (input.name()?, input.name()?);
        let mutation = match tag {
            PUT | PUT_AT => {
                let timestamp = if tag == PUT { Input(self.batch).i64()? } else { input.i64()? };
                let length = u32::from_le_bytes(input.array()?);
                Mutation::Put(Entry { row, column, timestamp, value: input.take(length as usize)? })
            }
            DELETE_VERSIONS => {
                Mutation::DeleteVersions { row, column, oldest: input.i64()?, newest: input.i64()? }
            }
            DELETE_ROWS => Mutation::DeleteRows(NameRange::new(row, column)),
            _ => return None,
        };
        self.offset = self.batch.len() - input.0.len();
        Some(mutation)
    }
}

/// The table named at `offset`, and the offset of its first mutation.
pub(super) fn table_at(batch: &[u8], offset: usize) -> Option<(&str, usize)> {
    let mut input = Input(batch.get(offset..)?.strip_prefix(&[TABLE])?);
    Some((str::from_utf8(input.name()?).ok()?, batch.len() - input.0.len()))
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    #[inline]
    fn i64(&mut self) -> Option<i64> {
        self.array().map(i64::from_le_bytes)
    }

    #[inline]
    fn name(&mut self) -> Option<&'a [u8]> {
        let length = u16::from_le_bytes(self.array()?);
        self.take(length.into())
    }
}
