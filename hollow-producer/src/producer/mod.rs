//! The producer: it turns each cycle's records into checked, published and announced blobs.

mod builder;
mod chain;
mod cleaner;
mod cycle;
mod event;
mod primary;
mod publish;
mod settings;
mod staging;

use std::fmt;
use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};
pub use builder::ProducerBuilder;
pub use cleaner::{Cleaner, KeepSnapshots};
pub use event::{Event, Metrics, Stage, TypeMetrics};
use parking_lot::{Mutex, MutexGuard};
pub use primary::{LocalSwitch, PrimarySwitch};

use self::chain::Chain;
use self::event::{Listener, Reporter};
use self::settings::Settings;
use crate::listeners::Listeners;
use crate::typed::Mapper;
use crate::validate::Validator;
use crate::write::Start;
use crate::{
    Compaction, Cycle, Error, IncrementalCycle, ListenerId, Model, Result, State, Version,
};

/// How a cycle ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// This version is published, and announced if there is an announcer.
    Published(Version),
    /// Nothing changed, so nothing was written. It holds the version that stands, if any.
    Unchanged(Option<Version>),
    /// The producer is not the primary one, and did nothing. It holds its last version, if any.
    NotPrimary(Option<Version>),
}

impl Outcome {
    /// The producer's latest version.
    pub fn version(self) -> Option<Version> {
        match self {
            Self::Published(version) => Some(version),
            Self::Unchanged(version) | Self::NotPrimary(version) => version,
        }
    }
}

/// Publishes a dataset, one version a cycle. Clones share it.
///
/// A cycle stages its blobs, checks and validates them, publishes them, and announces last. If any
/// step fails, consumers see nothing and the producer stays at the last announced state. A new
/// producer carries on from the announced version by itself.
///
/// # Errors
///
/// A call that runs a cycle or changes the state fails with [`Error::Busy`] during another such
/// call. A cycle can also fail as its `populate` does, or with [`Error::Validation`],
/// [`Error::Vetoed`], [`Error::Deposed`], [`Error::AnnouncementUnknown`] or the store's error.
#[derive(Clone)]
pub struct Producer(Arc<Shared>);

struct Shared {
    settings: Settings,
    listeners: Listeners<Listener>,
    validators: Listeners<dyn Validator>,
    metrics: Arc<Mutex<Metrics>>,
    /// These two change only under `chain`'s lock, and are read without it.
    mapper: ArcSwap<Mapper>,
    state: ArcSwapOption<State>,
    chain: Mutex<Chain>,
}

impl Shared {
    fn chain(&self) -> Result<MutexGuard<'_, Chain>> {
        self.chain
            .try_lock()
            .ok_or_else(|| Error::Busy("this producer is in the middle of a cycle".into()))
    }

    fn reporter(&self) -> Reporter {
        Reporter { listeners: self.listeners.current(), metrics: Arc::clone(&self.metrics) }
    }
}

#[expect(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl Producer {
    /// Starts to describe a producer. It needs a publisher and a data model.
    pub fn builder() -> ProducerBuilder {
        ProducerBuilder::default()
    }

    /// Runs a cycle in which `populate` adds the whole dataset.
    pub fn run_cycle(&self, populate: impl FnOnce(&Cycle) -> Result<()>) -> Result<Outcome> {
        self.0.run_cycle(Start::Empty, |cycle, _| populate(&cycle).map(|()| cycle.finish()))
    }

    /// Runs a cycle in which `populate` gives only the changes, by primary key. It may follow and
    /// be followed by any other kind of cycle.
    pub fn run_incremental_cycle(
        &self,
        populate: impl FnOnce(&IncrementalCycle) -> Result<()>,
    ) -> Result<Outcome> {
        self.0.run_cycle(Start::Previous, |cycle, reporter| {
            reporter.stage(Stage::IncrementalPopulate, cycle.version(), || {
                let changes = IncrementalCycle::new(cycle);
                populate(&changes)?;
                let (drafts, tags, (deleted, added_or_modified)) = changes.finish()?;
                reporter.report(&Event::ChangesCounted { deleted, added_or_modified })?;
                Ok((drafts, tags))
            })
        })
    }

    /// Publishes the same records with fewer holes among their ordinals, if any type is worth it.
    /// The memory comes back one cycle later. Repeat it until nothing changes to reach the types
    /// that refer to a compacted one.
    pub fn run_compaction_cycle(&self, compaction: Compaction) -> Result<Outcome> {
        if self.is_primary()? {
            self.resume()?;
            if !self.0.chain()?.is_worth(compaction, &self.0.mapper.load().catalog) {
                return Ok(Outcome::Unchanged(self.state().map(|state| state.version())));
            }
        }
        self.0.run_cycle(Start::Previous, |cycle, _| cycle.compact(compaction))
    }

    /// Takes the announcer's lock and restores the announced version, as a first cycle would.
    /// Returns the state that the next cycle follows.
    pub fn resume(&self) -> Result<Option<Arc<State>>> {
        self.0.resume(&mut *self.0.chain()?, &self.0.reporter())?;
        Ok(self.state())
    }

    /// Loads `version`, or the nearest below it that the store can reach, and makes the next cycle
    /// follow it. Fields and types may have been added, dropped or reordered since; any other
    /// change is [`Error::Incompatible`].
    pub fn restore(&self, version: Version) -> Result<Arc<State>> {
        self.0.restore(&mut *self.0.chain()?, &self.0.reporter(), version)
    }

    /// Makes the next cycle follow no state. Consumers reach its version by its snapshot.
    pub fn start_new_chain(&self) -> Result<()> {
        self.0.start_new_chain(&mut *self.0.chain()?)
    }

    /// The last state that was announced or restored.
    pub fn state(&self) -> Option<Arc<State>> {
        self.0.state.load_full()
    }

    /// The data model: the schemas, and the Rust types that map to them.
    pub fn model(&self) -> Model {
        self.0.mapper.load().model.clone()
    }

    /// Changes the data model, within the rules of [`Producer::restore`].
    pub fn set_model(&self, model: Model) -> Result<()> {
        self.0.set_model(&mut *self.0.chain()?, model)
    }

    /// Whether this producer may publish.
    pub fn is_primary(&self) -> Result<bool> {
        self.0.settings.primary.is_primary()
    }

    /// Asks to become the primary producer, or to stop being it, and tells whether that now holds.
    /// A cycle that is running when the status goes fails.
    pub fn set_primary(&self, primary: bool) -> Result<bool> {
        self.0.settings.primary.set_primary(primary)?;
        if let Ok(mut chain) = self.0.chain() {
            chain.leave();
        }
        Ok(self.is_primary()? == primary)
    }

    /// Calls `listener` with every event, from the next cycle or restore on.
    pub fn add_listener(&self, listener: impl Fn(&Event) + Send + Sync + 'static) -> ListenerId {
        self.0.listeners.add(event::never_vetoing(listener))
    }

    /// The same for a listener whose error stops the cycle, unless its version is announced by then.
    pub fn add_vetoing_listener(
        &self,
        listener: impl Fn(&Event) -> Result<(), String> + Send + Sync + 'static,
    ) -> ListenerId {
        self.0.listeners.add(Arc::new(listener))
    }

    /// Adds a validator, from the next cycle on.
    pub fn add_validator(&self, validator: impl Validator + 'static) -> ListenerId {
        self.0.validators.add(Arc::new(validator))
    }

    /// Removes a listener or validator, from the next cycle on. Tells whether it was there.
    pub fn remove_listener(&self, id: ListenerId) -> bool {
        self.0.listeners.remove(id) || self.0.validators.remove(id)
    }

    /// Where its blobs go.
    pub fn location(&self) -> String {
        self.0.settings.publisher.location()
    }

    /// What this producer has done so far.
    pub fn metrics(&self) -> Metrics {
        self.0.metrics.lock().clone()
    }
}

impl fmt::Debug for Producer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let publisher = &self.0.settings.publisher;
        formatter
            .debug_struct("Producer")
            .field("publisher", publisher)
            .field("state", &self.state())
            .finish()
    }
}
