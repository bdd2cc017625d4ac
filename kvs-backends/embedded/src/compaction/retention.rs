//! Which old versions a rewrite may drop.

use stratal_kvs_api::{Entry, Timestamp};

use crate::read::Layers;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Retention {
    /// Of a cell's versions below this, only the newest is needed.
    pub horizon: Timestamp,
    /// A deletion below this hides nothing in the layers that are newer than those rewritten.
    pub deletions_below: Timestamp,
}

impl Retention {
    pub(crate) const KEEP_ALL: Self = Self { horizon: i64::MIN, deletions_below: i64::MIN };

    /// For a retained table. `horizon` must have been read before `newer` was, so that every put
    /// below it is already there.
    pub(crate) fn new(horizon: Timestamp, newer: Layers<'_>) -> Self {
        let in_memory = newer.memtables.iter().filter_map(|memtable| {
            memtable.inspect(newer.table, |cells, _| (cells.oldest_timestamp, cells.has_markers))
        });
        let on_disk = (newer.runs.iter())
            .map(|run| (run.oldest_timestamp(), run.total(|file| file.marked_cells) > 0));
        let mut deletions_below = horizon;
        for (oldest, has_markers) in in_memory.chain(on_disk) {
            // A marker may have removed the version that would be kept as the newest.
            if has_markers {
                return Self::KEEP_ALL;
            }
            deletions_below = deletions_below.min(oldest);
        }
        Self { horizon, deletions_below }
    }

    /// Whether `version`, its cell's newest below the horizon, can go if no older layer exists.
    #[inline]
    pub(super) fn is_spent_deletion(&self, version: &Entry<'_>) -> bool {
        version.value.is_empty() && version.timestamp < self.deletions_below
    }
}
