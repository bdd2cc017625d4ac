//! Rows: records as bytes that are equal exactly when the records are.
//!
//! An object's row is its fields in order, little-endian: 8 bytes for a `LONG` or `DOUBLE` and 4
//! for the rest, holding what a blob would, with all ones for null. A string or bytes field holds
//! its length, and the bytes follow it. A collection's row is its ordinals, 4 bytes each, in pairs
//! for a map, and sorted unless it is a list.

use smallvec::SmallVec;

use crate::encoding::zigzag;
use crate::state::{Shard, scalar};
use crate::{FieldType, Kind, Ordinal, Schema, Text, Value};

const NULL: u64 = u64::MAX;

/// The longest string or bytes value, as stored. Java holds one in an array.
const VALUE_LIMIT: usize = i32::MAX as usize;

#[inline(always)]
fn is_wide(field_type: FieldType) -> bool {
    matches!(field_type, FieldType::Long | FieldType::Double)
}

#[inline(always)]
pub(super) fn has_heap(field_type: FieldType) -> bool {
    matches!(field_type, FieldType::String | FieldType::Bytes)
}

/// Appends a value, which must be null or of that type. The error says why it cannot be stored.
#[inline(always)]
pub(super) fn put(
    row: &mut Vec<u8>,
    field_type: FieldType,
    value: Value,
) -> Result<(), &'static str> {
    let stored = match value {
        Value::Null => NULL,
        Value::Int(i32::MIN) | Value::Long(i64::MIN) => {
            return Err("is the lowest number of its type, which Hollow reads as null");
        }
        Value::Int(int) => zigzag(int.into()),
        Value::Long(long) => zigzag(long),
        Value::Boolean(boolean) => boolean.into(),
        // One NaN means null, so all become the usual one, as in Java.
        Value::Float(float) => (if float.is_nan() { 0x7fc0_0000 } else { float.to_bits() }).into(),
        Value::Double(double) if double.is_nan() => 0x7ff8 << 48,
        Value::Double(double) => double.to_bits(),
        Value::Reference(ordinal) => ordinal.into(),
        Value::String(text) => return put_bytes(row, &text.stored()),
        Value::Bytes(bytes) => return put_bytes(row, bytes),
    };
    if is_wide(field_type) {
        row.extend_from_slice(&stored.to_le_bytes());
    } else {
        row.extend_from_slice(&(stored as u32).to_le_bytes());
    }
    Ok(())
}

#[inline]
fn put_bytes(row: &mut Vec<u8>, bytes: &[u8]) -> Result<(), &'static str> {
    if bytes.len() > VALUE_LIMIT {
        return Err("is longer than 2 GiB");
    }
    row.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    row.extend_from_slice(bytes);
    Ok(())
}

/// Reads an object's row, field by field.
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> [u8; N] {
        let (first, rest) = self.0.split_first_chunk().expect("a row fits its schema");
        self.0 = rest;
        *first
    }

    /// The stored number, or the length of a string or bytes field, which [`Self::bytes`] then takes.
    #[inline(always)]
    pub(super) fn number(&mut self, field_type: FieldType) -> Option<u64> {
        if is_wide(field_type) {
            Some(u64::from_le_bytes(self.take())).filter(|&stored| stored != NULL)
        } else {
            let stored = u32::from_le_bytes(self.take());
            (stored != NULL as u32).then_some(stored.into())
        }
    }

    #[inline(always)]
    pub(super) fn bytes(&mut self, len: u64) -> &'a [u8] {
        self.0.split_off(..len as usize).expect("a row fits its schema")
    }

    #[inline]
    pub(super) fn value(&mut self, field_type: FieldType) -> Value<'a> {
        self.number(field_type).map_or(Value::Null, |stored| match field_type {
            FieldType::String => Value::String(Text::from_stored(self.bytes(stored))),
            FieldType::Bytes => Value::Bytes(self.bytes(stored)),
            _ => scalar(field_type, stored),
        })
    }
}

/// The values in an object's row.
pub(super) fn values<'a>(schema: &Schema, row: &'a [u8]) -> impl Iterator<Item = Value<'a>> {
    let mut fields = Fields(row);
    schema.fields().iter().map(move |field| fields.value(field.field_type))
}

/// The ordinals in a collection's row. The second of each pair is a map's value, or 0.
#[inline]
pub(super) fn pairs(kind: Kind, row: &[u8]) -> impl ExactSizeIterator<Item = (Ordinal, Ordinal)> {
    let ordinals = row.as_chunks().0.chunks_exact(if kind == Kind::Map { 2 } else { 1 });
    let read = |bytes: &[u8; 4]| Ordinal::from_le_bytes(*bytes);
    ordinals.map(move |pair| (read(&pair[0]), pair.get(1).map_or(0, read)))
}

/// Sorts the row of a set or map, which starts at `start`, and drops what it holds twice.
pub(super) fn sort(kind: Kind, row: &mut Vec<u8>, start: usize) -> Result<(), &'static str> {
    let mut sorted: SmallVec<[_; 16]> = pairs(kind, &row[start..]).collect();
    sorted.sort_unstable();
    sorted.dedup();
    if sorted.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        return Err("it has two values for one key");
    }
    row.truncate(start);
    spell_pairs(kind, sorted, |bytes| row.extend_from_slice(bytes));
    Ok(())
}

#[inline]
fn spell_pairs(
    kind: Kind,
    pairs: impl IntoIterator<Item = (Ordinal, Ordinal)>,
    mut emit: impl FnMut(&[u8]),
) {
    for (key, value) in pairs {
        emit(&key.to_le_bytes());
        if kind == Kind::Map {
            emit(&value.to_le_bytes());
        }
    }
}

/// A record in a shard, seen through a schema that may be newer than the shard's.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub(super) schema: &'a Schema,
    /// Where the shard has each column, if it does.
    pub(super) positions: &'a [Option<usize>],
    pub(super) shard: &'a Shard,
    pub(super) slot: usize,
}

impl Stored<'_> {
    /// Appends the record's row.
    pub(super) fn append_to(self, row: &mut Vec<u8>) {
        self.spell(|bytes| row.extend_from_slice(bytes));
    }

    #[inline]
    pub(super) fn equals(self, row: &[u8]) -> bool {
        let mut rest = Some(row);
        self.spell(|bytes| rest = rest.and_then(|rest| rest.strip_prefix(bytes)));
        rest.is_some_and(<[u8]>::is_empty)
    }

    #[inline(always)]
    fn spell(self, mut emit: impl FnMut(&[u8])) {
        let Self { schema, positions, shard, slot } = self;
        let kind = schema.kind();
        if kind != Kind::Object {
            let elements = shard.span(slot).filter_map(|index| shard.element(index));
            if kind == Kind::List {
                return spell_pairs(kind, elements, emit);
            }
            let mut sorted: SmallVec<[_; 16]> = elements.collect();
            sorted.sort_unstable();
            return spell_pairs(kind, sorted, emit);
        }
        for (field, &position) in schema.fields().iter().zip(positions) {
            if has_heap(field.field_type) {
                let bytes = position.and_then(|column| shard.bytes(slot, column));
                emit(&bytes.map_or(NULL as u32, |bytes| bytes.len() as u32).to_le_bytes());
                emit(bytes.unwrap_or_default());
                continue;
            }
            let stored = position.and_then(|column| shard.number(slot, column)).unwrap_or(NULL);
            if is_wide(field.field_type) {
                emit(&stored.to_le_bytes());
            } else {
                emit(&(stored as u32).to_le_bytes());
            }
        }
    }
}
