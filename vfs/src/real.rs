//! The operating system's file system.

use std::ffi::OsString;
use std::fs::TryLockError;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use fs_err::os::unix::fs::FileExt;

use crate::{DirLock, File, Metadata, Vfs};

/// The operating system's file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct RealFs;

impl RealFs {
    /// The real file system, in the form that options take.
    pub fn shared() -> Arc<dyn Vfs> {
        Arc::new(Self)
    }
}

fn read_write() -> fs_err::OpenOptions {
    let mut options = fs_err::OpenOptions::new();
    options.read(true).write(true);
    options
}

impl Vfs for RealFs {
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(RealFile(fs_err::File::open(path)?)))
    }

    fn open_writable(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(RealFile(read_write().open(path)?)))
    }

    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(RealFile(read_write().create_new(true).open(path)?)))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs_err::rename(from, to)
    }

    fn hard_link(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs_err::hard_link(from, to)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        fs_err::remove_file(path)
    }

    fn create_dir(&self, dir: &Path) -> io::Result<()> {
        fs_err::create_dir(dir)
    }

    fn remove_dir(&self, dir: &Path) -> io::Result<()> {
        fs_err::remove_dir(dir)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        let mut names = fs_err::read_dir(dir)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        names.sort_unstable();
        Ok(names)
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        fs_err::metadata(path).map(|found| Metadata { is_dir: found.is_dir(), size: found.len() })
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        fs_err::File::open(dir)?.sync_all()
    }

    fn lock_dir(&self, dir: &Path) -> io::Result<DirLock> {
        let file = read_write().create(true).open(dir.join(DirLock::FILE_NAME))?.into_file();
        match file.try_lock() {
            Ok(()) => Ok(DirLock::new(LockedFile(file))),
            Err(TryLockError::WouldBlock) => Err(io::Error::new(
                ErrorKind::WouldBlock,
                format!("{} is locked by another writer", dir.display()),
            )),
            Err(TryLockError::Error(error)) => Err(io::Error::new(
                error.kind(),
                format!("failed to lock {}: {error}", dir.display()),
            )),
        }
    }
}

#[derive(Debug)]
struct RealFile(fs_err::File);

impl File for RealFile {
    fn read_at(&self, buf: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.read_at(buf, offset)
    }

    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.0.write_all_at(bytes, offset)
    }

    fn size(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.0.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }
}

#[derive(Debug)]
struct LockedFile(std::fs::File);

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is spawning shares the descriptor
        // until it calls `exec`, and would keep the lock that long.
        let _ = self.0.unlock();
    }
}
