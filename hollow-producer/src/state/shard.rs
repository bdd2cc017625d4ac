//! A shard: records packed as in a blob, and read in place.
//!
//! ```text
//! object                          collection
//! vint   each column's width      vint   each column's width, the key's, and for a map the value's
//! words  the entries              vlong  elements or buckets in this state and the one before
//! bytes  each field's heap        words  the entries
//!                                 words  the elements or buckets
//! ```

use std::io::{self, BufRead, Write};
use std::ops::Range;

use super::{Layout, Role};
use crate::encoding::{Bits, Input, Output, mask, unzigzag};
use crate::error::ensure;
use crate::{FieldType, Kind, Ordinal, Schema, Text, Value};

#[derive(Debug)]
pub(crate) struct Shard {
    pub(crate) layout: Layout,
    pub(crate) len: usize,
    pub(crate) entries: Bits,
    /// An object's strings and bytes, by field.
    pub(crate) heaps: Vec<Vec<u8>>,
    pub(crate) elements: Bits,
    /// What a Java consumer must make room for, since it keeps removed records for one delta.
    pub(crate) stated_elements: usize,
}

impl Shard {
    #[inline]
    pub(crate) fn raw(&self, slot: usize, column: usize) -> u64 {
        let column = &self.layout.columns[column];
        self.entries.get(slot * self.layout.entry_bits + column.offset, column.mask)
    }

    /// Where the heap bytes or elements of `slot` start, which is where those before it end.
    #[inline]
    pub(crate) fn start(&self, slot: usize, column: usize) -> usize {
        let null = self.layout.columns[column].null;
        slot.checked_sub(1).map_or(0, |before| (self.raw(before, column) & !null) as usize)
    }

    /// The stored bits of a field that has no heap, unless it is null.
    #[inline(always)]
    pub(crate) fn number(&self, slot: usize, column: usize) -> Option<u64> {
        Some(self.raw(slot, column)).filter(|&raw| raw != self.layout.columns[column].null)
    }

    /// The stored bytes of a field that has a heap, unless it is null.
    #[inline(always)]
    pub(crate) fn bytes(&self, slot: usize, column: usize) -> Option<&[u8]> {
        let end = self.raw(slot, column);
        let is_null = end & self.layout.columns[column].null != 0;
        (!is_null).then(|| &self.heaps[column][self.start(slot, column)..end as usize])
    }

    #[inline(always)]
    pub(crate) fn value(&self, slot: usize, field: usize, field_type: FieldType) -> Value<'_> {
        let value = match field_type {
            FieldType::String => self.bytes(slot, field).map(Text::from_stored).map(Value::String),
            FieldType::Bytes => self.bytes(slot, field).map(Value::Bytes),
            _ => self.number(slot, field).map(|stored| scalar(field_type, stored)),
        };
        value.unwrap_or(Value::Null)
    }

    /// Like [`Self::value`] for many slots, with the column looked up once.
    #[inline(always)]
    pub(crate) fn reader<'a>(
        &'a self,
        field: usize,
        field_type: FieldType,
    ) -> impl Fn(usize) -> Value<'a> {
        let (column, entry_bits) = (self.layout.columns[field], self.layout.entry_bits);
        move |slot| {
            if matches!(field_type, FieldType::String | FieldType::Bytes) {
                return self.value(slot, field, field_type);
            }
            let raw = self.entries.get(slot * entry_bits + column.offset, column.mask);
            if raw == column.null { Value::Null } else { scalar(field_type, raw) }
        }
    }

    /// The indexes of a collection's elements or buckets.
    #[inline]
    pub(crate) fn span(&self, slot: usize) -> Range<usize> {
        self.start(slot, 0)..self.raw(slot, 0) as usize
    }

    /// An element, or a map's key and value. An empty bucket has none.
    #[inline]
    pub(crate) fn element(&self, index: usize) -> Option<(Ordinal, Ordinal)> {
        let Layout { key_width, value_width, .. } = self.layout;
        let both =
            self.elements.get(index * self.layout.element_bits(), mask(key_width + value_width));
        let key = both & mask(key_width);
        (Some(key) != self.layout.empty_key())
            .then_some((key as Ordinal, (both >> key_width) as Ordinal))
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let heaps: usize = self.heaps.iter().map(Vec::len).sum();
        (self.entries.capacity() + self.elements.capacity()) / 8 + heaps
    }

    pub(crate) fn read(input: &mut impl BufRead, schema: &Schema, len: usize) -> io::Result<Self> {
        let (kind, roles) = (schema.kind(), Role::all(schema));
        let mut width = |allowed: Range<usize>| {
            let width = input.count()?;
            ensure!(allowed.contains(&width), "type {} has a width of {width} bits", schema.name());
            Ok(width as u32)
        };
        let mut columns = Vec::new();
        for role in roles {
            let allowed = match role.fixed_width() {
                _ if len == 0 => 0..65,
                Some(fixed) => fixed as usize..fixed as usize + 1,
                None => usize::from(matches!(role, Role::Heap | Role::End))..65,
            };
            columns.push((role, width(allowed)?));
        }
        let key_width = if kind == Kind::Object { 0 } else { width(1..33)? };
        let value_width = if kind == Kind::Map { width(0..33)? } else { 0 };
        let layout = Layout::new(kind, columns, key_width, value_width);

        let stated_elements = if kind == Kind::Object { 0 } else { input.vlong()? as usize };
        let entries = Bits::from_words(input.words()?);
        let (heaps, elements) = match kind {
            Kind::Object => {
                (input.repeat(layout.columns.len(), Input::sized_bytes)?, Bits::zeroed(0))
            }
            _ => (Vec::new(), Bits::from_words(input.words()?)),
        };
        let shard = Self { layout, len, entries, heaps, elements, stated_elements };
        ensure!(shard.is_sound(), "the records of type {} do not fit their space", schema.name());
        Ok(shard)
    }

    /// Whether every offset rises and stays in bounds, which lets reads go without checks of their own.
    fn is_sound(&self) -> bool {
        let rises_to = |column: usize, limit: usize| {
            let ends = (1..=self.len).map(|next| self.start(next, column));
            ends.chain([limit]).is_sorted()
        };
        self.len * self.layout.entry_bits <= self.entries.capacity()
            && self.layout.columns.iter().enumerate().all(|(index, column)| match column.role {
                Role::Heap => rises_to(index, self.heaps[index].len()),
                Role::End => rises_to(index, self.elements.capacity() / self.layout.element_bits()),
                Role::Size => {
                    (0..self.len).all(|slot| self.raw(slot, index) <= self.span(slot).len() as u64)
                }
                _ => true,
            })
    }

    pub(crate) fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let Layout { kind, columns, key_width, value_width, .. } = &self.layout;
        columns.iter().try_for_each(|column| output.vlong(column.width.into()))?;
        if *kind == Kind::Object {
            output.words(self.entries.words())?;
            return self.heaps.iter().try_for_each(|heap| output.sized_bytes(heap));
        }
        output.vlong((*key_width).into())?;
        if *kind == Kind::Map {
            output.vlong((*value_width).into())?;
        }
        output.count(self.stated_elements)?;
        output.words(self.entries.words())?;
        output.words(self.elements.words())
    }
}

/// The value of a field that has no heap, from its stored bits.
#[inline(always)]
pub(crate) fn scalar(field_type: FieldType, stored: u64) -> Value<'static> {
    match field_type {
        FieldType::Int => Value::Int(unzigzag(stored) as i32),
        FieldType::Long => Value::Long(unzigzag(stored)),
        FieldType::Boolean => Value::Boolean(stored == 1),
        FieldType::Float => Value::Float(f32::from_bits(stored as u32)),
        FieldType::Double => Value::Double(f64::from_bits(stored)),
        FieldType::Reference => Value::Reference(stored as Ordinal),
        FieldType::String | FieldType::Bytes => Value::Null,
    }
}
