//! Creating a store, and recovering one.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;
use std::{io, thread};

use parking_lot::Mutex;
use stratal_kvs_api::{Error, Result, Timestamp, WriteBatch};
use stratal_vfs::{AtomicFile, DirLock};
use stratal_wal::{Log, LogOptions, Reader};

use super::Engine;
use super::jobs::Jobs;
use super::write::Writer;
use crate::catalog::{Catalog, MANIFEST_NAME};
use crate::error::{corrupt, from_log, missing};
use crate::memtable::Memtable;
use crate::run::Folder;
use crate::{EmbeddedOptions, OpenMode};

const LOG_NAME: &str = "wal";

/// How often a read-only opening starts again because the writer has overtaken it.
const READ_ONLY_ATTEMPTS: usize = 8;

/// The store as its files describe it.
struct Recovered {
    folder: Arc<Folder>,
    catalog: Catalog,
    memtable: Memtable,
    highest_timestamp: Timestamp,
}

/// What ends a replay.
enum ReplayError {
    Log(stratal_wal::Error),
    Record(Error),
}

impl From<stratal_wal::Error> for ReplayError {
    fn from(error: stratal_wal::Error) -> Self {
        Self::Log(error)
    }
}

impl Engine {
    pub(crate) fn open(dir: &Path, options: EmbeddedOptions) -> Result<Arc<Self>> {
        options.validate()?;
        let dir =
            &std::path::absolute(dir).map_err(|error| Error::InvalidArgument(error.to_string()))?;
        if options.mode == OpenMode::ReadOnly {
            return Ok(Self::new(dir, read_beside_writer(dir, &options)?, None, None));
        }
        let folder = Folder::new(dir, options);
        let lock = lock(dir, &folder)?;
        let mut recovered = Recovered::new(folder.clone(), read_or_create(dir, &folder)?);
        let log = Log::open(dir.join(LOG_NAME), recovered.log_options(), |sequence, record| {
            recovered.replay(dir, sequence, record).map_err(ReplayError::Record)
        });
        let log = log.map_err(|error| match error {
            ReplayError::Log(error) => from_log(error),
            ReplayError::Record(error) => error,
        })?;
        let listed = recovered.catalog.files().map(|file| file.number).collect();
        folder.remove_all_but(&listed).map_err(Error::backend)?;
        AtomicFile::remove_unfinished(&*folder.options.vfs, dir).map_err(Error::backend)?;
        Ok(Self::new(dir, recovered, Some(log), Some(lock)))
    }

    /// Starts the background threads. The caller must close the engine, even after a failure.
    pub(crate) fn start(self: &Arc<Self>) -> Result<()> {
        for _ in 0..self.log.as_ref().map_or(0, |_| self.folder.options.background_threads) {
            let engine = Arc::clone(self);
            let thread =
                thread::Builder::new().name("stratal-kvs".into()).spawn(move || engine.serve());
            self.writer.lock().threads.push(thread.map_err(Error::backend)?);
        }
        Ok(())
    }

    /// Reads the manifest and the log again, as an opening would, and counts the log's records.
    pub(crate) fn reread(&self) -> Result<u64> {
        // A folder of its own, because reading a manifest sets the next file number.
        let folder = Folder::new(&self.dir, self.folder.options.clone());
        if read_catalog(&self.dir, &folder)?.log_start == 0 {
            return Ok(0);
        }
        let mut count = 0;
        let read =
            Reader::open(self.dir.join(LOG_NAME), log_options(&folder)).and_then(|mut log| {
                while log.next_record()?.is_some() {
                    count += 1;
                }
                Ok(())
            });
        match read {
            Ok(()) | Err(stratal_wal::Error::Dropped { .. }) => Ok(count),
            Err(error) => Err(from_log(error)),
        }
    }

    fn new(dir: &Path, recovered: Recovered, log: Option<Log>, lock: Option<DirLock>) -> Arc<Self> {
        let engine = Self {
            dir: dir.into(),
            folder: recovered.folder,
            view: <_>::default(),
            highest_timestamp: recovered.highest_timestamp.into(),
            horizon: 0.into(),
            counters: <_>::default(),
            failure: <_>::default(),
            log,
            writer: Mutex::new(Writer { lock, ..Writer::default() }),
            ingests: <_>::default(),
            manifest: <_>::default(),
            jobs: Mutex::new(Jobs::new(Instant::now())),
            changed: <_>::default(),
            is_closing: false.into(),
            cancels_merges: false.into(),
        };
        engine.publish(|view| {
            view.memtables = vec![Arc::new(recovered.memtable)];
            view.catalog = Arc::new(recovered.catalog);
        });
        Arc::new(engine)
    }
}

impl Recovered {
    fn new(folder: Arc<Folder>, catalog: Catalog) -> Self {
        let highest_timestamp = catalog.highest_timestamp;
        Self { folder, catalog, memtable: Memtable::default(), highest_timestamp }
    }

    fn log_options(&self) -> LogOptions {
        LogOptions { resume_from: Some(self.catalog.log_start), ..log_options(&self.folder) }
    }

    fn replay(&mut self, dir: &Path, sequence: u64, record: &[u8]) -> Result<()> {
        let batch = WriteBatch::from_bytes(record)
            .map_err(|_| corrupt(&dir.join(LOG_NAME), format!("record {sequence} is malformed")))?;
        let tables = batch.sections().map(|(name, _)| {
            let table = self.catalog.tables.get(name)?;
            (table.log_start <= sequence).then_some(table.id)
        });
        let highest = self.memtable.apply(sequence, &batch, &tables.collect::<Vec<_>>());
        self.highest_timestamp = self.highest_timestamp.max(highest);
        Ok(())
    }
}

fn log_options(folder: &Folder) -> LogOptions {
    LogOptions {
        vfs: Arc::clone(&folder.options.vfs),
        segment_bytes: folder.options.largest_memtable_bytes() as u64 / 2,
        max_batch_bytes: stratal_kvs_api::MAX_BATCH_BYTES as u32 + 4,
        ..LogOptions::default()
    }
}

/// Creates an empty log in `dir`, whose first record will be number 1.
fn create_log(dir: &Path, folder: &Folder) -> Result<()> {
    let log = Log::open(dir.join(LOG_NAME), log_options(folder), |_, _| Ok(()));
    log.and_then(Log::close).map_err(from_log)
}

/// Reads the manifest. Without one there is no store, unless the rest of one is there.
fn read_catalog(dir: &Path, folder: &Arc<Folder>) -> Result<Catalog> {
    if let Some(catalog) = Catalog::read(dir, folder)? {
        return Ok(catalog);
    }
    let exists = |name| matches!(folder.options.vfs.exists(&dir.join(name)), Ok(true));
    if !exists(LOG_NAME) && !exists(Folder::NAME) {
        return Err(Error::StoreNotFound(dir.display().to_string()));
    }
    // Another process may be creating the store just now.
    Catalog::read(dir, folder)?.ok_or_else(|| missing(&dir.join(MANIFEST_NAME)))
}

fn lock(dir: &Path, folder: &Arc<Folder>) -> Result<DirLock> {
    let vfs = &folder.options.vfs;
    if !matches!(vfs.exists(&dir.join(MANIFEST_NAME)), Ok(true)) {
        match read_catalog(dir, folder) {
            Err(Error::StoreNotFound(_)) if folder.options.mode == OpenMode::CreateIfMissing => {
                vfs.create_dir_all(dir).map_err(Error::backend)?;
            }
            found => drop(found?),
        }
    }
    vfs.lock_dir(dir).map_err(|error| match error.kind() {
        io::ErrorKind::WouldBlock => Error::InUse(format!(
            "{} is already open for writing; close the other handle or open it read-only",
            dir.display()
        )),
        _ => Error::backend(error),
    })
}

/// The manifest comes first, so that a store's other files never exist without one.
fn read_or_create(dir: &Path, folder: &Arc<Folder>) -> Result<Catalog> {
    let vfs = &folder.options.vfs;
    let mut catalog = match read_catalog(dir, folder) {
        Err(Error::StoreNotFound(_)) => {
            let catalog = Catalog::default();
            catalog.write(dir, folder).map_err(Error::backend)?;
            catalog
        }
        found => {
            // Its writer may have died before syncing its name, and we are about to rely on it.
            found.and_then(|catalog| vfs.sync_dir(dir).map(|()| catalog).map_err(Error::backend))?
        }
    };
    if catalog.log_start == 0 {
        vfs.create_dir_all(&folder.dir).map_err(Error::backend)?;
        create_log(dir, folder)?;
        catalog.log_start = 1;
        catalog.write(dir, folder).map_err(Error::backend)?;
    }
    Ok(catalog)
}

/// A failure counts only if the manifest has stayed the same, for else the writer may be its cause.
fn read_beside_writer(dir: &Path, options: &EmbeddedOptions) -> Result<Recovered> {
    let numbers = |catalog: &Catalog| {
        (
            catalog.log_start,
            catalog.files().map(|file| file.number).collect::<hashbrown::HashSet<_>>(),
        )
    };
    for _ in 0..READ_ONLY_ATTEMPTS {
        let folder = Folder::new(dir, options.clone());
        let mut recovered = Recovered::new(folder.clone(), read_catalog(dir, &folder)?);
        let outcome = pin_and_replay(dir, &mut recovered);
        let now = read_catalog(dir, &folder)?;
        match outcome {
            _ if now.epoch != recovered.catalog.epoch => {}
            Ok(()) => return Ok(recovered),
            Err(error) if numbers(&now) == numbers(&recovered.catalog) => return Err(error),
            Err(_) => {}
        }
    }
    Err(Error::Stale(format!("{} changed too fast to be read", dir.display())))
}

fn pin_and_replay(dir: &Path, recovered: &mut Recovered) -> Result<()> {
    // An open file outlives its removal by the writer.
    let folder = &recovered.folder;
    for file in recovered.catalog.files().take(folder.options.max_open_files) {
        folder.handle(file.number).map_err(|error| match error {
            Error::Stale(_) => missing(&folder.path(file.number)),
            error => error,
        })?;
    }
    if recovered.catalog.log_start > 0 {
        let mut log =
            Reader::open(dir.join(LOG_NAME), recovered.log_options()).map_err(from_log)?;
        while let Some((sequence, record)) = log.next_record().map_err(from_log)? {
            recovered.replay(dir, sequence, record)?;
        }
    }
    Ok(())
}
