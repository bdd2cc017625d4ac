//! The exclusive commit protocol: one process owns the backend, and validates in memory.
//!
//! A commit is checked against every commit since its snapshot, synced or not, gets the next
//! timestamp and is appended, all under one lock. So timestamp order is a serial order. It waits
//! for the disk outside the lock, sharing the sync, and only then do new snapshots include it:
//! nobody reads what a power failure could take back.

mod cache;
mod history;
mod read;
mod snapshots;

use std::cell::LazyCell;
use std::sync::Arc;

use parking_lot::Mutex;

use self::cache::ValueCache;
use self::history::History;
use self::snapshots::Snapshots;
use crate::kvs::{self, ExclusiveCommit, KeyValueService, LATEST, TableRef, Ticket, WriteBatch};
use crate::protocol::Snapshot;
use crate::read_set::{ReadSet, SortedReads};
use crate::write_set::{Write, WriteSet};
use crate::{Error, Result, Timestamp, table};

#[derive(Debug)]
pub(crate) struct Coordinator {
    backend: Arc<dyn KeyValueService>,
    owner: Box<dyn ExclusiveCommit>,
    /// Never taken while `snapshots` is held.
    commits: Mutex<Commits>,
    snapshots: Mutex<Snapshots>,
    cache: ValueCache,
}

#[derive(Debug)]
struct Commits {
    last: Timestamp,
    history: History,
    /// The first failure that left a commit's outcome unknown.
    failure: Option<kvs::Error>,
}

impl Coordinator {
    pub(crate) fn new(
        backend: Arc<dyn KeyValueService>,
        owner: Box<dyn ExclusiveCommit>,
        cache_bytes: usize,
    ) -> Self {
        let last = owner.highest_timestamp();
        owner.advance_horizon(last + 1);
        let commits = Mutex::new(Commits { last, history: History::default(), failure: None });
        let (snapshots, cache) = (Mutex::new(Snapshots::new(last)), ValueCache::new(cache_bytes));
        Self { backend, owner, commits, snapshots, cache }
    }

    pub(crate) fn create_table(&self, table: &TableRef, metadata: &[u8]) -> Result<()> {
        Ok(self.owner.create_retained_table(table, metadata)?)
    }

    /// The next commit makes it last, and carries new snapshots past `timestamp`.
    pub(crate) fn advance_clock(&self, timestamp: Timestamp) {
        let mut commits = self.commits.lock();
        commits.last = commits.last.max(timestamp);
    }

    pub(crate) fn snapshot(&self, may_write: bool) -> Snapshot {
        self.snapshots.lock().register(may_write)
    }

    pub(crate) fn release(&self, snapshot: Snapshot) {
        let mut snapshots = self.snapshots.lock();
        snapshots.release(snapshot);
        let (oldest, oldest_writer) = (snapshots.oldest(), snapshots.oldest_writer());
        drop(snapshots);
        self.owner.advance_horizon(oldest + 1);
        // If a commit holds the lock, its own release follows and does this.
        if snapshot.may_write
            && let Some(mut commits) = self.commits.try_lock()
        {
            let unneeded = commits.history.take_through(oldest_writer);
            drop((commits, unneeded));
        }
    }

    pub(crate) fn commit(
        &self,
        snapshot: Snapshot,
        reads: ReadSet,
        writes: WriteSet,
    ) -> Result<Timestamp> {
        // Sorting what was read can wait until there is a commit to check it against.
        let reads = LazyCell::new(|| reads.sorted());
        let mut batch = writes.empty_batch();
        let mut has_merges = false;
        for (table, entries) in writes.tables() {
            let mut cells = batch.table(&table.name);
            for (key, write) in entries {
                match write {
                    Write::Set(value) => table::write_cell(&mut cells, key, value)?,
                    Write::Merge(_) => has_merges = true,
                }
            }
        }

        let mut commits = self.commits.lock();
        if let Some(failure) = &commits.failure {
            return Err(Error::Stopped(failure.clone()));
        }
        if let Err(error) = commits
            .history
            .check(snapshot.timestamp, |table, key| conflicts(&reads, &writes, table, key))
        {
            // A retry that could not see the winner yet would only lose again.
            let (newest, ticket) = (commits.last, commits.history.newest_ticket());
            drop(commits);
            return Err(self.publish(newest, &ticket).map_or_else(Error::Stopped, |()| error));
        }
        if has_merges {
            self.resolve_merges(&writes, &mut batch)?;
        }
        let timestamp = commits.last + 1;
        batch.set_timestamp(timestamp)?;
        self.cache.forget(writes.hashes(), timestamp);
        let ticket = self.owner.append(&batch).map_err(|error| commits.failed_append(error))?;
        commits.last = timestamp;
        commits.history.push(timestamp, writes, ticket.clone());
        drop(commits);

        self.publish(timestamp, &ticket).map_err(Error::OutcomeUnknown)?;
        Ok(timestamp)
    }

    /// Applies merges to the newest values. The commit lock keeps those still.
    fn resolve_merges(&self, writes: &WriteSet, batch: &mut WriteBatch) -> Result<()> {
        for (table, entries) in writes.tables() {
            let mut cells = batch.table(&table.name);
            for (key, write) in entries {
                let Write::Merge(merge) = write else { continue };
                let mut merged = None;
                self.backend.read_cell(
                    &table.name,
                    table::cell(key, LATEST),
                    &mut |_, contents| {
                        merged = Some(merge.apply(table::value_of(contents)));
                    },
                )?;
                let merged = merged.unwrap_or_else(|| merge.apply(None))?;
                table::write_cell(&mut cells, key, merged.as_deref())?;
            }
        }
        Ok(())
    }

    /// Waits until the commit at `timestamp` is durable, and lets new snapshots see it.
    fn publish(&self, timestamp: Timestamp, ticket: &Ticket) -> kvs::Result<()> {
        ticket.wait().inspect_err(|error| {
            self.commits.lock().failure.get_or_insert_with(|| error.clone());
        })?;
        self.snapshots.lock().raise_watermark(timestamp);
        Ok(())
    }
}

impl Commits {
    fn failed_append(&mut self, error: kvs::Error) -> Error {
        use kvs::Error::{Closed, InvalidArgument, ReadOnly, TableNotFound};
        if matches!(error, TableNotFound(_) | ReadOnly | Closed | InvalidArgument(_)) {
            return error.into();
        }
        // Part of the batch may be there, which a later commit's timestamp would make visible.
        self.failure = Some(error.clone());
        Error::OutcomeUnknown(error)
    }
}

/// Whether someone else's write to `key` defeats a transaction. Its merges give way to anything.
fn conflicts(reads: &SortedReads, writes: &WriteSet, table: table::TableId, key: &[u8]) -> bool {
    reads.contains(table, key) || writes.sets(table, key)
}
