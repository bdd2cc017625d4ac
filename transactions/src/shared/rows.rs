//! From the cells that count to keys and values.
//!
//! In a table with merges, each merge is a cell of its own beside the value, in a column named
//! after its writer, so no two writers of merges meet. A reader applies them in commit order.

use std::collections::{HashMap, VecDeque};

use bytes::Bytes;

use super::versions::{LARGEST_PAGE_CELLS, Pages, Version, View};
use crate::kvs::NameRange;
use crate::merge::Merge;
use crate::range::successor;
use crate::table::{self, TableId, VALUE_COLUMN};
use crate::{Result, Timestamp};

/// Values that a transaction has fetched ahead of reading them.
pub(crate) type Prefetched = HashMap<TableId, HashMap<Vec<u8>, Option<Bytes>>>;

pub(super) fn merge_column(writer: Timestamp) -> Vec<u8> {
    [b"m", &writer.to_be_bytes()[..]].concat()
}

impl Version {
    pub(super) fn is_merge(&self) -> bool {
        self.column != VALUE_COLUMN && !self.contents.is_empty()
    }
}

/// The value that one row's cells make.
pub(super) fn value_of(row: &[Version]) -> Result<Option<Bytes>> {
    let stored = row.iter().find(|cell| cell.column == VALUE_COLUMN);
    let value =
        stored.and_then(|cell| Some(cell.contents.slice_ref(table::value_of(&cell.contents)?)));
    let mut merges: Vec<_> = row.iter().filter(|cell| cell.is_merge()).collect();
    merges.sort_unstable_by_key(|cell| cell.commit);
    merges
        .iter()
        .try_fold(value, |value, cell| Merge::decode(&cell.contents)?.apply(value.as_deref()))
}

impl View<'_> {
    /// The value of each key.
    pub(crate) fn values(&self, keys: &[&[u8]]) -> Result<Vec<Option<Bytes>>> {
        if self.table.has_merges {
            return keys.iter().map(|key| value_of(&self.row(key)?)).collect();
        }
        let mut values = Vec::with_capacity(keys.len());
        for keys in keys.chunks(LARGEST_PAGE_CELLS) {
            let reads: Vec<_> = keys.iter().map(|key| table::cell(key, self.before)).collect();
            for cell in self.cells(&reads)? {
                values.push(value_of(cell.as_slice())?);
            }
        }
        Ok(values)
    }

    /// All the cells of one key.
    pub(super) fn row(&self, key: &[u8]) -> Result<Vec<Version>> {
        let mut pages = self.pages(NameRange::new(key, &successor(key)), false)?;
        Ok(pages.next(self)?.unwrap_or_default())
    }

    pub(crate) fn cursor(&self, rows: NameRange<'_>, reverse: bool) -> Result<RowCursor> {
        Ok(RowCursor { pages: self.pages(rows, reverse)?, ready: VecDeque::new() })
    }
}

/// The keys of a range that have values.
#[derive(Debug)]
pub(crate) struct RowCursor {
    pages: Pages,
    /// The first is the current one.
    ready: VecDeque<(Bytes, Bytes)>,
}

impl RowCursor {
    pub(crate) fn advance(&mut self, view: &View<'_>) -> Result<bool> {
        self.ready.pop_front();
        while self.ready.is_empty() {
            let Some(page) = self.pages.next(view)? else { return Ok(false) };
            for row in page.chunk_by(|a, b| a.row == b.row) {
                self.ready.extend(value_of(row)?.map(|value| (row[0].row.clone(), value)));
            }
        }
        Ok(true)
    }

    pub(crate) fn entry(&self) -> (&[u8], &[u8]) {
        let (key, value) = &self.ready[0];
        (key, value)
    }
}
