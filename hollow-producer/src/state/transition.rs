//! From blobs to states.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::table::Budget;
use super::{State, Table};
use crate::blob::{Blob, Section};
use crate::schema::Catalog;
use crate::{BlobId, BlobKind, BlobReader, Compressor, Error, HeaderTags, Result, TypeFilter};

/// A delta may claim this much, and [`GROWTH_LIMIT`] times what it and the state hold.
const FREE_GROWTH_BYTES: usize = 32 << 20;
const GROWTH_LIMIT: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct ReadOptions {
    pub(crate) filter: TypeFilter,
    pub(crate) parts: BTreeSet<String>,
    pub(crate) require_checksums: bool,
    pub(crate) compressor: Option<Arc<dyn Compressor>>,
}

impl ReadOptions {
    /// Reads a main blob and its parts as one.
    pub(crate) fn read(
        &self,
        id: &BlobId,
        open: impl Fn(&BlobId) -> Result<BlobReader>,
    ) -> Result<Blob> {
        let read = |id: &BlobId| {
            let mut input = open(id)?;
            if let Some(compressor) = &self.compressor {
                input = compressor.decompress(input);
            }
            let blob = Blob::read(id, input, |name| self.filter.may_accept(name))
                .map_err(|error| Error::reading(id, error))?;
            if self.require_checksums && !blob.frame.sealed {
                return Err(corrupt(id, "it has no checksum, and this consumer requires one"));
            }
            Ok(blob)
        };
        let mut main = read(id)?;
        // Older Java producers gave a reverse delta the tags of the newer state.
        let named = main.frame.tags.get(HeaderTags::VERSION);
        let named = named.filter(|_| !matches!(id.kind, BlobKind::ReverseDelta { .. }));
        if let Some(named) = named.filter(|named| *named != id.version.to_string()) {
            return Err(corrupt(id, format!("it belongs to version {}", named.escape_debug())));
        }
        for part in &self.parts {
            let part = read(&id.with_part(part))?;
            let tags = |blob: &Blob| (blob.frame.origin, blob.frame.destination);
            if tags(&part) != tags(&main) {
                return Err(corrupt(&part.id, "it does not belong to its main blob"));
            }
            main.frame.sealed &= part.frame.sealed;
            main.sections.extend(part.sections);
        }
        if id.kind == BlobKind::Snapshot {
            let filter = self.filter.resolve(main.sections.iter().map(|section| &section.schema));
            main.sections.retain(|section| filter.may_accept(section.schema.name()));
        }
        Ok(main)
    }
}

fn corrupt(blob: &BlobId, reason: impl ToString) -> Error {
    Error::Corrupt { blob: blob.clone(), reason: reason.to_string() }
}

impl State {
    fn after(blob: &Blob, catalog: Arc<Catalog>, tables: Vec<Arc<Table>>) -> Self {
        let (version, tags, identity) =
            (blob.id.version, blob.frame.tags.clone(), blob.frame.destination);
        let parent = blob.id.from().map(|from| (from, blob.frame.origin));
        Self { version, tags, identity, parent, catalog, tables, indexes: Default::default() }
    }

    /// The state that a snapshot holds. It shares the snapshot's shards.
    pub(crate) fn from_snapshot(snapshot: &Blob) -> Result<Self> {
        let schemas = snapshot.sections.iter().map(|section| section.schema.clone()).collect();
        let catalog = Catalog::partial(schemas).map_err(|error| corrupt(&snapshot.id, error))?;
        let tables = snapshot.sections.iter().map(|section| Table::from_snapshot(section).into());
        Ok(Self::after(snapshot, catalog.into(), tables.collect()))
    }

    /// The state after a delta or reverse delta. The schemas stay: only a snapshot changes them.
    pub(crate) fn apply(&self, delta: &Blob) -> Result<Self> {
        let bodies = delta.sections.iter().flat_map(|section: &Section| &section.bodies);
        let held = self.heap_bytes() + bodies.map(|body| body.records.heap_bytes()).sum::<usize>();
        self.apply_within(delta, FREE_GROWTH_BYTES + GROWTH_LIMIT * held)
    }

    pub(crate) fn apply_within(&self, delta: &Blob, budget_bytes: usize) -> Result<Self> {
        if delta.frame.origin != self.identity {
            return Err(corrupt(
                &delta.id,
                format!("it does not start from the version {} that is loaded", self.version),
            ));
        }
        let mut budget = Budget(budget_bytes);
        let mut tables = self.tables.clone();
        for section in &delta.sections {
            let Some(position) = self.catalog.find(section.schema.name()) else { continue };
            if !Arc::ptr_eq(&tables[position], &self.tables[position]) {
                return Err(corrupt(&delta.id, "it holds a type twice"));
            }
            let applied =
                tables[position].apply(&self.catalog.schemas[position], section, &mut budget);
            tables[position] = applied.map_err(|error| Error::reading(&delta.id, error))?.into();
        }
        Ok(Self::after(delta, Arc::clone(&self.catalog), tables))
    }
}
