//! What the hot paths need to know of a descriptor, in flat tables.

use prost_reflect::{DescriptorPool, FieldDescriptor, MessageDescriptor};
pub(crate) use prost_types::field_descriptor_proto::Type as Kind;

use super::wire::{self, Raw};
use crate::Element;
use crate::tuple::pack;

/// One field of a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct FieldShape {
    pub(crate) number: u32,
    pub(crate) kind: Kind,
    /// The wire type of one value, also where a list is packed.
    pub(crate) wire_type: u8,
    pub(crate) repeated: bool,
    pub(crate) has_presence: bool,
}

impl FieldShape {
    pub(crate) fn of(field: &FieldDescriptor) -> Self {
        Self {
            number: field.number(),
            kind: field.field_descriptor_proto().r#type(),
            wire_type: field.kind().wire_type() as u8,
            repeated: field.is_list() || field.is_map(),
            has_presence: field.supports_presence(),
        }
    }

    /// This field's value in `message`. Only a field that tracks presence can lack one.
    #[inline]
    pub(crate) fn value_in<'a>(&self, message: &'a [u8]) -> Option<Raw<'a>> {
        wire::find(message, self.number).or((!self.has_presence).then_some(Raw::Number(0)))
    }

    /// The elements of this repeated field in `message`.
    pub(crate) fn elements_in<'a>(self, message: &'a [u8]) -> impl Iterator<Item = Raw<'a>> {
        wire::fields(message)
            .skip_while(move |&(number, ..)| number < self.number)
            .take_while(move |&(number, ..)| number == self.number)
            .flat_map(move |(.., value)| wire::unpacked(value, self.wire_type))
    }

    /// The integer that `bits` stand for in this field.
    #[inline]
    pub(crate) fn integer(&self, bits: u64) -> i128 {
        match self.kind {
            Kind::Uint32 | Kind::Uint64 | Kind::Fixed32 | Kind::Fixed64 => bits.into(),
            Kind::Sint32 | Kind::Sint64 => ((bits >> 1) as i64 ^ -((bits & 1) as i64)).into(),
            Kind::Sfixed32 => (bits as i32).into(),
            _ => (bits as i64).into(),
        }
    }

    pub(crate) fn is_integer(&self) -> bool {
        use Kind::*;
        !matches!(self.kind, Double | Float | Bool | String | Bytes | Message | Group)
    }

    /// Appends a value as a tuple element. A message stands for "not null".
    ///
    /// Numbers that are equal pack alike: -0.0 as 0.0, and every NaN as the one above infinity.
    #[inline(always)]
    pub(crate) fn pack(&self, value: Option<Raw<'_>>, out: &mut Vec<u8>) {
        let Some(value) = value else { return out.push(pack::NULL) };
        match self.kind {
            Kind::String => pack::escaped(pack::STRING, value.bytes(), out),
            Kind::Bytes => pack::escaped(pack::BYTES, value.bytes(), out),
            Kind::Bool => pack::boolean(value.number() != 0, out),
            Kind::Message | Kind::Group => pack::boolean(true, out),
            Kind::Float => {
                let float = f32::from_bits(value.number() as u32);
                pack::float(if float.is_nan() { f32::NAN } else { float + 0.0 }, out);
            }
            Kind::Double => {
                let double = f64::from_bits(value.number());
                pack::double(if double.is_nan() { f64::NAN } else { double + 0.0 }, out);
            }
            _ => pack::int(self.integer(value.number()), out),
        }
    }

    /// The wire value that [`pack`](Self::pack) turned into `element`.
    pub(crate) fn raw<'a>(&self, element: &'a Element) -> Option<Raw<'a>> {
        Some(match *element {
            Element::String(ref text) => Raw::Bytes(text.as_bytes()),
            Element::Bytes(ref bytes) => Raw::Bytes(bytes),
            Element::Bool(value) => Raw::Number(value.into()),
            Element::Float(value) => Raw::Number(value.to_bits().into()),
            Element::Double(value) => Raw::Number(value.to_bits()),
            Element::Int(value) if matches!(self.kind, Kind::Sint32 | Kind::Sint64) => {
                Raw::Number((value << 1 ^ value >> 63) as u64)
            }
            Element::Int(value) => Raw::Number(value as u64),
            _ => return None,
        })
    }
}

/// A field with what only checking and walking need.
#[derive(Debug)]
pub(super) struct Member {
    pub(super) shape: FieldShape,
    /// For a message field, the position of its type in [`Shapes`].
    pub(super) message: usize,
    pub(super) oneof: Option<i32>,
}

#[derive(Debug)]
pub(super) struct MessageShape {
    pub(super) descriptor: MessageDescriptor,
    /// In ascending order of number.
    pub(super) members: Vec<Member>,
}

impl MessageShape {
    #[inline]
    pub(super) fn member(&self, number: u32) -> Option<&Member> {
        // Fields are usually numbered 1, 2, 3, ...
        let usual = self.members.get((number as usize).wrapping_sub(1));
        usual.filter(|member| member.shape.number == number).or_else(|| {
            let found = self.members.binary_search_by_key(&number, |member| member.shape.number);
            found.ok().map(|position| &self.members[position])
        })
    }
}

/// The shape of every message in a pool, in order of name.
#[derive(Debug)]
pub(crate) struct Shapes(pub(super) Vec<MessageShape>);

impl Shapes {
    pub(crate) fn new(pool: &DescriptorPool) -> Self {
        let mut messages: Vec<_> = pool.all_messages().collect();
        messages.sort_by(|a, b| a.full_name().cmp(b.full_name()));
        let position = |wanted: &MessageDescriptor| {
            messages.partition_point(|message| message.full_name() < wanted.full_name())
        };
        let member = |field: FieldDescriptor| Member {
            shape: FieldShape::of(&field),
            message: field.kind().as_message().map_or(0, position),
            oneof: field
                .field_descriptor_proto()
                .oneof_index
                .filter(|_| field.containing_oneof().is_some_and(|oneof| !oneof.is_synthetic())),
        };
        let shape = |descriptor: &MessageDescriptor| {
            let mut members: Vec<_> = descriptor.fields().map(member).collect();
            members.sort_by_key(|member| member.shape.number);
            MessageShape { descriptor: descriptor.clone(), members }
        };
        Self(messages.iter().map(shape).collect())
    }

    pub(crate) fn position(&self, message: &MessageDescriptor) -> usize {
        self.0.partition_point(|shape| shape.descriptor.full_name() < message.full_name())
    }
}
