//! All that a simulated disk knows, behind its one lock.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;

use super::fault::Span;
use super::tree::{Copier, FileRef, Folder, FolderRef, Node};
use super::{Effect, Fault, Operation, Quota, SyncSite};

#[derive(Debug)]
pub(super) struct State {
    root: FolderRef,
    pub(super) rng: Rng,
    pub(super) calls: u64,
    pub(super) faults: Vec<Fault>,
    pub(super) failures: u64,
    pub(super) crashed: bool,
    pub(super) quota: Option<Quota>,
    pub(super) short_reads: bool,
    pub(super) sync_sites: BTreeSet<SyncSite>,
    pub(super) skipped_sync: Option<SyncSite>,
}

/// A name in a folder that exists.
pub(super) struct Place {
    pub(super) folder: FolderRef,
    pub(super) name: OsString,
}

impl Place {
    pub(super) fn get(&self) -> io::Result<Node> {
        self.folder.lock().visible.get(&self.name).cloned().ok_or(ErrorKind::NotFound.into())
    }

    pub(super) fn set(self, call: u64, node: Option<Node>) {
        self.folder.lock().set(call, self.name, node);
    }
}

impl State {
    pub(super) fn new(root: Folder, rng: Rng) -> Self {
        Self {
            root: Arc::new(root.into()),
            rng,
            calls: 0,
            faults: Vec::new(),
            failures: 0,
            crashed: false,
            quota: None,
            short_reads: false,
            sync_sites: BTreeSet::new(),
            skipped_sync: None,
        }
    }

    pub(super) fn restarted(&mut self, power_lost: bool) -> Self {
        let root = Copier::new(power_lost.then(|| self.rng.fork())).folder(&self.root.lock());
        let (calls, sync_sites, skipped_sync) =
            (self.calls, self.sync_sites.clone(), self.skipped_sync);
        Self { calls, sync_sites, skipped_sync, ..Self::new(root, self.rng.fork()) }
    }

    /// Counts a call, and gives the effect that it is to have if it must fail.
    pub(super) fn begin_call(&mut self, operation: Operation, path: &Path) -> Option<Effect> {
        self.calls += 1;
        if self.crashed {
            return Some(Effect::None);
        }
        let mut effect = None;
        self.faults.retain_mut(|fault| {
            if !fault.matches(operation, path) {
                return true;
            }
            if fault.calls_to_pass > 0 {
                fault.calls_to_pass -= 1;
                return true;
            }
            effect = Some(fault.effect);
            self.crashed |= fault.span == Span::Crash;
            fault.span == Span::Lasting
        });
        self.failures += u64::from(effect.is_some());
        effect
    }

    /// Notes a sync, and tells whether it is to be carried out.
    pub(super) fn note_sync(&mut self, site: SyncSite) -> bool {
        self.sync_sites.insert(site);
        self.skipped_sync != Some(site)
    }

    pub(super) fn node(&self, path: &Path) -> io::Result<Node> {
        self.walk(&names_in(path))
    }

    pub(super) fn place(&self, path: &Path) -> io::Result<Place> {
        let mut names = names_in(path);
        let name = names.pop().ok_or(ErrorKind::InvalidInput)?.to_owned();
        Ok(Place { folder: self.walk(&names)?.into_folder()?, name })
    }

    /// Gives `node` a name that must be free.
    pub(super) fn add(&self, path: &Path, node: Node) -> io::Result<()> {
        let place = self.place(path)?;
        if place.get().is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        place.set(self.calls, Some(node));
        Ok(())
    }

    pub(super) fn files(&self) -> Vec<(PathBuf, FileRef)> {
        let mut files = Vec::new();
        self.root.lock().collect_files(Path::new(""), &mut files);
        files
    }

    pub(super) fn used_bytes(&self) -> u64 {
        let mut seen = BTreeSet::new();
        let distinct = self.files().into_iter().filter(|(_, file)| seen.insert(Arc::as_ptr(file)));
        distinct.map(|(_, file)| file.lock().visible.len() as u64).sum()
    }

    fn walk(&self, names: &[&OsStr]) -> io::Result<Node> {
        names.iter().try_fold(Node::Folder(Arc::clone(&self.root)), |node, &name| {
            node.into_folder()?.lock().visible.get(name).cloned().ok_or(ErrorKind::NotFound.into())
        })
    }
}

/// The names from the root to `path`. The root is also the current folder.
fn names_in(path: &Path) -> Vec<&OsStr> {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name),
            Component::ParentDir => drop(names.pop()),
            Component::Prefix(_) | Component::RootDir | Component::CurDir => {}
        }
    }
    names
}
