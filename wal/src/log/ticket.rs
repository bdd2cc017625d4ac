//! Claims on durability.

use std::fmt;
use std::sync::Arc;

use super::shared::Shared;
use crate::Result;

/// Stands for an appended record or batch, and all before it. Any thread can use it to wait until
/// they are durable while the appender goes on.
///
/// The log has no thread of its own: a sync happens when someone waits.
#[derive(Clone)]
pub struct Ticket {
    pub(super) shared: Arc<Shared>,
    pub(super) sequence: u64,
    pub(super) partition: u32,
}

impl Ticket {
    /// The record's sequence number; for a batch, that of its last record.
    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// The partition that was written to, counted from 0. An empty batch gives 0.
    pub fn partition(&self) -> u32 {
        self.partition
    }

    /// Whether the records already survive power loss. This starts no sync.
    pub fn is_durable(&self) -> bool {
        self.sequence < self.shared.group.synced()
    }

    /// Blocks until the records survive power loss. Threads that wait together share a sync.
    ///
    /// # Errors
    /// [`Error::Stopped`](crate::Error::Stopped) if the disk failed first.
    pub fn wait(&self) -> Result<()> {
        if self.is_durable() {
            return Ok(());
        }
        self.shared.wait(self.sequence)
    }

    /// Like [`Ticket::wait`], for a Tokio task (feature `tokio`). However many tasks await, they share
    /// syncs and one blocking thread. Cancelling loses nothing.
    ///
    /// # Errors
    /// [`Error::Stopped`](crate::Error::Stopped) if the disk failed first.
    #[cfg(feature = "tokio")]
    pub async fn durable(&self) -> Result<()> {
        if self.is_durable() {
            return Ok(());
        }
        let _turn = self.shared.async_turn.lock().await;
        if self.is_durable() {
            return Ok(());
        }
        let ticket = self.clone();
        tokio::task::spawn_blocking(move || ticket.wait()).await.map_err(std::io::Error::from)?
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket")
            .field("sequence", &self.sequence)
            .field("partition", &self.partition)
            .finish()
    }
}
