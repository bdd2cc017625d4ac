//! Entries of a data block, each stored as its difference from the one before.
//!
//! ```text
//! flags       bits 0-4: row, family, qualifier, visibility, timestamp are unchanged
//!             bit 5: delete marker; bit 7: a second flag byte follows
//! flags       bits 0-3: that field starts with a prefix of its last value
//!             bit 4: the timestamp is a wrapping difference
//! each field  unless unchanged: [prefix length], length of the rest, the rest
//! timestamp   unless unchanged
//! value       32-bit length, bytes
//! ```

use std::cmp::Ordering;

use super::{Input, Output};
use crate::KeyRef;
use crate::bytes::{Field, compare_after, shared_prefix};
use crate::error::{Parsed, ensure};

pub(crate) const ROW: u8 = 0x01;
pub(crate) const FAMILY: u8 = 0x02;
pub(crate) const QUALIFIER: u8 = 0x04;
pub(crate) const VISIBILITY: u8 = 0x08;
const TIMESTAMP: u8 = 0x10;
const DELETED: u8 = 0x20;
const SECOND_FLAGS: u8 = 0x80;

/// A shorter prefix would not pay for its length.
const MIN_PREFIX_BYTES: usize = 2;

/// The key of the entry that was last encoded or decoded.
#[derive(Clone, Debug)]
pub(crate) struct RunningKey {
    pub fields: [Field; 4],
    pub timestamp: i64,
    pub deleted: bool,
}

impl Default for RunningKey {
    fn default() -> Self {
        Self { fields: Default::default(), timestamp: i64::MAX, deleted: false }
    }
}

/// How a key relates to the one before it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    shared: [usize; 4],
    /// The fields that are unchanged, as flags.
    pub same: u8,
    /// The new key compared with the old.
    pub order: Ordering,
}

impl RunningKey {
    #[inline(always)]
    pub(crate) fn get(&self) -> KeyRef<'_> {
        let [row, family, qualifier, visibility] = &self.fields;
        let fields = [row.get(), family.get(), qualifier.get(), visibility.get()];
        KeyRef::from_fields(fields, self.timestamp, self.deleted)
    }

    #[inline(always)]
    pub(crate) fn difference(&self, key: &KeyRef<'_>) -> Difference {
        let mut found = Difference { shared: [0; 4], same: 0, order: Ordering::Equal };
        let previous = self.get();
        found.add_field(0, previous.row, key.row);
        found.add_field(1, previous.family, key.family);
        found.add_field(2, previous.qualifier, key.qualifier);
        found.add_field(3, previous.visibility, key.visibility);
        found.order = found.order.then_with(|| key.cmp_version(&previous));
        found
    }

    /// Appends an entry that leans on this key, and becomes its key.
    #[inline(always)]
    pub(crate) fn encode(&mut self, out: &mut Vec<u8>, key: &KeyRef<'_>, difference: &Difference) {
        let (mut same, mut relative) = (difference.same, 0);
        for (field, &shared) in difference.shared.iter().enumerate() {
            relative |= u8::from(shared >= MIN_PREFIX_BYTES) << field;
        }
        relative &= !same;
        let elapsed = key.timestamp.wrapping_sub(self.timestamp);
        if elapsed == 0 {
            same |= TIMESTAMP;
        } else if elapsed.unsigned_abs() < key.timestamp.unsigned_abs() / 2 {
            relative |= TIMESTAMP;
        }
        let flags = same | if key.deleted { DELETED } else { 0 };
        match relative {
            0 => out.push(flags),
            _ => out.extend_from_slice(&[flags | SECOND_FLAGS, relative]),
        }
        for (index, bytes) in key.fields().into_iter().enumerate() {
            if same & 1 << index == 0 {
                let mut keep = 0;
                if relative & 1 << index != 0 {
                    keep = difference.shared[index];
                    out.put_key_varint(keep as i64);
                }
                let tail = &bytes[keep..];
                out.put_key_varint(tail.len() as i64);
                out.extend_from_slice(tail);
                self.fields[index].replace_tail(keep, tail, tail.len());
            }
        }
        if same & TIMESTAMP == 0 {
            out.put_key_varint(if relative & TIMESTAMP == 0 { key.timestamp } else { elapsed });
        }
        (self.timestamp, self.deleted) = (key.timestamp, key.deleted);
    }

    /// Appends a key that leans on no other, and becomes it.
    pub(crate) fn encode_whole(&mut self, out: &mut Vec<u8>, key: &KeyRef<'_>) {
        out.push(if key.deleted { DELETED } else { 0 });
        for (field, bytes) in self.fields.iter_mut().zip(key.fields()) {
            out.put_key_varint(bytes.len() as i64);
            out.extend_from_slice(bytes);
            field.replace_tail(0, bytes, bytes.len());
        }
        out.put_key_varint(key.timestamp);
        (self.timestamp, self.deleted) = (key.timestamp, key.deleted);
    }

    /// Becomes the key at the front of `input`, and returns the flags of the fields that the entry
    /// calls unchanged. `on_change` gets a field's number, its old value and how much of it stays.
    #[inline(always)]
    pub(crate) fn decode(
        &mut self,
        input: &mut Input<'_>,
        mut on_change: impl FnMut(usize, &[u8], usize),
    ) -> Parsed<u8> {
        let same = input.u8()?;
        let relative = if same & SECOND_FLAGS == 0 { 0 } else { input.u8()? };
        self.decode_field::<0>(input, same, relative, &mut on_change)?;
        self.decode_field::<1>(input, same, relative, &mut on_change)?;
        self.decode_field::<2>(input, same, relative, &mut on_change)?;
        self.decode_field::<3>(input, same, relative, &mut on_change)?;
        if same & TIMESTAMP == 0 {
            let base = if relative & TIMESTAMP == 0 { 0 } else { self.timestamp };
            self.timestamp = base.wrapping_add(input.key_varint()?);
        }
        self.deleted = same & DELETED != 0;
        Ok(same)
    }

    #[inline(always)]
    fn decode_field<const INDEX: usize>(
        &mut self,
        input: &mut Input<'_>,
        same: u8,
        relative: u8,
        on_change: &mut impl FnMut(usize, &[u8], usize),
    ) -> Parsed<()> {
        if same & 1 << INDEX != 0 {
            return Ok(());
        }
        let field = &mut self.fields[INDEX];
        let keep = if relative & 1 << INDEX == 0 { 0 } else { input.key_length()? };
        ensure(keep <= field.get().len(), "a key shares more bytes than the one before has")?;
        let count = input.key_length()?;
        let source = input.rest();
        input.bytes(count)?;
        on_change(INDEX, field.get(), keep);
        field.replace_tail(keep, source, count);
        Ok(())
    }
}

impl Difference {
    #[inline(always)]
    fn add_field(&mut self, index: usize, previous: &[u8], next: &[u8]) {
        let shared = shared_prefix(previous, next);
        let order = compare_after(next, previous, shared);
        self.shared[index] = shared;
        self.same |= u8::from(order.is_eq()) << index;
        self.order = self.order.then(order);
    }
}

/// Borrows the key at the front of `entry`, which must lean on no other.
#[inline(always)]
pub(crate) fn whole_key(entry: &[u8]) -> Parsed<KeyRef<'_>> {
    let mut input = Input::new(entry);
    let flags = input.u8()?;
    ensure_whole(flags)?;
    let mut field = || input.key_length().and_then(|length| input.bytes(length));
    let fields = [field()?, field()?, field()?, field()?];
    Ok(KeyRef::from_fields(fields, input.key_varint()?, flags & DELETED != 0))
}

#[inline(always)]
pub(crate) fn ensure_whole(flags: u8) -> Parsed<()> {
    let relative = ROW | FAMILY | QUALIFIER | VISIBILITY | TIMESTAMP | SECOND_FLAGS;
    ensure(flags & relative == 0, "an entry refers to a previous key where there is none")
}
