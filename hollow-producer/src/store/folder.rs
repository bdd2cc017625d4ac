//! Blobs in one folder, under the names that Java's filesystem store uses.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::sync::Arc;

use stratal_vfs::{AtomicFile, RealFs, Vfs};

use super::stager::file_reader;
use super::{ANNOUNCEMENT, expect_announced, missing, parse_announcement};
use crate::{
    Announcer, BlobId, BlobReader, Error, HeaderTags, ProducerLock, Publisher, Result, Retriever,
    Version, Watcher,
};

/// A folder of blobs, which Java's `HollowFilesystemBlobRetriever` reads too.
///
/// Each file appears whole and survives power loss. One producer at a time holds the folder's lock.
#[derive(Debug)]
pub struct FolderStore {
    vfs: Arc<dyn Vfs>,
    folder: PathBuf,
}

impl FolderStore {
    /// The store in `folder`, which a producer creates if it is missing.
    pub fn new(folder: impl Into<PathBuf>) -> Arc<Self> {
        Self::with_vfs(Arc::new(RealFs), folder)
    }

    /// The same on another file system, such as a simulated one.
    pub fn with_vfs(vfs: Arc<dyn Vfs>, folder: impl Into<PathBuf>) -> Arc<Self> {
        Arc::new(Self { vfs, folder: folder.into() })
    }

    fn create(&self, name: &str) -> io::Result<AtomicFile> {
        if !self.vfs.exists(&self.folder)? {
            self.vfs.create_dir_all(&self.folder)?;
        }
        AtomicFile::create(&self.vfs, self.folder.join(name))
    }
}

fn unless_missing<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => Ok(Some(result?)),
    }
}

impl Retriever for FolderStore {
    fn location(&self) -> String {
        self.folder.canonicalize().as_ref().unwrap_or(&self.folder).display().to_string()
    }

    fn list(&self) -> Result<Vec<BlobId>> {
        let names = unless_missing(self.vfs.list(&self.folder))?.unwrap_or_default();
        Ok(names.iter().filter_map(|name| BlobId::parse(name.to_str()?)).collect())
    }

    fn open(&self, id: &BlobId) -> Result<BlobReader> {
        let file = unless_missing(self.vfs.open(&self.folder.join(id.to_string())))?;
        file.map(file_reader).ok_or_else(|| missing(id, &self.location()))
    }
}

impl Publisher for FolderStore {
    fn publish(&self, id: &BlobId, mut content: BlobReader) -> Result<()> {
        let mut file = self.create(&id.to_string())?;
        // Unlike `io::copy`, this hands over a blob that is in memory without copying it first.
        while let buffered @ [_, ..] = content.fill_buf()? {
            file.write_all(buffered)?;
            let written = buffered.len();
            content.consume(written);
        }
        Ok(file.commit()?)
    }

    fn remove(&self, ids: &[BlobId]) -> Result<()> {
        for id in ids {
            unless_missing(self.vfs.remove_file(&self.folder.join(id.to_string())))?;
        }
        Ok(self.vfs.sync_dir(&self.folder)?)
    }
}

impl Watcher for FolderStore {
    fn announced(&self) -> Result<Option<Version>> {
        let bytes = unless_missing(self.vfs.read(&self.folder.join(ANNOUNCEMENT)))?;
        bytes.map(|bytes| parse_announcement(&bytes, &self.location())).transpose()
    }
}

impl Announcer for FolderStore {
    fn announce(&self, previous: Option<Version>, version: Version, _: &HeaderTags) -> Result<()> {
        expect_announced(self.announced()?, previous)?;
        let mut file = self.create(ANNOUNCEMENT)?;
        write!(file, "{version}")?;
        Ok(file.commit()?)
    }

    fn lock(&self) -> Result<Option<ProducerLock>> {
        self.vfs.create_dir_all(&self.folder)?;
        let lock = self.vfs.lock_dir(&self.folder).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => {
                Error::Busy(format!("another producer is publishing to {}", self.location()))
            }
            _ => error.into(),
        })?;
        AtomicFile::remove_unfinished(&*self.vfs, &self.folder)?;
        // A producer that was killed may have left an announcement that is visible but not durable.
        self.vfs.sync_dir(&self.folder)?;
        Ok(Some(Box::new(lock)))
    }
}
