//! The writes that are in the log and in no file yet.
//!
//! A memtable keeps each batch as it was logged, and indexes its cells by hash, which is all that
//! writes and point reads need. Cells are sorted only once a scan or the flush asks for their order.

mod batches;
mod cells;
mod cursor;
mod order;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use hashbrown::HashMap;
use parking_lot::RwLock;
use stratal_kvs_api::{Mutation, Timestamp, WriteBatch};

pub(crate) use self::batches::Arrival;
use self::batches::Batches;
pub(crate) use self::cells::{Cells, Version};
pub(crate) use self::cursor::MemoryCursor;
pub(crate) use self::order::Sorted;
use crate::catalog::TableId;
use crate::tombstones::DeletedRows;

// What the index, the sort and the allocator spend, on top of the batch's own bytes.
const BATCH_OVERHEAD_BYTES: usize = 48;
const PUT_OVERHEAD_BYTES: usize = 56;
const DELETE_OVERHEAD_BYTES: usize = 256;

/// The recent writes to all tables.
#[derive(Debug, Default)]
pub(crate) struct Memtable {
    batches: Batches,
    tables: RwLock<HashMap<TableId, Cells>>,
    memory_bytes: AtomicUsize,
    /// The sequence number of the first log record that is not here.
    log_end: AtomicU64,
}

impl Memtable {
    #[inline]
    pub(crate) fn memory_bytes(&self) -> usize {
        self.memory_bytes.load(Acquire)
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.memory_bytes() == 0
    }

    pub(crate) fn log_end(&self) -> u64 {
        self.log_end.load(Relaxed)
    }

    /// Applies the log record `sequence`, and returns the highest timestamp that it put.
    /// `tables` has an id for each section of the batch, or `None` to leave the section out.
    pub(crate) fn apply(
        &self,
        sequence: u64,
        batch: &WriteBatch,
        tables: &[Option<TableId>],
    ) -> Timestamp {
        let number = self.batches.push(batch.as_bytes());
        let (mut bytes, mut highest) = (BATCH_OVERHEAD_BYTES + batch.as_bytes().len(), 0);
        let mut all_cells = self.tables.write();
        for (table, (_, mut mutations)) in tables.iter().zip(batch.sections()) {
            let Some(table) = table else { continue };
            let cells = all_cells.entry(*table).or_default();
            while let (offset, Some(mutation)) = (mutations.offset(), mutations.next()) {
                cells.apply(&self.batches, mutation, Arrival::new(number, offset));
                bytes += match mutation {
                    Mutation::Put(_) => PUT_OVERHEAD_BYTES,
                    _ => DELETE_OVERHEAD_BYTES,
                };
            }
            highest = highest.max(cells.newest_timestamp);
        }
        self.log_end.store(sequence + 1, Relaxed);
        self.memory_bytes.fetch_add(bytes, Release);
        highest
    }

    /// Looks at a table's cells, if it has any, while writers wait.
    #[inline]
    pub(crate) fn inspect<T>(
        &self,
        table: TableId,
        look: impl FnOnce(&Cells, &Batches) -> T,
    ) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        self.tables.read().get(&table).map(|cells| look(cells, &self.batches))
    }

    /// The contents that were put at `arrival`.
    #[inline]
    pub(crate) fn value(&self, arrival: Arrival) -> &[u8] {
        self.batches.put_at(arrival).value
    }

    /// A table's cells in order, as a few disjoint lists, and its deleted rows.
    pub(crate) fn sorted(&self, table: TableId) -> Option<(Vec<Sorted>, DeletedRows)> {
        let order = self.inspect(table, |cells, _| Arc::clone(&cells.order))?;
        let mut order = order.lock();
        let (unsorted, deleted_rows) = self.inspect(table, |cells, _| {
            (cells.names_from(order.cell_count()), cells.deleted_rows.clone())
        })?;
        order.add(&self.batches, unsorted);
        Some((order.lists().to_vec(), deleted_rows))
    }
}
