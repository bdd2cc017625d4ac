//! Reads of single keys: from the cache, or else from the backend.

use std::ops::Range;

use smallvec::SmallVec;

use super::Coordinator;
use crate::table::{self, value_of};
use crate::{Result, Table, Timestamp};

/// How many keys share their wait for memory.
const KEYS_AT_ONCE: usize = 16;
/// Larger values are lent straight from the backend.
const MOST_COPIED_BYTES: usize = 4096;

impl Coordinator {
    #[inline]
    pub(crate) fn read<T>(
        &self,
        table: &Table,
        key: &[u8],
        snapshot: Timestamp,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<Option<T>> {
        // It is copied, since `read` may do anything, and so must not run under the cache's lock.
        let mut cached = None::<SmallVec<[u8; 256]>>;
        self.cache.get_each::<1>(table.id, &[key], snapshot, |value| {
            cached = value.map(SmallVec::from_slice)
        });
        if let Some(value) = &cached {
            return Ok(Some(read(value)));
        }
        let (mut read, mut result) = (Some(read), None);
        let cell = table::cell(key, snapshot + 1);
        self.backend.read_cell(&table.name, cell, &mut |written, contents| {
            if let Some((value, read)) = value_of(contents).zip(read.take()) {
                self.cache.offer(table.id, snapshot, [(key, written, value)]);
                result = Some(read(value));
            }
        })?;
        Ok(result)
    }

    /// Calls `visit(position, value)` for each key that has a value, in any order.
    pub(crate) fn read_many(
        &self,
        table: &Table,
        keys: &[&[u8]],
        snapshot: Timestamp,
        mut visit: impl FnMut(usize, &[u8]),
    ) -> Result<()> {
        let mut copies = Vec::with_capacity(keys.len().min(512) * 128);
        let mut spans = Vec::with_capacity(keys.len());
        self.cache.get_each::<KEYS_AT_ONCE>(table.id, keys, snapshot, |value| {
            spans.push(value.map(|value| append(&mut copies, value)));
        });
        let mut missed = Vec::new();
        for (position, span) in spans.into_iter().enumerate() {
            match span {
                Some(span) => visit(position, &copies[span]),
                None => missed.push(position),
            }
        }
        if missed.is_empty() {
            return Ok(());
        }

        let cells: Vec<_> = missed.iter().map(|&at| table::cell(keys[at], snapshot + 1)).collect();
        let mut fetched = Vec::with_capacity(cells.len());
        copies.clear();
        self.backend.read_cells(&table.name, &cells, &mut |at, written, contents| {
            let Some(value) = value_of(contents) else { return };
            visit(missed[at], value);
            if value.len() <= MOST_COPIED_BYTES {
                fetched.push((cells[at].row, written, append(&mut copies, value)));
            }
        })?;
        let fetched = fetched.into_iter().map(|(key, written, span)| (key, written, &copies[span]));
        self.cache.offer(table.id, snapshot, fetched);
        Ok(())
    }
}

fn append(buffer: &mut Vec<u8>, bytes: &[u8]) -> Range<usize> {
    buffer.extend_from_slice(bytes);
    buffer.len() - bytes.len()..buffer.len()
}
