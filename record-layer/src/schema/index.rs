//! Indexes as users declare them.

use prost_reflect::MessageDescriptor;

use super::program::Program;
use super::stored::{IndexKind, StoredIndex, StoredKey};
use crate::{Key, Result};

/// The declaration of an index, for [`SchemaBuilder::index`](crate::SchemaBuilder::index).
///
/// ```
/// use stratal_record_layer::Index;
///
/// Index::value("by_email", "email").unique();
/// Index::value("by_route", ["origin", "dest"]).covering("distance");
/// Index::sum("miles", "distance").group_by("carrier");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Index {
    pub(super) stored: StoredIndex,
    group: Key,
    key: Key,
    covering: Key,
}

impl Index {
    /// An entry for each record, in the order of `key`. Queries use it by themselves.
    pub fn value(name: impl Into<String>, key: impl Into<Key>) -> Self {
        Self::new(IndexKind::Value, name.into(), key.into())
    }

    /// The number of records in each group.
    pub fn count(name: impl Into<String>) -> Self {
        Self::new(IndexKind::Count, name.into(), Key::empty())
    }

    /// The number of values in each group that are not null.
    pub fn count_not_null(name: impl Into<String>, value: impl Into<Key>) -> Self {
        Self::new(IndexKind::CountNotNull, name.into(), value.into())
    }

    /// The sum of an integer field in each group, skipping nulls.
    pub fn sum(name: impl Into<String>, value: impl Into<Key>) -> Self {
        Self::new(IndexKind::Sum, name.into(), value.into())
    }

    /// The least value ever saved in each group. Deletes do not take it back; a rebuild does.
    pub fn min_ever(name: impl Into<String>, value: impl Into<Key>) -> Self {
        Self::new(IndexKind::MinEver, name.into(), value.into())
    }

    /// The greatest value ever saved in each group. Deletes do not take it back; a rebuild does.
    pub fn max_ever(name: impl Into<String>, value: impl Into<Key>) -> Self {
        Self::new(IndexKind::MaxEver, name.into(), value.into())
    }

    /// A value index that also finds a score's rank, and a rank's score, in logarithmic time.
    /// Ranks ascend from 0 in each group, and equal scores share one.
    pub fn rank(name: impl Into<String>, score: impl Into<Key>) -> Self {
        Self::new(IndexKind::Rank, name.into(), score.into())
    }

    /// An index kept by the [`IndexMaintainer`](crate::IndexMaintainer) that the store is given
    /// under the name `maintainer`.
    pub fn custom(
        name: impl Into<String>,
        maintainer: impl Into<String>,
        key: impl Into<Key>,
    ) -> Self {
        let mut index = Self::new(IndexKind::Custom, name.into(), key.into());
        index.stored.maintainer = maintainer.into();
        index
    }

    fn new(kind: IndexKind, name: String, key: Key) -> Self {
        let stored = StoredIndex { name, kind: kind.into(), version: 1, ..Default::default() };
        Self { stored, group: Key::empty(), key, covering: Key::empty() }
    }

    /// Puts `group`'s columns first, and counts, sums or ranks each group apart.
    pub fn group_by(self, group: impl Into<Key>) -> Self {
        Self { group: group.into(), ..self }
    }

    /// Copies more columns into each entry of a value index, so that a query which selects
    /// nothing else need not read the records.
    pub fn covering(self, columns: impl Into<Key>) -> Self {
        Self { covering: columns.into(), ..self }
    }

    /// Makes a value index refuse two records with one key. Keys that hold a null are exempt.
    pub fn unique(mut self) -> Self {
        self.stored.unique = true;
        self
    }

    /// Makes a rank index count every record of a tie, so that ranks go 0, 0, 2 and not 0, 0, 1.
    pub fn count_ties(mut self) -> Self {
        self.stored.count_ties = true;
        self
    }

    /// Makes a count or sum index drop a group whose total returns to zero.
    pub fn clear_when_zero(mut self) -> Self {
        self.stored.clear_when_zero = true;
        self
    }

    /// The version of this declaration, 1 by default. To change an index, raise it: the store then
    /// starts the index afresh, and refuses clients that still declare the old one.
    pub fn version(mut self, version: u32) -> Self {
        self.stored.version = version;
        self
    }

    /// The stored form, on record types given by name and message.
    pub(super) fn resolve(self, types: &[(String, MessageDescriptor)]) -> Result<StoredIndex> {
        let mut stored = self.stored;
        for (name, message) in types {
            let [group, key, covering] =
                [&self.group, &self.key, &self.covering].map(|key| key.resolve(message));
            let (group, key, covering) = (group?, key?, covering?);
            let width =
                |parts| Program::compile(parts, message, &[]).map(|p| p.columns.len() as u32);
            (stored.group_columns, stored.covering_columns) = (width(&group)?, width(&covering)?);
            if Program::compile(&covering, message, &[])?.fan_outs > 0 {
                return Err(invalid_schema!("covering columns of {:?} fan out", stored.name));
            }
            let parts = [group, key, covering].concat();
            stored.keys.push(StoredKey { record_type: name.clone(), parts });
        }
        stored.keys.sort_by(|a, b| a.record_type.cmp(&b.record_type));
        stored.keys.dedup();
        Ok(stored)
    }
}
