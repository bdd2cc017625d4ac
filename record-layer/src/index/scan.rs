//! Reading an index's entries, and ranks.

use std::ops::Bound;

use super::entries::split;
use super::rank::RankedSet;
use super::{Maintenance, ValueEntry};
use crate::cursor::{Driver, RangeScan, fingerprint};
use crate::key_set::{KeyRange, after};
use crate::range::Tail;
use crate::record::{malformed_key, stored_tuple};
use crate::schema::program::pack_values;
use crate::{
    Cursor, Element, IndexKind, RecordTransaction, RecordType, Result, ScanOptions, Tuple,
    TupleRange,
};

/// What the range of an index scan is a range of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScanType {
    /// The columns of a value or rank index, followed by the rest of the primary key.
    ByValue,
    /// The groups of a count, sum, min-ever or max-ever index.
    ByGroup,
    /// The ranks in one group of a rank index, as in `TupleRange::between(group, 0, 10)`.
    ByRank,
}

/// One entry of an index.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct IndexEntry {
    /// The index's columns, or the group.
    pub key: Tuple,
    /// The covering columns, or the group's total or extreme.
    pub value: Tuple,
    /// In a value or rank index, the type and primary key of the entry's record.
    pub record: Option<(RecordType, Tuple)>,
}

/// These fail with [`Error::Unknown`](crate::Error::Unknown) or
/// [`Error::IndexNotReadable`](crate::Error::IndexNotReadable), and with
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) for what an index's kind cannot answer.
#[expect(clippy::missing_errors_doc, reason = "stated once, for the whole block")]
impl RecordTransaction<'_> {
    /// The entries of an index, in the order of their keys.
    pub fn scan_index(
        &self,
        index: &str,
        scan_type: ScanType,
        range: &TupleRange,
        options: &ScanOptions,
    ) -> Result<Cursor<'_, IndexEntry>> {
        let reading = self.readable_index(index)?;
        let index = reading.index;
        let range = match (index.kind(), scan_type) {
            (IndexKind::Custom, _) => {
                reading.maintainer()?.scan_range(scan_type, range)?.pack(&[])?
            }
            (IndexKind::Rank, ScanType::ByRank) => {
                return reading.entries(
                    reading.scores_of_ranks(range)?,
                    &range.pack(&[])?,
                    options,
                );
            }
            (_, ScanType::ByValue) if index.has_value_entries() => {
                range.pack(index.range_columns())?
            }
            (_, ScanType::ByGroup) if !index.has_value_entries() => {
                range.pack(index.range_columns())?
            }
            (kind, _) => {
                return Err(invalid!(
                    "{:?} is a {kind:?} index, with no scan {scan_type:?}",
                    index.name()
                ));
            }
        };
        reading.entries(range.clone(), &range, options)
    }

    /// The rank that a score has, or would have, in its group of a rank index.
    pub fn rank_of(
        &self,
        index: &str,
        group: impl Into<Tuple>,
        score: impl Into<Tuple>,
    ) -> Result<u64> {
        let (reading, score) = (self.readable_index(index)?, score.into());
        let group = reading.rank_group(&group.into())?;
        let columns = &reading.index.key_columns()[reading.index.group_width()..];
        if score.len() != columns.len() {
            return Err(invalid!(
                "a score of {index:?} has {} columns, unlike {score}",
                columns.len()
            ));
        }
        let mut packed = Vec::new();
        pack_values(columns, &score, &mut packed)?;
        RankedSet::new(&reading, &group).rank_of(&packed)
    }

    /// The score at a rank in a group of a rank index, or `None` past the last.
    pub fn score_at(
        &self,
        index: &str,
        group: impl Into<Tuple>,
        rank: u64,
    ) -> Result<Option<Tuple>> {
        let reading = self.readable_index(index)?;
        let group = reading.rank_group(&group.into())?;
        RankedSet::new(&reading, &group).score_at(rank)?.as_deref().map(stored_tuple).transpose()
    }

    pub(super) fn readable_index(&self, name: &str) -> Result<Maintenance<'_>> {
        let index = self.schema().index(name)?;
        Ok(Maintenance::new(self, index, self.state()?.readable(index)?))
    }
}

impl<'t> Maintenance<'t> {
    /// A cursor over `keys`, whose continuations fit any later scan that has `asked` for the same.
    pub(super) fn entries(
        self,
        keys: KeyRange,
        asked: &KeyRange,
        options: &ScanOptions,
    ) -> Result<Cursor<'t, IndexEntry>> {
        let version = self.index.version().to_le_bytes();
        let identity = fingerprint(&[
            b"index",
            self.index.name().as_bytes(),
            &version,
            &asked.start,
            &asked.end,
        ]);
        let (reader, space) = (self.tx.inner.reader(options.isolation), &self.placement.entries);
        let driver = Driver::start(self.tx, identity, options, |after| {
            Ok(Box::new(RangeScan::new(
                reader,
                self.table(),
                space,
                &keys.into(),
                options.reverse,
                after,
            )) as _)
        })?;
        Ok(Cursor::of_entries(driver, move |key, value| self.decode(key, value)))
    }

    fn decode(&self, key: &[u8], value: &[u8]) -> Result<IndexEntry> {
        let value = match self.index.kind() {
            IndexKind::Count | IndexKind::CountNotNull | IndexKind::Sum => {
                i128::from_le_bytes(value.try_into().map_err(|_| malformed_key(key))?).into()
            }
            _ => stored_tuple(value)?,
        };
        if !self.index.has_value_entries() {
            return Ok(IndexEntry { key: stored_tuple(key)?, value, record: None });
        }
        let (entry, mut record_key) = (ValueEntry::parse(self.index, key)?, Vec::new());
        entry.record_key(&mut record_key);
        let record = (entry.key.record_type.clone(), stored_tuple(split(&record_key, 1)?.1)?);
        Ok(IndexEntry { key: stored_tuple(self.columns_of(key)?)?, value, record: Some(record) })
    }

    fn rank_group(&self, group: &[Element]) -> Result<Vec<u8>> {
        let (name, width) = (self.index.name(), self.index.group_width());
        if self.index.kind() != IndexKind::Rank {
            return Err(invalid!("{name:?} is not a rank index"));
        }
        if group.len() != width {
            return Err(invalid!(
                "a group of {name:?} has {width} columns, and {} were given",
                group.len()
            ));
        }
        let mut packed = Vec::new();
        pack_values(self.index.key_columns(), group, &mut packed).map(|()| packed)
    }

    /// The keys of the entries whose ranks are in `range`.
    fn scores_of_ranks(&self, range: &TupleRange) -> Result<KeyRange> {
        let (group, rank) = range.prefix.split_at(self.index.group_width().min(range.prefix.len()));
        let group = self.rank_group(group)?;
        let number = |rank: &[Element]| match rank {
            [Element::Int(rank)] => Ok(*rank),
            _ => {
                Err(invalid!("a rank is one integer, unlike ({})", crate::text::joined(rank, ", ")))
            }
        };
        // How many ranks lie below a bound, given whether the bound's own rank does.
        let below = |bound: &Bound<Tuple>, is_low: bool, unbounded: i128| match bound {
            Bound::Included(rank) => Ok(number(rank)?.saturating_add((!is_low).into())),
            Bound::Excluded(rank) => Ok(number(rank)?.saturating_add(is_low.into())),
            Bound::Unbounded => Result::<_>::Ok(unbounded),
        };
        let (low, high) = match (&range.tail, rank) {
            _ if range.has_marker() => return Err(invalid!("a range of ranks takes no marker")),
            (Tail::Any, []) => (0, i128::MAX),
            (Tail::Any, rank) => (number(rank)?, number(rank)?.saturating_add(1)),
            (Tail::Bounds(low, high), []) => (below(low, true, 0)?, below(high, false, i128::MAX)?),
            _ => return Err(invalid!("a range of ranks is a group, and bounds on the rank")),
        };
        let set = RankedSet::new(self, &group);
        let boundary = |ranks: i128| match ranks {
            ..=0 => Result::<_>::Ok(group.clone()),
            _ => {
                let last = set.score_at(u64::try_from(ranks - 1).unwrap_or(u64::MAX))?;
                Ok(after(&[&group[..], &last.unwrap_or_default()].concat()))
            }
        };
        Ok(boundary(low)?..boundary(high)?)
    }
}
