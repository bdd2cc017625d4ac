//! Removes the versions that no transaction can need.
//!
//! The horizon is published first. A transaction rereads it after every read, so one that is below
//! it fails rather than see a half-swept cell.

use std::time::Duration;

use bytes::Bytes;

use super::Coordinator;
use super::outcomes::ABORTED;
use super::rows::value_of;
use super::versions::{LARGEST_PAGE_CELLS, Version};
use crate::kvs::{Entry, LATEST, NameRange, Scan, Versions, WriteBatch};
use crate::read_set::ReadSet;
use crate::table::list_tables;
use crate::write_set::{Write, WriteSet};
use crate::{Result, Table, Timestamp};

/// How many times the patience a lease may stand still before its transaction counts as gone.
const GRACE: u32 = 3;
const FOLDED_KEYS_PER_TRANSACTION: usize = 100;

/// What [`Database::sweep`](crate::Database::sweep) did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Swept {
    /// The versions that it looked at.
    pub versions_examined: u64,
    /// The versions that it removed.
    pub versions_removed: u64,
}

/// Sleeps, unless told to stop, and tells whether to go on.
pub(crate) type Pause<'a> = &'a dyn Fn(Duration) -> bool;

impl Coordinator {
    pub(crate) fn sweep(&self, pause: Pause<'_>) -> Result<Swept> {
        self.sweep_tables(|_| true, pause)
    }

    pub(super) fn sweep_tables(
        &self,
        is_wanted: fn(&Table) -> bool,
        pause: Pause<'_>,
    ) -> Result<Swept> {
        let (mut tables, mut swept) = (list_tables(&*self.backend)?, Swept::default());
        tables.retain(is_wanted);
        for table in tables.iter().filter(|table| table.has_merges) {
            self.fold_merges(table, pause)?;
        }
        if let Some(horizon) = self.publish_horizon(pause)? {
            for table in &tables {
                self.sweep_table(table, horizon, pause, &mut swept)?;
            }
        }
        Ok(swept)
    }

    /// Raises the horizon to the oldest transaction that shows a sign of life.
    fn publish_horizon(&self, pause: Pause<'_>) -> Result<Option<Timestamp>> {
        let (now, before) = (self.draw_timestamp()?, self.all_leases()?);
        if !pause(self.patience * GRACE) {
            return Ok(None);
        }
        let (dead, alive): (Vec<_>, Vec<_>) = self
            .all_leases()?
            .into_iter()
            .partition(|(start, beat)| before.get(start) == Some(beat));
        self.write_leases(dead.into_iter().map(|(start, _)| (start, None)))?;
        let open = alive.into_iter().map(|(start, _)| start).chain(self.leases.oldest_open());
        let horizon = open.fold(now, Timestamp::min);
        self.raise_horizon(horizon)?;
        Ok(Some(horizon))
    }

    fn sweep_table(
        &self,
        table: &Table,
        horizon: Timestamp,
        pause: Pause<'_>,
        swept: &mut Swept,
    ) -> Result<()> {
        let scan = Scan::new(NameRange::ALL, horizon).versions(Versions::All);
        let mut cursor = self.backend.scan(&table.name, &scan)?;
        let mut judge = Judge { horizon, settled: None };
        while pause(Duration::ZERO) {
            let mut page = Vec::new();
            while page.len() < LARGEST_PAGE_CELLS
                && let Some(entry) = cursor.next()?
            {
                // Only whether it is a deletion matters.
                let value = &entry.value[..entry.value.len().min(1)];
                page.push(Version::new(Entry { value, ..entry }));
            }
            if page.is_empty() {
                break;
            }
            // Another sweep may raise the horizon, which only makes these removals safer.
            let outcomes = self.outcomes(LATEST, page.iter().map(|version| version.start))?;
            let mut batch = WriteBatch::new();
            let mut cells = batch.table(&table.name);
            for version in &page {
                let verdict = judge.verdict(version, outcomes[&version.start]);
                let Version { row, column, start, .. } = version;
                match verdict {
                    Verdict::Keep | Verdict::Covered => {}
                    Verdict::Remove => cells.delete_versions(row, column, *start..=*start)?,
                    Verdict::RemoveWithOlder => {
                        cells.delete_versions(row, column, 0..=*start)?;
                    }
                }
                swept.versions_examined += 1;
                swept.versions_removed += u64::from(verdict != Verdict::Keep);
            }
            if !batch.is_empty() {
                self.backend.write(&batch)?;
            }
        }
        Ok(())
    }

    /// Replaces each key's merges by their result, so that reading it is cheap again.
    fn fold_merges(&self, table: &Table, pause: Pause<'_>) -> Result<()> {
        self.with_snapshot(|start| {
            let view = self.view(table, start);
            let mut pages = view.pages(NameRange::ALL, false)?;
            while pause(Duration::ZERO)
                && let Some(page) = pages.next(&view)?
            {
                let mut keys: Vec<_> =
                    page.iter().filter(|c| c.is_merge()).map(|c| &c.row[..]).collect();
                keys.dedup();
                for keys in keys.chunks(FOLDED_KEYS_PER_TRANSACTION) {
                    match self.with_snapshot(|start| self.fold(table, keys, start)) {
                        Err(error) if error.is_retryable() => {}
                        outcome => outcome?,
                    }
                }
            }
            Ok(())
        })
    }

    /// It checks no reads: a merge that commits meanwhile is not dropped, and so applies after it.
    fn fold(&self, table: &Table, keys: &[&[u8]], start: Timestamp) -> Result<()> {
        let mut writes = WriteSet::default();
        for key in keys {
            // A key whose merges do not fit its value stays as it is, for its readers to report.
            if let Ok(value) = value_of(&self.view(table, start).row(key)?) {
                writes.push(table, key, Write::Set(value.as_deref()));
            }
        }
        self.commit_checking(start, &ReadSet::default().sorted(), &writes, &[]).map(drop)
    }

    fn with_snapshot(&self, work: impl FnOnce(Timestamp) -> Result<()>) -> Result<()> {
        let snapshot = self.snapshot(true)?;
        let outcome = work(snapshot.timestamp);
        self.release(snapshot);
        outcome
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Keep,
    Remove,
    RemoveWithOlder,
    /// It goes with a newer version of its cell.
    Covered,
}

/// Decides on versions in the order of a scan: by cell, and newest first.
struct Judge {
    horizon: Timestamp,
    /// The last cell in which every reader stops at a version passed, and the verdict on the next.
    settled: Option<(Bytes, Bytes, Verdict)>,
}

impl Judge {
    fn verdict(&mut self, version: &Version, commit: Timestamp) -> Verdict {
        let Version { row, column, contents, .. } = version;
        let (verdict, next) = match &mut self.settled {
            Some((r, c, next)) if r == row && c == column => {
                return std::mem::replace(next, Verdict::Covered);
            }
            _ if commit == ABORTED => return Verdict::Remove,
            _ if commit > self.horizon => return Verdict::Keep,
            _ if contents.is_empty() => (Verdict::RemoveWithOlder, Verdict::Covered),
            _ => (Verdict::Keep, Verdict::RemoveWithOlder),
        };
        self.settled = Some((row.clone(), column.clone(), next));
        verdict
    }
}
