//! The state that a store's handles and threads share.
//!
//! Readers take no lock of the engine: they pin a [`View`]. The locks are taken in the order
//! `ingests`, `writer`, `manifest`, `jobs`.

mod budget;
mod close;
mod ingest;
mod jobs;
mod open;
mod tables;
mod work;
mod write;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

use arc_swap::ArcSwap;
use hashbrown::HashSet;
use parking_lot::{Condvar, Mutex, RwLock};
use stratal_kvs_api::{Error, Result, TableRef};
use stratal_wal::Log;

use self::jobs::Jobs;
use self::write::Writer;
use crate::catalog::{Catalog, Table};
use crate::memtable::Memtable;
use crate::read::Layers;
use crate::run::Folder;
use crate::statistics::Counters;

/// The memtables and files that make up the store at one moment, pinned together.
#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    /// Newest first. Only the first takes writes. There is none once the store is closed.
    pub memtables: Vec<Arc<Memtable>>,
    pub catalog: Arc<Catalog>,
    /// The runs of the table that has the most.
    most_runs: usize,
    pub index_bytes: u64,
    /// The size at which a memtable is full.
    memtable_bytes: usize,
}

impl View {
    pub(crate) fn check_open(&self) -> Result<&Self> {
        if self.memtables.is_empty() { Err(Error::Closed) } else { Ok(self) }
    }

    #[inline]
    pub(crate) fn layers(&self, table: &TableRef) -> Result<Layers<'_>> {
        Ok(self.layers_of(self.check_open()?.catalog.table(table)?))
    }

    #[inline]
    pub(crate) fn layers_of<'a>(&'a self, table: &'a Table) -> Layers<'a> {
        Layers { table: table.id, memtables: &self.memtables, runs: &table.runs }
    }

    /// The memtables that wait to be flushed.
    fn frozen(&self) -> &[Arc<Memtable>] {
        self.memtables.get(1..).unwrap_or_default()
    }
}

#[derive(Debug)]
pub(crate) struct Engine {
    pub dir: PathBuf,
    pub folder: Arc<Folder>,
    pub view: ArcSwap<View>,
    pub highest_timestamp: AtomicI64,
    pub horizon: AtomicI64,
    pub counters: Counters,
    /// The first failure to change the files. No write is taken after it.
    pub failure: OnceLock<Error>,
    /// `None` if the store is read-only.
    log: Option<Log>,
    /// Shared by the ingests under way, which must end before the folder is unlocked.
    ingests: RwLock<()>,
    writer: Mutex<Writer>,
    /// Held from reading the catalog until its successor is published.
    manifest: Mutex<()>,
    jobs: Mutex<Jobs>,
    /// Signals every change to the view, the jobs or the failure.
    changed: Condvar,
    is_closing: AtomicBool,
    cancels_merges: AtomicBool,
}

impl Engine {
    /// Replaces the view, and gives the cache the memory that it leaves.
    fn publish(&self, change: impl FnOnce(&mut View)) {
        let jobs = self.jobs.lock();
        let previous = self.view.load_full();
        let mut view = View::clone(&previous);
        change(&mut view);
        let runs = view.catalog.tables.values().map(|table| table.runs.len());
        view.most_runs = runs.max().unwrap_or(0);
        view.index_bytes =
            view.catalog.files().map(|file| file.index_bytes).fold(0, u64::saturating_add);
        view.memtable_bytes = budget::memtable_bytes(&self.folder.options, &view);
        self.view.store(Arc::new(view));
        self.changed.notify_all();
        drop(jobs);
        // This may be the last hold on files and memtables, which are slow to free.
        drop(previous);
        self.fit_cache();
    }

    fn fit_cache(&self) {
        let view = self.view.load();
        let will_fill = if self.log.is_some() { view.memtable_bytes } else { 0 };
        let bytes = budget::cache_bytes(&self.folder.options, &view, will_fill);
        self.folder.cache.set_capacity_bytes(bytes);
    }

    /// Changes the catalog durably, and then for readers, who lose the memtable `flushed` with it.
    fn commit(
        &self,
        flushed: Option<&Arc<Memtable>>,
        change: impl FnOnce(&mut Catalog) -> Result<()>,
    ) -> Result<()> {
        let _manifest = self.manifest.lock();
        self.check_healthy()?;
        let previous = Arc::clone(&self.view.load().check_open()?.catalog);
        let mut catalog = Catalog::clone(&previous);
        change(&mut catalog)?;
        catalog.highest_timestamp = self.highest_timestamp.load(Relaxed);
        // After a failure either manifest may be the one on disk, so the files of both must stay.
        catalog.files().for_each(|file| file.set_listed(true));
        catalog.write(&self.dir, &self.folder).map_err(|error| self.fail(Error::backend(error)))?;
        let listed: HashSet<_> = catalog.files().map(|file| file.number).collect();
        previous.files().for_each(|file| file.set_listed(listed.contains(&file.number)));
        self.publish(|view| {
            view.catalog = Arc::new(catalog);
            view.memtables.retain(|kept| flushed.is_none_or(|gone| !Arc::ptr_eq(kept, gone)));
        });
        Ok(())
    }

    /// Stops all writing, and returns the error that writers get.
    fn fail(&self, cause: Error) -> Error {
        let failure = self.failure.get_or_init(|| match cause {
            Error::Corrupt { .. } => cause,
            _ => Error::backend(format!(
                "writes to {} have stopped: {cause}; remove the cause, then open the store again",
                self.dir.display()
            )),
        });
        let _jobs = self.jobs.lock();
        self.changed.notify_all();
        failure.clone()
    }

    fn check_healthy(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    /// The log, if the store takes writes.
    pub(crate) fn writable(&self) -> Result<&Log> {
        if self.is_closing.load(Relaxed) {
            return Err(Error::Closed);
        }
        self.check_healthy()?;
        self.log.as_ref().ok_or(Error::ReadOnly)
    }
}
