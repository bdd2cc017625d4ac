//! The keys of a file, in bounded memory: to find two rows with one key, and records that it lacks.
//!
//! A key is known by its 128-bit hash. The hashes are dealt into parts small enough to sort in
//! memory, and equal keys always meet in one part.

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_128;

use super::spool::Spool;

const KEYS_A_PART: u64 = 1 << 21;
const MEMORY_BYTES: usize = 16 << 20;

type Hash = [u8; 16];

/// Entries that each have a key, a line and perhaps more.
#[derive(Debug)]
pub(super) struct Keys {
    parts: Vec<Spool>,
    entry: Vec<u8>,
    keys_a_part: u64,
}

/// The first row whose key an earlier row has.
#[derive(Debug, PartialEq)]
pub(super) struct Duplicate {
    pub(super) first_line: u64,
    pub(super) line: u64,
    /// Of all rows that repeat a key.
    pub(super) count: u64,
}

impl Keys {
    pub(super) fn new() -> Self {
        Self { parts: vec![Spool::new(MEMORY_BYTES)], entry: Vec::new(), keys_a_part: KEYS_A_PART }
    }

    pub(super) fn add(&mut self, key: &[u8], line: u64, payload: &[u8]) -> Result<()> {
        self.entry.clear();
        self.entry.extend(xxh3_128(key).to_le_bytes());
        self.entry.extend(payload);
        self.parts[0].push(line, &self.entry)
    }

    /// Nothing is added after this.
    pub(super) fn first_duplicate(&mut self) -> Result<Option<Duplicate>> {
        self.deal(self.parts[0].len().div_ceil(self.keys_a_part) as usize)?;
        let (mut first, mut count) = (None, 0);
        for part in &self.parts {
            for pair in sorted(part)?.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
                let lines = (pair[1].1, pair[0].1);
                first = Some(first.map_or(lines, |first| lines.min(first)));
                count += 1;
            }
        }
        Ok(first.map(|(line, first_line)| Duplicate { first_line, line, count }))
    }

    /// Hands over the payload of each of `others` whose key is not among these.
    pub(super) fn for_each_absent(
        &self,
        mut others: Self,
        mut visit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        others.deal(self.parts.len())?;
        for (part, others) in self.parts.iter().zip(&others.parts) {
            let known = sorted(part)?;
            others.for_each(|_, entry| {
                let (hash, payload) = split(entry);
                let is_known = known.binary_search_by_key(&hash, |(hash, _)| *hash).is_ok();
                if is_known { Ok(()) } else { visit(payload) }
            })?;
        }
        Ok(())
    }

    fn deal(&mut self, count: usize) -> Result<()> {
        if count > self.parts.len() {
            let mut parts: Vec<_> = (0..count).map(|_| Spool::new(0)).collect();
            self.parts[0].for_each(|line, entry| {
                parts[split(entry).0.1 as usize % count].push(line, entry)
            })?;
            self.parts = parts;
        }
        Ok(())
    }
}

/// The hash comes as two halves, which unlike a `u128` need no padding beside a line.
fn split(entry: &[u8]) -> ((u64, u64), &[u8]) {
    let (hash, payload): (&Hash, _) =
        entry.split_first_chunk().expect("an entry starts with a hash");
    let hash = u128::from_le_bytes(*hash);
    (((hash >> 64) as u64, hash as u64), payload)
}

fn sorted(part: &Spool) -> Result<Vec<((u64, u64), u64)>> {
    let mut keys = Vec::with_capacity(part.len() as usize);
    part.for_each(|line, entry| {
        keys.push((split(entry).0, line));
        Ok(())
    })?;
    keys.sort_unstable();
    Ok(keys)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_meet_however_many_parts_they_are_dealt_into() -> Result<()> {
        for keys_a_part in [7, 1000] {
            let (mut file, mut stored) = (Keys { keys_a_part, ..Keys::new() }, Keys::new());
            (0..100)
                .chain([60, 5, 60])
                .zip(1..)
                .try_for_each(|(key, line)| file.add(&[key], line, &[]))?;
            assert_eq!(
                file.first_duplicate()?,
                Some(Duplicate { first_line: 61, line: 101, count: 3 })
            );

            (90..104).try_for_each(|key| stored.add(&[key], 0, &[key]))?;
            let mut absent = Vec::<u8>::new();
            file.for_each_absent(stored, |payload| {
                absent.extend(payload);
                Ok(())
            })?;
            absent.sort_unstable();
            assert_eq!(absent, [100, 101, 102, 103]);
        }
        Ok(())
    }
}
