//! The consumer: it holds a published dataset in memory, and keeps it current.

mod builder;
mod filter;
mod plan;
mod update;
mod watch;

use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwapOption;
pub use builder::ConsumerBuilder;
pub use filter::TypeFilter;
use parking_lot::Mutex;
pub(crate) use plan::{Routes, Target};
pub(crate) use update::load_whole;
pub use watch::Watch;

use self::update::{Loaded, Policy, Update};
use crate::listeners::Listeners;
use crate::{BlobId, Error, ListenerId, Result, Retriever, State, Version, Watcher};

/// Something that a refresh has done.
#[derive(Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum RefreshEvent<'a> {
    /// A refresh sets out from the current version for the wanted one, or else for the newest.
    Started { current: Option<Version>, wanted: Option<Version> },
    /// It will apply these blobs. It plans again if one is refused, or the schemas have changed.
    Planned { steps: &'a [BlobId] },
    /// A blob has turned one state into another, which readers do not see yet.
    BlobApplied { id: &'a BlobId, old: Option<&'a State>, new: &'a State },
    /// A blob is damaged or gone. This refresh looks for a way round it.
    BlobRefused { id: &'a BlobId, error: &'a Error },
    /// Readers now get the new state. [`State::changes_since`] tells what has changed.
    Updated { old: Option<&'a State>, new: &'a State },
    /// The refresh has failed, and readers keep the state that they had.
    Failed { error: &'a Error },
}

type Listener = dyn Fn(&RefreshEvent) + Send + Sync;

/// Holds one state of a dataset, and replaces it as a whole on each refresh. Clones share it.
#[derive(Clone)]
pub struct Consumer(Arc<Shared>);

struct Shared {
    retriever: Arc<dyn Retriever>,
    watcher: Option<Arc<dyn Watcher>>,
    policy: Policy,
    listeners: Listeners<Listener>,
    pin: Mutex<Option<Version>>,
    /// Held for the length of a refresh. Readers take `state`, and never wait.
    loaded: Mutex<Option<Loaded>>,
    state: ArcSwapOption<State>,
}

impl Consumer {
    /// Starts to describe a consumer. It needs a store, or a retriever.
    pub fn builder() -> ConsumerBuilder {
        ConsumerBuilder::default()
    }

    /// The current state, once a refresh has succeeded. It never changes while it is held.
    pub fn state(&self) -> Option<Arc<State>> {
        self.0.state.load_full()
    }

    /// Goes to the pinned version, or else the announced one, or without a watcher the newest in
    /// the store. Returns the state there.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if no blobs lead there, [`Error::Corrupt`] if only damaged ones do, or
    /// the store's error. The consumer then keeps its state.
    pub fn refresh(&self) -> Result<Arc<State>> {
        self.0.refresh(|| match (*self.0.pin.lock(), &self.0.watcher) {
            (Some(pinned), _) => Ok(Target::Exactly(pinned)),
            (None, Some(watcher)) => watcher.announced()?.map(Target::Exactly).ok_or_else(|| {
                Error::Unavailable(format!(
                    "no version is announced for {}",
                    self.0.retriever.location()
                ))
            }),
            (None, None) => Ok(Target::AtMost(Version(i64::MAX))),
        })
    }

    /// Goes to `version`, or to the nearest below it that the store can reach.
    ///
    /// # Errors
    /// As [`Consumer::refresh`], and [`Error::Usage`] if there is a watcher: use [`Consumer::pin`].
    pub fn refresh_to(&self, version: Version) -> Result<Arc<State>> {
        if self.0.watcher.is_some() {
            return Err(Error::Usage(
                "a consumer with a watcher follows it; pin a version instead".into(),
            ));
        }
        self.0.refresh(|| Ok(Target::AtMost(version)))
    }

    /// Goes to exactly `version`, and stays there whatever is announced.
    ///
    /// # Errors
    /// As [`Consumer::refresh`]. The consumer is then pinned as it was before.
    pub fn pin(&self, version: Version) -> Result<Arc<State>> {
        let before = self.0.pin.lock().replace(version);
        self.refresh().inspect_err(|_| *self.0.pin.lock() = before)
    }

    /// Ends a pin, and refreshes.
    ///
    /// # Errors
    /// As [`Consumer::refresh`].
    pub fn unpin(&self) -> Result<Arc<State>> {
        *self.0.pin.lock() = None;
        self.refresh()
    }

    /// Calls `listener` with every event, from the next refresh on. It must not itself refresh.
    pub fn add_listener(
        &self,
        listener: impl Fn(&RefreshEvent) + Send + Sync + 'static,
    ) -> ListenerId {
        self.0.listeners.add(Arc::new(listener))
    }

    /// Removes a listener, from the next refresh on. Tells whether it was there.
    pub fn remove_listener(&self, id: ListenerId) -> bool {
        self.0.listeners.remove(id)
    }
}

impl Shared {
    fn refresh(&self, target: impl FnOnce() -> Result<Target>) -> Result<Arc<State>> {
        let mut loaded = self.loaded.lock();
        let listeners = self.listeners.current();
        let report = |event: &RefreshEvent| listeners.iter().for_each(|listener| listener(event));
        let old = self.state.load_full();
        let current = old.as_ref().map(|state| state.version());
        // The announcement is read before the listing, which then has all the blobs that it needs.
        let result = target().and_then(|target| {
            let (Target::Exactly(wanted) | Target::AtMost(wanted)) = target;
            if let Some(state) = old.as_ref().filter(|state| state.version() == wanted) {
                return Ok(Arc::clone(state));
            }
            report(&RefreshEvent::Started {
                current,
                wanted: (wanted.0 < i64::MAX).then_some(wanted),
            });
            let update =
                Update { retriever: &*self.retriever, policy: &self.policy, report: &report };
            let next = update.run(loaded.as_ref(), &self.retriever.list()?, target)?;
            let new = Arc::clone(&loaded.insert(next).state);
            self.state.store(Some(Arc::clone(&new)));
            if current != Some(new.version()) {
                report(&RefreshEvent::Updated { old: old.as_deref(), new: &new });
            }
            Ok(new)
        });
        result.inspect_err(|error| report(&RefreshEvent::Failed { error }))
    }
}

impl fmt::Debug for Consumer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Consumer")
            .field("retriever", &self.0.retriever)
            .field("state", &self.state())
            .finish()
    }
}
