//! Flushes and merges, from their inputs to the manifest.

use std::slice;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use stratal_kvs_api::{Error, Result, TableRef};

use super::Engine;
use crate::catalog::TableId;
use crate::compaction::{Retention, Rewrite};
use crate::error::from_log;
use crate::read::Layers;
use crate::run::Run;

/// The log loses its flushed records at least this often.
const FLUSHES_A_LOG_DROP: u64 = 4;

pub(super) struct MergeJob {
    pub name: TableRef,
    pub table: TableId,
    pub inputs: Vec<Arc<Run>>,
    pub older: Vec<Arc<Run>>,
    pub retention: Retention,
    pub adopts_files: bool,
}

impl Engine {
    /// Turns the oldest memtable into a run for each table that it has writes for.
    pub(super) fn flush_oldest(&self) -> Result<()> {
        let horizon = self.horizon.load(Acquire);
        let view = self.view.load_full();
        let (memtable, newer) = view.memtables.split_last().ok_or(Error::Closed)?;
        let mut tables = view.catalog.tables_in_order();
        tables.retain(|(_, table)| memtable.inspect(table.id, |_, _| ()).is_some());

        let mut runs = Vec::new();
        for (name, table) in tables {
            let layers = |memtables| Layers { table: table.id, memtables, runs: &[] };
            let rewrite = Rewrite {
                folder: &self.folder,
                inputs: layers(slice::from_ref(memtable)),
                older: &table.runs,
                retention: match table.is_retained {
                    true => Retention::new(horizon, layers(newer)),
                    false => Retention::KEEP_ALL,
                },
                adopts_files: false,
                cancel: &AtomicBool::new(false),
            };
            runs.extend(rewrite.run()?.map(|run| (name, table.id, run)));
        }
        self.folder.sync()?;
        let bytes = runs.iter().map(|(.., run)| run.size_bytes()).sum();
        let log_end = memtable.log_end();
        self.commit(Some(memtable), |catalog| {
            catalog.log_start = log_end;
            for (name, id, run) in runs {
                catalog.runs_mut(name, id).into_iter().for_each(|runs| runs.insert(0, run.clone()));
            }
            Ok(())
        })?;
        drop(view);
        let flushes = self.counters.flushes.fetch_add(1, Relaxed) + 1;
        self.counters.flushed_bytes.fetch_add(bytes, Relaxed);
        // Dropping records syncs the later ones, in vain if their own flush is already queued.
        if !self.view.load().frozen().is_empty() && !flushes.is_multiple_of(FLUSHES_A_LOG_DROP) {
            return Ok(());
        }
        self.log.iter().try_for_each(|log| log.drop_before(log_end)).map_err(from_log)
    }

    pub(super) fn merge(&self, job: MergeJob) -> Result<()> {
        let MergeJob { name, table, inputs, older, retention, adopts_files } = job;
        let first_new_number = self.folder.next_number.load(Relaxed);
        let rewrite = Rewrite {
            folder: &self.folder,
            inputs: Layers { table, memtables: &[], runs: &inputs },
            older: &older,
            retention,
            adopts_files,
            cancel: &self.cancels_merges,
        };
        let merged = rewrite.run()?;
        self.folder.sync()?;
        let files = merged.iter().flat_map(|run| run.all_files());
        let written =
            files.filter(|file| file.number >= first_new_number).map(|file| file.size_bytes);
        self.counters.merged_bytes.fetch_add(written.sum(), Relaxed);
        self.counters.merges.fetch_add(1, Relaxed);
        self.commit(None, |catalog| {
            if let Some(runs) = catalog.runs_mut(&name, table) {
                let start = runs.iter().position(|run| Arc::ptr_eq(run, &inputs[0]));
                let start = start.expect("no other job takes a merge's inputs");
                runs.splice(start..start + inputs.len(), merged);
            }
            Ok(())
        })
    }
}
