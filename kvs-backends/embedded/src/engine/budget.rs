//! Sharing the memory budget. Indexes take what they need, and the rest gives way to them.

use super::View;
use super::write::MAX_FROZEN_MEMTABLES;
use crate::EmbeddedOptions;

/// This share is left to cursors, background jobs and what the allocator holds back.
const RESERVE_DIVISOR: usize = 8;

/// The cache, and each memtable, keep this share however large the indexes grow.
const LEAST_DIVISOR: usize = 32;

/// The size at which a memtable is full.
pub(super) fn memtable_bytes(options: &EmbeddedOptions, view: &View) -> usize {
    let least = options.memory_budget_bytes / LEAST_DIVISOR;
    let affordable =
        left_by_indexes(options, view).saturating_sub(least) / (MAX_FROZEN_MEMTABLES + 1);
    affordable.max(least).min(options.largest_memtable_bytes())
}

/// What the cache may hold, given that a memtable in use will grow to `full_memtable_bytes`.
pub(super) fn cache_bytes(
    options: &EmbeddedOptions,
    view: &View,
    full_memtable_bytes: usize,
) -> usize {
    let in_use = view.memtables.iter().filter(|memtable| !memtable.is_empty());
    let memtables = in_use.map(|memtable| memtable.memory_bytes().max(full_memtable_bytes)).sum();
    let left = left_by_indexes(options, view).saturating_sub(memtables);
    left.max(options.memory_budget_bytes / LEAST_DIVISOR)
}

fn left_by_indexes(options: &EmbeddedOptions, view: &View) -> usize {
    let budget = options.memory_budget_bytes;
    (budget - budget / RESERVE_DIVISOR).saturating_sub(view.index_bytes as usize)
}
