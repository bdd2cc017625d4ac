//! The recent commits that open transactions must be checked against.

use std::collections::VecDeque;

use crate::kvs::Ticket;
use crate::table::TableId;
use crate::write_set::WriteSet;
use crate::{Error, Result, Timestamp};

/// A transaction that is left open cannot hold on to more than this of others' writes.
const MAX_HISTORY_BYTES: usize = 512 << 20;

#[derive(Debug)]
pub(super) struct Commit {
    timestamp: Timestamp,
    writes: WriteSet,
    ticket: Ticket,
}

#[derive(Debug, Default)]
pub(super) struct History {
    commits: VecDeque<Commit>,
    size_bytes: usize,
    /// The newest commit that is no longer here.
    forgotten: Timestamp,
}

impl History {
    pub(super) fn push(&mut self, timestamp: Timestamp, writes: WriteSet, ticket: Ticket) {
        while self.size_bytes > MAX_HISTORY_BYTES {
            self.pop();
        }
        self.size_bytes += writes.size_bytes();
        self.commits.push_back(Commit { timestamp, writes, ticket });
    }

    /// Removes the commits up to `timestamp`, for the caller to free outside its lock.
    pub(super) fn take_through(&mut self, timestamp: Timestamp) -> Vec<Commit> {
        let count = self.commits.partition_point(|commit| commit.timestamp <= timestamp);
        (0..count).filter_map(|_| self.pop()).collect()
    }

    /// Fails if a commit after `snapshot` wrote a key that `conflicts`.
    pub(super) fn check(
        &self,
        snapshot: Timestamp,
        conflicts: impl Fn(TableId, &[u8]) -> bool,
    ) -> Result<()> {
        if snapshot < self.forgotten {
            return Err(Error::TooOld);
        }
        let later = self.commits.iter().rev().take_while(|commit| commit.timestamp > snapshot);
        for (table, mut writes) in later.flat_map(|commit| commit.writes.tables()) {
            if let Some((key, _)) = writes.find(|(key, _)| conflicts(table.id, key)) {
                return Err(table.conflict(key));
            }
        }
        Ok(())
    }

    /// Stands for every commit so far. A history empties only once they are all durable.
    pub(super) fn newest_ticket(&self) -> Ticket {
        self.commits.back().map_or_else(Ticket::ready, |commit| commit.ticket.clone())
    }

    fn pop(&mut self) -> Option<Commit> {
        let commit = self.commits.pop_front()?;
        self.size_bytes -= commit.writes.size_bytes();
        self.forgotten = commit.timestamp;
        Some(commit)
    }
}
