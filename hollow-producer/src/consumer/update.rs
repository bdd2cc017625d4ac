//! Bringing a state to a version.

use std::sync::Arc;

use super::plan::{Routes, Target};
use crate::state::ReadOptions;
use crate::{
    BlobId, BlobKind, Compressor, Error, HeaderTags, RefreshEvent, Result, Retriever, State,
    Version,
};

#[derive(Clone)]
pub(super) struct Policy {
    pub(super) read: ReadOptions,
    pub(super) max_deltas: usize,
    pub(super) double_snapshots: bool,
    pub(super) follow_schema_changes: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            read: ReadOptions::default(),
            max_deltas: 32,
            double_snapshots: true,
            follow_schema_changes: true,
        }
    }
}

/// A state, and the snapshot that gave it its schemas.
#[derive(Clone)]
pub(super) struct Loaded {
    pub(super) state: Arc<State>,
    snapshot: Version,
    schema_hash: Option<String>,
}

impl Loaded {
    fn has_stale_schemas(&self) -> bool {
        self.state.header_tags().get(HeaderTags::SCHEMA_HASH) != self.schema_hash.as_deref()
    }
}

pub(super) struct Update<'a> {
    pub(super) retriever: &'a dyn Retriever,
    pub(super) policy: &'a Policy,
    pub(super) report: &'a dyn Fn(&RefreshEvent),
}

impl Update<'_> {
    /// Tries one way after another, going round the blobs that turn out damaged or gone.
    pub(super) fn run(
        &self,
        current: Option<&Loaded>,
        listing: &[BlobId],
        target: Target,
    ) -> Result<Loaded> {
        let mut routes = Routes::new(listing, &self.policy.read.parts);
        let from = current.map(|loaded| loaded.state.version());
        let snapshots = current.is_none() || self.policy.double_snapshots;
        let version = match target {
            Target::Exactly(version) => version,
            Target::AtMost(limit) => routes
                .reachable(from, snapshots)
                .range(..=limit)
                .next_back()
                .copied()
                .unwrap_or(limit),
        };
        let mut first_error = None;
        let mut needs_schemas = false;
        loop {
            let by_snapshot = routes.by_snapshot(version).filter(|_| snapshots);
            let by_deltas = from.and_then(|from| routes.by_deltas(from, version));
            let has_other_schemas = by_snapshot
                .as_ref()
                .zip(current)
                .is_some_and(|(steps, current)| steps[0].version != current.snapshot);
            let steps = match (by_deltas, by_snapshot) {
                (Some(deltas), Some(snapshot))
                    if deltas.len() > self.policy.max_deltas
                        || needs_schemas && has_other_schemas =>
                {
                    snapshot
                }
                (Some(steps), _) | (None, Some(steps)) => steps,
                (None, None) => {
                    return Err(first_error.unwrap_or_else(|| self.unreachable(listing, version)));
                }
            };
            (self.report)(&RefreshEvent::Planned { steps: &steps });
            match self.follow(current, &steps) {
                Ok(loaded) => {
                    let could_do_better =
                        self.policy.follow_schema_changes && has_other_schemas && !needs_schemas;
                    needs_schemas = could_do_better
                        && loaded.has_stale_schemas()
                        && steps.first().is_some_and(|id| id.from().is_some());
                    if !needs_schemas {
                        return Ok(loaded);
                    }
                }
                Err((blob, error @ (Error::Corrupt { .. } | Error::Unavailable(_)))) => {
                    (self.report)(&RefreshEvent::BlobRefused { id: blob, error: &error });
                    routes.exclude(blob);
                    first_error.get_or_insert(error);
                }
                Err((_, error)) => return Err(error),
            }
        }
    }

    fn follow<'s>(
        &self,
        current: Option<&Loaded>,
        steps: &'s [BlobId],
    ) -> Result<Loaded, (&'s BlobId, Error)> {
        let mut loaded = current.cloned();
        let by_deltas = steps.first().is_none_or(|id| id.from().is_some());
        for id in steps {
            let next = self.apply(loaded.as_ref(), id).map_err(|error| (id, error))?;
            let old = loaded.as_ref().map(|loaded| &*loaded.state);
            // Indexes are carried along deltas, or else built once at the end.
            if let Some(old) = old.filter(|_| by_deltas) {
                next.state.inherit_indexes(old);
            }
            (self.report)(&RefreshEvent::BlobApplied { id, old, new: &next.state });
            loaded = Some(next);
        }
        let loaded = loaded.expect("a plan from nothing has a snapshot");
        if let Some(current) = current.filter(|_| !by_deltas) {
            loaded.state.inherit_indexes(&current.state);
        }
        Ok(loaded)
    }

    fn apply(&self, to: Option<&Loaded>, id: &BlobId) -> Result<Loaded> {
        let blob = self.policy.read.read(id, |id| self.retriever.open(id))?;
        Ok(match to.filter(|_| id.from().is_some()) {
            Some(old) => Loaded { state: old.state.apply(&blob)?.into(), ..old.clone() },
            None => {
                let schema_hash = blob.frame.tags.get(HeaderTags::SCHEMA_HASH).map(str::to_owned);
                Loaded {
                    state: State::from_snapshot(&blob)?.into(),
                    snapshot: id.version,
                    schema_hash,
                }
            }
        })
    }

    fn unreachable(&self, listing: &[BlobId], version: Version) -> Error {
        let location = self.retriever.location();
        let lacks = |part: &&String| listing.iter().all(|id| id.part.as_ref() != Some(part));
        Error::Unavailable(match self.policy.read.parts.iter().find(lacks) {
            _ if listing.is_empty() => format!("there are no blobs in {location}"),
            Some(part) => format!("{location} has no optional part {part}"),
            None => format!("no blobs in {location} lead to version {version}"),
        })
    }
}

/// Loads a version with every part that it has.
pub(crate) fn load_whole(
    retriever: &dyn Retriever,
    compressor: Option<Arc<dyn Compressor>>,
    target: Target,
) -> Result<Arc<State>> {
    let listing = retriever.list()?;
    let (Target::Exactly(limit) | Target::AtMost(limit)) = target;
    let whole = listing.iter().filter(|id| id.part.is_none() && id.kind != BlobKind::Header);
    let newest = whole.map(BlobId::written_by).filter(|&version| version <= limit).max();
    let parts = listing
        .iter()
        .filter(|id| Some(id.written_by()) == newest)
        .filter_map(|id| id.part.clone());
    let read = ReadOptions { parts: parts.collect(), compressor, ..ReadOptions::default() };
    let update =
        Update { retriever, policy: &Policy { read, ..Policy::default() }, report: &|_| {} };
    Ok(update.run(None, &listing, target)?.state)
}
