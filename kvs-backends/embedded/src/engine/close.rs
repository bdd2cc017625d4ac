//! Closing, so that the next opening has nothing to replay.

use std::sync::atomic::Ordering::Relaxed;

use stratal_kvs_api::Result;

use super::jobs::Job;
use super::{Engine, View};
use crate::compaction::{self, OVERDUE_RUNS};
use crate::error::from_log;

/// Closing waits for merges up to this size. A store that only short-lived processes write would
/// otherwise never have any.
const QUICK_MERGE_BYTES: u64 = 16 << 20;

impl Engine {
    pub(crate) fn close(&self) -> Result<()> {
        let jobs = self.jobs.lock();
        self.is_closing.store(true, Relaxed);
        self.changed.notify_all();
        drop(jobs);
        let _ingests = self.ingests.write();
        let mut writer = self.writer.lock();
        if self.view.load().check_open().is_err() {
            return Ok(());
        }
        self.cancels_merges.store(true, Relaxed);
        // Jobs catch their panics, so joining has nothing to report.
        writer.threads.drain(..).for_each(|thread| drop(thread.join()));
        let mut closed = Ok(());
        if let Some(log) = self.log.clone() {
            self.freeze(&mut writer);
            self.finish_jobs();
            closed = self.check_healthy().and(log.close().map_err(from_log));
        }
        self.publish(|view| *view = View::default());
        self.folder.close();
        writer.lock = None;
        closed
    }

    fn finish_jobs(&self) {
        let mut jobs = self.jobs.lock();
        self.changed.wait_while(&mut jobs, |jobs| !jobs.are_done());
        self.cancels_merges.store(false, Relaxed);
        while self.failure.get().is_none() && !self.view.load().frozen().is_empty() {
            self.perform(&mut jobs, Job::Flush);
        }
        let catalog = self.view.load().catalog.clone();
        let names: Vec<_> =
            catalog.tables_in_order().into_iter().map(|(name, _)| name.clone()).collect();
        // Holding it would keep the files that the merges replace.
        drop(catalog);
        for name in &names {
            while self.failure.get().is_none()
                && let Some(merge) = self.plan(name, |table, _| {
                    compaction::when_busy(&table.runs, |_| true).filter(|window| {
                        let sizes = table.runs[window.clone()].iter().map(|run| run.size_bytes());
                        sizes.sum::<u64>() <= QUICK_MERGE_BYTES || table.runs.len() >= OVERDUE_RUNS
                    })
                })
            {
                self.perform(&mut jobs, Job::Merge(merge));
            }
        }
    }
}
