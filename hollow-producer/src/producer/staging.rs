//! Building a cycle's blobs, and checking them before anyone else sees them.

use std::sync::Arc;

use hashbrown::HashMap;

use super::event::Reporter;
use super::settings::Settings;
use crate::blob::{Blob, Frame, Section};
use crate::state::ReadOptions;
use crate::typed::Mapper;
use crate::write::{Drafts, Sharding};
use crate::{BlobId, BlobKind, Error, Event, HeaderTags, Result, StagedBlob, State, Version};

/// Blobs in the order of publishing: the header first, and a main blob after its parts.
pub(super) type Blobs = Vec<(BlobId, Box<dyn StagedBlob>)>;

pub(super) struct Plan<'a> {
    pub(super) version: Version,
    pub(super) previous: Option<&'a State>,
    pub(super) mapper: &'a Mapper,
    pub(super) ends: &'a HashMap<String, usize>,
    pub(super) with_snapshot: bool,
}

pub(super) struct Staged {
    pub(super) state: Arc<State>,
    pub(super) blobs: Blobs,
    pub(super) ends: HashMap<String, usize>,
    pub(super) resharded: bool,
}

impl Settings {
    pub(super) fn stage(
        &self,
        plan: &Plan,
        drafts: &Drafts,
        mut tags: HeaderTags,
        reporter: &Reporter,
    ) -> Result<Staged> {
        let Plan { version, previous, mapper, .. } = *plan;
        let options = &self.options;
        let (mut snapshot, mut forward, mut backward) = (Vec::new(), Vec::new(), Vec::new());
        let (mut ends, mut resharded) = (HashMap::new(), Vec::new());
        for (table, schema) in mapper.catalog.schemas.iter().enumerate() {
            let name = schema.name();
            let pinned = mapper.model.shard_count(name);
            let sharding = Sharding {
                pinned,
                target_bytes: options.target_shard_bytes,
                reshard: options.reshard,
            };
            let least_end = plan.ends.get(name).copied().unwrap_or(0);
            let packed = drafts.pack(table, sharding, least_end, previous.is_some())?;
            ends.insert(name.to_owned(), least_end.max(packed.snapshot.ordinal_end));
            resharded.extend(packed.resharded.map(|(old, new)| format!("{name}:({old},{new})")));
            snapshot.push(packed.snapshot);
            if let Some([delta, reverse]) = packed.deltas {
                forward.push(delta);
                backward.push(reverse);
            }
        }
        if !resharded.is_empty() && tags.get(HeaderTags::RESHARDED).is_none() {
            tags.set(HeaderTags::RESHARDED, resharded.join(" "));
        }

        let (origin, destination) =
            (previous.map_or(-1, |state| state.identity), (options.randomized_tag)(version));
        let frame =
            Frame { origin, destination, schemas: Vec::new(), tags, sealed: options.checksums };
        let blob = |kind, version, frame: &Frame, sections| Blob {
            id: BlobId::new(kind, version),
            frame: frame.clone(),
            sections,
        };
        let mut header = blob(BlobKind::Header, version, &frame, Vec::new());
        header.frame.schemas.clone_from(&mapper.catalog.schemas);
        let snapshot = blob(BlobKind::Snapshot, version, &frame, snapshot);
        let mut state = State::from_snapshot(&snapshot)?;
        let mut whole = Vec::new();
        if let Some(previous) = previous {
            let (from, tags) = (previous.version(), previous.header_tags().clone());
            state.parent = Some((from, origin));
            whole.push(blob(BlobKind::Delta { from }, version, &frame, forward));
            let reversed =
                Frame { origin: destination, destination: origin, tags, ..frame.clone() };
            whole.push(blob(BlobKind::ReverseDelta { from: version }, from, &reversed, backward));
        }
        whole.extend(plan.with_snapshot.then_some(snapshot));

        let files = [header]
            .into_iter()
            .chain(whole.into_iter().flat_map(|blob| self.split_into_parts(blob)));
        let blobs = files.map(|blob| self.stage_blob(blob, reporter)).collect::<Result<_>>()?;
        Ok(Staged { state: state.into(), blobs, ends, resharded: !resharded.is_empty() })
    }

    fn split_into_parts(&self, mut main: Blob) -> Vec<Blob> {
        let mut blobs = Vec::new();
        for (part, types) in &self.options.parts {
            let routed = |section: &mut Section| types.contains(section.schema.name());
            let sections = main.sections.extract_if(.., routed).collect();
            blobs.push(Blob { id: main.id.with_part(part), frame: main.frame.clone(), sections });
        }
        blobs.push(main);
        for blob in &mut blobs {
            blob.frame.schemas =
                blob.sections.iter().map(|section| section.schema.clone()).collect();
        }
        blobs
    }

    fn stage_blob(
        &self,
        mut blob: Blob,
        reporter: &Reporter,
    ) -> Result<(BlobId, Box<dyn StagedBlob>)> {
        blob.frame.tags.sort_by(|name| (self.options.tag_rank)(&blob.id, name));
        let staged = self.stager.stage(&blob.id, &|output| match &self.options.compressor {
            Some(compressor) => compressor.compress(output, &|output| blob.write(output)),
            None => blob.write(output),
        })?;
        reporter.report(&Event::BlobStaged { id: &blob.id, bytes: staged.size() })?;
        Ok((blob.id, staged))
    }

    /// Reads every staged blob as a consumer would, and compares what it leads to.
    pub(super) fn check(
        &self,
        staged: &Staged,
        previous: Option<&State>,
        drafts: &Drafts,
    ) -> Result<()> {
        let state = &*staged.state;
        let failure = |reason| Error::Integrity { version: state.version(), reason };
        let mut options =
            ReadOptions { compressor: self.options.compressor.clone(), ..ReadOptions::default() };
        let open = |id: &BlobId| {
            staged.blobs.iter().find(|blob| blob.0 == *id).expect("it is staged").1.open()
        };
        if let Some(reason) = drafts.difference(state) {
            return Err(failure(reason));
        }
        for (id, _) in staged.blobs.iter().filter(|(id, _)| id.part.is_none()) {
            let difference = options.read(id, open).and_then(|blob| match (id.kind, previous) {
                (BlobKind::Snapshot, _) => Ok(State::from_snapshot(&blob)?.difference(state)),
                (BlobKind::Delta { .. }, Some(old)) => {
                    Ok(old.apply_within(&blob, usize::MAX)?.difference(state))
                }
                (BlobKind::ReverseDelta { .. }, Some(old)) => {
                    Ok(state.apply_within(&blob, usize::MAX)?.difference(old))
                }
                _ => Ok(None),
            });
            match difference {
                Ok(None) => {}
                Ok(Some(reason)) => return Err(failure(format!("after {id}, {reason}"))),
                Err(error @ Error::Corrupt { .. }) => return Err(failure(error.to_string())),
                Err(error) => return Err(error),
            }
            // Only the header blob, which comes first, has no parts.
            options.parts = self.options.parts.keys().cloned().collect();
        }
        Ok(())
    }
}
