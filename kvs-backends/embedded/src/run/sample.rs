//! A few cells of a new run, which tell how much it makes dead in the older ones.

use std::sync::Arc;

use stratal_kvs_api::{CellRead, Cursor, Entry, LATEST, NameRange, Result, Scan, Versions};

use super::Run;
use crate::catalog::TableId;
use crate::name::{CellName, names_of};
use crate::read::{Layers, PointReader, ScanCursor};
use crate::tombstones::{DeletedVersions, is_marker};

const MAX_CELLS: usize = 128;

/// Keeps a cell with a long history from being read at length in every flush.
const MAX_VERSIONS: usize = 256;

/// Evenly spaced cells, each with the timestamps that the run overwrites or deletes in it.
#[derive(Debug)]
pub(crate) struct Sample {
    cells: Vec<(CellName, DeletedVersions)>,
    /// A power of two.
    stride: u64,
    cells_seen: u64,
    is_in_sampled_cell: bool,
    /// Whether a version will displace all older ones, as it does in a retained table.
    displaces_older: bool,
}

impl Sample {
    pub(super) fn new(displaces_older: bool) -> Self {
        Self {
            cells: Vec::new(),
            stride: 1,
            cells_seen: 0,
            is_in_sampled_cell: false,
            displaces_older,
        }
    }

    #[inline]
    pub(super) fn note(&mut self, entry: &Entry<'_>, starts_cell: bool) {
        if starts_cell {
            self.is_in_sampled_cell = self.cells_seen & (self.stride - 1) == 0;
            self.cells_seen += 1;
        }
        if self.is_in_sampled_cell {
            self.keep(entry, starts_cell);
        }
    }

    fn keep(&mut self, entry: &Entry<'_>, starts_cell: bool) {
        if starts_cell {
            if self.cells.len() == MAX_CELLS {
                self.cells = self.cells.drain(..).step_by(2).collect();
                self.stride *= 2;
            }
            let mut name = CellName::default();
            name.set(names_of(entry));
            self.cells.push((name, DeletedVersions::default()));
        }
        let Some((_, covered)) = self.cells.last_mut() else { return };
        match entry.timestamp {
            timestamp if is_marker(timestamp) => covered.insert_encoded(entry.value),
            timestamp if self.displaces_older => covered.insert(i64::MIN, timestamp),
            timestamp if covered.len() < MAX_VERSIONS => covered.insert(timestamp, timestamp),
            _ => {}
        }
    }

    /// About how much of the files of `older` the run's cells overwrite or delete.
    pub(crate) fn hidden_bytes(&self, table: TableId, older: &[Arc<Run>]) -> Result<u64> {
        let layers = Layers { table, memtables: &[], runs: older };
        let (mut reader, mut raw_bytes) = (PointReader::new(layers), 0);
        for (name, covered) in &self.cells {
            let ((row, column), mut exists) = (name.get(), false);
            reader.read(&CellRead { row, column, bound: LATEST }, |_, _| exists = true)?;
            if !exists {
                continue;
            }
            let [row_end, column_end] = [row, column].map(|name| [name, &[0]].concat());
            let scan = Scan::new(NameRange::new(row, &row_end), LATEST).versions(Versions::All);
            let mut cursor =
                ScanCursor::new(layers, &scan.columns(NameRange::new(column, &column_end)))?;
            for _ in 0..MAX_VERSIONS {
                let Some(old) = cursor.next()? else { break };
                if covered.covering(old.timestamp).is_some() {
                    raw_bytes += row.len() + column.len() + old.value.len();
                }
            }
        }
        let stored: u64 = older.iter().map(|run| run.size_bytes()).sum();
        let raw: u64 = older.iter().map(|run| run.total(|file| file.raw_bytes)).sum();
        let cells_each = self.cells_seen as f64 / self.cells.len().max(1) as f64;
        Ok(((raw_bytes as f64 * cells_each / raw.max(1) as f64).min(1.0) * stored as f64) as u64)
    }
}
