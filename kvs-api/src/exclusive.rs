//! What a backend offers so that one process can commit transactions without a commit table.

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result, TableRef, Timestamp, WriteBatch};

/// The powers of a backend's only transaction manager: atomic batches, tickets for their durability
/// and a retention horizon. Dropping it lets another manager claim the backend.
pub trait ExclusiveCommit: Send + Sync + Debug {
    /// Applies the whole batch or, even across a crash, none of it, without waiting for the disk.
    ///
    /// Reads see all of it once this returns. Until then they may see a part, so read at a bound
    /// that hides its timestamp. A crash keeps a prefix of the batches. This may block while
    /// background work catches up.
    ///
    /// # Errors
    /// `TableNotFound`, `ReadOnly` and `Closed` leave the store as it was. After `Backend` the batch
    /// may or may not be there when the store is next opened.
    fn append(&self, batch: &WriteBatch) -> Result<Ticket>;

    /// The highest timestamp ever put into any table, or 0. It survives restarts, and deleting or
    /// compacting data never lowers it.
    fn highest_timestamp(&self) -> Timestamp;

    /// Creates the table if it is missing, and for good makes it subject to the horizon.
    ///
    /// In such a table, empty contents are a deletion. Of a cell's versions below the horizon the
    /// backend may drop all but the newest, and that one too if it is a deletion. Until then, reads
    /// return a deletion like any other version.
    ///
    /// # Errors
    /// As `create_table`. It writes nothing, and works read-only, if the table is already so.
    fn create_retained_table(&self, table: &TableRef, metadata: &[u8]) -> Result<()>;

    /// Promises that retained tables will see no more reads at a bound below `horizon`, and no more
    /// puts below it. The horizon starts at 0 when the store opens and only rises. Never blocks.
    fn advance_horizon(&self, horizon: Timestamp);
}

/// The backend's side of a [`Ticket`]: a sequence of writes that become durable in order.
pub trait Durability: Send + Sync + Debug {
    /// Blocks until every write up to `position` survives power loss.
    ///
    /// # Errors
    /// `Backend` if the disk failed, which leaves their fate unknown.
    fn wait(&self, position: u64) -> Result<()>;

    /// Whether every write up to `position` already survives power loss.
    fn is_durable(&self, position: u64) -> bool;
}

/// Stands for the durability of one batch, and of all that were appended before it.
#[derive(Debug, Clone)]
#[must_use = "the batch may be lost in a power failure until its ticket has been waited for"]
pub struct Ticket(Option<(Arc<dyn Durability>, u64)>);

impl Ticket {
    /// A ticket for the write at `position`.
    pub fn new(source: Arc<dyn Durability>, position: u64) -> Self {
        Self(Some((source, position)))
    }

    /// A ticket with nothing to wait for.
    pub fn ready() -> Self {
        Self(None)
    }

    /// Blocks until the batch survives power loss. Concurrent waiters share one sync.
    ///
    /// # Errors
    /// `Backend` if the disk failed. The outcome is unknown, and all later tickets fail too.
    pub fn wait(&self) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |(source, position)| source.wait(*position))
    }

    /// Whether [`wait`](Self::wait) would succeed at once.
    pub fn is_durable(&self) -> bool {
        self.0.as_ref().is_none_or(|(source, position)| source.is_durable(*position))
    }
}

/// Lets a backend hand out one [`ExclusiveCommit`] at a time.
#[derive(Debug, Default)]
pub struct ClaimFlag(Arc<AtomicBool>);

/// Holds a [`ClaimFlag`] until dropped.
#[derive(Debug)]
pub struct Claim(Arc<AtomicBool>);

impl ClaimFlag {
    /// Takes the flag.
    ///
    /// # Errors
    /// `InUse` while an earlier claim is alive.
    pub fn claim(&self) -> Result<Claim> {
        if self.0.swap(true, Ordering::Acquire) {
            return Err(Error::InUse("the store already has a transaction manager".into()));
        }
        Ok(Claim(self.0.clone()))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}
