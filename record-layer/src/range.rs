//! Ranges of primary keys and of index keys.

use std::ops::{Bound, RangeBounds};

use crate::key_set::{self, KeyRange};
use crate::schema::program::{Column, pack_values};
use crate::{Element, Result, Tuple};

/// A range of one record type's primary keys, or of one index's keys.
///
/// With records keyed by bucket and path, `all_of("bucket-66")` is that one bucket, while
/// `string_prefix("bucket-66")` takes `bucket-666` too.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct TupleRange {
    /// The elements that every key in the range starts with.
    pub(crate) prefix: Tuple,
    pub(crate) tail: Tail,
    marker: Option<Tuple>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Tail {
    #[default]
    Any,
    StartsWith(Element),
    Bounds(Bound<Tuple>, Bound<Tuple>),
}

impl TupleRange {
    /// Every key.
    pub fn all() -> Self {
        Self::default()
    }

    /// The keys whose leading elements equal `items`.
    pub fn all_of(items: impl Into<Tuple>) -> Self {
        Self { prefix: items.into(), ..Self::default() }
    }

    /// The keys that start with all but the last of `items`, and go on with text that starts with
    /// the last. If the last is empty or null, any element may follow.
    pub fn string_prefix(items: impl Into<Tuple>) -> Self {
        let mut items: Vec<_> = items.into().into_iter().collect();
        let last = items.pop().filter(|last| *last != Element::Null && last.as_str() != Some(""));
        Self {
            tail: last.map_or(Tail::Any, Tail::StartsWith),
            ..Self::all_of(Tuple::from_iter(items))
        }
    }

    /// The keys from `items` followed by `start`, up to but not including `items` followed by `end`.
    pub fn between(
        items: impl Into<Tuple>,
        start: impl Into<Tuple>,
        end: impl Into<Tuple>,
    ) -> Self {
        Self::bounded(items, start.into()..end.into())
    }

    /// The keys from `items` on, to the end of the record type or index.
    pub fn at_least(items: impl Into<Tuple>) -> Self {
        Self::bounded((), items.into()..)
    }

    /// The keys that start with `items` and go on within `bounds`. A bound stands for itself and
    /// all the keys that extend it.
    pub fn bounded(items: impl Into<Tuple>, bounds: impl RangeBounds<Tuple>) -> Self {
        let tail = Tail::Bounds(bounds.start_bound().cloned(), bounds.end_bound().cloned());
        Self { tail, ..Self::all_of(items) }
    }

    /// Leaves out the keys below `marker`, which follows the elements that all the keys share and
    /// need not exist. A marker outside the range fails the scan.
    pub fn starting_at(self, marker: impl Into<Tuple>) -> Self {
        Self { marker: Some(marker.into()), ..self }
    }

    pub(crate) fn has_marker(&self) -> bool {
        self.marker.is_some()
    }

    /// The packed range, with values checked against `columns`.
    pub(crate) fn pack(&self, columns: &[Column]) -> Result<KeyRange> {
        let mut prefix = Vec::new();
        pack_values(columns, &self.prefix, &mut prefix)?;
        let rest = columns.get(self.prefix.len()..).unwrap_or_default();
        let extended = |values: &[Element]| {
            let mut packed = prefix.clone();
            pack_values(rest, values, &mut packed).map(|()| packed)
        };
        let mut range = match &self.tail {
            Tail::Any => key_set::extensions(&prefix),
            Tail::StartsWith(text @ (Element::String(_) | Element::Bytes(_))) => {
                let located = match rest.first().and_then(|column| column.value.as_ref()) {
                    Some(column) => column.field.locate_prefix(text)?,
                    None => key_set::string_extensions(&text.pack()),
                };
                key_set::within(&prefix, &located)
            }
            Tail::StartsWith(other) => {
                return Err(invalid!("{other} is not text, so it is no prefix"));
            }
            Tail::Bounds(low, high) => {
                let start = match low {
                    Bound::Included(low) => extended(low)?,
                    Bound::Excluded(low) => key_set::after(&extended(low)?),
                    Bound::Unbounded => prefix.clone(),
                };
                start..match high {
                    Bound::Included(high) => key_set::after(&extended(high)?),
                    Bound::Excluded(high) => extended(high)?,
                    Bound::Unbounded => key_set::after(&prefix),
                }
            }
        };
        if let Some(marker) = &self.marker {
            let start = extended(marker)?;
            if !range.contains(&start) {
                return Err(invalid!("the marker {marker} lies outside its range"));
            }
            range.start = start;
        }
        Ok(range)
    }
}
