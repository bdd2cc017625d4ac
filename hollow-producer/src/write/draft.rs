//! The records of the next state, once nothing more is added.

use super::{Known, Pool, row};
use crate::encoding::OrdinalSet;
use crate::schema::{Catalog, Source};
use crate::state::Role;
use crate::{FieldType, Kind, Ordinal, State, Value};

/// A record that is new in this cycle, or that gives an old one values for new fields.
#[derive(Clone, Copy, Default)]
pub(super) struct Fresh {
    pub(super) ordinal: Ordinal,
    pub(super) hash: u32,
    /// The row's stripe in the top byte, and below it where the row starts there.
    place: u64,
    len: usize,
}

impl Fresh {
    pub(super) fn new(
        ordinal: Ordinal,
        hash: u32,
        stripe: usize,
        start: usize,
        len: usize,
    ) -> Self {
        Self { ordinal, hash, place: (stripe as u64) << 56 | start as u64, len }
    }

    #[inline]
    pub(super) fn row<'a>(&self, stripe: &'a [u8]) -> &'a [u8] {
        &stripe[(self.place << 8 >> 8) as usize..][..self.len]
    }
}

pub(crate) struct Draft {
    pub(super) current: OrdinalSet,
    /// By ordinal.
    pub(super) fresh: Vec<Fresh>,
    pub(super) fresh_ordinals: OrdinalSet,
    rows: Vec<Vec<u8>>,
}

impl Draft {
    pub(super) fn new(kept: OrdinalSet, stripes: Vec<Vec<Fresh>>, rows: Vec<Vec<u8>>) -> Self {
        let mut fresh_ordinals = OrdinalSet::default();
        fresh_ordinals.extend(stripes.iter().flatten().map(|fresh| fresh.ordinal));
        let mut fresh = vec![Fresh::default(); fresh_ordinals.len()];
        let rank = fresh_ordinals.ranks();
        for record in stripes.iter().flatten() {
            fresh[rank(record.ordinal)] = *record;
        }
        drop(rank);
        Self { current: kept.union(&fresh_ordinals), fresh, fresh_ordinals, rows }
    }

    #[inline]
    pub(super) fn row(&self, fresh: &Fresh) -> &[u8] {
        fresh.row(&self.rows[(fresh.place >> 56) as usize])
    }

    fn row_at(&self, ordinal: Ordinal) -> Option<&[u8]> {
        let index = self.fresh.binary_search_by_key(&ordinal, |fresh| fresh.ordinal).ok()?;
        Some(self.row(&self.fresh[index]))
    }

    pub(super) fn remove(&mut self, ordinals: &OrdinalSet) {
        self.current = self.current.minus(ordinals);
        self.fresh_ordinals = self.fresh_ordinals.minus(ordinals);
        self.fresh.retain(|fresh| !ordinals.contains(fresh.ordinal));
    }
}

/// Every type's draft, beside what the previous state holds.
pub(crate) struct Drafts<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) known: &'a [Known],
    pub(crate) types: Vec<Draft>,
}

impl<'a> Drafts<'a> {
    pub(super) fn new(catalog: &'a Catalog, known: &'a [Known], pools: Vec<Pool>) -> Self {
        Self { catalog, known, types: pools.into_iter().map(Pool::into_draft).collect() }
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.types.iter().zip(self.known).any(|(draft, known)| draft.current != *known.populated())
    }

    /// Gives `visit` each ordinal that a field of a record refers to.
    #[inline]
    pub(super) fn references(
        &self,
        table: usize,
        ordinal: Ordinal,
        field: usize,
        mut visit: impl FnMut(Ordinal),
    ) {
        let (draft, known) = (&self.types[table], &self.known[table]);
        let kind = known.schema.kind();
        let mut visit_pair = |(key, value)| visit(if field == 0 { key } else { value });
        if kind == Kind::Object {
            if let Value::Reference(target) =
                self.value(table, ordinal, field, FieldType::Reference)
            {
                visit_pair((target, target));
            }
        } else if draft.fresh_ordinals.contains(ordinal) {
            row::pairs(kind, draft.row_at(ordinal).unwrap_or_default()).for_each(visit_pair);
        } else {
            let row::Stored { shard, slot, .. } = known.stored(ordinal);
            shard.span(slot).filter_map(|index| shard.element(index)).for_each(visit_pair);
        }
    }

    /// Names a type whose new records `state` does not hold as they were added.
    pub(crate) fn difference(&self, state: &State) -> Option<String> {
        (0..self.types.len()).find_map(|table| {
            let (draft, schema) = (&self.types[table], &self.catalog.schemas[table]);
            let (packed, positions) = (&state.tables[table], &Role::in_order(schema));
            let same = |fresh: &Fresh| {
                let (shard, slot) = packed.locate(fresh.ordinal);
                row::Stored { schema, positions, shard, slot }.equals(draft.row(fresh))
            };
            let all_same = packed.populated == draft.current && draft.fresh.iter().all(same);
            (!all_same).then(|| {
                format!("the records of type {} are not as they were added", schema.name())
            })
        })
    }
}

impl Source for Drafts<'_> {
    #[inline(always)]
    fn value(
        &self,
        table: usize,
        ordinal: Ordinal,
        field: usize,
        field_type: FieldType,
    ) -> Value<'_> {
        let (draft, known) = (&self.types[table], &self.known[table]);
        if draft.fresh_ordinals.contains(ordinal) {
            let row = draft.row_at(ordinal);
            return row
                .and_then(|row| row::values(&known.schema, row).nth(field))
                .unwrap_or(Value::Null);
        }
        match known.positions[field] {
            Some(column) if known.populated().contains(ordinal) => {
                let stored = known.stored(ordinal);
                stored.shard.value(stored.slot, column, field_type)
            }
            _ => Value::Null,
        }
    }
}
