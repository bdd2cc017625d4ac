//! One type's records in a state, and the applying of a delta to them.

use std::io;
use std::sync::Arc;

use super::{Layout, Role, Shard, ShardBuilder};
use crate::blob::{Body, Section};
use crate::encoding::{OrdinalSet, width_of};
use crate::error::{ensure, invalid};
use crate::{Kind, Ordinal, Schema};

/// Ordinal `o` lies in shard `o % shards`, at slot `o / shards`.
#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) shards: Vec<Arc<Shard>>,
    pub(crate) populated: OrdinalSet,
    pub(crate) len: usize,
}

/// The memory that one delta may still claim.
///
/// A few bytes can add a record at a huge ordinal, and so ask for a huge table of holes. The rare
/// honest delta that does is refused too, and the consumer then takes a snapshot instead.
pub(crate) struct Budget(pub(crate) usize);

impl Budget {
    fn spend(&mut self, layout: &Layout, slots: usize) -> io::Result<()> {
        let bytes = (layout.entry_bits + 1) * slots / 8 + 64 * layout.columns.len();
        ensure!(bytes <= self.0, "it asks for more memory than its size justifies");
        self.0 -= bytes;
        Ok(())
    }
}

impl Table {
    pub(crate) fn from_snapshot(section: &Section) -> Self {
        let populated = section.populated.clone().unwrap_or_default().0;
        let shards = section.bodies.iter().map(|body| Arc::clone(&body.records)).collect();
        Self { shards, len: populated.len(), populated }
    }

    #[inline]
    pub(crate) fn locate(&self, ordinal: Ordinal) -> (&Shard, usize) {
        let (ordinal, shards) = (ordinal as usize, self.shards.len());
        (&self.shards[ordinal & (shards - 1)], ordinal >> shards.trailing_zeros())
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.shards.iter().map(|shard| shard.heap_bytes()).sum::<usize>()
            + self.populated.words().len() * 8
    }

    /// The table after a delta. Shards that the delta leaves alone are shared, not copied.
    pub(crate) fn apply(
        &self,
        schema: &Schema,
        delta: &Section,
        budget: &mut Budget,
    ) -> io::Result<Self> {
        let mut positions = schema.positions_in(&delta.schema).map_err(invalid)?;
        let own = Role::in_order(schema);
        if schema.kind() != Kind::Object {
            positions.clone_from(&own);
        }
        let count = delta.bodies.len();
        let regrouped;
        let mut shards = &self.shards;
        if count != shards.len() {
            regrouped = self.regroup(count, &own, budget)?;
            shards = &regrouped;
        }

        let mut merged = Vec::new();
        for (index, (old, body)) in shards.iter().zip(&delta.bodies).enumerate() {
            if body.removed.is_empty() && body.added.is_empty() {
                merged.push(Arc::clone(old));
                continue;
            }
            let slots = Section::slots(delta.ordinal_end, index, count);
            let layout = widest(&old.layout, &[(old, &own), (&body.records, &positions)]);
            budget.spend(&layout, slots)?;
            merged.push(
                merge(ShardBuilder::new(layout, slots), (old, &own), body, &positions, slots)
                    .into(),
            );
        }
        let populated = self.populated_after(delta)?;
        Ok(Self { shards: merged, len: populated.len(), populated })
    }

    fn populated_after(&self, delta: &Section) -> io::Result<OrdinalSet> {
        let mut populated = self.populated.clone();
        let mut fits = populated.end() <= delta.ordinal_end;
        for (shard, body) in delta.bodies.iter().enumerate() {
            let ordinal = |&slot: &u32| slot * delta.bodies.len() as u32 + shard as u32;
            for removed in body.removed.iter().map(ordinal) {
                fits &= self.populated.contains(removed);
                populated.remove(removed);
            }
            for added in body.added.iter().map(ordinal) {
                fits &= !self.populated.contains(added);
                populated.insert(added);
            }
        }
        ensure!(fits, "its changes to type {} do not fit the state", delta.schema.name());
        Ok(populated)
    }

    /// The same records in `count` shards.
    fn regroup(
        &self,
        count: usize,
        own: &[Option<usize>],
        budget: &mut Budget,
    ) -> io::Result<Vec<Arc<Shard>>> {
        let sources: Vec<_> = self.shards.iter().map(|shard| (&**shard, own)).collect();
        let layout = widest(&self.shards[0].layout, &sources);
        let (end, mut builders) = (self.populated.end(), Vec::new());
        for shard in 0..count {
            let slots = Section::slots(end, shard, count);
            budget.spend(&layout, slots)?;
            builders.push(ShardBuilder::new(layout.clone(), slots));
        }
        for ordinal in self.populated.iter() {
            let (source, slot) = self.locate(ordinal);
            let builder = &mut builders[ordinal as usize % count];
            builder.skip_to(ordinal as usize / count);
            builder.copy(source, own, slot..slot + 1);
        }
        Ok(builders.into_iter().map(|builder| builder.finish().into()).collect())
    }
}

/// A shard, and the place in it of each of our columns.
type Mapped<'a> = (&'a Shard, &'a [Option<usize>]);

/// A layout with the columns of `like` that holds all the records of `sources`, whatever they state.
fn widest(like: &Layout, sources: &[Mapped]) -> Layout {
    let columns = like.columns.iter().enumerate().map(|(index, column)| {
        let (mut width, mut total) = (0, 0);
        for (shard, positions) in sources {
            let Some(from) = positions[index] else { continue };
            width = width.max(shard.layout.columns[from].width);
            if matches!(column.role, Role::Heap | Role::End) {
                total += shard.start(shard.len, from) as u64;
            }
        }
        let needed = width_of(total) + u32::from(column.role == Role::Heap);
        (column.role, column.role.fixed_width().unwrap_or(width.max(needed)))
    });
    let most = |width: fn(&Layout) -> u32| {
        sources.iter().map(|(s, _)| width(&s.layout)).max().unwrap_or(0)
    };
    Layout::new(
        like.kind,
        columns,
        most(|layout| layout.key_width),
        most(|layout| layout.value_width),
    )
}

fn merge(
    mut builder: ShardBuilder,
    (old, own): Mapped,
    body: &Body,
    positions: &[Option<usize>],
    slots: usize,
) -> Shard {
    let (mut removed, mut added) = (body.removed.as_slice(), body.added.as_slice());
    let mut next = 0;
    loop {
        let first = |slots: &[u32]| slots.first().map_or(usize::MAX, |&slot| slot as usize);
        let changed = first(removed).min(first(added)).min(slots);
        if next < changed.min(old.len) {
            builder.skip_to(next);
            builder.copy(old, own, next..changed.min(old.len));
        }
        if changed == slots {
            return builder.finish();
        }
        next = changed + 1;
        if changed == first(added) {
            let run =
                added.iter().zip(changed..).take_while(|&(&slot, to)| slot as usize == to).count();
            let entry = body.added.len() - added.len();
            builder.skip_to(changed);
            builder.copy(&body.records, positions, entry..entry + run);
            (added, next) = (&added[run..], changed + run);
        }
        while first(removed) < next {
            removed = &removed[1..];
        }
    }
}
