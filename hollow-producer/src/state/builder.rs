//! Building a shard, slot by slot in ascending order.

use std::ops::Range;

use super::{Layout, Role, Shard};
use crate::encoding::{Bits, mask};
use crate::{Kind, Ordinal};

/// Entries converted a column at a time: few enough to stay in the cache.
const BATCH: usize = 1024;

pub(crate) struct ShardBuilder {
    shard: Shard,
    /// The columns that hold running offsets, which even a hole repeats.
    offset_columns: Vec<usize>,
    next: usize,
    elements: usize,
}

impl ShardBuilder {
    pub(crate) fn new(layout: Layout, len: usize) -> Self {
        let columns = &layout.columns;
        let offset_columns = (0..columns.len())
            .filter(|&i| matches!(columns[i].role, Role::Heap | Role::End))
            .collect();
        let heaps = vec![Vec::new(); if layout.kind == Kind::Object { columns.len() } else { 0 }];
        let (entries, elements) = (Bits::zeroed(len * layout.entry_bits), Bits::zeroed(0));
        let shard = Shard { layout, len, entries, heaps, elements, stated_elements: 0 };
        Self { shard, offset_columns, next: 0, elements: 0 }
    }

    /// Leaves holes up to `slot`.
    #[inline]
    pub(crate) fn skip_to(&mut self, slot: usize) {
        let Shard { layout, entries, heaps, .. } = &mut self.shard;
        for &column in &self.offset_columns {
            let running = heaps.get(column).map_or(self.elements, Vec::len) as u64;
            for hole in self.next..slot {
                entries.xor(hole * layout.entry_bits + layout.columns[column].offset, running);
            }
        }
        self.next = slot;
    }

    /// Appends an object. `field` returns a column's bits, having added to its heap if it has one.
    #[inline]
    pub(crate) fn push_object(&mut self, mut field: impl FnMut(usize, u64, &mut Vec<u8>) -> u64) {
        let Shard { layout, entries, heaps, .. } = &mut self.shard;
        // Narrow fields gather in a register, so that the entries are touched once a word.
        let (mut at, mut gathered, mut used) = (self.next * layout.entry_bits, 0u64, 0);
        for (index, (column, heap)) in layout.columns.iter().zip(heaps).enumerate() {
            if used + column.width > u64::BITS {
                entries.xor(at, gathered);
                (at, gathered, used) = (at + used as usize, 0, 0);
            }
            gathered |= (field(index, column.null, heap) & column.mask).wrapping_shl(used);
            used += column.width;
        }
        entries.xor(at, gathered);
        self.next += 1;
    }

    /// Appends a collection of `size` from its elements or buckets.
    pub(crate) fn push_collection(
        &mut self,
        size: usize,
        elements: impl ExactSizeIterator<Item = Option<(Ordinal, Ordinal)>>,
    ) {
        self.push_elements(elements);
        let Shard { layout, entries, .. } = &mut self.shard;
        for (column, value) in layout.columns.iter().zip([self.elements, size]) {
            entries.xor(self.next * layout.entry_bits + column.offset, value as u64);
        }
        self.next += 1;
    }

    fn push_elements(&mut self, pairs: impl ExactSizeIterator<Item = Option<(Ordinal, Ordinal)>>) {
        let Shard { layout, elements, .. } = &mut self.shard;
        let (bits, empty) = (layout.element_bits(), mask(layout.key_width));
        elements.resize((self.elements + pairs.len()) * bits);
        for pair in pairs {
            let both = |(key, value)| u64::from(value) << layout.key_width | u64::from(key);
            elements.xor(self.elements * bits, pair.map_or(empty, both));
            self.elements += 1;
        }
    }

    /// Appends a run of another shard's slots, none of whose widths may be greater than ours.
    /// `positions` gives each column's place there, if it has one.
    pub(crate) fn copy(&mut self, source: &Shard, positions: &[Option<usize>], run: Range<usize>) {
        let in_order = positions.iter().enumerate().all(|(index, &from)| from == Some(index));
        if in_order && source.layout.columns == self.shard.layout.columns {
            let bits = source.layout.entry_bits;
            self.shard.entries.copy(
                self.next * bits,
                &source.entries,
                run.start * bits..run.end * bits,
            );
            for index in 0..self.offset_columns.len() {
                let column = self.offset_columns[index];
                self.copy_column(column, source, Some(column), run.clone());
            }
            self.next += run.len();
            return;
        }
        for start in run.clone().step_by(BATCH) {
            let batch = start..run.end.min(start + BATCH);
            for (column, &from) in positions.iter().enumerate() {
                self.copy_column(column, source, from, batch.clone());
            }
            self.next += batch.len();
        }
    }

    fn copy_column(
        &mut self,
        index: usize,
        source: &Shard,
        from: Option<usize>,
        run: Range<usize>,
    ) {
        let to = self.shard.layout.columns[index];
        let running = self.shard.heaps.get(index).map_or(self.elements, Vec::len) as u64;
        let Some(from) = from else { return self.fill(index, run, |_| to.null | running) };
        let null = source.layout.columns[from].null;
        if !matches!(to.role, Role::Heap | Role::End) {
            let convert = |raw| if raw == null { to.null } else { raw };
            return self.fill(index, run, |slot| convert(source.raw(slot, from)));
        }
        let span = source.start(run.start, from)..source.start(run.end, from);
        self.fill(index, run, |slot| {
            let raw = source.raw(slot, from);
            ((raw & !null) - span.start as u64 + running)
                | if raw & null == 0 { 0 } else { to.null }
        });
        let Shard { layout, heaps, elements, .. } = &mut self.shard;
        let widths = |layout: &Layout| (layout.key_width, layout.value_width);
        if to.role == Role::Heap {
            heaps[index].extend_from_slice(&source.heaps[from][span]);
        } else if widths(layout) == widths(&source.layout) {
            let (bits, at) = (layout.element_bits(), self.elements);
            self.elements += span.len();
            elements.resize(self.elements * bits);
            elements.copy(at * bits, &source.elements, span.start * bits..span.end * bits);
        } else {
            self.push_elements(span.map(|element| source.element(element)));
        }
    }

    #[inline]
    fn fill(&mut self, column: usize, run: Range<usize>, value: impl Fn(usize) -> u64) {
        let Shard { layout, entries, .. } = &mut self.shard;
        let column = &layout.columns[column];
        for (slot, from) in (self.next..).zip(run) {
            entries.set(slot * layout.entry_bits + column.offset, column.mask, value(from));
        }
    }

    pub(crate) fn finish(mut self) -> Shard {
        self.skip_to(self.shard.len);
        self.shard.heaps.iter_mut().for_each(Vec::shrink_to_fit);
        self.shard.elements.shrink_to_fit();
        self.shard
    }
}
