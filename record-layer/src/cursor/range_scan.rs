//! Walks several ranges of one space as if they were one.

use stratal_transactions::{Reader, Table};

use super::{Source, Step};
use crate::key_set::{KeyRange, KeySet, successor};
use crate::store::layout::Prefix;
use crate::{RecordTransaction, Result};

pub(crate) struct RangeScan<'t> {
    reader: Reader<'t>,
    table: &'t Table,
    prefix_len: usize,
    reverse: bool,
    /// The ranges still to open, the next one last.
    ranges: Vec<stratal_transactions::KeyRange>,
    cursor: Option<stratal_transactions::Cursor<'t>>,
}

impl<'t> RangeScan<'t> {
    /// Keys, here and in what the scan gives, leave out `prefix`.
    pub(crate) fn new(
        reader: Reader<'t>,
        table: &'t Table,
        prefix: &Prefix,
        keys: &KeySet,
        reverse: bool,
        after: Option<&[u8]>,
    ) -> Self {
        let remaining = |range: &KeyRange| match after {
            None => Some(prefix.range(range)),
            Some(after) => {
                let left = match reverse {
                    true => range.start.clone()..after.min(&range.end).to_vec(),
                    false => successor(after).max(range.start.clone())..range.end.clone(),
                };
                (!left.is_empty()).then(|| prefix.range(&left))
            }
        };
        let mut ranges: Vec<_> = keys.ranges().iter().filter_map(remaining).collect();
        if !reverse {
            ranges.reverse();
        }
        Self { reader, table, prefix_len: prefix.len(), reverse, ranges, cursor: None }
    }

    #[inline(always)]
    pub(crate) fn advance(&mut self) -> Result<bool> {
        loop {
            if let Some(cursor) = &mut self.cursor
                && cursor.advance()?
            {
                return Ok(true);
            }
            let Some(range) = self.ranges.pop() else { return Ok(false) };
            self.cursor = Some(self.reader.scan(self.table, range, self.reverse)?);
        }
    }

    #[inline(always)]
    pub(crate) fn entry(&self) -> (&[u8], &[u8]) {
        let (key, value) = self.cursor().entry();
        (&key[self.prefix_len..], value)
    }

    pub(crate) fn counter(&self) -> Result<i128> {
        Ok(self.cursor().counter()?)
    }

    #[inline]
    fn cursor(&self) -> &stratal_transactions::Cursor<'t> {
        self.cursor.as_ref().expect("the scan has advanced")
    }
}

impl Source for RangeScan<'_> {
    fn step(&mut self) -> Result<Option<Step>> {
        let size = |(key, value): (&[u8], &[u8])| key.len() + value.len();
        Ok(self.advance()?.then(|| Step { bytes: size(self.entry()), is_selected: true }))
    }

    fn item(&self) -> (&[u8], &[u8]) {
        self.entry()
    }

    fn position(&self) -> Vec<u8> {
        self.entry().0.to_vec()
    }
}

impl<'t> RecordTransaction<'t> {
    /// The records whose type key and primary key are in `keys`.
    pub(crate) fn scan_records(
        &self,
        reader: Reader<'t>,
        keys: &KeySet,
        reverse: bool,
        after: Option<&[u8]>,
    ) -> RangeScan<'t> {
        RangeScan::new(reader, &self.store.tables.data, &self.store.prefix, keys, reverse, after)
    }

    /// The keys of one range in one of an index's spaces, read serializably.
    pub(crate) fn scan_space(
        &self,
        table: &'t Table,
        space: &Prefix,
        range: KeyRange,
        reverse: bool,
    ) -> RangeScan<'t> {
        RangeScan::new(self.reader(), table, space, &range.into(), reverse, None)
    }
}
