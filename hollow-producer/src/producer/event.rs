//! What a producer tells its listeners, and what it counts.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::validate::Validation;
use crate::{BlobId, Error, Result, Schema, State, Version};

/// A span of a producer's work. Those inside a cycle are listed in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Loading a published state, to follow it.
    Restore,
    /// A whole cycle.
    Cycle,
    /// The caller adds records.
    Populate,
    /// Inside `Populate`: the caller gives changes, and they are applied.
    IncrementalPopulate,
    /// The blobs are built and staged.
    Staging,
    /// They are read back and compared with the records.
    IntegrityCheck,
    /// Every validator runs.
    Validation,
    /// The blobs go to the publisher.
    Publish,
    /// The version goes to the announcer.
    Announcement,
    /// The cleaner runs, and what failed cycles left is removed.
    Cleanup,
}

/// Something that a producer has done.
#[derive(Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Event<'a> {
    /// The data model has been set to these schemas.
    Initialized { schemas: &'a [Schema] },
    /// A cycle did not run, because the producer is not the primary one.
    Skipped,
    /// This version follows no other.
    NewChain { version: Version },
    /// A stage of the work on this version begins.
    Started { stage: Stage, version: Version },
    /// It has ended, with an error if it failed.
    Completed { stage: Stage, version: Version, elapsed: Duration, error: Option<&'a Error> },
    /// A restore that wanted one version has reached this state.
    Restored { wanted: Version, state: &'a State },
    /// An incremental cycle changes this many keys.
    ChangesCounted { deleted: usize, added_or_modified: usize },
    /// Nothing changed, so this version is dropped.
    NoChange { version: Version },
    /// A blob of this many bytes is staged.
    BlobStaged { id: &'a BlobId, bytes: u64 },
    /// The validators gave these results.
    Validated { results: &'a [Validation] },
    /// A blob is published, or failed to be. A snapshot in the background reports from its thread.
    BlobPublished { id: &'a BlobId, bytes: u64, elapsed: Duration, error: Option<&'a Error> },
    /// This state is now the producer's, and announced if there is an announcer.
    Committed { state: &'a State },
}

/// What a producer has done since it was built.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metrics {
    /// Cycles that published or found no change.
    pub cycles_succeeded: u64,
    /// Cycles that returned an error.
    pub cycles_failed: u64,
    /// Blobs of all kinds that the publisher took.
    pub blobs_published: u64,
    /// Those that it failed to.
    pub blobs_failed: u64,
    /// The size of the blobs that it took.
    pub bytes_published: u64,
    /// The current state's types, by name.
    pub types: BTreeMap<String, TypeMetrics>,
}

/// The size of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeMetrics {
    /// Its records.
    pub records: usize,
    /// The memory that they take in a consumer.
    pub heap_bytes: usize,
}

impl Metrics {
    fn count(&mut self, event: &Event) {
        match event {
            Event::Completed { stage: Stage::Cycle, error: None, .. } => self.cycles_succeeded += 1,
            Event::Completed { stage: Stage::Cycle, .. } => self.cycles_failed += 1,
            Event::BlobPublished { error: Some(_), .. } => self.blobs_failed += 1,
            Event::BlobPublished { bytes, .. } => {
                self.blobs_published += 1;
                self.bytes_published += bytes;
            }
            Event::Committed { state } | Event::Restored { state, .. } => {
                let sizes = state.types().into_iter().map(|of| {
                    (
                        of.schema().name().to_owned(),
                        TypeMetrics { records: of.len(), heap_bytes: of.heap_bytes() },
                    )
                });
                self.types = sizes.collect();
            }
            _ => {}
        }
    }
}

pub(super) type Listener = dyn Fn(&Event) -> Result<(), String> + Send + Sync;

pub(super) fn never_vetoing(listener: impl Fn(&Event) + Send + Sync + 'static) -> Arc<Listener> {
    Arc::new(move |event| {
        listener(event);
        Ok(())
    })
}

/// The listeners of one cycle or restore.
#[derive(Clone)]
pub(super) struct Reporter {
    pub(super) listeners: Vec<Arc<Listener>>,
    pub(super) metrics: Arc<Mutex<Metrics>>,
}

impl Reporter {
    /// Tells every listener, and returns the first veto.
    pub(super) fn report(&self, event: &Event) -> Result<()> {
        self.metrics.lock().count(event);
        let answers: Vec<_> = self.listeners.iter().map(|listener| listener(event)).collect();
        answers.into_iter().collect::<Result<(), _>>().map_err(Error::Vetoed)
    }

    /// Tells of something that is past stopping.
    pub(super) fn notify(&self, event: &Event) {
        let _too_late = self.report(event);
    }

    pub(super) fn stage<T>(
        &self,
        stage: Stage,
        version: Version,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        let veto = self.report(&Event::Started { stage, version });
        let result = if stage == Stage::Cleanup { work() } else { veto.and_then(|()| work()) };
        let error = result.as_ref().err();
        let veto =
            self.report(&Event::Completed { stage, version, elapsed: start.elapsed(), error });
        let is_final =
            matches!(stage, Stage::Restore | Stage::Cycle | Stage::Announcement | Stage::Cleanup);
        if is_final { result } else { result.and_then(|value| veto.map(|()| value)) }
    }
}
