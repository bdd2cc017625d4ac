//! A thread's memory of the short rows that it has added.
//!
//! Most short rows are strings and numbers that many records share. Remembering them keeps threads
//! from meeting at the few locks that the most popular ones hash to.

use super::Pool;
use super::known::Hashed;
use crate::{Ordinal, Result};

const SLOTS: usize = 4096;
const ROW_BYTES: usize = 35;

#[derive(Clone, Copy)]
struct Slot {
    pool: u64,
    ordinal: Ordinal,
    len: u8,
    row: [u8; ROW_BYTES],
}

#[derive(Default)]
pub(super) struct Recent(Vec<Slot>);

impl Recent {
    /// As [`Pool::intern`].
    #[inline]
    pub(super) fn intern(&mut self, pool: &Pool, row: &[u8]) -> Result<Ordinal> {
        let hash = Hashed::hash_row(row);
        if row.len() > ROW_BYTES {
            return pool.intern(hash, row);
        }
        if self.0.is_empty() {
            self.0 = vec![Slot { pool: 0, ordinal: 0, len: u8::MAX, row: [0; ROW_BYTES] }; SLOTS];
        }
        let slot = &mut self.0[(hash as usize).wrapping_add(pool.id as usize) % SLOTS];
        if slot.pool != pool.id || slot.row.get(..slot.len.into()) != Some(row) {
            slot.ordinal = pool.intern(hash, row)?;
            (slot.pool, slot.len) = (pool.id, row.len() as u8);
            slot.row[..row.len()].copy_from_slice(row);
        }
        Ok(slot.ordinal)
    }
}
