//! What a repository's handles and its checkpoint thread share.
//!
//! Lock order: `checkpointed`, then `state`, then the log's own. An update holds `state` from reading
//! the previous records until memory is changed, so the log and memory agree on the order.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock, RwLockUpgradableReadGuard};

use super::entries;
use super::recovery::Recovered;
use super::state::{MAX_RECORDS, State};
use crate::format::{SnapshotWriter, Summary};
use crate::{Codec, Error, Log, Record, RepositoryOptions, Result, SyncListener, Ticket, Update};

/// How many times its allowance the log may reach before updates wait for a checkpoint.
const MAX_ALLOWANCES: u64 = 3;

pub(super) struct Core<T: Record> {
    pub(super) log: Log,
    pub(super) state: RwLock<State<T>>,
    pub(super) listener: Option<Arc<dyn SyncListener>>,
    codec: Box<dyn Codec<T>>,
    /// Held throughout a checkpoint.
    checkpointed: Mutex<Checkpointed>,
    min_allowance_bytes: u64,
    /// The values of [`Log::written_bytes`] at which a checkpoint is due, and overdue.
    due_at: AtomicU64,
    overdue_at: AtomicU64,
}

struct Checkpointed {
    resume_from: Option<u64>,
    snapshot_bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Backlog {
    Small,
    Due,
    Overdue,
}

impl<T: Record> Core<T> {
    pub(super) fn new(
        recovered: Recovered<T>,
        codec: Box<dyn Codec<T>>,
        options: RepositoryOptions,
    ) -> Result<Self> {
        let Recovered { log, state, resume_from, snapshot_bytes } = recovered;
        let core = Self {
            log,
            state: RwLock::new(state),
            listener: options.listener,
            codec,
            checkpointed: Mutex::new(Checkpointed { resume_from, snapshot_bytes }),
            min_allowance_bytes: options.checkpoint_after_bytes.unwrap_or(u64::MAX),
            due_at: AtomicU64::default(),
            overdue_at: AtomicU64::default(),
        };
        core.schedule(0, snapshot_bytes);
        if resume_from.is_none() {
            core.take_checkpoint(&mut core.checkpointed.lock())?;
        }
        Ok(core)
    }

    /// Logs a batch and applies it. Readers are shut out only for the second step.
    pub(super) fn update(&self, batch: Vec<Update<T>>) -> Result<(Ticket, Backlog)> {
        let state = self.state.upgradable_read();
        if state.records.len() + batch.len() > MAX_RECORDS {
            return Err(Error::InvalidArgument("a repository holds fewer than 2^32 records"));
        }
        let ticket = self.log.append_with(&[], |frame| {
            batch.iter().try_for_each(|update| {
                frame.push_with(|out| {
                    entries::encode(&*self.codec, &state, update, out).map_err(Error::Encode)
                })
            })
        })?;
        let mut state = RwLockUpgradableReadGuard::upgrade(state);
        batch.into_iter().for_each(|update| state.apply(update));
        Ok((ticket, self.backlog()))
    }

    fn backlog(&self) -> Backlog {
        match self.log.written_bytes() {
            written if written >= self.overdue_at.load(Ordering::Relaxed) => Backlog::Overdue,
            written if written >= self.due_at.load(Ordering::Relaxed) => Backlog::Due,
            _ => Backlog::Small,
        }
    }

    /// Lets the log grow as large as the snapshot, so that checkpoints cost a fixed share of all writing.
    fn schedule(&self, written_bytes: u64, snapshot_bytes: u64) {
        let allowance = self.min_allowance_bytes.max(snapshot_bytes);
        self.due_at.store(written_bytes.saturating_add(allowance), Ordering::Relaxed);
        self.overdue_at.store(
            written_bytes.saturating_add(allowance.saturating_mul(MAX_ALLOWANCES)),
            Ordering::Relaxed,
        );
    }

    pub(super) fn checkpoint(&self) -> Result<usize> {
        let taken = self.take_checkpoint(&mut self.checkpointed.lock());
        self.announce(taken)
    }

    /// Waits for any running checkpoint, then takes one if the backlog is still at `level` or above.
    pub(super) fn checkpoint_if(&self, level: Backlog) {
        let mut checkpointed = self.checkpointed.lock();
        if ![level, Backlog::Overdue].contains(&self.backlog()) {
            return;
        }
        let taken = self.take_checkpoint(&mut checkpointed);
        if let Err(error) = &taken {
            tracing::warn!(dir = %self.log.folders().home().display(), %error, "an automatic checkpoint failed");
            self.schedule(self.log.written_bytes(), checkpointed.snapshot_bytes);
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

    fn take_checkpoint(&self, checkpointed: &mut Checkpointed) -> Result<Taken> {
        let state = self.state.upgradable_read();
        let (resume_from, written_bytes) =
            (self.log.ticket()?.sequence() + 1, self.log.written_bytes());
        let (records, locations) = (state.records.clone(), state.swap_locations.clone());
        drop(state);

        let count = records.len();
        if checkpointed.resume_from != Some(resume_from) {
            let summary = Summary {
                resume_from,
                entries: (count + locations.len()) as u64,
                encoding: self.codec.encoding(),
            };
            let folders = self.log.folders();
            let mut snapshot =
                SnapshotWriter::create(&folders.vfs, folders.home(), self.log.marker(), &summary)?;
            for record in records.iter() {
                snapshot.push_with(|out| {
                    entries::encode_put(&*self.codec, record, out).map_err(Error::Encode)
                })?;
            }
            drop(records);
            for location in &locations {
                // Renaming a location to itself adds it.
                snapshot.push_with(|out| {
                    entries::encode_rename(location, location, out);
                    Ok(())
                })?;
            }
            *checkpointed =
                Checkpointed { resume_from: Some(resume_from), snapshot_bytes: snapshot.commit()? };
        }
        self.log.drop_before(resume_from)?;
        self.schedule(written_bytes, checkpointed.snapshot_bytes);
        Ok(Taken { records: count, resume_from })
    }
}

struct Taken {
    records: usize,
    resume_from: u64,
}
