//! Reading through the layers of a table: its memtables, then its runs, from newest to oldest.
//!
//! A layer's age decides only between entries with the same cell and timestamp, and what a
//! tombstone covers. An old layer may well hold a cell's highest timestamp.

mod cell_state;
mod merge;
mod point;
mod scan;
mod source;

use std::sync::Arc;

use stratal_kvs_api::Timestamp;

pub(crate) use self::cell_state::CellState;
pub(crate) use self::merge::Merge;
pub(crate) use self::point::PointReader;
pub(crate) use self::scan::ScanCursor;
use crate::catalog::TableId;
use crate::memtable::Memtable;
use crate::run::Run;

/// Layers of one table that are adjacent in age, newest first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layers<'a> {
    pub table: TableId,
    pub memtables: &'a [Arc<Memtable>],
    pub runs: &'a [Arc<Run>],
}

/// How the cursor of a layer moves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Walk {
    /// Versions at or above this are left out. It is above the trailing marker.
    pub bound: Timestamp,
    pub reverse: bool,
    /// Whether the cursor may leave out all but the newest version of each cell.
    pub newest_suffices: bool,
    pub bypasses_cache: bool,
}
