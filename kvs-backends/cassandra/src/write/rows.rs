//! Deletes rows cell by cell. One tombstone over them would also hide later puts at older timestamps.

use std::ops::RangeInclusive;

use stratal_kvs_api::{
    ATOMIC_TIMESTAMP, Cell, LATEST, NameRange, Result, RowUpdate, Scan, Timestamp, Versions,
};
use stratal_kvs_remote::Merge;

use super::plan::Plan;
use crate::Cassandra;
use crate::table::Table;

const CELLS_AT_ONCE: usize = 4096;

/// A cell, and the span of its versions.
type Found = (Cell, RangeInclusive<Timestamp>);

impl Cassandra {
    pub(super) async fn delete_rows(&self, table: &Table, rows: NameRange<'_>) -> Result<()> {
        let mut merge =
            Merge::new::<Self>(table, &Scan::new(rows, LATEST).versions(Versions::All))?;
        let mut found = Vec::<Found>::new();
        loop {
            if merge.is_starved() {
                merge.refill(self, table).await?;
            }
            let Some(version) = merge.pop() else { return self.delete_cells(table, &found).await };
            let entry = version.entry();
            match found.last_mut() {
                Some((cell, span)) if (cell.row(), cell.column()) == (entry.row, entry.column) => {
                    *span = entry.timestamp..=*span.end();
                }
                _ => {
                    if found.len() == CELLS_AT_ONCE {
                        self.delete_cells(table, &std::mem::take(&mut found)).await?;
                    }
                    found.push((
                        Cell::new(entry.row, entry.column)?,
                        entry.timestamp..=entry.timestamp,
                    ));
                }
            }
        }
    }

    async fn delete_cells(&self, table: &Table, found: &[Found]) -> Result<()> {
        let mut plan = Plan::default();
        for (cell, span) in found {
            plan.delete(cell.row(), cell.column(), *span.start(), *span.end());
        }
        self.send(table, plan).await?;

        // These may be atomic cells, whose write times only another transaction can pass.
        let atomic: Vec<_> =
            found.iter().filter(|(_, span)| *span.end() == ATOMIC_TIMESTAMP).collect();
        let updates = atomic.chunk_by(|a, b| a.0.row() == b.0.row()).map(|cells| RowUpdate {
            row: cells[0].0.row(),
            expected: Vec::new(),
            writes: cells.iter().map(|(cell, _)| (cell.column(), None)).collect(),
        });
        self.cluster.update_rows(table, &updates.collect::<Vec<_>>()).await.map(drop)
    }
}
