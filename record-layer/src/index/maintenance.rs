//! Brings one index in line with a change to one record.

use stratal_transactions::Table;

use super::entries::{Entries, has_null, split, weight};
use super::rank::RankedSet;
use crate::cursor::RangeScan;
use crate::key_set::{KeyRange, after, extensions, successor};
use crate::record::stored_tuple;
use crate::store::header::Placement;
use crate::{
    Error, IndexInfo, IndexKind, IndexState, RawRecord, RecordTransaction, RecordType, Result,
};

#[derive(Default)]
pub(crate) struct EntryBuffers {
    old: Entries,
    new: Entries,
}

/// One index inside one transaction.
#[derive(Clone, Copy)]
pub(crate) struct Maintenance<'t> {
    pub(super) tx: &'t RecordTransaction<'t>,
    pub(super) index: &'t IndexInfo,
    pub(super) placement: &'t Placement,
}

impl<'t> Maintenance<'t> {
    pub(crate) fn new(
        tx: &'t RecordTransaction<'t>,
        index: &'t IndexInfo,
        placement: &'t Placement,
    ) -> Self {
        Self { tx, index, placement }
    }

    /// Whether a writer of the record with this key must update the index.
    ///
    /// During a build, an update that would count twice is left to the builder unless the builder
    /// has passed the record.
    #[inline]
    pub(crate) fn is_due(&self, record_key: &[u8]) -> Result<bool> {
        match self.placement.state {
            IndexState::Readable => Ok(true),
            IndexState::Disabled => Ok(false),
            IndexState::WriteOnly => Ok(self.is_idempotent()? || self.is_built(record_key)?),
        }
    }

    pub(crate) fn update(
        &self,
        record_type: &RecordType,
        key: &[u8],
        old: Option<&[u8]>,
        new: Option<&[u8]>,
        buffers: &mut EntryBuffers,
    ) -> Result<()> {
        let [old_record, new_record] =
            [old, new].map(|bytes| Some(RawRecord::new(record_type, key, bytes?)));
        let EntryBuffers { old, new } = buffers;
        match old.collect(self.index, old_record.as_ref()) {
            // It predates the index and cannot have been entered, and changing it is the remedy.
            Err(Error::KeyTooLong { .. } | Error::InvalidRecord { .. }) => {
                old.collect(self.index, None)?
            }
            collected => collected?,
        }
        new.collect(self.index, new_record.as_ref())?;
        let (tx, space) = (self.tx.inner, &self.placement.entries);
        match self.index.kind() {
            IndexKind::Custom => self.update_custom((old_record, old), (new_record, new))?,
            IndexKind::Value | IndexKind::Rank => self.update_values(old, new)?,
            IndexKind::MinEver => {
                new.iter().try_for_each(|(k, v)| tx.put_min(self.table(), space.key(k), v))?
            }
            IndexKind::MaxEver => {
                new.iter().try_for_each(|(k, v)| tx.put_max(self.table(), space.key(k), v))?
            }
            _ if old.iter().eq(new.iter()) => {}
            IndexKind::Count | IndexKind::CountNotNull | IndexKind::Sum => {
                self.add(old, -1)?;
                self.add(new, 1)?;
            }
        }
        Ok(())
    }

    /// The table of the index's entries.
    pub(super) fn table(&self) -> &'t Table {
        self.tx.store.tables.entries_of(self.index)
    }

    pub(super) fn scan_entries(&self, range: KeyRange, reverse: bool) -> RangeScan<'t> {
        self.tx.scan_space(self.table(), &self.placement.entries, range, reverse)
    }

    pub(super) fn scan_ranks(&self, range: KeyRange) -> RangeScan<'t> {
        self.tx.scan_space(&self.tx.store.tables.totals, &self.placement.ranks, range, false)
    }

    fn is_idempotent(&self) -> Result<bool> {
        Ok(match self.index.kind() {
            IndexKind::Value | IndexKind::MinEver | IndexKind::MaxEver => true,
            IndexKind::Count | IndexKind::CountNotNull | IndexKind::Sum | IndexKind::Rank => false,
            IndexKind::Custom => self.maintainer()?.is_idempotent(),
        })
    }

    fn add(&self, entries: &Entries, sign: i128) -> Result<()> {
        entries.iter().try_for_each(|(group, value)| {
            let (key, delta) =
                (self.placement.entries.key(group), sign * weight(self.index, value)?);
            Ok(match self.index.stored().clear_when_zero {
                true => self.tx.inner.add_or_clear(self.table(), key, delta),
                false => self.tx.inner.add(self.table(), key, delta),
            }?)
        })
    }

    fn update_values(&self, old: &Entries, new: &Entries) -> Result<()> {
        let space = &self.placement.entries;
        for (key, _) in old.iter().filter(|(key, _)| new.value_at(key).is_none()) {
            self.tx.inner.delete(self.table(), space.key(key))?;
            self.update_rank(key, -1)?;
        }
        for (key, value) in new.iter().filter(|&(key, value)| old.value_at(key) != Some(value)) {
            self.check_unique(key)?;
            self.update_rank(key, 1)?;
            self.tx.inner.put(self.table(), space.key(key), value)?;
        }
        Ok(())
    }

    #[inline]
    fn update_rank(&self, entry: &[u8], delta: i128) -> Result<()> {
        if self.index.kind() != IndexKind::Rank {
            return Ok(());
        }
        let columns = self.columns_of(entry)?;
        if self.index.stored().count_ties || !self.has_tie(columns, entry)? {
            let (group, score) = split(columns, self.index.group_width())?;
            RankedSet::new(self, group).add(score, delta)?;
        }
        Ok(())
    }

    #[inline]
    fn check_unique(&self, entry: &[u8]) -> Result<()> {
        if !self.index.is_unique() {
            return Ok(());
        }
        let columns = self.columns_of(entry)?;
        match self.placement.state {
            _ if has_null(columns) || !self.has_other(columns, entry)? => Ok(()),
            IndexState::Readable => Err(self.violation(columns)),
            // Which of the two is at fault is not known yet, so the end of the build decides.
            _ => Ok(self.tx.inner.put(self.build_table(), self.suspects().key(columns), [])?),
        }
    }

    pub(super) fn violation(&self, columns: &[u8]) -> Error {
        let index = self.index.name().into();
        stored_tuple(columns)
            .map_or_else(|error| error, |key| Error::UniqueViolation { index, key })
    }

    pub(super) fn columns_of<'e>(&self, entry: &'e [u8]) -> Result<&'e [u8]> {
        Ok(split(entry, self.index.key_columns().len())?.0)
    }

    /// As [`has_other`](Self::has_other), looking outwards from `entry`: a transaction that deletes
    /// many ties would otherwise walk over all its deletions for each.
    fn has_tie(&self, columns: &[u8], entry: &[u8]) -> Result<bool> {
        Ok(self.scan_entries(successor(entry)..after(columns), false).advance()?
            || self.scan_entries(columns.to_vec()..entry.to_vec(), true).advance()?)
    }

    /// Whether an entry other than `entry` has these columns.
    fn has_other(&self, columns: &[u8], entry: &[u8]) -> Result<bool> {
        let mut alike = self.scan_entries(extensions(columns), false);
        Ok(alike.advance()? && (alike.entry().0 != entry || alike.advance()?))
    }
}
