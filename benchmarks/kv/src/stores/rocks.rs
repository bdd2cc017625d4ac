//! RocksDB, with versions either at the end of the key or as its user-defined timestamps.

use std::cmp::Ordering;
use std::path::Path;

use anyhow::{Context, Result};
use rocksdb::{
    BlockBasedOptions, Cache, ColumnFamily, DB, DBCompressionType, Options, ReadOptions,
    SliceTransform, WaitForCompactOptions, WriteBatch, WriteOptions,
};

use super::{CACHE_BYTES, CELL_KEY_BYTES, Newest, Store, versioned_key};
use crate::data::{Digest, RowName, Version};

const FAMILY: &str = "default";

pub struct Rocks {
    db: DB,
    has_timestamps: bool,
}

impl Rocks {
    pub fn open(dir: &Path, has_timestamps: bool) -> Result<Self> {
        let mut tables = BlockBasedOptions::default();
        tables.set_block_cache(&Cache::new_hyper_clock_cache(CACHE_BYTES, 0));
        tables.set_bloom_filter(10.0, false);
        tables.set_whole_key_filtering(has_timestamps);
        let mut options = Options::default();
        options.create_if_missing(true);
        options.set_block_based_table_factory(&tables);
        options.set_compression_type(DBCompressionType::Lz4);
        options.set_max_background_jobs(4);
        options.set_max_subcompactions(2);
        options.set_max_write_buffer_number(3);
        options.set_bytes_per_sync(1 << 20);
        if has_timestamps {
            options.set_comparator_with_ts(
                "cell-and-timestamp",
                size_of::<u64>(),
                Box::new(|a, b| compare_cells(a, b).then_with(|| timestamp(b).cmp(&timestamp(a)))),
                Box::new(|a, b| timestamp(a).cmp(&timestamp(b))),
                Box::new(|a, _, b, _| compare_cells(a, b)),
            );
        } else {
            options.set_prefix_extractor(SliceTransform::create_fixed_prefix(CELL_KEY_BYTES));
            options.set_memtable_prefix_bloom_ratio(0.02);
        }
        let db = DB::open_cf_with_opts(&options, dir, [(FAMILY, options.clone())])?;
        Ok(Self { db, has_timestamps })
    }

    fn family(&self) -> Result<&ColumnFamily> {
        self.db.cf_handle(FAMILY).context("the column family is missing")
    }

    fn reading_below(&self, bound: u64) -> ReadOptions {
        let mut options = ReadOptions::default();
        if self.has_timestamps {
            options.set_timestamp((bound - 1).to_le_bytes());
        }
        options
    }
}

fn compare_cells(a: &[u8], b: &[u8]) -> Ordering {
    let cell = |key: &[u8]| key.first_chunk().map(|cell| u128::from_be_bytes(*cell));
    cell(a).cmp(&cell(b))
}

fn timestamp(key: &[u8]) -> Option<u64> {
    key.last_chunk().map(|word| u64::from_le_bytes(*word))
}

impl Store for Rocks {
    fn write(&self, versions: &[Version], durable: bool) -> Result<()> {
        let (mut batch, family) =
            (WriteBatch::with_capacity_bytes(versions.len() * 140), self.family()?);
        for Version { row, timestamp, value } in versions {
            let key = versioned_key(row, *timestamp);
            if self.has_timestamps {
                batch.put_cf_with_ts(
                    family,
                    &key[..CELL_KEY_BYTES],
                    timestamp.to_le_bytes(),
                    value,
                );
            } else {
                batch.put(key, value);
            }
        }
        let mut options = WriteOptions::default();
        options.set_sync(durable);
        Ok(self.db.write_opt(batch, &options)?)
    }

    fn settle(&self) -> Result<()> {
        self.db.flush()?;
        Ok(self.db.wait_for_compact(&WaitForCompactOptions::default())?)
    }

    fn get(&self, row: &RowName, bound: u64, found: &mut Digest) -> Result<()> {
        if !self.has_timestamps {
            return self.multi_get(&[*row], bound, found);
        }
        let key = versioned_key(row, 0);
        let value = self.db.get_pinned_opt(&key[..CELL_KEY_BYTES], &self.reading_below(bound))?;
        value.inspect(|value| found.add(value));
        Ok(())
    }

    fn multi_get(&self, rows: &[RowName], bound: u64, found: &mut Digest) -> Result<()> {
        let mut options = self.reading_below(bound);
        if self.has_timestamps {
            let keys: Vec<_> = rows.iter().map(|row| versioned_key(row, 0)).collect();
            let cells = keys.iter().map(|key| &key[..CELL_KEY_BYTES]);
            for value in self.db.batched_multi_get_cf_opt(self.family()?, cells, false, &options) {
                value?.inspect(|value| found.add(value));
            }
            return Ok(());
        }
        options.set_prefix_same_as_start(true);
        let mut entries = self.db.raw_iterator_opt(options);
        for row in rows {
            entries.seek(versioned_key(row, bound - 1));
            entries.status()?;
            entries.value().inspect(|value| found.add(value));
        }
        Ok(())
    }

    fn range(
        &self,
        start: &RowName,
        mut count: usize,
        bound: u64,
        found: &mut Digest,
    ) -> Result<()> {
        let mut options = self.reading_below(bound);
        options.set_total_order_seek(true);
        let (mut entries, mut newest) = (self.db.raw_iterator_opt(options), Newest::below(bound));
        entries.seek(&versioned_key(start, 0)[..CELL_KEY_BYTES]);
        while count > 0
            && let Some((key, value)) = entries.item()
        {
            if self.has_timestamps || newest.admits(key) {
                found.add(value);
                count -= 1;
            }
            entries.next();
        }
        Ok(entries.status()?)
    }
}
