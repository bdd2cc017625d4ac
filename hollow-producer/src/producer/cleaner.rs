//! Removing old blobs.

use std::num::NonZeroUsize;

use crate::{BlobKind, Publisher, Result, Version};

/// Removes blobs that are no longer wanted. It runs after each announcement, and its failure is
/// reported to listeners without failing the cycle.
pub trait Cleaner: Send + Sync {
    /// Cleans a store in which `announced` has just been announced.
    ///
    /// # Errors
    /// The store's.
    fn clean(&self, store: &dyn Publisher, announced: Version) -> Result<()>;
}

/// Keeps the newest snapshots and every blob that leads to a version from the oldest of them on.
#[derive(Clone, Copy, Debug)]
pub struct KeepSnapshots(pub NonZeroUsize);

impl Cleaner for KeepSnapshots {
    fn clean(&self, store: &dyn Publisher, announced: Version) -> Result<()> {
        let mut blobs = store.list()?;
        blobs.sort_unstable();
        let snapshots =
            blobs.iter().filter(|id| id.kind == BlobKind::Snapshot && id.part.is_none());
        let mut newest_first =
            snapshots.rev().map(|id| id.version).filter(|&version| version <= announced);
        let Some(oldest_kept) = newest_first.nth(self.0.get() - 1) else { return Ok(()) };
        // A main blob sorts before its parts, so it never outlives them.
        blobs.retain(|id| id.version < oldest_kept);
        if blobs.is_empty() { Ok(()) } else { store.remove(&blobs) }
    }
}
