//! Finding the blobs that lead to a version.
//!
//! The search runs back from the target, so it never strays into the branch that a failed cycle
//! left, wherever such blobs lie.

use std::collections::{BTreeSet, VecDeque};

use hashbrown::{HashMap, HashSet};

use crate::{BlobId, BlobKind, Version};

/// The version to reach.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    Exactly(Version),
    /// The highest that can be reached, up to this.
    AtMost(Version),
}

/// A store's usable main blobs, by the version that they lead to.
pub(crate) struct Routes(HashMap<Version, Vec<BlobId>>);

impl Routes {
    /// A blob is usable if all of `parts` are there with it.
    pub(crate) fn new(listing: &[BlobId], parts: &BTreeSet<String>) -> Self {
        let present: HashSet<_> = listing.iter().collect();
        let mut routes = HashMap::<_, Vec<_>>::new();
        for id in listing.iter().filter(|id| id.part.is_none() && id.kind != BlobKind::Header) {
            let runs_as_named = match id.kind {
                BlobKind::Delta { from } => from < id.version,
                BlobKind::ReverseDelta { from } => from > id.version,
                _ => true,
            };
            if runs_as_named && parts.iter().all(|part| present.contains(&id.with_part(part))) {
                routes.entry(id.version).or_default().push(id.clone());
            }
        }
        routes.values_mut().for_each(|blobs| blobs.sort_unstable());
        Self(routes)
    }

    pub(crate) fn exclude(&mut self, blob: &BlobId) {
        self.0.entry(blob.version).or_default().retain(|id| id != blob);
    }

    /// The versions that can be reached from `current` by deltas of either direction, and if
    /// `snapshots` is set, from a snapshot by forward deltas.
    pub(crate) fn reachable(&self, current: Option<Version>, snapshots: bool) -> BTreeSet<Version> {
        let mut leaving = HashMap::<_, Vec<_>>::new();
        self.0.values().flatten().for_each(|id| leaving.entry(id.from()).or_default().push(id));
        let spread = |mut pending: Vec<Version>, backwards: bool| {
            let mut reached = BTreeSet::new();
            while let Some(version) = pending.pop() {
                if reached.insert(version) {
                    let next =
                        leaving.get(&Some(version)).into_iter().flatten().map(|id| id.version);
                    pending.extend(next.filter(|&next| backwards || next > version));
                }
            }
            reached
        };
        let loadable = leaving.get(&None).into_iter().flatten().filter(|_| snapshots);
        let mut reached = spread(loadable.map(|id| id.version).collect(), false);
        reached.extend(spread(current.into_iter().collect(), true));
        reached
    }

    /// The fewest deltas and reverse deltas from `current` to `target`.
    pub(crate) fn by_deltas(&self, current: Version, target: Version) -> Option<Vec<BlobId>> {
        if current == target {
            return Some(Vec::new());
        }
        self.search(target, |id| id.kind != BlobKind::Snapshot, |id| id.from() == Some(current))
    }

    /// The nearest snapshot, and the deltas from it to `target`.
    pub(crate) fn by_snapshot(&self, target: Version) -> Option<Vec<BlobId>> {
        self.search(
            target,
            |id| !matches!(id.kind, BlobKind::ReverseDelta { .. }),
            |id| id.kind == BlobKind::Snapshot,
        )
    }

    fn search(
        &self,
        target: Version,
        usable: impl Fn(&BlobId) -> bool,
        is_first: impl Fn(&BlobId) -> bool,
    ) -> Option<Vec<BlobId>> {
        // From each version seen, the blob that is one step nearer to the target.
        let mut onward = HashMap::<_, Option<&BlobId>>::from([(target, None)]);
        let mut pending = VecDeque::from([target]);
        while let Some(version) = pending.pop_front() {
            for id in self.0.get(&version).into_iter().flatten().filter(|id| usable(id)) {
                if is_first(id) {
                    return Some(
                        std::iter::successors(Some(id), |id| onward[&id.version])
                            .cloned()
                            .collect(),
                    );
                }
                if let Some(from) = id.from().filter(|from| !onward.contains_key(from)) {
                    onward.insert(from, Some(id));
                    pending.push_back(from);
                }
            }
        }
        None
    }
}
