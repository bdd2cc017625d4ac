//! Scans an index and fetches the entries' records, many at a time.

use std::collections::HashMap;
use std::ops::Range;

use stratal_transactions::Reader;

use super::covering::Covering;
use crate::cursor::RangeScan;
use crate::index::ValueEntry;
use crate::store::Shared;
use crate::{IndexInfo, RecordType, Result};

/// Batches start small, for a caller who wants little, and double while they stay light.
const FIRST_BATCH: usize = 32;
const LARGEST_BATCH: usize = 512;
const BATCH_BYTES: usize = 256 << 10;
const MOST_REMEMBERED_RECORDS: usize = 1 << 14;

pub(super) struct IndexFetch<'t> {
    store: &'t Shared,
    reader: Reader<'t>,
    entries: RangeScan<'t>,
    batch_size: usize,
    keys: Vec<u8>,
    records: Vec<u8>,
    /// How much of `records` the batch took. A record that was put off comes after that.
    batch_bytes: usize,
    rows: Vec<Row>,
    /// For large records with many entries, the only entry at which each is a result, if any.
    results: HashMap<Vec<u8>, Option<Vec<u8>>>,
    /// How many of `rows` have been handed out.
    taken: usize,
}

struct Row {
    entry: Range<usize>,
    /// With the store's prefix. Empty for an entry that is known to give no result.
    key: Range<usize>,
    record: Option<Range<usize>>,
    /// Whether the record exists, and did not fit in the batch.
    is_put_off: bool,
}

impl<'t> IndexFetch<'t> {
    pub(super) fn new(
        store: &'t Shared,
        reader: Reader<'t>,
        entries: RangeScan<'t>,
        wanted: usize,
    ) -> Self {
        let (batch_size, rows) = (wanted.clamp(1, FIRST_BATCH), Vec::with_capacity(FIRST_BATCH));
        let (keys, records) = (Vec::with_capacity(4096), Vec::with_capacity(4096));
        let (batch_bytes, taken, results) = Default::default();
        Self {
            store,
            reader,
            entries,
            batch_size,
            keys,
            records,
            batch_bytes,
            rows,
            results,
            taken,
        }
    }

    #[inline]
    pub(super) fn advance(
        &mut self,
        index: &IndexInfo,
        record_type: &RecordType,
        covering: Option<&Covering>,
    ) -> Result<bool> {
        if self.taken == self.rows.len() {
            self.read_entries(index, record_type, covering)?;
            if covering.is_none() {
                self.fetch_records(index)?;
            }
            self.batch_bytes = self.records.len();
            let is_light = self.batch_bytes < BATCH_BYTES;
            self.batch_size = if is_light { self.batch_size * 2 } else { self.batch_size / 2 }
                .clamp(1, LARGEST_BATCH);
        }
        let Some(row) = self.rows.get_mut(self.taken) else { return Ok(false) };
        self.taken += 1;
        if row.is_put_off {
            let (key, records) = (&self.keys[row.key.clone()], &mut self.records);
            records.truncate(self.batch_bytes);
            let keep = |record: &[u8]| appended(records, |to| to.extend_from_slice(record));
            row.record = self.reader.get_with(&self.store.tables.data, key, keep)?;
        }
        Ok(true)
    }

    /// Spares the current record's other entries from fetching it and working this out again.
    pub(super) fn remember(&mut self, result: Option<Vec<u8>>) {
        if self.results.len() == MOST_REMEMBERED_RECORDS {
            self.results.clear();
        }
        self.results.insert(self.keys[self.rows[self.taken - 1].key.clone()].to_vec(), result);
    }

    pub(super) fn entry(&self) -> &[u8] {
        &self.keys[self.rows[self.taken - 1].entry.clone()]
    }

    /// The current entry's record key and record, unless it is of another type.
    #[inline]
    pub(super) fn record(&self) -> Option<(&[u8], &[u8])> {
        let Row { key, record, .. } = &self.rows[self.taken - 1];
        let record = &self.records[record.clone()?];
        Some((&self.keys[key.start + self.store.prefix.len()..key.end], record))
    }

    fn read_entries(
        &mut self,
        index: &IndexInfo,
        record_type: &RecordType,
        covering: Option<&Covering>,
    ) -> Result<()> {
        let Self { keys, records, rows, entries, results, .. } = self;
        keys.clear();
        records.clear();
        rows.clear();
        self.taken = 0;
        while rows.len() < self.batch_size && entries.advance()? {
            let (packed, value) = entries.entry();
            let entry = appended(keys, |keys| keys.extend_from_slice(packed));
            let mut row = Row { entry, key: 0..0, record: None, is_put_off: false };
            let parsed = ValueEntry::parse(index, packed)?;
            if parsed.key.record_type == *record_type {
                row.key = appended(keys, |keys| {
                    keys.extend_from_slice(&self.store.prefix);
                    parsed.record_key(keys);
                });
                let result = results.get(&keys[row.key.clone()]);
                if result.is_some_and(|result| result.as_deref() != Some(packed)) {
                    row.key = 0..0;
                } else if let Some(covering) = covering {
                    let start = records.len();
                    covering.write_record(parsed, value, records)?;
                    row.record = Some(start..records.len());
                }
            }
            rows.push(row);
        }
        Ok(())
    }

    fn fetch_records(&mut self, index: &IndexInfo) -> Result<()> {
        let Self { keys, records, rows, .. } = self;
        let mut wanted: Vec<_> = rows.iter_mut().filter(|row| !row.key.is_empty()).collect();
        let record_keys: Vec<_> = wanted.iter().map(|row| &keys[row.key.clone()]).collect();
        self.reader.get_many(&self.store.tables.data, record_keys, |position, record| {
            let row = &mut wanted[position];
            row.is_put_off = records.len() >= BATCH_BYTES;
            if !row.is_put_off {
                row.record = Some(appended(records, |records| records.extend_from_slice(record)));
            }
        })?;
        match wanted.iter().find(|row| row.record.is_none() && !row.is_put_off) {
            Some(row) => Err(corrupt!(
                "the index {:?} has the entry {} for a record that is missing; rebuild it",
                index.name(),
                hex::encode(&keys[row.entry.clone()])
            )),
            None => Ok(()),
        }
    }
}

#[inline]
fn appended(buffer: &mut Vec<u8>, append: impl FnOnce(&mut Vec<u8>)) -> Range<usize> {
    let start = buffer.len();
    append(buffer);
    start..buffer.len()
}
