//! Who is reading at which timestamp.

use std::collections::BTreeMap;

use crate::Timestamp;
use crate::protocol::Snapshot;

/// The watermark and the open snapshots share a lock, so that no snapshot can start below a
/// horizon that was worked out without it.
#[derive(Debug)]
pub(super) struct Snapshots {
    /// The newest commit that is durable, as all before it are.
    watermark: Timestamp,
    /// How many are open at each timestamp: read-only ones, then those that may write.
    open: [BTreeMap<Timestamp, usize>; 2],
}

impl Snapshots {
    pub(super) fn new(watermark: Timestamp) -> Self {
        Self { watermark, open: Default::default() }
    }

    pub(super) fn register(&mut self, may_write: bool) -> Snapshot {
        *self.open[usize::from(may_write)].entry(self.watermark).or_default() += 1;
        Snapshot { timestamp: self.watermark, may_write }
    }

    pub(super) fn release(&mut self, snapshot: Snapshot) {
        let open = &mut self.open[usize::from(snapshot.may_write)];
        let count = open.get_mut(&snapshot.timestamp).expect("the snapshot was registered");
        *count -= 1;
        if *count == 0 {
            open.remove(&snapshot.timestamp);
        }
    }

    pub(super) fn raise_watermark(&mut self, timestamp: Timestamp) {
        self.watermark = self.watermark.max(timestamp);
    }

    /// No snapshot, now or later, is below this.
    pub(super) fn oldest(&self) -> Timestamp {
        self.oldest_of(false).min(self.oldest_of(true))
    }

    /// No snapshot that may still commit is below this.
    pub(super) fn oldest_writer(&self) -> Timestamp {
        self.oldest_of(true)
    }

    fn oldest_of(&self, may_write: bool) -> Timestamp {
        self.open[usize::from(may_write)].keys().next().copied().unwrap_or(self.watermark)
    }
}
