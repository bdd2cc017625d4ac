//! Signs of life, which tell others how long to wait. Nothing else depends on them.
//!
//! A lease is a row named by a start timestamp, whose number rises for as long as the transaction
//! is open. A process keeps one for each slow commit, so that readers do not abort it, and one for
//! its oldest transaction, so that a sweep spares what that may read. Quick transactions have none.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use super::Coordinator;
use super::outcomes::{COLUMN, number};
use crate::Timestamp;
use crate::kvs::{self, LATEST, NameRange, RowUpdate, Scan, TableRef};

#[derive(Debug)]
pub(super) struct Leases {
    table: TableRef,
    open: Mutex<BTreeSet<Timestamp>>,
    committing: Mutex<BTreeSet<Timestamp>>,
}

/// Marks a transaction as committing until it is dropped.
pub(super) struct Committing<'a>(&'a Leases, Timestamp);

impl Drop for Committing<'_> {
    fn drop(&mut self) {
        self.0.committing.lock().remove(&self.1);
    }
}

impl Leases {
    pub(super) fn new(table: TableRef) -> Self {
        Self { table, open: Mutex::default(), committing: Mutex::default() }
    }

    pub(super) fn opened(&self, start: Timestamp) {
        self.open.lock().insert(start);
    }

    pub(super) fn closed(&self, start: Timestamp) {
        self.open.lock().remove(&start);
    }

    pub(super) fn committing(&self, start: Timestamp) -> Committing<'_> {
        self.committing.lock().insert(start);
        Committing(self, start)
    }

    pub(super) fn oldest_open(&self) -> Option<Timestamp> {
        self.open.lock().first().copied()
    }
}

/// What one process has renewed so far.
#[derive(Debug, Default)]
pub(super) struct Renewals {
    beat: i64,
    /// The transactions that were open at the last beat.
    seen: BTreeSet<Timestamp>,
    held: BTreeSet<Timestamp>,
}

impl Coordinator {
    /// Renews the leases of what has been going on since the last call, and gives up the others.
    pub(super) fn renew_leases(&self, renewals: &mut Renewals) -> kvs::Result<()> {
        let mut wanted = self.leases.committing.lock().clone();
        wanted.extend(self.leases.oldest_open());
        wanted.retain(|start| renewals.seen.contains(start));
        renewals.seen = self.leases.open.lock().clone();
        renewals.beat += 1;

        self.write_leases(wanted.iter().map(|&start| (start, Some(renewals.beat))))?;
        // Deleting can need every replica. A lease that stays behind is dead, and a sweep clears it.
        drop(self.write_leases(renewals.held.difference(&wanted).map(|&start| (start, None))));
        renewals.held = wanted;
        Ok(())
    }

    pub(super) fn all_leases(&self) -> kvs::Result<BTreeMap<Timestamp, i64>> {
        let mut cursor =
            self.backend.scan(&self.leases.table, &Scan::new(NameRange::ALL, LATEST))?;
        let mut leases = BTreeMap::new();
        while let Some(entry) = cursor.next()? {
            leases.insert(number(entry.row)?, number(entry.value)?);
        }
        Ok(leases)
    }

    /// Sets each lease, or with `None` removes it.
    pub(super) fn write_leases(
        &self,
        leases: impl Iterator<Item = (Timestamp, Option<i64>)>,
    ) -> kvs::Result<()> {
        let encode =
            |(start, beat): (i64, Option<i64>)| (start.to_be_bytes(), beat.map(i64::to_be_bytes));
        let leases: Vec<_> = leases.map(encode).collect();
        let updates = leases.iter().map(|(row, beat)| {
            let writes = vec![(COLUMN, beat.as_ref().map(|beat| &beat[..]))];
            RowUpdate { row, expected: Vec::new(), writes }
        });
        let updates: Vec<_> = updates.collect();
        if !updates.is_empty() {
            self.backend.update_rows(&self.leases.table, &updates)?;
        }
        Ok(())
    }
}
