//! What a repository's handles and its checkpoint thread share.
//!
//! Lock order: `checkpointed`, then `state`, then the log's own or `schedule`. An update holds `state`
//! from reading the previous records until memory is changed, so log and memory agree on the order.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock, RwLockUpgradableReadGuard};

use super::backlog::{Backlog, Schedule};
use super::entries;
use super::index::MAX_RECORDS;
use super::recovery::Recovered;
use super::state::{Change, State};
use crate::format::{SnapshotWriter, Summary};
use crate::{Codec, Error, Log, Record, Records, RepositoryOptions, Result, SyncListener, Ticket};

pub(super) struct Core<T: Record> {
    pub(super) log: Log,
    pub(super) state: RwLock<State<T>>,
    pub(super) listener: Option<Arc<dyn SyncListener>>,
    codec: Box<dyn Codec<T>>,
    /// The first log record that the snapshot lacks, if it is in the codec's encoding. Held
    /// throughout a checkpoint.
    checkpointed: Mutex<Option<u64>>,
    schedule: Mutex<Schedule>,
}

/// A checkpoint that is durable.
struct Taken {
    records: usize,
    resume_from: u64,
}

impl<T: Record> Core<T> {
    pub(super) fn new(
        recovered: Recovered<T>,
        codec: Box<dyn Codec<T>>,
        options: RepositoryOptions,
    ) -> Result<Self> {
        let Recovered { log, state, resume_from } = recovered;
        let core = Self {
            log,
            state: RwLock::new(state),
            listener: options.listener,
            codec,
            checkpointed: Mutex::new(resume_from),
            schedule: Mutex::new(Schedule::new(options.checkpoint_after_bytes)),
        };
        if resume_from.is_none() {
            core.take_checkpoint(&mut core.checkpointed.lock())?;
        }
        Ok(core)
    }

    /// Logs a batch and applies it. Readers are shut out only for the second step.
    pub(super) fn update(&self, mut batch: Vec<Change<T>>) -> Result<(Ticket, Backlog)> {
        let state = self.state.upgradable_read();
        if state.records.len() + batch.len() > MAX_RECORDS {
            return Err(Error::InvalidArgument("a repository holds fewer than 2^32 records"));
        }
        let ticket = self.log.append_with(&[], |frame| {
            batch.iter_mut().try_for_each(|change| {
                frame.push_with(|out| {
                    entries::encode(&*self.codec, &state, change, out).map_err(Error::Encode)
                })
            })
        })?;
        let mut state = RwLockUpgradableReadGuard::upgrade(state);
        state.apply(&mut batch);
        Ok((ticket, self.schedule.lock().backlog(state.usage)))
    }

    pub(super) fn checkpoint(&self) -> Result<usize> {
        let taken = self.take_checkpoint(&mut self.checkpointed.lock());
        self.announce(taken)
    }

    /// Waits for any running checkpoint, then takes one if the backlog is still at `level` or above.
    pub(super) fn checkpoint_if(&self, level: Backlog) {
        let mut checkpointed = self.checkpointed.lock();
        let usage = self.state.read().usage;
        if self.schedule.lock().backlog(usage) < level {
            return;
        }
        let taken = self.take_checkpoint(&mut checkpointed);
        if let Err(error) = &taken {
            let dir = self.log.folders().home().display();
            tracing::warn!(%dir, %error, "an automatic checkpoint failed");
            self.schedule.lock().postpone(usage);
        }
        drop(checkpointed);
        let _ = self.announce(taken);
    }

    pub(super) fn shutdown(&self) -> Result<()> {
        let mut checkpointed = self.checkpointed.lock();
        let taken = self.take_checkpoint(&mut checkpointed);
        // Still under the lock: no checkpoint may write to a folder that we have let go of.
        let closed = self.log.clone().close();
        drop(checkpointed);
        self.announce(taken).and(closed)
    }

    fn announce(&self, taken: Result<Taken>) -> Result<usize> {
        let Taken { records, resume_from } = taken?;
        if let Some(listener) = &self.listener {
            listener.on_global_sync(resume_from - 1);
        }
        Ok(records)
    }

    fn take_checkpoint(&self, checkpointed: &mut Option<u64>) -> Result<Taken> {
        let state = self.state.upgradable_read();
        let resume_from = self.log.ticket()?.sequence() + 1;
        let (records, locations) = (state.records.clone(), state.swap_locations.clone());
        let usage = state.usage;
        drop(state);

        let taken = Taken { records: records.len(), resume_from };
        let is_stale = *checkpointed != Some(resume_from);
        let written = is_stale.then(|| self.write_snapshot(resume_from, records, &locations));
        let snapshot_bytes = written.transpose()?;
        *checkpointed = Some(resume_from);
        self.log.drop_before(resume_from)?;
        if let Some(bytes) = snapshot_bytes {
            self.schedule.lock().note_snapshot(usage, bytes);
        }
        Ok(taken)
    }

    /// Returns the snapshot's size.
    fn write_snapshot(
        &self,
        resume_from: u64,
        records: Records<T>,
        locations: &BTreeSet<String>,
    ) -> Result<u64> {
        let entries = (records.len() + locations.len()) as u64;
        let summary = Summary { resume_from, entries, encoding: self.codec.encoding() };
        let folders = self.log.folders();
        let mut snapshot =
            SnapshotWriter::create(&folders.vfs, folders.home(), self.log.marker(), &summary)?;
        for record in records.iter() {
            snapshot.push_with(|out| {
                entries::encode_put(&*self.codec, record, out).map_err(Error::Encode)
            })?;
        }
        // Replaced records are freed now, rather than after the sync.
        drop(records);
        for location in locations {
            // Renaming a location to itself adds it.
            snapshot.push_with(|out| {
                entries::encode_rename(location, location, out);
                Ok(())
            })?;
        }
        snapshot.commit()
    }
}
