//! Where each value lies in a shard's entries. All four kinds of type share one description.
//!
//! An object's entry has a column for each field. A list's has one, the index at which its
//! elements end. A set's or map's has that and its size.

use crate::encoding::mask;
use crate::{FieldType, Kind, Schema};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A zigzag integer or an ordinal.
    Number,
    Boolean,
    Float,
    Double,
    /// The offset at which a value ends in the field's heap, under a top bit that means null.
    Heap,
    /// The index at which a collection's elements or buckets end.
    End,
    /// How many of those buckets are filled.
    Size,
}

impl Role {
    pub(crate) fn of(field_type: FieldType) -> Self {
        match field_type {
            FieldType::Int | FieldType::Long | FieldType::Reference => Self::Number,
            FieldType::Boolean => Self::Boolean,
            FieldType::Float => Self::Float,
            FieldType::Double => Self::Double,
            FieldType::String | FieldType::Bytes => Self::Heap,
        }
    }

    pub(crate) fn all(schema: &Schema) -> Vec<Self> {
        match schema.kind() {
            Kind::Object => {
                schema.fields().iter().map(|field| Self::of(field.field_type)).collect()
            }
            Kind::List => vec![Self::End],
            Kind::Set | Kind::Map => vec![Self::End, Self::Size],
        }
    }

    /// The place of each column in a shard of the same schema.
    pub(crate) fn in_order(schema: &Schema) -> Vec<Option<usize>> {
        (0..Self::all(schema).len()).map(Some).collect()
    }

    /// The width that the format fixes for this role, if any.
    pub(crate) fn fixed_width(self) -> Option<u32> {
        match self {
            Self::Boolean => Some(2),
            Self::Float => Some(32),
            Self::Double => Some(64),
            Self::Number | Self::Heap | Self::End | Self::Size => None,
        }
    }

    /// The bits that mean null in a column with that mask.
    #[inline]
    pub(crate) fn null(self, mask: u64) -> u64 {
        match self {
            Self::Number | Self::Boolean => mask,
            Self::Float => 0x7fc0_0001,
            Self::Double => 0x7ff8_0000_0000_0001,
            Self::Heap => mask ^ mask >> 1,
            Self::End | Self::Size => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column {
    pub(crate) role: Role,
    pub(crate) width: u32,
    pub(crate) offset: usize,
    pub(crate) mask: u64,
    pub(crate) null: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(crate) kind: Kind,
    pub(crate) columns: Vec<Column>,
    pub(crate) entry_bits: usize,
    /// The width of a collection's element or key.
    pub(crate) key_width: u32,
    /// The width of a map's value.
    pub(crate) value_width: u32,
}

impl Layout {
    pub(crate) fn new(
        kind: Kind,
        columns: impl IntoIterator<Item = (Role, u32)>,
        key_width: u32,
        value_width: u32,
    ) -> Self {
        let mut entry_bits = 0;
        let place = |(role, width): (Role, u32)| {
            let (offset, mask) = (entry_bits, mask(width));
            entry_bits += width as usize;
            Column { role, width, offset, mask, null: role.null(mask) }
        };
        let columns = columns.into_iter().map(place).collect();
        Self { kind, columns, entry_bits, key_width, value_width }
    }

    #[inline]
    pub(crate) fn element_bits(&self) -> usize {
        (self.key_width + self.value_width) as usize
    }

    /// The key that marks an empty bucket. Lists have none.
    #[inline]
    pub(crate) fn empty_key(&self) -> Option<u64> {
        (self.kind != Kind::List).then(|| mask(self.key_width))
    }
}
