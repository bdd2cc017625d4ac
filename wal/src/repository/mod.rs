//! The repository.

mod backlog;
mod codec;
mod core;
mod entries;
mod index;
mod options;
mod records;
mod recovery;
#[cfg(feature = "serde")]
mod serde_codec;
mod state;
mod update;

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;

use self::backlog::Backlog;
pub use self::codec::Codec;
use self::core::Core;
pub use self::options::{RepositoryOptions, SyncListener};
pub use self::records::Records;
#[cfg(feature = "serde")]
pub use self::serde_codec::SerdeCodec;
use self::state::Change;
pub use self::update::{Record, Update};
use crate::log::claim;
use crate::{Result, Ticket};

/// Records in memory, by id, that survive a restart.
///
/// Each batch of updates is logged, and now and then a checkpoint replaces the log with a snapshot.
/// After a crash the repository holds a prefix of the batches, each one whole.
///
/// Clones share the repository. Dropping the last one waits for a running checkpoint, syncs and closes.
pub struct Repository<T: Record> {
    handle: Arc<Handle<T>>,
}

struct Handle<T: Record> {
    core: Arc<Core<T>>,
    /// The thread of the latest automatic checkpoint.
    checkpointer: Mutex<Option<JoinHandle<()>>>,
}

impl<T: Record> Repository<T> {
    /// Opens or creates the repository in `dir`, and recovers its records and swap locations.
    ///
    /// # Errors
    /// Those of [`Log::open`](crate::Log::open), and [`UnsupportedEncoding`](crate::Error::UnsupportedEncoding)
    /// or [`Decode`](crate::Error::Decode) if the codec cannot read the files, which stay unchanged.
    pub fn open(
        dir: impl AsRef<Path>,
        codec: impl Codec<T>,
        options: RepositoryOptions,
    ) -> Result<Self> {
        options.validate()?;
        let lock = claim(&*options.log.vfs, dir.as_ref())?;
        let recovered = recovery::recover(dir.as_ref(), lock, &codec, options.log.clone())?;
        let core = Arc::new(Core::new(recovered, Box::new(codec), options)?);
        Ok(Self { handle: Arc::new(Handle { core, checkpointer: Mutex::default() }) })
    }

    /// Logs and applies a batch as one unit.
    ///
    /// On return it survives the death of the process. With `force_sync`, or once the ticket has been
    /// waited for, it and all earlier batches survive power loss. Readers see it before that.
    ///
    /// # Errors
    /// [`DuplicateId`](crate::Error::DuplicateId), [`Encode`](crate::Error::Encode) and
    /// [`TooLarge`](crate::Error::TooLarge) change nothing. After [`Stopped`](crate::Error::Stopped),
    /// reopening finds the batch whole or absent.
    pub fn update(
        &self,
        batch: impl IntoIterator<Item = Update<T>>,
        force_sync: bool,
    ) -> Result<Ticket> {
        let batch = Vec::from_iter(batch.into_iter().map(Change::new));
        update::refuse_duplicates(&batch)?;
        let (ticket, backlog) = self.core().update(batch)?;
        match backlog {
            Backlog::Small => {}
            Backlog::Due => self.start_checkpoint(),
            Backlog::Overdue => self.core().checkpoint_if(Backlog::Overdue),
        }
        if force_sync {
            ticket.wait()?;
            self.announce(&ticket);
        }
        Ok(ticket)
    }

    /// A forced [`Repository::update`] that awaits the sync (feature `tokio`).
    ///
    /// # Errors
    /// As for [`Repository::update`].
    #[cfg(feature = "tokio")]
    pub async fn update_async(&self, batch: impl IntoIterator<Item = Update<T>>) -> Result<Ticket> {
        let ticket = self.update(batch, false)?;
        ticket.durable().await?;
        self.announce(&ticket);
        Ok(ticket)
    }

    /// The record with this id.
    pub fn get<Q: Hash + Eq + ?Sized>(&self, id: &Q) -> Option<Arc<T>>
    where
        T::Id: Borrow<Q>,
    {
        self.core().state.read().get(id).cloned()
    }

    /// The number of records, without those that are swapped out.
    pub fn len(&self) -> usize {
        self.core().state.read().records.len()
    }

    /// Whether there are no records.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// All records as they are now, without copying any.
    pub fn records(&self) -> Records<T> {
        self.core().state.read().records.clone()
    }

    /// The locations that hold swapped-out records.
    pub fn swap_locations(&self) -> BTreeSet<String> {
        self.core().state.read().swap_locations.clone()
    }

    /// Writes a durable snapshot and drops the log behind it, while updates go on. Returns the number
    /// of records in the snapshot.
    ///
    /// # Errors
    /// The disk's or the codec's. Nothing is lost, and unless it is [`Stopped`](crate::Error::Stopped),
    /// updates still work.
    pub fn checkpoint(&self) -> Result<usize> {
        self.core().checkpoint()
    }

    /// Checkpoints, then closes the files for all clones.
    ///
    /// # Errors
    /// As for [`Repository::checkpoint`]. The folder is unlocked all the same.
    pub fn shutdown(self) -> Result<()> {
        self.core().shutdown()
    }

    fn core(&self) -> &Core<T> {
        &self.handle.core
    }

    fn announce(&self, ticket: &Ticket) {
        if let Some(listener) = &self.core().listener {
            listener.on_sync(ticket.partition(), ticket.sequence());
        }
    }

    fn start_checkpoint(&self) {
        let mut checkpointer = self.handle.checkpointer.lock();
        if checkpointer.as_ref().is_some_and(|thread| !thread.is_finished()) {
            return;
        }
        if let Some(finished) = checkpointer.take() {
            let _ = finished.join();
        }
        let core = Arc::clone(&self.handle.core);
        // Without a thread, the checkpoint falls to the update that finds it overdue.
        let builder = thread::Builder::new().name("stratal-checkpoint".to_owned());
        *checkpointer = builder.spawn(move || core.checkpoint_if(Backlog::Due)).ok();
    }
}

impl<T: Record> Drop for Handle<T> {
    fn drop(&mut self) {
        // A listener may drop the last handle on the checkpoint's own thread.
        let is_other = |running: &JoinHandle<()>| running.thread().id() != thread::current().id();
        if let Some(running) = self.checkpointer.get_mut().take().filter(is_other) {
            let _ = running.join();
        }
    }
}

impl<T: Record> Clone for Repository<T> {
    fn clone(&self) -> Self {
        Self { handle: Arc::clone(&self.handle) }
    }
}

impl<T: Record> fmt::Debug for Repository<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Repository")
            .field("log", &self.core().log)
            .field("records", &self.len())
            .finish()
    }
}
