//! The folder of table files, and what they share: numbers, handles and the block cache.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use hashbrown::HashSet;
use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, UnitWeighter};
use stratal_kvs_api::{Error, Result};
use stratal_rfile::{BlockCache, ReadAt, Reader, ReaderOptions};
use stratal_vfs::File;

use crate::error::{corrupt, from_file, missing};
use crate::{EmbeddedOptions, OpenMode};

#[derive(Debug)]
pub(crate) struct Folder {
    pub dir: PathBuf,
    pub options: EmbeddedOptions,
    pub cache: BlockCache,
    /// Files and tables take their numbers from this, and none is used twice.
    pub next_number: AtomicU64,
    /// Readers borrow a handle for each read, so that any number of them stays within the bound.
    handles: Cache<u64, Arc<dyn File>>,
    is_closed: AtomicBool,
}

impl Folder {
    pub(crate) const NAME: &str = "tables";

    pub(crate) fn new(store_dir: &Path, options: EmbeddedOptions) -> Arc<Self> {
        let handles = OptionsBuilder::new()
            .weight_capacity(options.max_open_files as u64)
            .estimated_items_capacity(options.max_open_files.min(1024))
            .shards(1)
            .build()
            .expect("both capacities are set");
        Arc::new(Self {
            dir: store_dir.join(Self::NAME),
            cache: BlockCache::new(options.memory_budget_bytes),
            next_number: AtomicU64::new(1),
            handles: Cache::with_options(handles, UnitWeighter, <_>::default(), <_>::default()),
            is_closed: AtomicBool::new(false),
            options,
        })
    }

    pub(crate) fn take_number(&self) -> u64 {
        self.next_number.fetch_add(1, Relaxed)
    }

    pub(crate) fn path(&self, number: u64) -> PathBuf {
        self.dir.join(format!("{number:08}.rf"))
    }

    /// Makes the names of new files durable, which must precede a manifest that lists them.
    #[track_caller]
    pub(crate) fn sync(&self) -> Result<()> {
        self.options.vfs.sync_dir(&self.dir).map_err(Error::backend)
    }

    /// Fails if a file has lost its name, which its open handle would not show.
    pub(super) fn check_present(&self, number: u64) -> Result<()> {
        let path = self.path(number);
        let is_ours = self.options.mode != OpenMode::ReadOnly;
        if is_ours && !self.options.vfs.exists(&path).map_err(Error::backend)? {
            return Err(missing(&path));
        }
        Ok(())
    }

    pub(crate) fn open_files(&self) -> usize {
        self.handles.len()
    }

    pub(crate) fn handle(&self, number: u64) -> Result<Arc<dyn File>> {
        if let Some(handle) = self.handles.get(&number) {
            return Ok(handle);
        }
        if self.is_closed.load(Relaxed) {
            return Err(Error::Closed);
        }
        let path = self.path(number);
        let handle = self.options.vfs.open(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound if self.options.mode == OpenMode::ReadOnly => {
                Error::Stale(format!("the store's writer has removed {}", path.display()))
            }
            ErrorKind::NotFound => missing(&path),
            _ => Error::backend(error),
        })?;
        self.handles.insert(number, Arc::clone(&handle));
        Ok(handle)
    }

    #[cold]
    pub(super) fn reader(self: &Arc<Self>, number: u64, size_bytes: u64) -> Result<Reader> {
        let path = self.path(number);
        let found = self.handle(number)?.size().map_err(Error::backend)?;
        if found != size_bytes {
            return Err(corrupt(&path, format!("it has {found} bytes and not {size_bytes}")));
        }
        let options = ReaderOptions {
            cache: Some(self.cache.clone()),
            require_checksums: true,
            ..ReaderOptions::default()
        };
        let source = Source { folder: Arc::clone(self), number, size_bytes };
        Reader::new(source, &path, &options).map_err(|error| match error {
            // The store wrote the file, in a form that this reader supports.
            stratal_rfile::Error::Unsupported { reason, .. } => corrupt(&path, reason),
            error => from_file(error),
        })
    }

    /// Removes a file. One that stays, for a failure or as the folder is no longer ours, goes when
    /// the store is next opened.
    pub(super) fn discard(&self, number: u64) {
        self.handles.remove(&number);
        if !self.is_closed.load(Relaxed) {
            let _ = self.options.vfs.remove_file(&self.path(number));
        }
    }

    /// Removes the table files that a crash left behind.
    pub(crate) fn remove_all_but(&self, listed: &HashSet<u64>) -> io::Result<()> {
        for name in self.options.vfs.list(&self.dir)? {
            let number = name.to_str().and_then(|name| name.strip_suffix(".rf")?.parse().ok());
            if number.is_some_and(|number: u64| !listed.contains(&number)) {
                self.options.vfs.remove_file(&self.dir.join(name))?;
            }
        }
        Ok(())
    }

    pub(crate) fn close(&self) {
        self.is_closed.store(true, Relaxed);
        self.handles.clear();
    }
}

struct Source {
    folder: Arc<Folder>,
    number: u64,
    size_bytes: u64,
}

impl ReadAt for Source {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size_bytes)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let handle = self.folder.handle(self.number).map_err(io::Error::other)?;
        File::read_exact_at(&*handle, buffer, offset).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => {
                io::Error::other(corrupt(&self.folder.path(self.number), "its end is missing"))
            }
            _ => error,
        })
    }
}
