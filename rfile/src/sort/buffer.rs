//! Entries held in memory until they are sorted and written as a run.

use crate::KeyRef;
use crate::bytes::leading_word;
use crate::format::{Input, Output};

/// Rows that agree for longer than this are left to whole-key comparisons.
const MAX_WORD_DEPTH_BYTES: usize = 128;

/// So few entries stay in the processor's cache while their whole keys are compared.
const FEW_ENTRIES: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Slot {
    /// Eight bytes of the row, so that most comparisons need not fetch the entry.
    word: u64,
    offset: usize,
}

#[derive(Debug, Default)]
pub(super) struct Buffer {
    entries: Vec<u8>,
    /// By the group's number, with the default group under `None`, in front.
    slots: Vec<Vec<Slot>>,
    pub memory_bytes: usize,
}

impl Buffer {
    /// `group` is the number of a named group.
    pub(super) fn push(&mut self, group: Option<usize>, key: KeyRef<'_>, value: &[u8]) {
        let (list, offset) = (list_of(group), self.entries.len());
        if self.slots.len() <= list {
            self.slots.resize(list + 1, Vec::new());
        }
        self.slots[list].push(Slot { word: 0, offset });
        self.entries.put_full_key(key);
        self.entries.put_length(value.len());
        self.entries.extend_from_slice(value);
        self.memory_bytes += self.entries.len() - offset + size_of::<Slot>();
    }

    /// A group's entries in key order, and equal keys in the order in which they came.
    pub(super) fn sorted(
        &mut self,
        group: Option<usize>,
    ) -> impl Iterator<Item = (KeyRef<'_>, &[u8])> {
        let slots = self.slots.get_mut(list_of(group)).map_or(&mut [][..], Vec::as_mut_slice);
        sort(&self.entries, slots, 0);
        slots.iter().map(|slot| {
            let (key, mut rest) = key_at(&self.entries, slot);
            (key, rest.sized_bytes().expect("the buffer encoded the value"))
        })
    }
}

fn list_of(group: Option<usize>) -> usize {
    group.map_or(0, |number| number + 1)
}

#[inline(always)]
fn key_at<'a>(entries: &'a [u8], slot: &Slot) -> (KeyRef<'a>, Input<'a>) {
    let mut input = Input::new(&entries[slot.offset..]);
    (input.full_key().expect("the buffer encoded the key"), input)
}

/// Sorts entries whose rows agree in their first `depth` bytes, eight more bytes at a time.
fn sort(entries: &[u8], slots: &mut [Slot], depth: usize) {
    let mut rows_go_on = false;
    if slots.len() > FEW_ENTRIES && depth < MAX_WORD_DEPTH_BYTES {
        for slot in &mut *slots {
            let rest = key_at(entries, slot).0.row.get(depth..).unwrap_or_default();
            slot.word = leading_word(rest);
            rows_go_on |= !rest.is_empty();
        }
    }
    if rows_go_on {
        slots.sort_unstable_by_key(|slot| slot.word);
        slots.chunk_by_mut(|a, b| a.word == b.word).for_each(|tied| sort(entries, tied, depth + 8));
    } else {
        slots.sort_unstable_by_key(|slot| (key_at(entries, slot).0, slot.offset));
    }
}
