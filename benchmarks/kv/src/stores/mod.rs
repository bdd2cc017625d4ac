//! The stores under test, behind what the workloads need of them.

mod fjall;
mod lmdb;
mod rocks;
mod stratal;

use std::path::Path;

use anyhow::{Result, bail};

use crate::data::{Digest, RowName, Version};

const CACHE_BYTES: usize = 256 << 20;

/// Every read sees, of each cell, the newest version below `bound`.
pub trait Store: Sync {
    /// Writes atomically. Unless `durable`, the batch need only survive the process.
    fn write(&self, batch: &[Version], durable: bool) -> Result<()>;

    /// Flushes, and waits until background work has ended.
    fn settle(&self) -> Result<()>;

    fn get(&self, row: &RowName, bound: u64, found: &mut Digest) -> Result<()>;

    fn multi_get(&self, rows: &[RowName], bound: u64, found: &mut Digest) -> Result<()> {
        rows.iter().try_for_each(|row| self.get(row, bound, found))
    }

    /// Reads up to `count` rows from `start` on.
    fn range(&self, start: &RowName, count: usize, bound: u64, found: &mut Digest) -> Result<()>;
}

/// Without `keeps_versions`, a store that has no versions of its own may hold one value a cell.
pub fn open(kind: &str, dir: &Path, keeps_versions: bool) -> Result<Box<dyn Store>> {
    Ok(match kind {
        "stratal" => Box::new(stratal::Stratal::open(dir)?),
        "rocksdb" => Box::new(rocks::Rocks::open(dir, false)?),
        "rocksdb-timestamps" => Box::new(rocks::Rocks::open(dir, true)?),
        "fjall" => Box::new(fjall::Fjall::open(dir, keeps_versions)?),
        "lmdb" => Box::new(lmdb::Lmdb::open(dir)?),
        _ => bail!("there is no store named {kind}"),
    })
}

const CELL_KEY_BYTES: usize = 16;

/// The row, the column and the inverted timestamp, so that a cell's newest version comes first.
fn versioned_key(row: &RowName, timestamp: u64) -> [u8; 24] {
    let parts = [*row, *crate::data::COLUMN, (!timestamp).to_be_bytes()];
    parts.as_flattened().try_into().expect("three words")
}

/// Picks from versioned keys, in order, each cell's newest below a bound.
struct Newest {
    bound: u64,
    last_cell: Option<[u8; CELL_KEY_BYTES]>,
}

impl Newest {
    fn below(bound: u64) -> Self {
        Self { bound, last_cell: None }
    }

    #[inline]
    fn admits(&mut self, key: &[u8]) -> bool {
        let (Some(cell), Some(inverted)) = (key.first_chunk(), key.last_chunk()) else {
            return false;
        };
        !u64::from_be_bytes(*inverted) < self.bound && self.last_cell.replace(*cell) != Some(*cell)
    }
}
