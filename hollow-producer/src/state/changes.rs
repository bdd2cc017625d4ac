//! What changed between two states.

use std::sync::Arc;

use super::{Record, Records, State};
use crate::encoding::OrdinalSet;
use crate::{Kind, Result};

/// One record's change.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// The record is new.
    Added(Record<'a>),
    /// The record, of the earlier state, is gone.
    Removed(Record<'a>),
    /// A record was replaced by one with the same primary key.
    Updated {
        /// The record in the earlier state.
        old: Record<'a>,
        /// The record in the later state.
        new: Record<'a>,
    },
}

/// The changes to one type between two states.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes<'a> {
    /// New records.
    pub added: Vec<Record<'a>>,
    /// Records of the earlier state that are gone.
    pub removed: Vec<Record<'a>>,
    /// Old and new records with one primary key. A type without a key has none.
    pub updated: Vec<(Record<'a>, Record<'a>)>,
}

impl<'a> Changes<'a> {
    /// Whether nothing changed.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.updated.is_empty()
    }

    /// Removals, then updates, then additions.
    pub fn iter(&self) -> impl Iterator<Item = Change<'a>> {
        let updated = self.updated.iter().map(|&(old, new)| Change::Updated { old, new });
        let removed = self.removed.iter().copied().map(Change::Removed);
        removed.chain(updated).chain(self.added.iter().copied().map(Change::Added))
    }
}

impl State {
    /// The changes to a type since `earlier`, which may be any other state.
    ///
    /// After one delta the cost follows the size of the change. Otherwise ordinals prove nothing,
    /// and every record is compared by content.
    ///
    /// # Errors
    /// [`Error::Schema`](crate::Error::Schema) if neither state has the type.
    pub fn changes_since<'a>(&'a self, earlier: &'a Self, type_name: &str) -> Result<Changes<'a>> {
        let (old, new) = match (earlier.records(type_name), self.records(type_name)) {
            (Ok(old), Ok(new)) => (old, new),
            (Ok(old), Err(_)) => {
                return Ok(Changes { removed: old.iter().collect(), ..Changes::default() });
            }
            (Err(_), new) => {
                return Ok(Changes { added: new?.iter().collect(), ..Changes::default() });
            }
        };
        let (removed, added) = if self.follows(earlier) {
            let only = |of: Records<'a>, not: Records| {
                let ordinals: OrdinalSet = of.table.populated.minus(&not.table.populated);
                ordinals.iter().map(|ordinal| of.at(ordinal)).collect()
            };
            (only(old, new), only(new, old))
        } else {
            unmatched(old, new)
        };
        Ok(pair_by_key(old, new, removed, added))
    }

    /// Whether an ordinal that both states use is sure to be the same record.
    pub(crate) fn follows(&self, earlier: &Self) -> bool {
        self.parent == Some((earlier.version, earlier.identity))
            && (Arc::ptr_eq(&self.catalog, &earlier.catalog) || self.schemas() == earlier.schemas())
    }
}

/// The records that have no equal on the other side.
fn unmatched<'a>(old: Records<'a>, new: Records<'a>) -> (Vec<Record<'a>>, Vec<Record<'a>>) {
    let mut numbering = super::content::Numbering::default();
    let [old_contents, new_contents] = [old, new].map(|records| numbering.contents(records));
    let only = |of: Records<'a>, contents: &[u32], others: &[u32]| {
        let mut known = OrdinalSet::default();
        known.extend(others.iter().copied());
        of.iter().filter(|record| !known.contains(contents[record.ordinal() as usize])).collect()
    };
    (only(old, &old_contents, &new_contents), only(new, &new_contents, &old_contents))
}

fn pair_by_key<'a>(
    old: Records<'a>,
    new: Records<'a>,
    removed: Vec<Record<'a>>,
    added: Vec<Record<'a>>,
) -> Changes<'a> {
    let key_of = |records: Records<'a>| {
        let key = records.state.catalog.keys[records.position].as_ref();
        key.filter(|_| {
            records.schema().kind() == Kind::Object && old.schema().key() == new.schema().key()
        })
    };
    let (Some(old_key), Some(new_key)) = (key_of(old), key_of(new)) else {
        return Changes { added, removed, updated: Vec::new() };
    };
    let mut by_key = hashbrown::HashMap::new();
    for record in &removed {
        by_key.insert(old_key.values(old.state, record.ordinal()).collect::<Vec<_>>(), *record);
    }
    let (mut changes, mut replaced) = (Changes::default(), OrdinalSet::default());
    for record in added {
        match by_key.remove(&new_key.values(new.state, record.ordinal()).collect::<Vec<_>>()) {
            Some(before) => {
                replaced.insert(before.ordinal());
                changes.updated.push((before, record));
            }
            None => changes.added.push(record),
        }
    }
    changes.removed =
        removed.into_iter().filter(|record| !replaced.contains(record.ordinal())).collect();
    changes
}
