//! How well the primary key, or one index, serves a conjunction and an order.

use std::borrow::Cow;

use super::condition::{Condition, Elements};
use super::plan::SortKey;
use crate::key_set::{KeySet, extensions, within};
use crate::schema::program::Column;
use crate::{IndexInfo, RecordType};

/// Lists on several columns multiply. Past this many ranges, later columns are left to the filter.
const MAX_COMBINED_RANGES: usize = 4096;

/// A way to scan, and how much of a query it takes care of.
pub(super) struct Access<'a> {
    /// `None` is the primary key.
    pub(super) index: Option<&'a IndexInfo>,
    columns: &'a [Column],
    /// What each leading column is held to. All but the last are lists of single values.
    sets: Vec<Cow<'a, KeySet>>,
    /// The positions of the conjuncts that narrow the scan.
    pub(super) matched: Vec<usize>,
    /// Whether the columns run over a list, so that a record can have many entries or none.
    pub(super) fans_out: bool,
}

/// Greater is better, field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Merit {
    finds_single_records: bool,
    equal_columns: usize,
    matched_columns: usize,
    serves_order: bool,
    /// An index costs a lookup for each record, unless it covers the query.
    pub(super) avoids_lookups: bool,
}

impl<'a> Access<'a> {
    pub(super) fn primary(record_type: &'a RecordType, conjuncts: &[&'a Condition]) -> Self {
        Self::matching(None, record_type.key_columns(), conjuncts, None)
    }

    /// `None` if the index lacks some record that the conjuncts may hold for.
    pub(super) fn secondary(
        index: &'a IndexInfo,
        record_type: &RecordType,
        conjuncts: &[&'a Condition],
    ) -> Option<Self> {
        let key = index.key_on(record_type).filter(|_| index.has_value_entries())?;
        let columns = &key.entry_columns[..index.range_columns().len()];
        if key.program.fan_outs == 0 {
            return Some(Self::matching(Some(index), columns, conjuncts, None));
        }
        // An empty list has no entry, so the query must demand an element of that very list.
        let list = columns.iter().find_map(|column| column.value.as_ref()?.list.as_ref());
        let list = list.filter(|_| key.program.fan_outs == 1)?;
        let demands =
            conjuncts.iter().enumerate().filter_map(|(position, conjunct)| match conjunct {
                Condition::Elements(elements) if !elements.is_negated && elements.list == *list => {
                    Some((position, elements))
                }
                _ => None,
            });
        let accesses =
            demands.map(|demand| Self::matching(Some(index), columns, conjuncts, Some(demand)));
        accesses.max_by_key(|access| access.merit(&[]))
    }

    /// Matches equalities on the leading columns, and then one range.
    fn matching(
        index: Option<&'a IndexInfo>,
        columns: &'a [Column],
        conjuncts: &[&'a Condition],
        element: Option<(usize, &'a Elements)>,
    ) -> Self {
        let mut access = Self {
            index,
            columns,
            sets: Vec::new(),
            matched: Vec::new(),
            fans_out: element.is_some(),
        };
        let mut range_count = 1;
        for column in columns.iter().map_while(|column| column.value.as_ref()) {
            let on_record = conjuncts.iter().copied().enumerate().filter(|_| column.list.is_none());
            let on_element = element.iter().filter(|_| column.list.is_some());
            let on_element = on_element
                .flat_map(|&(at, list)| list.inner.conjuncts().iter().map(move |c| (at, c)));
            let tests = on_record
                .chain(on_element)
                .filter_map(|(at, conjunct)| Some((at, conjunct.as_test()?)));
            let tests = tests.filter(|(_, test)| test.is_selective && test.path == column.path);
            let sets = tests.clone().map(|(_, test)| Cow::Borrowed(&test.values));
            let Some(set) = sets.reduce(|both, next| Cow::Owned(both.intersection(&next))) else {
                break;
            };
            if range_count > 1
                && range_count * set.ranges().len() > MAX_COMBINED_RANGES.max(range_count)
            {
                break;
            }
            range_count *= set.ranges().len();
            access.matched.extend(tests.map(|(at, _)| at));
            let is_points = set.is_points();
            access.sets.push(set);
            if !is_points {
                break;
            }
        }
        access.matched.sort_unstable();
        access.matched.dedup();
        access
    }

    pub(super) fn is_narrowed(&self) -> bool {
        !self.sets.is_empty()
    }

    /// Whether every column of the index is held to one value, so that no record comes twice.
    pub(super) fn is_one_key(&self) -> bool {
        self.index
            .is_some_and(|index| (0..index.key_columns().len()).all(|column| self.is_fixed(column)))
    }

    pub(super) fn merit(&self, order: &[SortKey]) -> Merit {
        let equal_columns = self.sets.iter().take_while(|set| set.is_points()).count();
        let unique_columns = match self.index {
            Some(index) if index.is_unique() => index.key_columns().len(),
            Some(_) => usize::MAX,
            None => self.columns.len(),
        };
        Merit {
            finds_single_records: equal_columns >= unique_columns,
            equal_columns,
            matched_columns: self.sets.len(),
            serves_order: self.direction_for(order).is_some(),
            avoids_lookups: self.index.is_none(),
        }
    }

    /// Whether to scan in reverse to give `order`, or `None` if neither direction does.
    pub(super) fn direction_for(&self, order: &[SortKey]) -> Option<bool> {
        let holds =
            |column: usize, key: &SortKey| self.columns[column].plain_path() == Some(&key.path);
        let (fixed, free): (Vec<_>, Vec<_>) =
            (0..self.columns.len()).partition(|&column| self.is_fixed(column));
        let varying: Vec<_> =
            order.iter().filter(|key| !fixed.iter().any(|&column| holds(column, key))).collect();
        // The columns end with the primary key, past which there are no ties to break.
        let is_complete = self.index.is_none_or(|index| index.keys().len() == 1);
        let reverse = varying.first().is_some_and(|key| key.descending);
        let agrees = varying
            .iter()
            .zip(&free)
            .all(|(key, &column)| holds(column, key) && key.descending == reverse);
        (agrees && (is_complete || varying.len() <= free.len())).then_some(reverse)
    }

    /// The keys to scan, each starting with `prefix`.
    pub(super) fn keys(&self, prefix: &[u8]) -> KeySet {
        self.sets.iter().fold(extensions(prefix).into(), |points: KeySet, set| {
            let points = points.ranges().iter();
            points
                .flat_map(|point| set.ranges().iter().map(|range| within(&point.start, range)))
                .collect()
        })
    }

    fn is_fixed(&self, column: usize) -> bool {
        self.sets.get(column).is_some_and(|set| set.is_points() && set.ranges().len() == 1)
    }
}
