//! The newest values of keys that were read lately.
//!
//! A hit costs two trips to memory, where the backend's way through filters, index and block takes
//! about ten. Only the backend's owner can keep such a cache right, since it sees every commit: a
//! commit drops its keys before it is visible, and a reader whose snapshot is older adds nothing.

use hashbrown::HashTable;
use parking_lot::RwLock;

use crate::Timestamp;
use crate::table::TableId;

/// Keys are spread over parts, and a part that is full starts afresh.
const PARTS: usize = 256;
/// A value is cached only if a part holds this many such, as larger ones gain little.
const LEAST_VALUES_PER_PART: usize = 64;
/// An entry is its table's number, its timestamp, its key and its value.
const HEADER_BYTES: usize = size_of::<u32>() + size_of::<Timestamp>();

#[derive(Debug)]
pub(super) struct ValueCache {
    parts: RwLock<Vec<Part>>,
    part_bytes: usize,
}

#[derive(Debug, Default)]
struct Part {
    slots: HashTable<Slot>,
    bytes: Vec<u8>,
    /// The last commit that wrote a key of this part.
    last_write: Timestamp,
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    tag: u32,
    start: u32,
    key_bytes: u16,
    value_bytes: u16,
}

/// The part of a hash, and its tag there.
fn split(hash: u64) -> (usize, u32) {
    ((hash >> 32) as usize % PARTS, hash as u32)
}

/// The hash table takes its position from the low bits and its own tag from the high ones.
fn widen(tag: u32) -> u64 {
    u64::from(tag) << 32 | u64::from(tag)
}

impl ValueCache {
    pub(super) fn new(capacity_bytes: usize) -> Self {
        let parts = RwLock::new((0..PARTS).map(|_| Part::default()).collect());
        Self { parts, part_bytes: (capacity_bytes / PARTS).min(u32::MAX as usize) }
    }

    /// Looks each key up as of `snapshot`, and lends what it finds under the cache's lock.
    #[inline]
    pub(super) fn get_each<const N: usize>(
        &self,
        table: TableId,
        keys: &[&[u8]],
        snapshot: Timestamp,
        mut found: impl FnMut(Option<&[u8]>),
    ) {
        let parts = self.parts.read();
        // Short loops over a few keys at a time let their trips to memory overlap.
        for keys in keys.chunks(N) {
            let mut places = [(0, 0); N];
            places.iter_mut().zip(keys).for_each(|(place, key)| *place = split(table.hash(key)));
            let mut entries = [None; N];
            for (entry, &(part, tag)) in entries.iter_mut().zip(&places[..keys.len()]) {
                let Part { slots, bytes, .. } = &parts[part];
                *entry =
                    slots.find(widen(tag), |slot| slot.tag == tag).map(|slot| slot.entry(bytes));
            }
            let touched = entries
                .iter()
                .flatten()
                .map(|(header, _, value)| header[0] ^ value.last().unwrap_or(&0));
            std::hint::black_box(touched.fold(0, |all, byte| all ^ byte));
            for (entry, key) in entries.into_iter().zip(keys) {
                found(entry.and_then(|(header, cached_key, value)| {
                    let (number, written) = header.split_first_chunk()?;
                    let is_visible = Timestamp::from_le_bytes(written.try_into().ok()?) <= snapshot;
                    (is_visible && *number == table.table.to_le_bytes() && cached_key == *key)
                        .then_some(value)
                }));
            }
        }
    }

    /// Adds keys with their timestamps and values, as they were read at `snapshot`. It gives way to
    /// anyone who is using the cache.
    pub(super) fn offer<'v>(
        &self,
        table: TableId,
        snapshot: Timestamp,
        read: impl IntoIterator<Item = (&'v [u8], Timestamp, &'v [u8])>,
    ) {
        let Some(mut parts) = self.parts.try_write() else { return };
        let largest = (self.part_bytes / LEAST_VALUES_PER_PART).min(u16::MAX.into());
        for (key, written, value) in read {
            let ((part, tag), size) =
                (split(table.hash(key)), HEADER_BYTES + key.len() + value.len());
            let Part { slots, bytes, last_write } = &mut parts[part];
            if size > largest || *last_write > snapshot {
                continue;
            }
            if bytes.len() + size + slots.allocation_size() > self.part_bytes {
                bytes.clear();
                slots.clear();
            }
            let (start, key_bytes, value_bytes) =
                (bytes.len() as u32, key.len() as u16, value.len() as u16);
            let slot = slots.entry(widen(tag), |slot| slot.tag == tag, |slot| widen(slot.tag));
            slot.insert(Slot { tag, start, key_bytes, value_bytes });
            for piece in [&table.table.to_le_bytes()[..], &written.to_le_bytes(), key, value] {
                bytes.extend_from_slice(piece);
            }
        }
    }

    /// Must come before the commit at `timestamp` can be seen.
    pub(super) fn forget(&self, hashes: impl Iterator<Item = u64>, timestamp: Timestamp) {
        let mut parts = self.parts.write();
        for (part, tag) in hashes.map(split) {
            parts[part].last_write = timestamp;
            if let Ok(slot) = parts[part].slots.find_entry(widen(tag), |slot| slot.tag == tag) {
                slot.remove();
            }
        }
    }
}

impl Slot {
    /// The header, the key and the value.
    #[inline]
    fn entry(self, bytes: &[u8]) -> (&[u8], &[u8], &[u8]) {
        let (header, rest) = bytes[self.start as usize..].split_at(HEADER_BYTES);
        let (key, rest) = rest.split_at(self.key_bytes.into());
        (header, key, &rest[..self.value_bytes.into()])
    }
}
