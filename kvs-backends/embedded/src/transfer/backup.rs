//! A copy of the store at one moment.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use stratal_kvs_api::{Error, Result};

use crate::catalog::{Catalog, Table};
use crate::compaction::{Retention, Rewrite};
use crate::engine::View;
use crate::read::Layers;
use crate::run::{Folder, Run, TableFile};
use crate::{EmbeddedOptions, EmbeddedStore, OpenMode};

impl EmbeddedStore {
    /// Copies the store into `dir`, which must be empty or missing, and returns the size of the
    /// copy's table files. Writers go on, in this process or another.
    ///
    /// The copy holds exactly the batches up to some moment during the call. It is a store of its
    /// own, durable and checked, which shares no file with this one: to restore, open it.
    /// `on_progress` gets the bytes copied and the bytes to copy.
    ///
    /// # Errors
    /// `InvalidArgument` if `dir` holds anything, `Corrupt` if a file is damaged, and any failure
    /// to read or write. An unfinished copy cannot be opened.
    pub fn backup(
        &self,
        dir: impl AsRef<Path>,
        mut on_progress: impl FnMut(u64, u64),
    ) -> Result<u64> {
        let (dir, source) = (dir.as_ref(), &self.engine().folder);
        let vfs = &source.options.vfs;
        match vfs.list(dir) {
            Ok(names) if names.is_empty() => {}
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) if error.kind() != ErrorKind::NotADirectory => {
                return Err(Error::backend(error));
            }
            _ => {
                let problem =
                    format!("{} is in use; back up into a new or empty folder", dir.display());
                return Err(Error::InvalidArgument(problem));
            }
        }
        let view = self.engine().snapshot()?;
        let options = EmbeddedOptions {
            mode: OpenMode::MustExist,
            max_open_files: 1,
            ..source.options.clone()
        };
        let target = Folder::new(dir, options);
        target.next_number.store(source.next_number.load(Relaxed), Relaxed);
        vfs.create_dir_all(&target.dir).map_err(Error::backend)?;

        let (mut done, total) = (0, view.catalog.files().map(|file| file.size_bytes).sum());
        let copied = copy_tables(&view, &target, &mut |bytes| {
            done += bytes;
            on_progress(done, total);
        });
        // The files have removed themselves, and an empty folder can be tried again.
        let mut catalog = copied.inspect_err(|_| drop(vfs.remove_dir(&target.dir)))?;
        catalog.highest_timestamp = self.engine().highest_timestamp.load(Relaxed);
        target.sync()?;
        catalog.files().for_each(|file| file.set_listed(true));
        catalog.write(dir, &target).map_err(Error::backend)?;
        Ok(catalog.files().map(|file| file.size_bytes).sum())
    }
}

/// The copy has no log yet, so what the memtables hold becomes a run.
fn copy_tables(
    view: &View,
    target: &Arc<Folder>,
    on_copied: &mut dyn FnMut(u64),
) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    for (name, table) in view.catalog.tables_in_order() {
        let recent = Rewrite {
            folder: target,
            inputs: Layers { runs: &[], ..view.layers_of(table) },
            older: &table.runs,
            retention: Retention::KEEP_ALL,
            adopts_files: false,
            cancel: &AtomicBool::new(false),
        };
        let mut runs = Vec::from_iter(recent.run()?);
        for run in &table.runs {
            let mut copy = |file: &Arc<TableFile>| file.copy_to(target, on_copied);
            let files = run.files.iter().map(&mut copy).collect::<Result<_>>()?;
            let tombstones = run.tombstones.as_ref().map(copy).transpose()?;
            runs.push(Arc::new(Run::new(files, tombstones, run.hidden_bytes)));
        }
        catalog.tables.insert(name.clone(), Table { log_start: 0, runs, ..table.clone() });
    }
    Ok(catalog)
}
