//! Where blobs wait while they are checked.

use std::io::{self, BufReader, Cursor, Write};
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use stratal_vfs::{File, FileCursor, RealFs, Vfs};

use super::BlobReader;
use crate::{BlobId, Result};

/// Writes a blob to the stream that it is given.
pub type WriteBlob<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// Holds a cycle's blobs until they are published. The default keeps them in memory.
pub trait Stager: Send + Sync {
    /// Keeps what `write` writes, until the result is dropped.
    ///
    /// # Errors
    /// Those of `write`, or the stager's own.
    fn stage(&self, id: &BlobId, write: WriteBlob) -> Result<Box<dyn StagedBlob>>;
}

/// A blob that a [`Stager`] holds.
pub trait StagedBlob: Send + Sync {
    /// Its length in bytes.
    fn size(&self) -> u64;

    /// Reads it from the start.
    ///
    /// # Errors
    /// The stager's.
    fn open(&self) -> Result<BlobReader>;
}

pub(crate) struct MemoryStager;

struct InMemory(Bytes);

impl Stager for MemoryStager {
    fn stage(&self, _: &BlobId, write: WriteBlob) -> Result<Box<dyn StagedBlob>> {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        Ok(Box::new(InMemory(bytes.into())))
    }
}

impl StagedBlob for InMemory {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn open(&self) -> Result<BlobReader> {
        Ok(Box::new(Cursor::new(self.0.clone())))
    }
}

pub(crate) struct FolderStager(pub(crate) PathBuf);

struct InFile {
    file: Arc<dyn File>,
    size: u64,
}

impl Stager for FolderStager {
    fn stage(&self, id: &BlobId, write: WriteBlob) -> Result<Box<dyn StagedBlob>> {
        RealFs.create_dir_all(&self.0)?;
        let path = self.0.join(format!(".{id}-{:016x}", fastrand::u64(..)));
        let mut output = FileCursor::new(RealFs.create(&path)?);
        // A file without a name goes when it is closed, even by a crash.
        RealFs.remove_file(&path)?;
        write(&mut output)?;
        Ok(Box::new(InFile { file: Arc::clone(output.file()), size: output.position() }))
    }
}

impl StagedBlob for InFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn open(&self) -> Result<BlobReader> {
        Ok(file_reader(Arc::clone(&self.file)))
    }
}

pub(super) fn file_reader(file: Arc<dyn File>) -> BlobReader {
    // Large enough to make calls cheap, and small enough to stay in the cache.
    Box::new(BufReader::with_capacity(128 << 10, FileCursor::new(file)))
}
