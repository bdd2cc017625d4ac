//! Publishing a record store: first from one snapshot of it, and then from its change feed.

mod convert;
mod mapping;

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;

use hashbrown::HashSet;
pub use mapping::record_model;
use parking_lot::Mutex;
use stratal_record_layer::{
    self as layer, Change, RecordStore, RecordTransaction, ScanOptions, TupleRange,
};

use self::mapping::Mapping;
use crate::{
    BlobId, BlobKind, BlobStore, Cycle, Error, Event, IncrementalCycle, KeepSnapshots, Outcome,
    Producer, ProducerBuilder, Result, State,
};

/// Records read between two calls of the progress callback.
const PROGRESS_STEP: u64 = 4096;

impl From<layer::Error> for Error {
    fn from(error: layer::Error) -> Self {
        Self::other(error)
    }
}

/// What [`RecordPublisher::publish`] did. It prints as one line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Published {
    /// How the cycle ended.
    pub outcome: Outcome,
    /// The records in the published dataset.
    pub records: usize,
    /// The entries of the change feed that were used, or none if the whole store was read.
    pub changes: Option<usize>,
    /// The blobs that were published, with their sizes in bytes.
    pub blobs: Vec<(BlobId, u64)>,
}

/// Publishes a record store once, keeping all blobs or those of the last `keep` snapshots.
///
/// # Errors
/// As [`RecordPublisher::publish`].
pub fn publish_records(
    store: &RecordStore,
    blobs: Arc<dyn BlobStore>,
    keep: Option<NonZeroUsize>,
) -> Result<Published> {
    let producer = keep
        .into_iter()
        .fold(Producer::builder().store(blobs), |with, keep| with.cleaner(KeepSnapshots(keep)));
    RecordPublisher::new(store.clone(), producer).publish()
}

/// Keeps a blob store current with a record store.
///
/// Each published version is one committed state of the record store. The first reads every
/// record; later ones, also in another process, read only those that have changed. For that the
/// record store keeps a subscription named `hollow:` and the blob store's location, which grows
/// until the next publication. End it with `unsubscribe` when a destination is given up.
pub struct RecordPublisher {
    store: RecordStore,
    builder: Option<ProducerBuilder>,
    producer: Option<Producer>,
    blobs: Arc<Mutex<Vec<(BlobId, u64)>>>,
    progress: Box<dyn Fn(u64) + Send + Sync>,
}

impl RecordPublisher {
    /// Publishes `store` through the producer that `producer` describes. The data model comes from
    /// the store.
    pub fn new(store: RecordStore, producer: ProducerBuilder) -> Self {
        let blobs = Arc::<Mutex<Vec<_>>>::default();
        let seen = Arc::clone(&blobs);
        let builder = producer.listener(move |event| {
            if let Event::BlobPublished { id, bytes, error: None, .. } = *event {
                seen.lock().push((id.clone(), bytes));
            }
        });
        Self { store, builder: Some(builder), producer: None, blobs, progress: Box::new(|_| {}) }
    }

    /// Calls `progress` now and then with the number of records that a publication has read.
    pub fn on_progress(&mut self, progress: impl Fn(u64) + Send + Sync + 'static) {
        self.progress = Box::new(progress);
    }

    /// The producer, once the first call of [`Self::publish`] has built it.
    pub fn producer(&self) -> Option<&Producer> {
        self.producer.as_ref()
    }

    /// Publishes the store as it is now, if it has changed.
    ///
    /// Where the published chain is damaged or cannot carry a change of the schema, this starts a
    /// new chain, which consumers reach by its snapshot.
    ///
    /// # Errors
    /// As [`Producer::run_cycle`], and the record store's as [`Error::Other`]. No change is lost:
    /// the next call publishes it.
    pub fn publish(&mut self) -> Result<Published> {
        self.store = self.store.reopen()?;
        let mapping = Mapping::new(self.store.schema());
        if let Some(builder) = self.builder.take() {
            self.producer = Some(builder.model(mapping.model.clone()).build()?);
        }
        let producer = self
            .producer
            .as_ref()
            .ok_or_else(|| Error::Usage("the producer could not be built".into()))?;
        self.blobs.lock().clear();
        let (outcome, changes) = match producer.is_primary()? {
            true => self.run_cycle(producer, &mapping)?,
            false => (
                producer.run_cycle(|_| {
                    Err(Error::Busy("the primary producer has just changed".into()))
                })?,
                None,
            ),
        };
        let state = producer.state();
        let counts = mapping
            .types
            .iter()
            .filter_map(|of| Some(state.as_ref()?.records(&of.name).ok()?.len()));
        Ok(Published {
            outcome,
            records: counts.sum(),
            changes,
            blobs: std::mem::take(&mut self.blobs.lock()),
        })
    }

    fn run_cycle(
        &self,
        producer: &Producer,
        mapping: &Mapping,
    ) -> Result<(Outcome, Option<usize>)> {
        let resume = || producer.set_model(mapping.model.clone()).and_then(|()| producer.resume());
        let state = match resume() {
            Err(Error::Incompatible(_) | Error::Corrupt { .. } | Error::Unavailable(_)) => {
                producer.start_new_chain().and_then(|()| resume())?
            }
            result => result?,
        };
        // From here on, whatever the snapshot below lacks is in the feed.
        let subscription = format!("hollow:{}", producer.location());
        self.store.subscribe(&subscription)?;
        let snapshot = self.store.database().begin_read().map_err(Error::other)?;
        let tx = self.store.within(&snapshot)?;
        let changes: Vec<_> =
            tx.changes(&subscription, &ScanOptions::default())?.collect::<Result<_, _>>()?;

        let noted = tx.subscription_note(&subscription)?;
        let incremental = state.is_some_and(|state| {
            let same_types = state.schemas() == mapping.model.schemas();
            same_types
                && noted == Some(note(&state))
                && mapping.types.iter().all(|of| of.key.is_some())
        });
        let outcome = match incremental {
            true => producer
                .run_incremental_cycle(|cycle| self.add_changes(cycle, mapping, &tx, &changes))?,
            false => producer.run_cycle(|cycle| self.add_all(cycle, mapping, &tx))?,
        };
        let note = producer.state().map(|state| note(&state));
        if !matches!(outcome, Outcome::NotPrimary(_)) && (!changes.is_empty() || note != noted) {
            self.store.acknowledge(&subscription, &changes, &note.unwrap_or_default())?;
        }
        Ok((outcome, incremental.then_some(changes.len())))
    }

    fn count(&self, read: &mut u64) {
        *read += 1;
        if read.is_multiple_of(PROGRESS_STEP) {
            (self.progress)(*read);
        }
    }

    fn add_all(&self, cycle: &Cycle, mapping: &Mapping, tx: &RecordTransaction) -> Result<()> {
        cycle.edit_header_tags(|tags| {
            mapping.labels.iter().for_each(|(tag, label)| tags.set(tag, label))
        });
        let (mut encoder, mut read) = (cycle.encoder(), 0);
        for of in &mapping.types {
            let (table, records) = (cycle.type_id(&of.name)?.table, tx.raw(of.source.name())?);
            let mut cursor = records.scan(&TupleRange::all(), &ScanOptions::default())?;
            while let Some(record) = cursor.next_raw()? {
                mapping.add_message(&mut encoder, table, of.message, Some(record.view()))?;
                self.count(&mut read);
            }
        }
        (self.progress)(read);
        Ok(())
    }

    fn add_changes(
        &self,
        cycle: &IncrementalCycle,
        mapping: &Mapping,
        tx: &RecordTransaction,
        changes: &[Change],
    ) -> Result<()> {
        let (mut encoder, mut read) = (cycle.cycle().encoder(), 0);
        for of in &mapping.types {
            let (table, mut seen) = (cycle.cycle().type_id(&of.name)?.table, HashSet::new());
            let own = changes.iter().filter(|change| *change.record_type() == of.source);
            for change in own.filter(|change| seen.insert(change.packed_primary_key())) {
                match tx.load_changed(change)? {
                    Some(record) => cycle.put_added(
                        table,
                        mapping.add_message(
                            &mut encoder,
                            table,
                            of.message,
                            Some(record.view()),
                        )?,
                    )?,
                    None => convert::delete(
                        cycle,
                        &of.name,
                        of.key.as_deref().unwrap_or_default(),
                        &change.primary_key()?,
                    )?,
                }
                self.count(&mut read);
            }
        }
        (self.progress)(read);
        Ok(())
    }
}

/// Names the state that the feed's entries are changes to.
fn note(state: &State) -> Vec<u8> {
    format!("{} {:x}", state.version(), state.identity).into_bytes()
}

impl fmt::Debug for RecordPublisher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RecordPublisher")
            .field("store", &self.store)
            .field("producer", &self.producer)
            .finish()
    }
}

impl fmt::Display for Published {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let records =
            format!("{} record{}", self.records, if self.records == 1 { "" } else { "s" });
        match self.outcome {
            Outcome::NotPrimary(_) => {
                out.write_str("Published nothing: this is not the primary producer")
            }
            Outcome::Unchanged(None) => out.write_str("Published nothing: there are no records"),
            Outcome::Unchanged(Some(version)) => {
                write!(out, "Nothing has changed since version {version}: {records}")
            }
            Outcome::Published(version) => {
                write!(out, "Published version {version}: {records}")?;
                self.blobs.iter().filter(|(id, _)| id.part.is_none()).try_for_each(|(id, bytes)| {
                    match id.kind {
                        BlobKind::Delta { .. } => write!(out, ", a delta of {bytes} bytes"),
                        BlobKind::Snapshot => write!(out, ", a snapshot of {bytes} bytes"),
                        _ => Ok(()),
                    }
                })
            }
        }
    }
}
