//! Folders, and the names in them.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;

use super::content::Content;

pub(super) type FileRef = Arc<Mutex<Content>>;
pub(super) type FolderRef = Arc<Mutex<Folder>>;

#[derive(Clone, Debug)]
pub(super) enum Node {
    File(FileRef),
    Folder(FolderRef),
}

impl Node {
    pub(super) fn into_file(self) -> io::Result<FileRef> {
        match self {
            Self::File(file) => Ok(file),
            Self::Folder(_) => Err(ErrorKind::IsADirectory.into()),
        }
    }

    pub(super) fn into_folder(self) -> io::Result<FolderRef> {
        match self {
            Self::Folder(folder) => Ok(folder),
            Self::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Folder {
    pub(super) visible: BTreeMap<OsString, Node>,
    durable: BTreeMap<OsString, Node>,
    unsynced: Vec<Change>,
    pub(super) locked: bool,
}

#[derive(Debug)]
struct Change {
    /// The number of the call that made it. A rename's two changes share one, and so one fate.
    call: u64,
    name: OsString,
    node: Option<Node>,
}

impl Change {
    fn apply(&self, names: &mut BTreeMap<OsString, Node>) {
        match &self.node {
            Some(node) => names.insert(self.name.clone(), node.clone()),
            None => names.remove(&self.name),
        };
    }
}

impl Folder {
    pub(super) fn set(&mut self, call: u64, name: OsString, node: Option<Node>) {
        let change = Change { call, name, node };
        change.apply(&mut self.visible);
        self.unsynced.push(change);
    }

    /// Removes a name as though it had never been.
    pub(super) fn forget(&mut self, name: &OsString) {
        self.visible.remove(name);
        self.durable.remove(name);
        self.unsynced.retain(|change| change.name != *name);
    }

    pub(super) fn sync(&mut self) {
        self.unsynced.drain(..).for_each(|change| change.apply(&mut self.durable));
    }

    /// Adds all visible files below this folder, which is at `path`.
    pub(super) fn collect_files(&self, path: &Path, files: &mut Vec<(PathBuf, FileRef)>) {
        for (name, node) in &self.visible {
            match node {
                Node::File(file) => files.push((path.join(name), Arc::clone(file))),
                Node::Folder(folder) => folder.lock().collect_files(&path.join(name), files),
            }
        }
    }
}

/// Copies a tree, keeping hard links linked.
pub(super) struct Copier {
    /// Present if power is lost on the way: what decides each file's fate, and each name's.
    power_loss: Option<(Rng, u64)>,
    copies: HashMap<*const (), Node>,
}

impl Copier {
    pub(super) fn new(power_loss: Option<Rng>) -> Self {
        Self {
            power_loss: power_loss.map(|mut rng| (rng.fork(), rng.u64(..))),
            copies: HashMap::new(),
        }
    }

    pub(super) fn folder(&mut self, folder: &Folder) -> Folder {
        if let Some((_, seed)) = self.power_loss {
            let mut names = folder.durable.clone();
            let survives = |change: &&Change| Rng::with_seed(seed.wrapping_add(change.call)).bool();
            folder.unsynced.iter().filter(survives).for_each(|change| change.apply(&mut names));
            let durable = self.names(&names);
            return Folder { visible: durable.clone(), durable, ..Folder::default() };
        }
        let (visible, durable) = (self.names(&folder.visible), self.names(&folder.durable));
        let copy = |change: &Change| Change {
            call: change.call,
            name: change.name.clone(),
            node: change.node.as_ref().map(|node| self.node(node)),
        };
        Folder {
            visible,
            durable,
            unsynced: folder.unsynced.iter().map(copy).collect(),
            locked: false,
        }
    }

    fn names(&mut self, names: &BTreeMap<OsString, Node>) -> BTreeMap<OsString, Node> {
        names.iter().map(|(name, node)| (name.clone(), self.node(node))).collect()
    }

    fn node(&mut self, node: &Node) -> Node {
        let identity = match node {
            Node::File(file) => Arc::as_ptr(file).cast(),
            Node::Folder(folder) => Arc::as_ptr(folder).cast(),
        };
        if let Some(copy) = self.copies.get(&identity) {
            return copy.clone();
        }
        let copy = match (node, &mut self.power_loss) {
            (Node::File(file), Some((rng, _))) => {
                Node::File(Arc::new(file.lock().after_power_loss(rng).into()))
            }
            (Node::File(file), None) => Node::File(Arc::new(file.lock().clone().into())),
            (Node::Folder(folder), _) => Node::Folder(Arc::new(self.folder(&folder.lock()).into())),
        };
        self.copies.insert(identity, copy.clone());
        copy
    }
}
