//! Who does which flush or merge, and when.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use stratal_kvs_api::{Error, Result, TableRef};

use super::work::MergeJob;
use super::{Engine, View};
use crate::catalog::Table;
use crate::compaction::{self, Retention};
use crate::read::Layers;
use crate::run::Run;

/// A store is idle once no memtable has filled up for this long.
const IDLE_AFTER: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct Jobs {
    pub last_filled: Instant,
    is_flushing: bool,
    /// The inputs of each merge under way. Held weakly, their files go outside the lock.
    merges: Vec<Vec<Weak<Run>>>,
    /// How many callers wait for the store to come to rest.
    settlers: usize,
}

pub(super) enum Job {
    Flush,
    Merge(MergeJob),
}

impl Jobs {
    pub(super) fn new(now: Instant) -> Self {
        Self { last_filled: now, is_flushing: false, merges: Vec::new(), settlers: 0 }
    }

    pub(super) fn is_free(&self, run: &Run) -> bool {
        !self.merges.iter().flatten().any(|taken| std::ptr::eq(taken.as_ptr(), run))
    }

    pub(super) fn are_done(&self) -> bool {
        !self.is_flushing && self.merges.is_empty()
    }
}

impl Engine {
    /// The life of a background thread.
    pub(super) fn serve(&self) {
        let mut jobs = self.jobs.lock();
        while !self.is_closing.load(Relaxed) {
            if !self.work_once(&mut jobs) {
                self.changed.wait_for(&mut jobs, IDLE_AFTER);
            }
        }
    }

    /// Does all that is due, if there are no threads for it.
    pub(super) fn work_if_unaided(&self) -> Result<()> {
        if self.folder.options.background_threads == 0 {
            let mut jobs = self.jobs.lock();
            while self.work_once(&mut jobs) {}
        }
        self.check_healthy()
    }

    /// Blocks until the condition holds, and returns the lock under which it did.
    pub(super) fn wait_until(
        &self,
        holds: impl Fn(&View, &Jobs) -> bool,
    ) -> Result<MutexGuard<'_, Jobs>> {
        let mut jobs = self.jobs.lock();
        loop {
            self.writable()?;
            if holds(&self.view.load(), &jobs) {
                return Ok(jobs);
            }
            if self.folder.options.background_threads > 0 || !self.work_once(&mut jobs) {
                self.changed.wait(&mut jobs);
            }
        }
    }

    /// Puts every write made so far into files.
    pub(crate) fn flush(&self) -> Result<()> {
        self.writable()?;
        self.freeze(&mut self.writer.lock());
        let log_end = self.view.load().frozen().first().map_or(0, |newest| newest.log_end());
        drop(self.wait_until(|view, _| view.catalog.log_start >= log_end)?);
        self.work_if_unaided()
    }

    /// Flushes, and does now what the store would do once idle.
    pub(crate) fn settle(&self) -> Result<()> {
        self.jobs.lock().settlers += 1;
        let settled = self.flush().and_then(|()| {
            self.changed.notify_all();
            self.wait_until(|_, jobs| jobs.are_done() && self.next_merge(jobs).is_none()).map(drop)
        });
        self.jobs.lock().settlers -= 1;
        settled
    }

    /// Rewrites a table as one run, in the caller's thread.
    pub(crate) fn compact(&self, name: &TableRef) -> Result<()> {
        self.view.load().layers(name)?;
        self.flush()?;
        let mut jobs = self.wait_until(|view, jobs| {
            let mut runs = view.catalog.tables.get(name).into_iter().flat_map(|table| &table.runs);
            runs.all(|run| jobs.is_free(run))
        })?;
        let job =
            self.plan(name, |table, _| Some(0..table.runs.len()).filter(|all| !all.is_empty()));
        if let Some(job) = job {
            self.perform(&mut jobs, Job::Merge(MergeJob { adopts_files: false, ..job }));
        }
        self.writable().map(drop)
    }

    /// Returns whether there was a job.
    fn work_once(&self, jobs: &mut MutexGuard<'_, Jobs>) -> bool {
        if self.writable().is_err() {
            return false;
        }
        // One thread stays free for flushes.
        let most_merges = self.folder.options.background_threads.saturating_sub(1).max(1);
        let job = if !jobs.is_flushing && !self.view.load().frozen().is_empty() {
            Some(Job::Flush)
        } else if jobs.merges.len() < most_merges {
            self.next_merge(jobs).map(Job::Merge)
        } else {
            None
        };
        job.map(|job| self.perform(jobs, job)).is_some()
    }

    fn next_merge(&self, jobs: &Jobs) -> Option<MergeJob> {
        let view = self.view.load();
        let is_idle = jobs.settlers > 0
            || self.folder.options.background_threads > 0
                && jobs.last_filled.elapsed() >= IDLE_AFTER;
        let mut tables: Vec<_> =
            view.catalog.tables.iter().filter(|(_, table)| !table.runs.is_empty()).collect();
        tables.sort_unstable_by_key(|(name, table)| (usize::MAX - table.runs.len(), *name));
        tables.into_iter().find_map(|(name, _)| {
            self.plan(name, |table, retention| {
                let is_free = |run: &Run| jobs.is_free(run);
                // A merge that is chosen before the flushes end would soon be repeated.
                let at_rest = is_idle && view.frozen().is_empty();
                let window =
                    at_rest.then(|| compaction::when_idle(&table.runs, retention)).flatten();
                let window = window
                    .filter(|window| table.runs[window.clone()].iter().all(|run| is_free(run)));
                window.or_else(|| compaction::when_busy(&table.runs, is_free))
            })
        })
    }

    /// The job that merges the runs which `choose` picks, given what a full merge could drop.
    pub(super) fn plan(
        &self,
        name: &TableRef,
        choose: impl FnOnce(&Table, Retention) -> Option<Range<usize>>,
    ) -> Option<MergeJob> {
        let horizon = self.horizon.load(Acquire);
        let view = self.view.load();
        let table = view.catalog.tables.get(name)?;
        let under = |runs| match table.is_retained {
            true => Retention::new(horizon, Layers { runs, ..view.layers_of(table) }),
            false => Retention::KEEP_ALL,
        };
        let window = choose(table, under(&[]))?;
        Some(MergeJob {
            name: name.clone(),
            table: table.id,
            retention: under(&table.runs[..window.start]),
            older: table.runs[window.end..].to_vec(),
            inputs: table.runs[window].to_vec(),
            adopts_files: true,
        })
    }

    /// Does a job with the lock released. Its failure stops the store.
    pub(super) fn perform(&self, jobs: &mut MutexGuard<'_, Jobs>, job: Job) {
        let first_input = match &job {
            Job::Flush => {
                jobs.is_flushing = true;
                None
            }
            Job::Merge(merge) => {
                jobs.merges.push(merge.inputs.iter().map(Arc::downgrade).collect());
                Some(Arc::as_ptr(&merge.inputs[0]))
            }
        };
        MutexGuard::unlocked(jobs, move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| match job {
                Job::Flush => self.flush_oldest(),
                Job::Merge(merge) => self.merge(merge),
            }));
            match outcome.unwrap_or_else(|_| Err(Error::backend("a flush or merge panicked"))) {
                Ok(()) | Err(Error::Closed) => {}
                Err(error) => drop(self.fail(error)),
            }
        });
        match first_input {
            None => jobs.is_flushing = false,
            Some(first) => jobs.merges.retain(|inputs| inputs[0].as_ptr() != first),
        }
        self.changed.notify_all();
    }
}
