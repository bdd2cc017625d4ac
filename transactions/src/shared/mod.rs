//! The shared commit protocol: any number of processes, and nothing between them but the backend.
//!
//! A transaction writes its cells at its start timestamp, validates, and commits by creating one
//! entry in the commit table. Readers look there to learn whether a version counts, and abort a
//! writer that has gone quiet by creating its entry first. `docs/shared-protocol.md` argues that
//! this is serializable.

mod clock;
mod commit;
mod leases;
mod outcomes;
mod rows;
mod sweep;
#[cfg(test)]
mod tests;
mod upkeep;
mod versions;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

pub(crate) use rows::{Prefetched, RowCursor};
pub use sweep::Swept;
pub(crate) use upkeep::Upkeep;
pub(crate) use versions::View;

use self::clock::Clock;
use self::leases::Leases;
use self::outcomes::Outcomes;
use crate::kvs::{KeyValueService, TableRef};
use crate::protocol::{Snapshot, system_table};
use crate::{Result, Timestamp};

pub(crate) const LEASE_TABLE: &str = "_transaction_leases";

#[derive(Debug)]
pub(crate) struct Coordinator {
    backend: Arc<dyn KeyValueService>,
    /// Holds the commit entries, the clock and the horizon.
    control: TableRef,
    patience: Duration,
    clock: Clock,
    outcomes: Outcomes,
    leases: Leases,
    /// Whether a read has met a key with so many merges that they should be folded soon.
    is_crowded: AtomicBool,
}

impl Coordinator {
    pub(crate) fn new(
        backend: Arc<dyn KeyValueService>,
        control: TableRef,
        patience: Duration,
    ) -> Self {
        let (clock, outcomes) = (Clock::default(), Outcomes::default());
        let leases = Leases::new(system_table(LEASE_TABLE));
        Self { backend, control, patience, clock, outcomes, leases, is_crowded: false.into() }
    }

    pub(crate) fn snapshot(&self, may_write: bool) -> Result<Snapshot> {
        let timestamp = self.draw_timestamp()?;
        self.leases.opened(timestamp);
        Ok(Snapshot { timestamp, may_write })
    }

    pub(crate) fn release(&self, snapshot: Snapshot) {
        self.leases.closed(snapshot.timestamp);
    }

    /// Makes every later timestamp greater than `timestamp`.
    pub(crate) fn advance_clock(&self, timestamp: Timestamp) -> Result<()> {
        self.reserve_timestamps(timestamp.max(1)).map(drop)
    }
}
