//! The file system trait.

use std::ffi::OsString;
use std::fmt::Debug;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use crate::File;

/// A file system, usually held as an `Arc<dyn Vfs>`. Its errors name the path.
///
/// A name that is created, renamed, linked or removed is visible at once, but may revert in a
/// power loss until [`Vfs::sync_dir`] has covered its folder.
pub trait Vfs: Debug + Send + Sync {
    /// Opens a file for reading.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is none.
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>>;

    /// Opens an existing file for reading and writing, keeping its content.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is none.
    fn open_writable(&self, path: &Path) -> io::Result<Arc<dyn File>>;

    /// Creates an empty file for reading and writing.
    ///
    /// # Errors
    /// [`ErrorKind::AlreadyExists`] if the name is taken.
    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>>;

    /// Renames a file atomically, replacing any file at `to`.
    ///
    /// # Errors
    /// The disk's.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Gives the file at `from` the second name `to`.
    ///
    /// # Errors
    /// [`ErrorKind::AlreadyExists`] if `to` is taken, [`ErrorKind::CrossesDevices`] if it is on another disk.
    fn hard_link(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Removes a file's name. Open handles keep working.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is none.
    fn remove_file(&self, path: &Path) -> io::Result<()>;

    /// Creates one folder, without syncing its parent. Most callers want [`Vfs::create_dir_all`].
    ///
    /// # Errors
    /// [`ErrorKind::AlreadyExists`] if the name is taken.
    fn create_dir(&self, dir: &Path) -> io::Result<()>;

    /// Removes an empty folder.
    ///
    /// # Errors
    /// [`ErrorKind::DirectoryNotEmpty`] if it holds anything.
    fn remove_dir(&self, dir: &Path) -> io::Result<()>;

    /// The names in a folder, sorted.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is no such folder.
    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>>;

    /// Describes a file or folder.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is none.
    fn metadata(&self, path: &Path) -> io::Result<Metadata>;

    /// Makes the names in a folder durable.
    ///
    /// # Errors
    /// The disk's. As with [`File::sync`], never retry.
    #[track_caller]
    fn sync_dir(&self, dir: &Path) -> io::Result<()>;

    /// Takes a folder's exclusive lock, which lives in the empty file [`DirLock::FILE_NAME`].
    ///
    /// # Errors
    /// [`ErrorKind::WouldBlock`] if it is held, whether by this process or another.
    fn lock_dir(&self, dir: &Path) -> io::Result<DirLock>;

    /// Makes sure that a folder and its ancestors exist, durably.
    ///
    /// # Errors
    /// [`ErrorKind::NotADirectory`] if a file is in the way.
    fn create_dir_all(&self, dir: &Path) -> io::Result<()> {
        let parent = parent_dir(dir);
        match self.metadata(dir) {
            // Whoever made it may have died before syncing. A parent that we may not read is not
            // one that we made it in.
            Ok(found) if found.is_dir => {
                tolerate(self.sync_dir(parent), ErrorKind::PermissionDenied)
            }
            Ok(_) => Err(io::Error::new(
                ErrorKind::NotADirectory,
                format!("{} is not a folder", dir.display()),
            )),
            Err(error) if error.kind() == ErrorKind::NotFound && parent != dir => {
                self.create_dir_all(parent)?;
                tolerate(self.create_dir(dir), ErrorKind::AlreadyExists)?;
                self.sync_dir(parent)
            }
            Err(error) => Err(error),
        }
    }

    /// Whether a file or folder has this name.
    ///
    /// # Errors
    /// The disk's, if it cannot tell.
    fn exists(&self, path: &Path) -> io::Result<bool> {
        match self.metadata(path) {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Reads a whole file.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if there is none.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = self.open(path)?;
        let mut bytes = vec![0; usize::try_from(file.size()?).map_err(io::Error::other)?];
        file.read_exact_at(&mut bytes, 0)?;
        Ok(bytes)
    }
}

/// What [`Vfs::metadata`] finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// Whether it is a folder.
    pub is_dir: bool,
    /// A file's length in bytes.
    pub size: u64,
}

/// A folder's lock, held until this is dropped or the process dies.
#[derive(Debug)]
#[must_use = "dropping the lock releases it"]
pub struct DirLock {
    _guard: Box<dyn Debug + Send + Sync>,
}

impl DirLock {
    /// The file that a lock leaves in its folder.
    pub const FILE_NAME: &str = ".lock";

    /// For implementors of [`Vfs`]: wraps a value whose drop releases the lock.
    pub fn new(guard: impl Debug + Send + Sync + 'static) -> Self {
        Self { _guard: Box::new(guard) }
    }
}

/// The folder that holds `path`, which for a bare name is the current one.
pub(crate) fn parent_dir(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        Some(parent) => parent,
        None => path,
    }
}

fn tolerate(result: io::Result<()>, kind: ErrorKind) -> io::Result<()> {
    result.or_else(|error| if error.kind() == kind { Ok(()) } else { Err(error) })
}
