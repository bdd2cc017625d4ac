//! Describing a consumer.

use std::fmt;
use std::sync::Arc;

use super::update::Policy;
use super::{Consumer, Listener, Shared};
use crate::listeners::Listeners;
use crate::{BlobStore, Compressor, Error, RefreshEvent, Result, Retriever, TypeFilter, Watcher};

/// Describes a [`Consumer`]. Only a retriever is required.
#[derive(Default)]
#[must_use]
pub struct ConsumerBuilder {
    retriever: Option<Arc<dyn Retriever>>,
    watcher: Option<Arc<dyn Watcher>>,
    policy: Policy,
    listeners: Listeners<Listener>,
}

impl ConsumerBuilder {
    /// Takes blobs from a store, and follows its announcements.
    pub fn store(self, store: Arc<dyn BlobStore>) -> Self {
        self.retriever(Arc::clone(&store) as _).watcher(store)
    }

    /// Where blobs come from.
    pub fn retriever(mut self, retriever: Arc<dyn Retriever>) -> Self {
        self.retriever = Some(retriever);
        self
    }

    /// Says which version to hold. Without one a refresh takes the newest, announced or not.
    pub fn watcher(mut self, watcher: Arc<dyn Watcher>) -> Self {
        self.watcher = Some(watcher);
        self
    }

    /// See [`Consumer::add_listener`].
    pub fn listener(self, listener: impl Fn(&RefreshEvent) + Send + Sync + 'static) -> Self {
        self.listeners.add(Arc::new(listener));
        self
    }

    /// Keeps only some types.
    pub fn type_filter(mut self, filter: TypeFilter) -> Self {
        self.policy.read.filter = filter;
        self
    }

    /// Loads an optional part too.
    pub fn optional_part(mut self, name: impl Into<String>) -> Self {
        self.policy.read.parts.insert(name.into());
        self
    }

    /// The compressor that the producer uses.
    pub fn compressor(mut self, compressor: impl Compressor + 'static) -> Self {
        self.policy.read.compressor = Some(Arc::new(compressor));
        self
    }

    /// Refuses blobs that have no checksum, as Java's do not. One that is there is always verified.
    pub fn require_checksums(mut self, require: bool) -> Self {
        self.policy.read.require_checksums = require;
        self
    }

    /// Prefers a snapshot to more than this many deltas. The default is 32.
    pub fn max_deltas(mut self, deltas: usize) -> Self {
        self.policy.max_deltas = deltas;
        self
    }

    /// Whether a snapshot may be loaded beside the current state. On by default; without it, only
    /// deltas move a consumer once it has a state.
    pub fn double_snapshots(mut self, allow: bool) -> Self {
        self.policy.double_snapshots = allow;
        self
    }

    /// Whether new schemas make the consumer load a snapshot, the only way to get new types and
    /// fields. On by default. Without it the consumer keeps its schemas, as Java's does.
    pub fn follow_schema_changes(mut self, follow: bool) -> Self {
        self.policy.follow_schema_changes = follow;
        self
    }

    /// Builds the consumer. It has no state until its first refresh.
    ///
    /// # Errors
    /// [`Error::Usage`] if it has no retriever.
    pub fn build(self) -> Result<Consumer> {
        let Self { retriever, watcher, policy, listeners } = self;
        let retriever = retriever
            .ok_or_else(|| Error::Usage("a consumer needs a store or a retriever".into()))?;
        let (pin, loaded, state) = Default::default();
        Ok(Consumer(Arc::new(Shared { retriever, watcher, policy, listeners, pin, loaded, state })))
    }
}

impl fmt::Debug for ConsumerBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ConsumerBuilder")
            .field("retriever", &self.retriever)
            .finish_non_exhaustive()
    }
}
