//! fjall. Its filters serve only exact keys, so it keeps versions only in the row that needs them.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use fjall::config::{CompressionPolicy, PinningPolicy};
use fjall::{CompressionType, Database, Keyspace, KeyspaceCreateOptions, PersistMode};

use super::{CACHE_BYTES, CELL_KEY_BYTES, Newest, Store, versioned_key};
use crate::data::{Digest, RowName, Version};

pub struct Fjall {
    cells: Keyspace,
    db: Database,
    keeps_versions: bool,
}

impl Fjall {
    pub fn open(dir: &Path, keeps_versions: bool) -> Result<Self> {
        let db = Database::builder(dir).cache_size(CACHE_BYTES as u64).open()?;
        let cells = db.keyspace("cells", || {
            KeyspaceCreateOptions::default()
                .data_block_compression_policy(CompressionPolicy::all(CompressionType::Lz4))
                .filter_block_pinning_policy(PinningPolicy::all(true))
                .index_block_pinning_policy(PinningPolicy::all(true))
        })?;
        Ok(Self { cells, db, keeps_versions })
    }
}

impl Store for Fjall {
    fn write(&self, versions: &[Version], durable: bool) -> Result<()> {
        let mode = if durable { PersistMode::SyncData } else { PersistMode::Buffer };
        let mut batch = self.db.batch().durability(Some(mode));
        for Version { row, timestamp, value } in versions {
            let key = versioned_key(row, *timestamp);
            let key = if self.keeps_versions { &key } else { &key[..CELL_KEY_BYTES] };
            batch.insert(&self.cells, key, &value[..]);
        }
        Ok(batch.commit()?)
    }

    fn settle(&self) -> Result<()> {
        self.cells.rotate_memtable_and_wait()?;
        // It has no call that waits for compaction. One that is due starts well within this time.
        let mut quiet_looks = 0;
        while quiet_looks < 3 {
            std::thread::sleep(Duration::from_millis(5));
            quiet_looks = if self.db.active_compactions() == 0 { quiet_looks + 1 } else { 0 };
        }
        Ok(())
    }

    fn get(&self, row: &RowName, bound: u64, found: &mut Digest) -> Result<()> {
        let (newest, oldest) = (versioned_key(row, bound - 1), versioned_key(row, 0));
        let value = match self.keeps_versions {
            true => {
                self.cells.range(newest..=oldest).next().map(fjall::Guard::value).transpose()?
            }
            false => self.cells.get(&newest[..CELL_KEY_BYTES])?,
        };
        value.inspect(|value| found.add(value));
        Ok(())
    }

    fn range(
        &self,
        start: &RowName,
        mut count: usize,
        bound: u64,
        found: &mut Digest,
    ) -> Result<()> {
        let (mut entries, mut newest) = (self.cells.range(*start..), Newest::below(bound));
        while count > 0
            && let Some(entry) = entries.next()
        {
            let (key, value) = entry.into_inner()?;
            if !self.keeps_versions || newest.admits(&key) {
                found.add(&value);
                count -= 1;
            }
        }
        Ok(())
    }
}
