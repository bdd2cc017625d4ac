//! Files that appear whole or not at all.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::vfs::parent_dir;
use crate::{FileCursor, Vfs};

const TEMPORARY_PREFIX: &str = ".stratal-unfinished-";
const BUFFER_BYTES: usize = 64 << 10;

/// A buffered writer whose file appears whole and durable, or not at all.
///
/// The bytes go to a hidden temporary name in the destination's folder. Dropping the writer before
/// a commit removes them. A crash cannot, so a folder's owner calls [`AtomicFile::remove_unfinished`]
/// when it starts.
#[derive(Debug)]
pub struct AtomicFile {
    writer: BufWriter<FileCursor>,
    temporary: TemporaryName,
    destination: PathBuf,
}

impl AtomicFile {
    /// Starts the file that a commit will put at `path`.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if its folder does not exist.
    pub fn create(vfs: &Arc<dyn Vfs>, path: impl Into<PathBuf>) -> io::Result<Self> {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        let destination = path.into();
        loop {
            let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
            let path = parent_dir(&destination)
                .join(format!("{TEMPORARY_PREFIX}{}-{number:016x}", process::id()));
            match vfs.create(&path) {
                Ok(file) => {
                    let writer = BufWriter::with_capacity(BUFFER_BYTES, FileCursor::new(file));
                    let temporary = TemporaryName { vfs: Arc::clone(vfs), path, renamed: false };
                    return Ok(Self { writer, temporary, destination });
                }
                // Left by a dead process that had our id.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// The number of bytes written so far.
    pub fn size(&self) -> u64 {
        self.writer.get_ref().position() + self.writer.buffer().len() as u64
    }

    /// Puts the file in place durably, replacing any file of that name.
    ///
    /// # Errors
    /// The disk's. The name then holds what it held before or the whole new file.
    #[track_caller]
    pub fn commit(mut self) -> io::Result<()> {
        self.sync_content()?;
        self.temporary.vfs.rename(&self.temporary.path, &self.destination)?;
        self.temporary.renamed = true;
        self.temporary.vfs.sync_dir(parent_dir(&self.destination))
    }

    /// Puts the file in place durably, unless the name is taken. The file system needs hard links.
    ///
    /// # Errors
    /// [`ErrorKind::AlreadyExists`] if it is taken; otherwise the disk's. If the name cannot be made
    /// durable it is removed again, though a crash can still leave the whole file there.
    #[track_caller]
    pub fn commit_new(mut self) -> io::Result<()> {
        self.sync_content()?;
        let vfs = Arc::clone(&self.temporary.vfs);
        vfs.hard_link(&self.temporary.path, &self.destination)?;
        drop(self.temporary);
        let synced = vfs.sync_dir(parent_dir(&self.destination));
        if synced.is_err() {
            // A file that was reported as failed must not pass for finished, or block another try.
            let _ = vfs.remove_file(&self.destination);
        }
        synced
    }

    /// Removes the temporary files that crashed writers left in `dir`.
    ///
    /// Hold the folder's lock: a writer that is still at work there would fail to commit.
    ///
    /// # Errors
    /// The disk's.
    pub fn remove_unfinished(vfs: &dyn Vfs, dir: &Path) -> io::Result<()> {
        vfs.list(dir)?
            .iter()
            .filter(|name| name.as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()))
            .try_for_each(|name| vfs.remove_file(&dir.join(name)))
    }

    #[track_caller]
    fn sync_content(&mut self) -> io::Result<()> {
        self.writer.flush()?;
        self.writer.get_ref().file().sync()
    }
}

impl Write for AtomicFile {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

#[derive(Debug)]
struct TemporaryName {
    vfs: Arc<dyn Vfs>,
    path: PathBuf,
    renamed: bool,
}

impl Drop for TemporaryName {
    fn drop(&mut self) {
        if !self.renamed {
            // A name that cannot be removed now is left for `remove_unfinished`.
            let _ = self.vfs.remove_file(&self.path);
        }
    }
}
