//! Compares every index with the records, in one snapshot and constant memory.
//!
//! Each side adds up a 128-bit hash of each of its entries. Order does not matter to a sum, so the
//! entries that the records call for need no sorting, and a group's total equals the sum of its
//! records' shares.

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::entries::{has_null, split, weight};
use super::rank::{self, LEVELS};
use super::{Entries, Maintenance};
use crate::key_set::extensions;
use crate::{
    IndexKind, IndexState, RawRecord, RecordContext, RecordStore, RecordTransaction, Result,
};

/// What [`RecordStore::check`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoreCheck {
    /// How many records there are. Each fits its type, and has the key that it is stored under.
    pub records: u64,
    /// Each index, in the schema's order.
    pub indexes: Vec<IndexCheck>,
}

/// What [`RecordStore::check`] found for one index.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IndexCheck {
    /// The index.
    pub name: String,
    /// How many entries or groups it has, if it was checked.
    pub entries: u64,
    /// Whether it is right.
    pub verdict: Verdict,
}

/// Whether an index agrees with the records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It does.
    Agrees,
    /// It does not. [`RecordStore::reindex`] mends it.
    Disagrees,
    /// It is not readable, or it is a custom index, whose right contents only its maintainer knows.
    NotChecked,
}

impl StoreCheck {
    /// Whether no index disagrees.
    pub fn is_consistent(&self) -> bool {
        self.indexes.iter().all(|index| index.verdict != Verdict::Disagrees)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Digest(u128);

impl Digest {
    fn add(&mut self, key: &[u8], value: &[u8], weight: i128) {
        let hash = xxh3_128_with_seed(key, xxh3_64(value)) | 1;
        self.0 = self.0.wrapping_add(hash.wrapping_mul(weight as u128));
    }
}

impl RecordStore {
    /// Reads all records and indexes in one snapshot, and compares them. Writers are not disturbed.
    ///
    /// # Errors
    ///
    /// [`Error::Corrupt`](crate::Error::Corrupt) for a record that is itself wrong.
    pub fn check(&self) -> Result<StoreCheck> {
        self.check_with_progress(|_| ())
    }

    /// As [`check`](Self::check), telling `on_progress` now and then how many records it has read.
    ///
    /// # Errors
    ///
    /// As [`check`](Self::check).
    pub fn check_with_progress(&self, on_progress: impl FnMut(u64)) -> Result<StoreCheck> {
        self.read(|tx| tx.check(on_progress))
    }
}

impl RecordTransaction<'_> {
    fn check(&self, mut on_progress: impl FnMut(u64)) -> Result<StoreCheck> {
        let state = self.current_state()?;
        let checkable = |index| {
            let reading = Maintenance::new(self, index, state.placement(index));
            let is_checkable = reading.placement.state == IndexState::Readable
                && index.kind() != IndexKind::Custom;
            is_checkable.then_some((reading, Digest::default()))
        };
        let mut expected: Vec<_> = self.schema().indexes().iter().map(checkable).collect();

        let mut scan = self.scan_records(self.reader(), &extensions(&[]).into(), false, None);
        let (mut records, mut entries, mut own_key) = (0, Entries::default(), Vec::new());
        while scan.advance()? {
            let (key, message) = scan.entry();
            let record_type = self.schema().type_at(key)?;
            own_key.clear();
            let checked =
                record_type.accept(message).and_then(|m| record_type.pack_key_of(&m, &mut own_key));
            checked.map_err(|error| corrupt!("the record at {}: {error}", hex::encode(key)))?;
            if own_key != key {
                return Err(corrupt!("the record at {} has another key", hex::encode(key)));
            }
            records += 1;
            if records % 4096 == 0 {
                on_progress(records);
            }
            for index in self.schema().indexes_on(record_type) {
                if let Some((reading, digest)) = &mut expected[index.position()] {
                    entries.collect(index, Some(&RawRecord::new(record_type, key, message)))?;
                    entries
                        .iter()
                        .try_for_each(|(key, value)| reading.expect(key, value, digest))?;
                }
            }
        }

        let report = |(index, expected): (&crate::IndexInfo, Option<(Maintenance<'_>, Digest)>)| {
            let found =
                expected.map(|(reading, expected)| reading.compare(expected)).transpose()?;
            let (entries, verdict) = found.unwrap_or((0, Verdict::NotChecked));
            Ok(IndexCheck { name: index.name().into(), entries, verdict })
        };
        let indexes =
            self.schema().indexes().iter().zip(expected).map(report).collect::<Result<_>>()?;
        Ok(StoreCheck { records, indexes })
    }
}

impl Maintenance<'_> {
    fn expect(&self, key: &[u8], value: &[u8], digest: &mut Digest) -> Result<()> {
        match self.index.kind() {
            IndexKind::Value | IndexKind::Rank => digest.add(key, value, 1),
            // An extreme may come from a record that is gone, so it only has to bound each value.
            kind @ (IndexKind::MinEver | IndexKind::MaxEver) => {
                let bounds = |ever: &[u8]| {
                    if kind == IndexKind::MinEver { ever <= value } else { ever >= value }
                };
                let key = self.placement.entries.key(key);
                digest.0 +=
                    u128::from(self.tx.reader().get_with(self.table(), key, bounds)? != Some(true));
            }
            _ => digest.add(key, &[], weight(self.index, value)?),
        }
        Ok(())
    }

    fn compare(&self, expected: Digest) -> Result<(u64, Verdict)> {
        let mut entries = self.scan_entries(extensions(&[]), false);
        let (mut count, mut found, mut ranks) = (0, Digest::default(), Digest::default());
        let (mut previous, mut has_duplicates) = (Vec::new(), false);
        while entries.advance()? {
            count += 1;
            let (key, value) = entries.entry();
            match self.index.kind() {
                IndexKind::Value | IndexKind::Rank => found.add(key, value, 1),
                IndexKind::MinEver | IndexKind::MaxEver => {}
                _ => found.add(key, &[], entries.counter()?),
            }
            if self.index.is_unique() || self.index.kind() == IndexKind::Rank {
                let columns = self.columns_of(key)?;
                let is_tie = columns == previous;
                has_duplicates |= is_tie && self.index.is_unique() && !has_null(columns);
                if self.index.kind() == IndexKind::Rank
                    && (!is_tie || self.index.stored().count_ties)
                {
                    self.expect_ranked(columns, &mut ranks)?;
                }
                columns.clone_into(&mut previous);
            }
        }
        let agrees = found == expected && !has_duplicates && ranks == self.stored_ranks()?;
        Ok((count, if agrees { Verdict::Agrees } else { Verdict::Disagrees }))
    }

    /// A score counts once under its own key at level 0, and once in each higher level's total.
    fn expect_ranked(&self, columns: &[u8], digest: &mut Digest) -> Result<()> {
        let (group, score) = split(columns, self.index.group_width())?;
        digest.add(&rank::key(group, 0, score), &[], 1);
        (1..LEVELS).for_each(|level| digest.add(&rank::key(group, level, &[]), &[], 1));
        Ok(())
    }

    fn stored_ranks(&self) -> Result<Digest> {
        let mut keys = self.scan_ranks(extensions(&[]));
        let mut digest = Digest::default();
        while keys.advance()? {
            let key = keys.entry().0;
            let (group, _) = split(key, self.index.group_width())?;
            let (level, _) = split(key, self.index.group_width() + 1)?;
            digest.add(
                if level == rank::key(group, 0, &[]) { key } else { level },
                &[],
                keys.counter()?,
            );
        }
        Ok(digest)
    }
}
