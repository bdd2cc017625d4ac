//! Packing a type's records into the sections of a snapshot, a delta and a reverse delta.

use std::ops::Range;
use std::sync::Arc;

use super::draft::Draft;
use super::measure::Measures;
use super::{Drafts, Known, row};
use crate::blob::{Body, Section};
use crate::encoding::{OrdinalSet, bucket_count, key_hash, mix};
use crate::schema::Key;
use crate::state::{Layout, Role, Shard, ShardBuilder};
use crate::{Error, FieldType, Kind, Ordinal, Result};

/// The set of populated ordinals is written in whole segments of this many words.
const SEGMENT_WORDS: usize = 256;

/// How a type's shard count is chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sharding {
    pub(crate) pinned: Option<usize>,
    pub(crate) target_bytes: usize,
    pub(crate) reshard: bool,
}

pub(crate) struct Packed {
    pub(crate) snapshot: Section,
    /// The delta and the reverse delta, if the type has changed.
    pub(crate) deltas: Option<[Section; 2]>,
    /// The old shard count and the new, if they differ.
    pub(crate) resharded: Option<(usize, usize)>,
}

impl Drafts<'_> {
    /// `least_end` is the highest `ordinal_end` that the type has had, by which Java sizes a set.
    pub(crate) fn pack(
        &self,
        table: usize,
        sharding: Sharding,
        least_end: usize,
        deltas: bool,
    ) -> Result<Packed> {
        let (known, draft) = (&self.known[table], &self.types[table]);
        let measures = Measures::of(known, draft);
        let fitting = || measures.shards_for(sharding.target_bytes);
        let before = known.table.as_ref().map(|table| table.shards.len());
        let shards = match before {
            Some(before) if sharding.reshard => fitting().clamp(before.div_ceil(2), before * 2),
            Some(before) => before,
            None => sharding.pinned.unwrap_or_else(fitting),
        };
        let before = before.unwrap_or(shards);
        let packer = Packer {
            drafts: self,
            known,
            draft,
            measures: &measures,
            key: self.catalog.keys[table].as_ref(),
        };

        let mut snapshot = packer.section(shards, &draft.current, None)?;
        let words = least_end.max(measures.end).div_ceil(64).max(1).next_multiple_of(SEGMENT_WORDS);
        snapshot.populated = Some((draft.current.clone(), words));

        let added = draft.current.minus(known.populated());
        let removed = known.populated().minus(&draft.current);
        let changed = !added.is_empty() || !removed.is_empty() || before != shards;
        let deltas = match deltas && changed {
            true => Some([
                packer.section(shards, &added, Some(&removed))?,
                packer.section(before, &removed, Some(&added))?,
            ]),
            false => None,
        };
        Ok(Packed { snapshot, deltas, resharded: (before != shards).then_some((before, shards)) })
    }
}

struct Packer<'a> {
    drafts: &'a Drafts<'a>,
    known: &'a Known,
    draft: &'a Draft,
    measures: &'a Measures,
    key: Option<&'a Key>,
}

/// A shard being filled. Neighbouring old records wait, to be copied as one run.
struct Filling<'a> {
    builder: ShardBuilder,
    /// The slots that have been given entries, in a delta.
    added: Vec<u32>,
    /// The entry after the last that is written or waiting.
    next: usize,
    waiting: Option<(&'a Shard, Range<usize>)>,
}

impl<'a> Filling<'a> {
    #[inline]
    fn push_old(&mut self, entry: usize, old: row::Stored<'a>) {
        match &mut self.waiting {
            Some((shard, run))
                if entry == self.next && run.end == old.slot && std::ptr::eq(*shard, old.shard) =>
            {
                run.end += 1;
            }
            _ => {
                self.catch_up(entry, old.positions);
                self.waiting = Some((old.shard, old.slot..old.slot + 1));
            }
        }
    }

    #[inline]
    fn catch_up(&mut self, entry: usize, positions: &[Option<usize>]) {
        if let Some((shard, run)) = self.waiting.take() {
            self.builder.copy(shard, positions, run);
        }
        self.builder.skip_to(entry);
    }
}

impl Packer<'_> {
    /// A section that holds the records `held`: a delta's if it has `removed`, else a snapshot's.
    fn section(
        &self,
        shards: usize,
        held: &OrdinalSet,
        removed: Option<&OrdinalSet>,
    ) -> Result<Section> {
        let Known { schema, positions, .. } = self.known;
        let (layout, totals) = self.measures.layout(shards);
        let ordinal_end = self.measures.end;
        let split = |ordinal: Ordinal| {
            (ordinal as usize & (shards - 1), ordinal >> shards.trailing_zeros())
        };
        let by_shard = |ordinals: &OrdinalSet| {
            let mut slots = vec![Vec::new(); shards];
            ordinals.iter().map(split).for_each(|(shard, slot)| slots[shard].push(slot));
            slots
        };
        let start = |layout: &Layout, entries, added| Filling {
            builder: ShardBuilder::new(layout.clone(), entries),
            added,
            next: 0,
            waiting: None,
        };
        let mut fillings: Vec<_> = match removed {
            Some(_) => {
                by_shard(held).into_iter().map(|added| start(&layout, added.len(), added)).collect()
            }
            None => (0..shards)
                .map(|shard| start(&layout, Section::slots(ordinal_end, shard, shards), Vec::new()))
                .collect(),
        };

        let types: Vec<_> = schema.fields().iter().map(|field| field.field_type).collect();
        let mut fresh =
            self.draft.fresh.iter().filter(|fresh| held.contains(fresh.ordinal)).peekable();
        let mut buckets = Vec::new();
        for ordinal in held.iter() {
            let (shard, slot) = split(ordinal);
            let filling = &mut fillings[shard];
            let entry = if removed.is_some() { filling.next } else { slot as usize };
            if let Some(fresh) = fresh.next_if(|fresh| fresh.ordinal == ordinal) {
                filling.catch_up(entry, positions);
                match schema.kind() {
                    Kind::Object => {
                        push_object(&mut filling.builder, &types, self.draft.row(fresh))
                    }
                    _ => self.push_collection(
                        &mut filling.builder,
                        self.draft.row(fresh),
                        &mut buckets,
                    )?,
                }
            } else {
                filling.push_old(entry, self.known.stored(ordinal));
            }
            filling.next = entry + 1;
        }

        let removed_slots = by_shard(removed.unwrap_or(&OrdinalSet::EMPTY));
        let bodies = fillings.into_iter().zip(totals).zip(removed_slots).map(
            |((mut filling, total), removed_slots)| {
                filling.catch_up(filling.next, positions);
                let mut records = filling.builder.finish();
                records.stated_elements = total;
                if removed.is_none() {
                    records.elements.resize(total * layout.element_bits());
                }
                Body { removed: removed_slots, added: filling.added, records: Arc::new(records) }
            },
        );
        Ok(Section {
            schema: schema.clone(),
            ordinal_end,
            bodies: bodies.collect(),
            populated: None,
        })
    }

    fn push_collection(
        &self,
        builder: &mut ShardBuilder,
        row: &[u8],
        buckets: &mut Vec<Option<(Ordinal, Ordinal)>>,
    ) -> Result<()> {
        let kind = self.known.schema.kind();
        let pairs = row::pairs(kind, row);
        let size = pairs.len();
        if kind == Kind::List {
            builder.push_collection(size, pairs.map(Some));
            return Ok(());
        }
        buckets.clear();
        buckets.resize(bucket_count(size), None);
        let last = buckets.len() - 1;
        for pair in pairs {
            let mut bucket = self.hash(pair.0)? as usize & last;
            while buckets[bucket].is_some() {
                bucket = (bucket + 1) & last;
            }
            buckets[bucket] = Some(pair);
        }
        builder.push_collection(size, buckets.iter().copied());
        Ok(())
    }

    fn hash(&self, element: Ordinal) -> Result<u32> {
        let Some(key) = self.key else { return Ok(mix(element)) };
        let mut hashable = true;
        let values = key.paths.iter().map(|path| {
            let value = path.value_from(self.drafts, 0, element);
            // Java hashes a null number, but nothing that it would have to follow or measure.
            let is_number =
                !row::has_heap(path.field_type) && path.field_type != FieldType::Reference;
            hashable &=
                !value.is_null() || is_number && path.reaches_last_step(self.drafts, element);
            (value, Role::of(path.field_type))
        });
        let hash = key_hash(values);
        let schema = &self.known.schema;
        let null_key =
            || format!("the hash key ({}) of an element is null", schema.key().join(", "));
        if hashable { Ok(hash) } else { Err(Error::record(schema.name(), null_key())) }
    }
}

#[inline]
fn push_object(builder: &mut ShardBuilder, types: &[FieldType], row: &[u8]) {
    let mut fields = row::Fields(row);
    builder.push_object(|field, null, heap| {
        let stored = fields.number(types[field]);
        if !row::has_heap(types[field]) {
            return stored.unwrap_or(null);
        }
        heap.extend_from_slice(fields.bytes(stored.unwrap_or(0)));
        heap.len() as u64 | if stored.is_none() { null } else { 0 }
    });
}
