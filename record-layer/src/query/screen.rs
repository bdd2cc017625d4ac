//! Rules most records out without walking their fields.
//!
//! Protobuf has no way to the tenth field but through the nine before it. Searching for the field's
//! tag is several times quicker. A match may be a chance byte of another field, so it proves
//! nothing; but if no match is followed by an accepted value, the record cannot have one.

use crate::key_set::KeySet;
use crate::proto::wire::{self, Raw};
use crate::proto::{FieldPath, FieldShape};

/// Below this number, or above this size, walking is as quick.
const LEAST_FIELD_NUMBER: u32 = 6;
const MOST_RECORD_BYTES: usize = 1024;

#[derive(Clone, Debug)]
pub(super) struct Screen {
    field: FieldShape,
    /// The first byte of the field's tag. A stored tag has its shortest form.
    first_byte: u8,
}

impl Screen {
    /// `None` where it would not pay, and where a record without the field passes the test.
    pub(super) fn new(path: &FieldPath, values: &KeySet) -> Option<Self> {
        let [field] = path.steps[..] else { return None };
        let mut bytes = Vec::new();
        path.pack(Raw::Bytes(&[]), &mut bytes);
        if field.number < LEAST_FIELD_NUMBER || values.contains(&bytes) {
            return None;
        }
        bytes.clear();
        wire::put(field.number, field.wire_type, Raw::Number(0), &mut bytes);
        Some(Self { field, first_byte: bytes[0] })
    }

    #[inline]
    pub(super) fn may_pass(&self, record: &[u8], values: &KeySet, scratch: &mut Vec<u8>) -> bool {
        let FieldShape { number, wire_type, .. } = self.field;
        let passes = |at: usize| {
            let mut rest = &record[at..];
            wire::take_tag(&mut rest) == Some((number, wire_type))
                && wire::take_value(wire_type, &mut rest).is_some_and(|value| {
                    scratch.clear();
                    self.field.pack(Some(value), scratch);
                    values.contains(scratch)
                })
        };
        record.len() > MOST_RECORD_BYTES || memchr::memchr_iter(self.first_byte, record).any(passes)
    }
}
