//! The handle, and what it offers beyond the key-value contract.

mod service;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use stratal_kvs_api::{ClaimFlag, Result, Ticket, WriteBatch};

use crate::engine::Engine;
use crate::{EmbeddedOptions, Statistics};

/// A [`KeyValueService`](stratal_kvs_api::KeyValueService) in a folder.
///
/// Clones share the store, and dropping the last one closes it.
#[derive(Clone)]
pub struct EmbeddedStore(Arc<Handle>);

/// Apart from the engine, so that its threads do not keep it open.
struct Handle {
    engine: Arc<Engine>,
    claim: ClaimFlag,
}

impl EmbeddedStore {
    /// Opens the store in `dir`, and recovers it if it was not closed.
    ///
    /// # Errors
    /// `StoreNotFound` if there is none and the mode creates none, which leaves no trace. `InUse`
    /// if another handle writes it. `Stale` if a read-only opening cannot keep up with the writer.
    /// `Corrupt` if its manifest or log is damaged.
    pub fn open(dir: impl AsRef<Path>, options: EmbeddedOptions) -> Result<Self> {
        let engine = Engine::open(dir.as_ref(), options)?;
        let handle = Handle { engine, claim: ClaimFlag::default() };
        handle.engine.start()?;
        Ok(Self(Arc::new(handle)))
    }

    /// The store's folder.
    pub fn dir(&self) -> &Path {
        &self.engine().dir
    }

    /// Applies a batch atomically, without waiting for the disk.
    ///
    /// It survives the death of the process at once, and power loss once the ticket, or that of a
    /// later batch, has been waited for.
    ///
    /// # Errors
    /// As for [`write`](stratal_kvs_api::KeyValueService::write).
    pub fn append(&self, batch: &WriteBatch) -> Result<Ticket> {
        self.engine().append(batch)
    }

    /// Moves every write made so far from the log into table files.
    ///
    /// # Errors
    /// `ReadOnly`, `Closed`, or the failure that has stopped writes.
    pub fn flush(&self) -> Result<()> {
        self.engine().flush()
    }

    /// Flushes, and does the merges that the store would do once idle. It returns when none is due.
    ///
    /// # Errors
    /// As for [`flush`](Self::flush).
    pub fn settle(&self) -> Result<()> {
        self.engine().settle()
    }

    /// Describes the store without reading any file.
    ///
    /// # Errors
    /// `Closed`.
    pub fn statistics(&self) -> Result<Statistics> {
        Statistics::of(self.engine())
    }

    #[inline]
    pub(crate) fn engine(&self) -> &Engine {
        &self.0.engine
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // A store that fails to close is recovered like one that crashed.
        let _ = self.engine.close();
    }
}

impl fmt::Debug for EmbeddedStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EmbeddedStore").field("dir", &self.dir()).finish_non_exhaustive()
    }
}
