//! The controls of the simulated disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use fastrand::Rng;
use parking_lot::Mutex;

use super::state::State;
use super::tree::Folder;
use super::{Fault, Quota, Rot, SyncSite};
use crate::Vfs;

/// A simulated disk. Clones are the same disk, and any thread may use it.
///
/// The same seed and the same calls in the same order give the same outcome.
#[derive(Clone)]
pub struct SimDisk {
    pub(super) state: Arc<Mutex<State>>,
}

impl SimDisk {
    /// An empty disk, whose root is also the current folder.
    pub fn new(seed: u64) -> Self {
        Self::holding(State::new(Folder::default(), Rng::with_seed(seed)))
    }

    fn holding(state: State) -> Self {
        Self { state: Arc::new(state.into()) }
    }

    /// This disk, in the form that options take.
    pub fn shared(&self) -> Arc<dyn Vfs> {
        Arc::new(self.clone())
    }

    /// A new disk with what the next process would find if this one died now: all that is visible,
    /// no more durable than it was. It has no locks, faults or quota. This disk goes on unchanged.
    #[must_use]
    pub fn after_process_crash(&self) -> Self {
        Self::holding(self.state.lock().restarted(false))
    }

    /// A new disk with one of the things that a power loss now could leave; each call picks anew.
    /// It has no locks, faults or quota. This disk goes on unchanged.
    #[must_use]
    pub fn after_power_loss(&self) -> Self {
        Self::holding(self.state.lock().restarted(true))
    }

    /// Orders a failure, in addition to any that are pending.
    pub fn inject(&self, fault: Fault) {
        self.state.lock().faults.push(fault);
    }

    /// Limits the disk's size.
    pub fn set_quota(&self, quota: Quota) {
        self.state.lock().quota = Some(quota);
    }

    /// Makes each read return a random part of what it could.
    pub fn shorten_reads(&self) {
        self.state.lock().short_reads = true;
    }

    /// Lifts all faults, the quota and short reads.
    pub fn heal(&self) {
        let mut state = self.state.lock();
        state.faults.clear();
        (state.crashed, state.quota, state.short_reads) = (false, None, false);
    }

    /// How many calls the disk has had, those before any restart included.
    pub fn calls(&self) -> u64 {
        self.state.lock().calls
    }

    /// How often an injected fault has struck. Zero after a run means that it was set too late.
    pub fn failures(&self) -> u64 {
        self.state.lock().failures
    }

    /// The paths of all files, from the root and sorted.
    pub fn files(&self) -> Vec<PathBuf> {
        self.state.lock().files().into_iter().map(|(path, _)| path).collect()
    }

    /// The total length of all files.
    pub fn used_bytes(&self) -> u64 {
        self.state.lock().used_bytes()
    }

    /// Damages a file durably, and tells whether that changed it: zeroing zeros does not.
    ///
    /// # Errors
    /// If there is no such file.
    pub fn rot(&self, path: impl AsRef<Path>, rot: Rot) -> io::Result<bool> {
        let mut state = self.state.lock();
        let place = state.place(path.as_ref())?;
        let file = place.get()?.into_file()?;
        if rot == Rot::Remove {
            place.folder.lock().forget(&place.name);
            return Ok(true);
        }
        let mut content = file.lock();
        let before = content.visible.clone();
        rot.apply(&mut content.visible, &mut state.rng);
        content.durable = content.visible.clone();
        Ok(content.visible != before)
    }

    /// The places in the source that have synced on this disk, before any restart too.
    pub fn sync_sites(&self) -> Vec<SyncSite> {
        self.state.lock().sync_sites.iter().copied().collect()
    }

    /// Makes the syncs from one place succeed and do nothing, across restarts too.
    ///
    /// This tests the test: if it still passes, it cannot see that sync go missing.
    pub fn skip_syncs_at(&self, site: SyncSite) {
        self.state.lock().skipped_sync = Some(site);
    }
}

impl fmt::Debug for SimDisk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SimDisk").finish_non_exhaustive()
    }
}
