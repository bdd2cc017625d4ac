//! Which of several producers may publish.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::Result;

/// Says whether a producer may publish. It is asked when a cycle starts, before it publishes, and
/// before it announces.
#[expect(clippy::missing_errors_doc, reason = "they are the implementation's")]
pub trait PrimarySwitch: Send + Sync {
    /// Whether the producer is the primary one.
    fn is_primary(&self) -> Result<bool>;

    /// Tries to make it so, or not so.
    fn set_primary(&self, primary: bool) -> Result<()>;
}

/// A switch within one process. The default is one that starts as primary.
#[derive(Debug)]
pub struct LocalSwitch(AtomicBool);

impl LocalSwitch {
    /// A switch that starts in the given position.
    pub fn new(primary: bool) -> Arc<Self> {
        Arc::new(Self(primary.into()))
    }
}

impl PrimarySwitch for LocalSwitch {
    fn is_primary(&self) -> Result<bool> {
        Ok(self.0.load(Ordering::SeqCst))
    }

    fn set_primary(&self, primary: bool) -> Result<()> {
        self.0.store(primary, Ordering::SeqCst);
        Ok(())
    }
}
