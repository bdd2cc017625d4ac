//! Describing a producer.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::chain::Chain;
use super::event::{Listener, never_vetoing};
use super::settings::{Options, Settings};
use super::{Producer, Shared};
use crate::listeners::Listeners;
use crate::store::{FolderStager, MemoryStager};
use crate::validate::Validator;
use crate::write::Known;
use crate::{
    Announcer, BlobId, BlobStore, Cleaner, Compressor, Error, Event, Hollow, LocalSwitch, Model,
    PrimarySwitch, Publisher, Result, Stager, Version,
};

/// Describes a [`Producer`]. Only a publisher and a data model are required.
#[derive(Default)]
#[must_use]
pub struct ProducerBuilder {
    publisher: Option<Arc<dyn Publisher>>,
    stager: Option<Box<dyn Stager>>,
    staging_folder: Option<PathBuf>,
    primary: Option<Arc<dyn PrimarySwitch>>,
    model: Model,
    listeners: Listeners<Listener>,
    validators: Listeners<dyn Validator>,
    options: Options,
}

impl ProducerBuilder {
    /// Publishes to a store and announces there.
    pub fn store(self, store: Arc<dyn BlobStore>) -> Self {
        self.publisher(Arc::clone(&store) as _).announcer(store)
    }

    /// Where blobs go.
    pub fn publisher(mut self, publisher: Arc<dyn Publisher>) -> Self {
        self.publisher = Some(publisher);
        self
    }

    /// Where versions are announced. Without one, a new producer starts a new chain unless it is
    /// told to restore.
    pub fn announcer(mut self, announcer: Arc<dyn Announcer>) -> Self {
        self.options.announcer = Some(announcer);
        self
    }

    /// Sets the data model.
    pub fn model(mut self, model: Model) -> Self {
        self.model = model;
        self
    }

    /// Adds a Rust type, and all that it holds, to the data model.
    pub fn with_type<T: Hollow>(mut self) -> Self {
        self.model = self.model.with_type::<T>();
        self
    }

    /// See [`Producer::add_listener`].
    pub fn listener(self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.listeners.add(never_vetoing(listener));
        self
    }

    /// Adds a check that each new state must pass before it is published.
    pub fn validator(self, validator: impl Validator + 'static) -> Self {
        self.validators.add(Arc::new(validator));
        self
    }

    /// Stages blobs in a folder, in place of memory.
    pub fn staging_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.staging_folder = Some(folder.into());
        self
    }

    /// Stages blobs in the caller's own way. It excludes a staging folder and a compressor.
    pub fn stager(mut self, stager: impl Stager + 'static) -> Self {
        self.stager = Some(Box::new(stager));
        self
    }

    /// Compresses every blob, and expects those that it restores from to be compressed.
    pub fn compressor(mut self, compressor: impl Compressor + 'static) -> Self {
        self.options.compressor = Some(Arc::new(compressor));
        self
    }

    /// Publishes a snapshot only in every `states + 1`th cycle; the default is in every one. A
    /// producer's first cycle, and one that changes the schemas, always has one.
    pub fn states_between_snapshots(mut self, states: usize) -> Self {
        self.options.states_between_snapshots = states;
        self
    }

    /// Publishes a snapshot on another thread, after the announcement, where deltas lead to its
    /// version too. The next publication waits for it, and so does dropping the producer.
    pub fn background_snapshots(mut self, background: bool) -> Self {
        self.options.background_snapshots = background;
        self
    }

    /// Chooses each version, which must be above the one that `minter` is given. The default is the
    /// UTC time as `yyyyMMddHHmmssSSS`. Java's folder retriever needs all to have equally many digits.
    pub fn version_minter(
        mut self,
        minter: impl Fn(Option<Version>) -> Version + Send + Sync + 'static,
    ) -> Self {
        self.options.minter = Some(Box::new(minter));
        self
    }

    /// Removes old blobs. By default all are kept.
    pub fn cleaner(mut self, cleaner: impl Cleaner + 'static) -> Self {
        self.options.cleaner = Some(Box::new(cleaner));
        self
    }

    /// Decides whether this producer may publish.
    pub fn primary_switch(mut self, switch: Arc<dyn PrimarySwitch>) -> Self {
        self.primary = Some(switch);
        self
    }

    /// Whether staged blobs are read back and compared with the records. On by default.
    pub fn integrity_check(mut self, check: bool) -> Self {
        self.options.integrity_check = check;
        self
    }

    /// Whether blobs carry a checksum, where Java skips it. On by default.
    pub fn checksums(mut self, checksums: bool) -> Self {
        self.options.checksums = checksums;
        self
    }

    /// The size by which a type's shard count is chosen. The default is 16 MiB.
    pub fn target_shard_bytes(mut self, bytes: usize) -> Self {
        self.options.target_shard_bytes = bytes;
        self
    }

    /// Lets each cycle double or halve a type's shard count, pinned or not, towards the target
    /// size. Off by default, since older Java consumers cannot follow it.
    pub fn resharding(mut self, reshard: bool) -> Self {
        self.options.reshard = reshard;
        self
    }

    /// Moves types to side files, which a consumer loads only if it asks for the part.
    pub fn optional_part(
        mut self,
        name: &str,
        types: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.options
            .parts
            .entry(name.to_owned())
            .or_default()
            .extend(types.into_iter().map(Into::into));
        self
    }

    /// The clock for versions and header tags. With [`Self::randomized_tags`] it makes the bytes
    /// reproducible.
    pub fn clock(mut self, clock: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.options.clock = Box::new(clock);
        self
    }

    /// Chooses the number that tells each state from all others. The default is random.
    pub fn randomized_tags(mut self, tag: impl Fn(Version) -> i64 + Send + Sync + 'static) -> Self {
        self.options.randomized_tag = Box::new(tag);
        self
    }

    /// Sorts each blob's header tags by the rank of their names. The order means nothing, but Java's
    /// varies from blob to blob, and the same bytes need the same order.
    pub fn header_tag_order(
        mut self,
        rank: impl Fn(&BlobId, &str) -> usize + Send + Sync + 'static,
    ) -> Self {
        self.options.tag_rank = Box::new(rank);
        self
    }

    /// Builds the producer. It touches no store until it is used.
    ///
    /// # Errors
    /// [`Error::Usage`] if the publisher is missing or settings contradict each other, and
    /// [`Error::Schema`] if the data model is empty or wrong.
    pub fn build(self) -> Result<Producer> {
        let Self { options, listeners, validators, .. } = self;
        let refuse = |reason: &str| Err(Error::Usage(reason.into()));
        let Some(publisher) = self.publisher else { return refuse("a producer needs a publisher") };
        if self.stager.is_some() && (self.staging_folder.is_some() || options.compressor.is_some())
        {
            return refuse("give either a stager, or a staging folder and a compressor");
        } else if options.reshard && !options.integrity_check {
            return refuse("resharding needs the integrity check");
        } else if options.target_shard_bytes == 0 {
            return refuse("the target shard size must be above 0");
        }
        let in_folder = self.staging_folder.map(|folder| Box::new(FolderStager(folder)) as _);
        let stager = self.stager.or(in_folder).unwrap_or_else(|| Box::new(MemoryStager));
        let primary = self.primary.unwrap_or_else(|| LocalSwitch::new(true));
        let settings = Settings { publisher, stager, primary, options };
        let mapper = Arc::new(settings.mapper(self.model)?);
        let shared = Shared {
            chain: Chain::new(Known::all(&mapper.catalog, None)?).into(),
            mapper: Arc::clone(&mapper).into(),
            state: None.into(),
            metrics: Arc::default(),
            settings,
            listeners,
            validators,
        };
        shared.reporter().notify(&Event::Initialized { schemas: &mapper.catalog.schemas });
        Ok(Producer(Arc::new(shared)))
    }
}

impl fmt::Debug for ProducerBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ProducerBuilder")
            .field("publisher", &self.publisher)
            .finish_non_exhaustive()
    }
}
