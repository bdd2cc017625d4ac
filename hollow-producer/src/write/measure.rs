//! Widths and totals, which the format takes over the union of the previous state and the next.

use super::draft::Draft;
use super::{Known, row};
use crate::encoding::{OrdinalSet, bucket_count, width_of};
use crate::state::{Layout, Role};
use crate::{Kind, Ordinal};

pub(super) struct Measures {
    kind: Kind,
    /// One more than the highest ordinal.
    pub(super) end: usize,
    /// An object's fields, each with its largest stored value plus one, or its heap's bytes.
    fields: Vec<(Role, u64)>,
    /// Each collection's ordinal, and its elements or buckets.
    spans: Vec<(Ordinal, usize)>,
    largest_size: usize,
    largest_key: Ordinal,
    largest_value: Ordinal,
}

impl Measures {
    pub(super) fn of(known: &Known, draft: &Draft) -> Self {
        let old = known.populated().minus(&draft.fresh_ordinals);
        let mut measures = Self {
            kind: known.schema.kind(),
            end: old.end().max(draft.current.end()),
            fields: Vec::new(),
            spans: Vec::new(),
            largest_size: 0,
            largest_key: 0,
            largest_value: 0,
        };
        if measures.kind == Kind::Object {
            measures.measure_objects(known, draft, &old);
        } else {
            measures.measure_collections(known, draft, &old);
        }
        measures
    }

    fn measure_objects(&mut self, known: &Known, draft: &Draft, old: &OrdinalSet) {
        let types: Vec<_> = known.schema.fields().iter().map(|field| field.field_type).collect();
        // A null counts as 1.
        let least = |field_type| u64::from(self.end > 0 && !row::has_heap(field_type));
        let mut measures: Vec<_> = types.iter().copied().map(least).collect();
        for fresh in &draft.fresh {
            let mut fields = row::Fields(draft.row(fresh));
            for (&field_type, measure) in types.iter().zip(&mut measures) {
                let stored = fields.number(field_type);
                if row::has_heap(field_type) {
                    *measure += fields.bytes(stored.unwrap_or(0)).len() as u64;
                } else {
                    *measure = stored.map_or(0, |stored| stored + 1).max(*measure);
                }
            }
        }
        for ((field_type, measure), position) in
            types.into_iter().zip(measures).zip(&known.positions)
        {
            let role = Role::of(field_type);
            let with_old = position.map(|column| measure_column(known, old, column, role, measure));
            self.fields.push((role, with_old.unwrap_or(measure)));
        }
    }

    fn measure_collections(&mut self, known: &Known, draft: &Draft, old: &OrdinalSet) {
        for fresh in &draft.fresh {
            let pairs = row::pairs(self.kind, draft.row(fresh));
            let span =
                if self.kind == Kind::List { pairs.len() } else { bucket_count(pairs.len()) };
            self.add_collection(fresh.ordinal, span, pairs);
        }
        for ordinal in old.iter() {
            let row::Stored { shard, slot, .. } = known.stored(ordinal);
            let span = shard.span(slot);
            self.add_collection(ordinal, span.len(), span.filter_map(|index| shard.element(index)));
        }
    }

    #[inline]
    fn add_collection(
        &mut self,
        ordinal: Ordinal,
        span: usize,
        pairs: impl Iterator<Item = (Ordinal, Ordinal)>,
    ) {
        let mut size = 0;
        for (key, value) in pairs {
            self.largest_key = self.largest_key.max(key);
            self.largest_value = self.largest_value.max(value);
            size += 1;
        }
        self.largest_size = self.largest_size.max(size);
        self.spans.push((ordinal, span));
    }

    /// The layout for that many shards, and the elements or buckets that fall to each.
    pub(super) fn layout(&self, shards: usize) -> (Layout, Vec<usize>) {
        let mut totals = vec![0; shards];
        for &(ordinal, span) in &self.spans {
            totals[ordinal as usize & (shards - 1)] += span;
        }
        let pointer = width_of(totals.iter().copied().max().unwrap_or(0) as u64);
        let (key, value) = (u64::from(self.largest_key), u64::from(self.largest_value));
        let layout = match self.kind {
            Kind::Object => {
                let width = |&(role, measure): &(Role, u64)| match role.fixed_width() {
                    Some(fixed) => (role, if self.end == 0 { 0 } else { fixed }),
                    None if role == Role::Heap => (role, width_of(measure + 1) + 1),
                    None => (role, width_of(measure)),
                };
                Layout::new(self.kind, self.fields.iter().map(width), 0, 0)
            }
            Kind::List => {
                Layout::new(self.kind, [(Role::End, pointer.max(1))], width_of(key).max(1), 0)
            }
            Kind::Set | Kind::Map => {
                let columns =
                    [(Role::End, pointer), (Role::Size, width_of(self.largest_size as u64))];
                let value_width = if self.kind == Kind::Map { width_of(value).max(1) } else { 0 };
                Layout::new(self.kind, columns, width_of(key + 1), value_width)
            }
        };
        (layout, totals)
    }

    /// The fewest shards that hold about `target_bytes` each, by Java's estimate.
    pub(super) fn shards_for(&self, target_bytes: usize) -> usize {
        let (layout, totals) = self.layout(1);
        let entry_bits = match self.kind {
            Kind::List => layout.entry_bits * self.end.saturating_sub(1) + 1,
            _ => layout.entry_bits * self.end,
        };
        let heaps = self.fields.iter().filter(|(role, _)| *role == Role::Heap);
        let heap_bytes: u64 = heaps.map(|(_, bytes)| bytes).sum();
        let bytes = entry_bits / 8 + layout.element_bits() * totals[0] / 8 + heap_bytes as usize;
        bytes.div_ceil(target_bytes).next_power_of_two()
    }
}

/// A field's measure, once the previous state's records are counted too.
fn measure_column(
    known: &Known,
    old: &OrdinalSet,
    column: usize,
    role: Role,
    mut measure: u64,
) -> u64 {
    let Some(table) = &known.table else { return measure };
    let records = old.iter().map(|ordinal| table.locate(ordinal));
    if role == Role::Heap {
        let lengths =
            records.filter_map(|(shard, slot)| shard.bytes(slot, column)).map(<[u8]>::len);
        return measure + lengths.sum::<usize>() as u64;
    }
    if role == Role::Number {
        // No old value is wider than its column, so the first that fills it settles the matter.
        let widest = table.shards.iter().map(|shard| shard.layout.columns[column].width).max();
        for (shard, slot) in records {
            if Some(width_of(measure)) >= widest {
                break;
            }
            measure = shard.number(slot, column).map_or(0, |stored| stored + 1).max(measure);
        }
    }
    measure
}
