//! Adding a run that did not come through the log.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use stratal_kvs_api::{Error, Result, TableRef};

use super::Engine;
use super::write::STOP_RUNS;
use crate::catalog::Catalog;
use crate::run::{Run, RunWriter};

impl Engine {
    /// Makes what `fill` writes a table's newest run, and returns the number of its versions.
    pub(crate) fn ingest(
        &self,
        table: &TableRef,
        fill: impl FnOnce(&mut RunWriter<'_>) -> Result<()>,
    ) -> Result<u64> {
        let _in_folder = self.ingests.read();
        self.writable()?;
        check_target(&self.view.load().catalog, table)?;
        let mut files = RunWriter::new(&self.folder, false);
        fill(&mut files)?;
        let target = self.view.load().catalog.table(table)?.clone();
        let hidden_bytes = files.sample.hidden_bytes(target.id, &target.runs)?;
        let run = Arc::new(Run::new(files.finish()?, None, hidden_bytes));
        let Some(highest) = run.files.iter().map(|file| file.contents.newest_timestamp).max()
        else {
            return Ok(0);
        };
        self.folder.sync().map_err(|error| self.fail(error))?;

        // Earlier writes must be in older runs, or their tombstones would cover this one.
        let mut writer = self.writer.lock();
        self.freeze(&mut writer);
        drop(self.wait_until(|view, _| view.frozen().is_empty() && view.most_runs < STOP_RUNS)?);
        self.change_tables(&mut writer, |catalog, _| {
            check_target(catalog, table)?;
            self.highest_timestamp.fetch_max(highest, Relaxed);
            catalog.table_mut(table).map(|table| table.runs.insert(0, Arc::clone(&run)))
        })?;
        self.work_if_unaided()?;
        Ok(run.total(|file| file.versions))
    }
}

fn check_target(catalog: &Catalog, name: &TableRef) -> Result<()> {
    if catalog.table(name)?.is_retained {
        let problem =
            format!("transactions manage table {name}, so files cannot be ingested into it");
        return Err(Error::InvalidArgument(problem));
    }
    Ok(())
}
