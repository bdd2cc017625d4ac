//! How a repository is opened.

use std::fmt;
use std::sync::Arc;

use crate::{Error, LogOptions, Result};

/// How to open a [`Repository`](crate::Repository). Any of it may change from one opening to the next.
#[derive(Clone, Debug)]
pub struct RepositoryOptions {
    /// The file system, partitions and size limits. `resume_from` must stay unset.
    pub log: LogOptions,
    /// How many obsolete bytes in the files start a checkpoint in the background: this many, or as
    /// many as the live records take if that is more. 32 MiB by default; `None` leaves checkpoints to
    /// the caller.
    ///
    /// At three times that amount, updates wait for the checkpoint. If it fails, it is logged with
    /// `tracing` and tried again after as much more.
    pub checkpoint_after_bytes: Option<u64>,
    /// Is told when updates have become durable.
    pub listener: Option<Arc<dyn SyncListener>>,
}

impl Default for RepositoryOptions {
    fn default() -> Self {
        Self { log: LogOptions::default(), checkpoint_after_bytes: Some(32 << 20), listener: None }
    }
}

impl RepositoryOptions {
    pub(super) fn validate(&self) -> Result<()> {
        if self.checkpoint_after_bytes == Some(0) {
            return Err(Error::InvalidArgument("checkpoint_after_bytes must be positive"));
        }
        if self.log.resume_from.is_some() {
            return Err(Error::InvalidArgument("a repository sets resume_from itself"));
        }
        self.log.validate()
    }
}

/// Learns which updates are durable, for instance to destroy what deleted records pointed to.
///
/// Each call covers the updates whose [`Ticket::sequence`](crate::Ticket::sequence) is at most
/// `sequence`, in all partitions; later ones may already have returned. Calls come from any thread,
/// in any order, with no lock held.
pub trait SyncListener: Send + Sync {
    /// A forced update, written to `partition`, is durable.
    fn on_sync(&self, partition: u32, sequence: u64);

    /// A checkpoint is durable, even one that had nothing to write.
    fn on_global_sync(&self, sequence: u64);
}

impl fmt::Debug for dyn SyncListener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SyncListener")
    }
}
