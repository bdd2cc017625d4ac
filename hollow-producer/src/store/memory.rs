//! Blobs in memory.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Cursor;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

use super::{expect_announced, missing, version_taken};
use crate::{
    Announcer, BlobId, BlobKind, BlobReader, HeaderTags, Publisher, Result, Retriever, Version,
    Watcher,
};

/// A store for tests and examples, which lasts as long as the process.
pub struct MemoryStore {
    name: u64,
    blobs: Mutex<BTreeMap<BlobId, Bytes>>,
    announced: Mutex<Option<Version>>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            name: fastrand::u64(..),
            blobs: Mutex::default(),
            announced: Mutex::default(),
        })
    }
}

impl Retriever for MemoryStore {
    fn location(&self) -> String {
        format!("memory:{:x}", self.name)
    }

    fn list(&self) -> Result<Vec<BlobId>> {
        Ok(self.blobs.lock().keys().cloned().collect())
    }

    fn open(&self, id: &BlobId) -> Result<BlobReader> {
        let bytes =
            self.blobs.lock().get(id).cloned().ok_or_else(|| missing(id, &self.location()))?;
        Ok(Box::new(Cursor::new(bytes)))
    }
}

impl Publisher for MemoryStore {
    fn publish(&self, id: &BlobId, mut content: BlobReader) -> Result<()> {
        let mut bytes = Vec::new();
        content.read_to_end(&mut bytes)?;
        let mut blobs = self.blobs.lock();
        if id.kind == BlobKind::Header && blobs.contains_key(id) {
            return Err(version_taken(id));
        }
        blobs.insert(id.clone(), bytes.into());
        Ok(())
    }

    fn remove(&self, ids: &[BlobId]) -> Result<()> {
        ids.iter().for_each(|id| drop(self.blobs.lock().remove(id)));
        Ok(())
    }
}

impl Watcher for MemoryStore {
    fn announced(&self) -> Result<Option<Version>> {
        Ok(*self.announced.lock())
    }
}

impl Announcer for MemoryStore {
    fn announce(&self, previous: Option<Version>, version: Version, _: &HeaderTags) -> Result<()> {
        let mut announced = self.announced.lock();
        expect_announced(*announced, previous).map(|()| *announced = Some(version))
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.location())
    }
}
