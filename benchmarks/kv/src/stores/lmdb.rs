//! LMDB, as the ceiling for reads: mapped memory, with no checksums and no compression.

use std::ops::Bound;
use std::path::Path;

use anyhow::Result;
use heed::types::Bytes;
use heed::{Database, Env, EnvFlags, EnvOpenOptions};

use super::{CELL_KEY_BYTES, Newest, Store, versioned_key};
use crate::data::{Digest, RowName, Version};

pub struct Lmdb {
    env: Env,
    cells: Database<Bytes, Bytes>,
}

impl Lmdb {
    pub fn open(dir: &Path) -> Result<Self> {
        let mut options = EnvOpenOptions::new();
        // SAFETY: only this process uses the folder, and nothing in it has to survive a crash.
        let env = unsafe { options.map_size(1 << 40).flags(EnvFlags::NO_SYNC).open(dir)? };
        let mut transaction = env.write_txn()?;
        let cells = env.create_database(&mut transaction, None)?;
        transaction.commit()?;
        Ok(Self { env, cells })
    }
}

impl Store for Lmdb {
    fn write(&self, versions: &[Version], durable: bool) -> Result<()> {
        let mut transaction = self.env.write_txn()?;
        for Version { row, timestamp, value } in versions {
            self.cells.put(&mut transaction, &versioned_key(row, *timestamp), value)?;
        }
        transaction.commit()?;
        if durable { self.settle() } else { Ok(()) }
    }

    fn settle(&self) -> Result<()> {
        Ok(self.env.force_sync()?)
    }

    fn get(&self, row: &RowName, bound: u64, found: &mut Digest) -> Result<()> {
        let (transaction, wanted) = (self.env.read_txn()?, versioned_key(row, bound - 1));
        if let Some((key, value)) =
            self.cells.get_greater_than_or_equal_to(&transaction, &wanted)?
            && key.starts_with(&wanted[..CELL_KEY_BYTES])
        {
            found.add(value);
        }
        Ok(())
    }

    fn range(&self, start: &RowName, count: usize, bound: u64, found: &mut Digest) -> Result<()> {
        let (transaction, mut newest) = (self.env.read_txn()?, Newest::below(bound));
        let entries =
            self.cells.range(&transaction, &(Bound::Included(&start[..]), Bound::Unbounded))?;
        let wanted =
            entries.filter(|entry| entry.as_ref().map_or(true, |(key, _)| newest.admits(key)));
        for entry in wanted.take(count) {
            found.add(entry?.1);
        }
        Ok(())
    }
}
