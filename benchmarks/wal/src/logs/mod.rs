//! The logs that are compared.

mod okay;
mod raft;
mod stratal;

use std::path::Path;
use std::time::Duration;

use harness::Result;

pub use self::okay::Okaywal;
pub use self::raft::RaftEngine;
pub use self::stratal::Stratal;
use crate::workload::{Bodies, Tally, Workload};

pub trait Contender {
    const NAME: &str;

    /// Fills a new log and closes it. Only the appends are timed.
    fn fill(dir: &Path, workload: Workload, bodies: &Bodies) -> Result<Duration>;

    /// Opens the log and takes each record. Closing is not timed.
    fn recover(dir: &Path, workload: Workload) -> Result<(Duration, Tally)>;
}

/// Room for all of a workload, with any log's framing.
fn preallocated_bytes(workload: Workload) -> u64 {
    (workload.writers * workload.batches * (64 + workload.batch_records * 140)) as u64
}
