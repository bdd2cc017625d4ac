//! Which runs of a table to merge. Runs come newest first, and only adjacent ones are merged.
//!
//! Either rule merges a run only when that makes it larger by a constant factor, or frees a
//! constant share of it. So a byte is rewritten a logarithmic number of times.

use std::ops::Range;
use std::sync::Arc;

use super::Retention;
use crate::run::Run;

/// While writes pour in, a merge takes at least this many runs...
const BUSY_FAN_IN: usize = 8;

/// ...of which the largest is at most this many times smaller than the result.
const BUSY_GROWTH: u64 = 3;

/// With this many runs, some are merged however poorly their sizes match.
pub(crate) const OVERDUE_RUNS: usize = 20;
const OVERDUE_FAN_IN: usize = 4;

/// At rest, what is newer than a run or dead in it is at most this share of it. At worst the files
/// are then 1 / (1 - 0.3) times as large as the live data.
const IDLE_SHARE: f64 = 0.3;

/// The merge that is worth its cost while writes go on.
pub(crate) fn when_busy(runs: &[Arc<Run>], is_free: impl Fn(&Run) -> bool) -> Option<Range<usize>> {
    if runs.len() < BUSY_FAN_IN {
        return None;
    }
    let sizes: Vec<_> = runs.iter().map(|run| is_free(run).then(|| run.size_bytes())).collect();
    let total = |window: &Range<usize>| sizes[window.clone()].iter().copied().sum::<Option<u64>>();
    let mut windows = (0..runs.len())
        .flat_map(|start| (start + BUSY_FAN_IN..=runs.len()).rev().map(move |end| start..end));
    let balanced = windows.find(|window| {
        let largest = sizes[window.clone()].iter().flatten().max().unwrap_or(&0);
        total(window).is_some_and(|total| largest * BUSY_GROWTH <= total)
    });
    balanced.or_else(|| {
        let windows = (OVERDUE_FAN_IN..=runs.len()).map(|end| end - OVERDUE_FAN_IN..end);
        let free = windows.filter(|window| runs.len() >= OVERDUE_RUNS && total(window).is_some());
        free.min_by_key(total)
    })
}

/// The merge that brings a table to rest: few runs, and little that is dead in them.
pub(crate) fn when_idle(runs: &[Arc<Run>], retention: Retention) -> Option<Range<usize>> {
    let (oldest, newer) = runs.split_last()?;
    let newer_bytes: u64 = newer.iter().map(|run| run.size_bytes()).sum();
    if outweighs(newer_bytes + dead_bytes(oldest, newer, retention), oldest) {
        return Some(0..runs.len());
    }
    let mut above = newer_bytes;
    let last = newer.iter().rposition(|run| {
        above -= run.size_bytes();
        outweighs(above, run)
    })?;
    Some(0..last + 1)
}

fn outweighs(bytes: u64, run: &Run) -> bool {
    bytes as f64 > run.size_bytes() as f64 * IDLE_SHARE
}

/// About how much a full merge would drop from the oldest run.
fn dead_bytes(oldest: &Run, newer: &[Arc<Run>], retention: Retention) -> u64 {
    let hidden = newer.iter().map(|run| run.hidden_bytes);
    let expired = (oldest.files.iter())
        .filter(|file| file.contents.newest_timestamp < retention.deletions_below)
        .map(|file| file.prunable_bytes());
    hidden.chain(expired).fold(0, u64::saturating_add).min(oldest.size_bytes())
}
