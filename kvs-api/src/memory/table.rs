use std::borrow::Borrow;
use std::cmp::Ordering;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Bound;

use bytes::Bytes;
use smallvec::SmallVec;

use crate::{Cell, CellRead, Entry, Mutation, NameRange, Timestamp, Value};

/// A cell's versions, oldest first. Never empty.
pub(super) type History = SmallVec<[Value; 1]>;

#[derive(Debug, Default)]
pub(super) struct Table {
    pub(super) metadata: Bytes,
    pub(super) retained: bool,
    cells: BTreeMap<Cell, History>,
    /// Cells that will have something to drop once the horizon passes the timestamp.
    to_prune: VecDeque<(Timestamp, Cell)>,
}

impl Table {
    pub(super) fn read(&self, read: &CellRead<'_>) -> Option<&Value> {
        below(self.cells.get(&(read.row, read.column) as &dyn Names)?, read.bound).last()
    }

    /// The cells between two `(row, column)` pairs.
    pub(super) fn range(
        &self,
        start: Bound<(&[u8], &[u8])>,
        end: Bound<(&[u8], &[u8])>,
    ) -> impl DoubleEndedIterator<Item = (&Cell, &History)> + use<'_> {
        let start = start.as_ref().map(|names| names as &dyn Names);
        self.cells.range::<dyn Names, _>((start, end.as_ref().map(|names| names as &dyn Names)))
    }

    pub(super) fn apply(&mut self, mutation: Mutation<'_>) {
        match mutation {
            Mutation::Put(entry) => self.put(entry),
            Mutation::DeleteVersions { row, column, oldest, newest } => {
                self.edit(&(row, column), |history| {
                    history.retain(|value| !(oldest..=newest).contains(&value.timestamp));
                });
            }
            Mutation::DeleteRows(rows) => {
                let (start, end) = row_bounds(rows);
                let cells: Vec<_> = self.range(start, end).map(|(cell, _)| cell.clone()).collect();
                for cell in cells {
                    self.cells.remove(&cell);
                }
            }
        }
    }

    pub(super) fn truncate(&mut self) {
        self.cells.clear();
        self.to_prune.clear();
    }

    /// Drops the versions that no reader at or above `horizon` can need.
    pub(super) fn prune(&mut self, horizon: Timestamp) {
        while let Some((_, cell)) = self.to_prune.pop_front_if(|(due, _)| *due < horizon) {
            self.edit(&cell, |history| {
                let old = below(history, horizon);
                let kept = old.last().is_some_and(|newest| !newest.contents.is_empty());
                history.drain(..old.len() - usize::from(kept));
            });
        }
    }

    fn put(&mut self, Entry { row, column, timestamp, value }: Entry<'_>) {
        let history = self.cells.entry(Cell::copied(row, column)).or_default();
        match history.binary_search_by_key(&timestamp, |version| version.timestamp) {
            Ok(index) => history[index] = Value::new(value, timestamp),
            Err(index) => history.insert(index, Value::new(value, timestamp)),
        }
        if self.retained && (history.len() > 1 || value.is_empty()) {
            self.to_prune.push_back((timestamp, Cell::copied(row, column)));
        }
    }

    fn edit(&mut self, cell: &dyn Names, change: impl FnOnce(&mut History)) {
        if let Some(history) = self.cells.get_mut(cell) {
            change(history);
            if history.is_empty() {
                self.cells.remove(cell);
            }
        }
    }
}

pub(super) fn below(history: &[Value], bound: Timestamp) -> &[Value] {
    &history[..history.partition_point(|value| value.timestamp < bound)]
}

type Edge<'a> = Bound<(&'a [u8], &'a [u8])>;

pub(super) fn row_bounds(rows: NameRange<'_>) -> (Edge<'_>, Edge<'_>) {
    let end =
        if rows.end.is_empty() { Bound::Unbounded } else { Bound::Excluded((rows.end, &[][..])) };
    (Bound::Included((rows.start, &[])), end)
}

/// Lets the map be searched with borrowed names.
trait Names {
    fn names(&self) -> (&[u8], &[u8]);
}

impl Names for Cell {
    fn names(&self) -> (&[u8], &[u8]) {
        (self.row(), self.column())
    }
}

impl Names for (&[u8], &[u8]) {
    fn names(&self) -> (&[u8], &[u8]) {
        *self
    }
}

impl<'a> Borrow<dyn Names + 'a> for Cell {
    fn borrow(&self) -> &(dyn Names + 'a) {
        self
    }
}

impl Ord for dyn Names + '_ {
    fn cmp(&self, other: &Self) -> Ordering {
        self.names().cmp(&other.names())
    }
}

impl PartialOrd for dyn Names + '_ {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for dyn Names + '_ {
    fn eq(&self, other: &Self) -> bool {
        self.names() == other.names()
    }
}

impl Eq for dyn Names + '_ {}
