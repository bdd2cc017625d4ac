//! Counts, sums and extremes, read from indexes.

use super::Maintenance;
use super::entries::split;
use crate::key_set::{KeySet, extensions, within};
use crate::record::stored_tuple;
use crate::schema::program::pack_values;
use crate::{Element, IndexKind, RecordTransaction, Result, Tuple};

/// What [`RecordTransaction::aggregate`] works out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aggregate {
    /// The total of a count or count-not-null index.
    Count,
    /// The total of a sum index.
    Sum,
    /// The least value of a min-ever index, or of the next column of a value index.
    Min,
    /// The greatest value of a max-ever index, or of the next column of a value index.
    Max,
}

impl RecordTransaction<'_> {
    /// Reads an aggregate from an index, over all the groups that start with `group`.
    ///
    /// Nulls are left out. The count or sum of nothing is 0, and its minimum or maximum null. Sums
    /// have 128 bits, so they do not overflow. An extreme of several columns is a nested tuple.
    ///
    /// # Errors
    ///
    /// As [`scan_index`](Self::scan_index).
    pub fn aggregate(
        &self,
        function: Aggregate,
        index: &str,
        group: impl Into<Tuple>,
    ) -> Result<Element> {
        use {Aggregate as A, IndexKind as K};

        let (reading, group) = (self.readable_index(index)?, group.into());
        let info = reading.index;
        let most = if info.has_value_entries() {
            info.key_columns().len() - 1
        } else {
            info.group_width()
        };
        if group.len() > most {
            return Err(invalid!(
                "a group of {index:?} has at most {most} columns, unlike {group}"
            ));
        }
        let mut prefix = Vec::new();
        pack_values(info.key_columns(), &group, &mut prefix)?;
        let extreme = match (function, info.kind()) {
            (A::Count, K::Count | K::CountNotNull) | (A::Sum, K::Sum) => {
                return reading.total(&prefix);
            }
            (A::Min, K::MinEver) | (A::Max, K::MaxEver) => {
                reading.extreme_ever(&prefix, function == A::Max)?
            }
            (A::Min | A::Max, K::Value | K::Rank) => {
                reading.extreme_now(&prefix, function == A::Max)?
            }
            (_, kind) => {
                return Err(invalid!("{index:?} is a {kind:?} index, with no {function:?}"));
            }
        };
        Ok(match extreme.as_deref().map(stored_tuple).transpose()? {
            None => Element::Null,
            Some(columns) if columns.len() == 1 => columns[0].clone(),
            Some(columns) => columns.into(),
        })
    }
}

impl Maintenance<'_> {
    fn total(&self, group: &[u8]) -> Result<Element> {
        let (mut groups, mut total) = (self.scan_entries(extensions(group), false), 0);
        while groups.advance()? {
            total += groups.counter()?;
        }
        Ok(Element::Int(total))
    }

    fn extreme_ever(&self, group: &[u8], is_max: bool) -> Result<Option<Vec<u8>>> {
        let mut groups = self.scan_entries(extensions(group), false);
        let mut extreme = None::<Vec<u8>>;
        while groups.advance()? {
            let value = groups.entry().1;
            if extreme.as_deref().is_none_or(|extreme| (value > extreme) == is_max) {
                extreme = Some(value.to_vec());
            }
        }
        Ok(extreme)
    }

    fn extreme_now(&self, group: &[u8], is_max: bool) -> Result<Option<Vec<u8>>> {
        let values = within(group, &KeySet::not_null().ranges()[0]);
        let mut entries = self.scan_entries(values, is_max);
        let column = |key: &[u8]| Ok(split(&key[group.len()..], 1)?.0.to_vec());
        entries.advance()?.then(|| column(entries.entry().0)).transpose()
    }
}
