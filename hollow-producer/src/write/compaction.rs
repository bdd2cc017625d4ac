//! Compaction: moving a type's highest records into its holes.

use hashbrown::HashMap;

use super::known::Hashed;
use super::{Cycle, Drafts, Known, row};
use crate::encoding::OrdinalSet;
use crate::schema::Catalog;
use crate::{Error, FieldType, HeaderTags, Kind, Ordinal, Result, Value};

/// When a type is worth compacting: it must exceed both bounds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Compaction {
    /// The memory that its holes take.
    pub min_hole_bytes: usize,
    /// Its holes as a share of the ordinals up to its highest record, from 0 to 100.
    pub min_hole_percent: f64,
}

impl Compaction {
    /// For each type, whether this run compacts it. One that refers to a chosen type must wait.
    pub(crate) fn choose(&self, catalog: &Catalog, known: &[Known]) -> Vec<bool> {
        let (mut chosen, mut rewritten) = (vec![false; known.len()], vec![false; known.len()]);
        for &table in &catalog.dependency_order {
            let waits = catalog.targets[table].iter().flatten().any(|&target| rewritten[target]);
            chosen[table] = !waits && self.is_worth(&known[table]);
            rewritten[table] = waits || chosen[table];
        }
        chosen
    }

    fn is_worth(&self, known: &Known) -> bool {
        let Some(table) = &known.table else { return false };
        let end = table.populated.end();
        let slots: usize = table.shards.iter().map(|shard| shard.len).sum();
        let hole_bytes = slots.saturating_sub(table.len) * table.shards[0].layout.entry_bits / 8;
        hole_bytes > self.min_hole_bytes
            && (end - table.len) as f64 * 100.0 > self.min_hole_percent * end as f64
    }
}

impl<'a> Cycle<'a> {
    /// Moves the records of the types that are worth it, and rewrites every record that leads to a moved one.
    pub(crate) fn compact(self, compaction: Compaction) -> Result<(Drafts<'a>, HeaderTags)> {
        let catalog = &self.mapper.catalog;
        let chosen = compaction.choose(catalog, self.known);
        let mut moves = vec![HashMap::<Ordinal, Ordinal>::new(); chosen.len()];
        let (mut old_row, mut new_row) = (Vec::new(), Vec::new());
        for &table in &catalog.dependency_order {
            let (pool, targets) = (&self.pools[table], &catalog.targets[table]);
            let mut candidates: Vec<_> = pool.known.populated().iter().collect();
            if chosen[table] {
                let count = candidates.len();
                candidates.retain(|&ordinal| ordinal as usize >= count);
                candidates.reverse();
            } else if targets.iter().flatten().all(|&target| moves[target].is_empty()) {
                continue;
            }
            for ordinal in candidates {
                old_row.clear();
                pool.known.stored(ordinal).append_to(&mut old_row);
                let moved = |field: usize, old| {
                    targets
                        .get(field)
                        .and_then(|&target| moves[target?].get(&old).copied())
                        .unwrap_or(old)
                };
                redirect(pool.known, &old_row, &mut new_row, moved)
                    .map_err(|reason| Error::record(pool.known.schema.name(), reason))?;
                if chosen[table] || new_row != old_row {
                    moves[table]
                        .insert(ordinal, pool.intern_fresh(Hashed::hash_row(&new_row), &new_row)?);
                }
            }
        }
        let (mut drafts, tags) = self.finish();
        for (draft, moves) in drafts.types.iter_mut().zip(moves) {
            let mut left = OrdinalSet::EMPTY;
            left.extend(moves.into_keys());
            draft.remove(&left);
        }
        Ok((drafts, tags))
    }
}

/// Spells `old` again with each reference, given by its field, replaced by `moved`.
fn redirect(
    known: &Known,
    old: &[u8],
    new: &mut Vec<u8>,
    moved: impl Fn(usize, Ordinal) -> Ordinal,
) -> Result<(), &'static str> {
    let schema = &known.schema;
    new.clear();
    let mut put = |field: usize, field_type, value| match value {
        Value::Reference(ordinal) => {
            row::put(new, field_type, Value::Reference(moved(field, ordinal)))
        }
        value => row::put(new, field_type, value),
    };
    if schema.kind() == Kind::Object {
        let mut fields = schema.fields().iter().zip(row::values(schema, old)).enumerate();
        return fields
            .try_for_each(|(position, (field, value))| put(position, field.field_type, value));
    }
    for pair in row::pairs(schema.kind(), old) {
        let mut sides = [pair.0, pair.1].into_iter().enumerate().take(schema.fields().len());
        sides.try_for_each(|(side, ordinal)| {
            put(side, FieldType::Reference, Value::Reference(ordinal))
        })?;
    }
    if schema.kind() == Kind::List { Ok(()) } else { row::sort(schema.kind(), new, 0) }
}
