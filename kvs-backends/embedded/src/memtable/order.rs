//! The order of a memtable's cells, worked out on demand.

use std::sync::Arc;

use super::batches::{Arrival, Batches};
use crate::name::{Names, compare_cells, leading_word};

/// A list is merged with the one before it unless that is this many times as long. So a scan
/// meets few lists, and one that follows each write still sorts in amortized logarithmic time.
const LIST_RATIO: usize = 16;

/// Below this, a group is cheaper to sort by whole names than by another word.
const SMALL_GROUP: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct SortedCell {
    pub(super) names: Arrival,
    pub(super) slot: u32,
}

/// Cells in ascending order.
pub(crate) type Sorted = Arc<Vec<SortedCell>>;

/// Lists that together hold the first cells of a table, each once.
#[derive(Debug, Default)]
pub(super) struct Order(Vec<Sorted>);

impl Order {
    pub(super) fn lists(&self) -> &[Sorted] {
        &self.0
    }

    pub(super) fn cell_count(&self) -> usize {
        self.0.iter().map(|list| list.len()).sum()
    }

    pub(super) fn add(&mut self, batches: &Batches, cells: Vec<SortedCell>) {
        if cells.is_empty() {
            return;
        }
        let mut keyed: Vec<_> = cells.into_iter().map(|cell| (0, cell)).collect();
        sort(batches, &mut keyed, Field::Row, 0);
        let mut list: Vec<_> = keyed.iter().map(|&(_, cell)| cell).collect();
        while let Some(older) = self.0.pop_if(|older| older.len() < list.len() * LIST_RATIO) {
            list = merge(batches, &older, &list);
        }
        self.0.push(Arc::new(list));
    }
}

/// How many of `cells` sort before `target`.
pub(super) fn count_before(batches: &Batches, cells: &[SortedCell], target: Names<'_>) -> usize {
    cells.partition_point(|cell| compare_cells(batches.names_at(cell.names), target).is_lt())
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Row,
    Column,
}

/// Sorts cells that agree up to byte `depth` of `field`, by one word at a time. Each pass reads a
/// name once and then sorts plain numbers, however long a prefix the names share.
fn sort(batches: &Batches, cells: &mut [(u64, SortedCell)], field: Field, depth: usize) {
    let (mut shortest, mut longest) = (usize::MAX, 0);
    for (word, cell) in cells.iter_mut() {
        let (row, column) = batches.names_at(cell.names);
        let name = if field == Field::Row { row } else { column };
        (shortest, longest) = (shortest.min(name.len()), longest.max(name.len()));
        *word = leading_word(name.get(depth..).unwrap_or_default());
    }
    if longest <= depth {
        return match field {
            Field::Row if shortest == longest => sort(batches, cells, Field::Column, 0),
            // Some names differ only in trailing zeros, which words cannot tell from padding.
            _ => sort_by_names(batches, cells),
        };
    }
    cells.sort_unstable_by_key(|&(word, _)| word);
    for group in cells.chunk_by_mut(|a, b| a.0 == b.0) {
        match group.len() {
            1 => {}
            ..SMALL_GROUP => sort_by_names(batches, group),
            _ => sort(batches, group, field, depth + 8),
        }
    }
}

fn sort_by_names(batches: &Batches, cells: &mut [(u64, SortedCell)]) {
    cells.sort_unstable_by(|(_, a), (_, b)| {
        compare_cells(batches.names_at(a.names), batches.names_at(b.names))
    });
}

/// Gallops through the longer list, so that most of it is copied and not compared.
fn merge(batches: &Batches, a: &[SortedCell], b: &[SortedCell]) -> Vec<SortedCell> {
    let (short, mut long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let mut merged = Vec::with_capacity(short.len() + long.len());
    let stride = long.len() / short.len();
    for cell in short {
        let names = batches.names_at(cell.names);
        let (mut passed, mut step) = (0, stride);
        while let Some(probe) = long.get(passed + step - 1)
            && compare_cells(batches.names_at(probe.names), names).is_lt()
        {
            passed += step;
            step *= 2;
        }
        passed += count_before(batches, &long[passed..long.len().min(passed + step - 1)], names);
        merged.extend_from_slice(&long[..passed]);
        merged.push(*cell);
        long = &long[passed..];
    }
    merged.extend_from_slice(long);
    merged
}
