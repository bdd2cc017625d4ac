//! The file system calls, as the simulated disk answers them.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::state::State;
use super::tree::{FileRef, FolderRef, Node};
use super::{Effect, Operation, Quota, SimDisk, SyncSite};
use crate::{DirLock, File, Metadata, Vfs};

impl SimDisk {
    /// Runs a call that has either its whole effect or none.
    fn call<T>(
        &self,
        operation: Operation,
        path: &Path,
        act: impl FnOnce(&mut State) -> io::Result<T>,
    ) -> io::Result<T> {
        self.call_with_effect(operation, path, |state, effect| match effect {
            Effect::Full => act(state),
            Effect::None | Effect::Partial => Err(ErrorKind::Other.into()),
        })
    }

    fn call_with_effect<T>(
        &self,
        operation: Operation,
        path: &Path,
        act: impl FnOnce(&mut State, Effect) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut state = self.state.lock();
        let failure = state.begin_call(operation, path);
        let outcome = act(&mut state, failure.unwrap_or(Effect::Full));
        let outcome =
            if failure.is_some() { Err(io::Error::other("injected failure")) } else { outcome };
        outcome.map_err(|error| {
            io::Error::new(error.kind(), format!("{operation:?} of {}: {error}", path.display()))
        })
    }

    fn handle(&self, path: &Path, content: FileRef, writable: bool) -> Arc<dyn File> {
        Arc::new(SimFile { disk: self.clone(), path: path.to_owned(), content, writable })
    }
}

impl Vfs for SimDisk {
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        self.call(Operation::Open, path, |state| {
            Ok(self.handle(path, state.node(path)?.into_file()?, false))
        })
    }

    fn open_writable(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        self.call(Operation::Open, path, |state| {
            Ok(self.handle(path, state.node(path)?.into_file()?, true))
        })
    }

    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        let content = FileRef::default();
        self.call(Operation::Create, path, |state| {
            state.add(path, Node::File(Arc::clone(&content)))
        })?;
        Ok(self.handle(path, content, true))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.call(Operation::Rename, to, |state| {
            let (from, to) = (state.place(from)?, state.place(to)?);
            let file = from.get()?.into_file()?;
            to.get().ok().map(Node::into_file).transpose()?;
            from.set(state.calls, None);
            to.set(state.calls, Some(Node::File(file)));
            Ok(())
        })
    }

    fn hard_link(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.call(Operation::Create, to, |state| {
            state.add(to, Node::File(state.node(from)?.into_file()?))
        })
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.call(Operation::Remove, path, |state| {
            state.node(path)?.into_file()?;
            state.place(path).map(|place| place.set(state.calls, None))
        })
    }

    fn create_dir(&self, dir: &Path) -> io::Result<()> {
        self.call(Operation::Create, dir, |state| {
            state.add(dir, Node::Folder(FolderRef::default()))
        })
    }

    fn remove_dir(&self, dir: &Path) -> io::Result<()> {
        self.call(Operation::Remove, dir, |state| {
            if !state.node(dir)?.into_folder()?.lock().visible.is_empty() {
                return Err(ErrorKind::DirectoryNotEmpty.into());
            }
            state.place(dir).map(|place| place.set(state.calls, None))
        })
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<OsString>> {
        self.call(Operation::Inspect, dir, |state| {
            Ok(state.node(dir)?.into_folder()?.lock().visible.keys().cloned().collect())
        })
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.call(Operation::Inspect, path, |state| match state.node(path)? {
            Node::File(file) => {
                Ok(Metadata { is_dir: false, size: file.lock().visible.len() as u64 })
            }
            Node::Folder(_) => Ok(Metadata { is_dir: true, size: 0 }),
        })
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        let site = SyncSite { location: Location::caller(), is_dir: true };
        self.call(Operation::SyncDir, dir, |state| {
            let folder = state.node(dir)?.into_folder()?;
            if state.note_sync(site) {
                folder.lock().sync();
            }
            Ok(())
        })
    }

    fn lock_dir(&self, dir: &Path) -> io::Result<DirLock> {
        self.call(Operation::Lock, dir, |state| {
            let folder = state.node(dir)?.into_folder()?;
            if std::mem::replace(&mut folder.lock().locked, true) {
                return Err(ErrorKind::WouldBlock.into());
            }
            // As on a real disk, the file stays from one lock to the next.
            let _ = state.add(&dir.join(DirLock::FILE_NAME), Node::File(FileRef::default()));
            Ok(DirLock::new(LockedFolder(folder)))
        })
    }
}

#[derive(Debug)]
struct LockedFolder(FolderRef);

impl Drop for LockedFolder {
    fn drop(&mut self) {
        self.0.lock().locked = false;
    }
}

#[derive(Debug)]
struct SimFile {
    disk: SimDisk,
    path: PathBuf,
    content: FileRef,
    writable: bool,
}

impl SimFile {
    /// The length that the file may reach.
    fn max_size(&self, state: &State) -> io::Result<u64> {
        match state.quota {
            _ if !self.writable => Err(ErrorKind::PermissionDenied.into()),
            Some(Quota::AtWrite(quota)) => {
                let free = quota.saturating_sub(state.used_bytes());
                Ok(self.content.lock().visible.len() as u64 + free)
            }
            _ => Ok(u64::MAX),
        }
    }
}

impl File for SimFile {
    fn read_at(&self, buf: &mut [u8], offset: u64) -> io::Result<usize> {
        self.disk.call(Operation::Read, &self.path, |state| {
            let content = self.content.lock();
            let rest = content.visible.get(offset as usize..).unwrap_or_default();
            let most = buf.len().min(rest.len());
            let length =
                if state.short_reads && most > 0 { state.rng.usize(1..=most) } else { most };
            buf[..length].copy_from_slice(&rest[..length]);
            Ok(length)
        })
    }

    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.disk.call_with_effect(Operation::Write, &self.path, |state, effect| {
            let length = match effect {
                Effect::None => 0,
                Effect::Partial => state.rng.usize(..bytes.len().max(1)),
                Effect::Full => bytes.len(),
            };
            let fitting = self.max_size(state)?.saturating_sub(offset).min(length as u64) as usize;
            self.content.lock().write(&bytes[..fitting], offset as usize);
            if fitting < length { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
        })
    }

    fn size(&self) -> io::Result<u64> {
        self.disk
            .call(Operation::Inspect, &self.path, |_| Ok(self.content.lock().visible.len() as u64))
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.disk.call(Operation::Write, &self.path, |state| {
            if size > self.max_size(state)? {
                return Err(ErrorKind::StorageFull.into());
            }
            self.content.lock().set_size(size as usize);
            Ok(())
        })
    }

    fn sync(&self) -> io::Result<()> {
        let site = SyncSite { location: Location::caller(), is_dir: false };
        self.disk.call_with_effect(Operation::Sync, &self.path, |state, effect| {
            let over_quota =
                matches!(state.quota, Some(Quota::AtSync(quota)) if state.used_bytes() > quota);
            let mut content = self.content.lock();
            let full = over_quota && content.visible.len() > content.durable.len();
            if effect == Effect::Full && !full {
                if state.note_sync(site) {
                    content.sync();
                }
            } else if !state.crashed {
                content.fail_sync();
            }
            if full { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
        })
    }
}
