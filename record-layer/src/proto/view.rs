//! Reads a stored message's values in place, for tools that know no Rust type for it.

use std::fmt;

use prost_reflect::MessageDescriptor;

use super::shape::{Kind, Member, MessageShape, Shapes};
use super::wire::{self, Raw};

/// One value of a field, borrowed from the record.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// An integer of any width, or an enum's number.
    Int(i128),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A `bool`.
    Bool(bool),
    /// A `string`.
    String(&'a str),
    /// A `bytes`.
    Bytes(&'a [u8]),
    /// A nested message, or an entry of a map.
    Message(MessageView<'a>),
}

/// A stored message, read without decoding or allocating.
#[derive(Clone, Copy)]
pub struct MessageView<'a> {
    shapes: &'a Shapes,
    shape: &'a MessageShape,
    bytes: &'a [u8],
}

impl<'a> MessageView<'a> {
    pub(crate) fn new(shapes: &'a Shapes, position: usize, bytes: &'a [u8]) -> Self {
        Self { shapes, shape: &shapes.0[position], bytes }
    }

    /// The message's type.
    pub fn descriptor(&self) -> &'a MessageDescriptor {
        &self.shape.descriptor
    }

    /// The protobuf encoding.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The value of the singular field with this number, or `None` if it is null.
    pub fn get(&self, number: u32) -> Option<Value<'a>> {
        let member = self.shape.member(number).filter(|member| !member.shape.repeated)?;
        Some(self.value(member, member.shape.value_in(self.bytes)?))
    }

    /// Every value with its field number, in ascending order of number, in one pass.
    ///
    /// A repeated field gives each of its elements, and a null field nothing. A field that does
    /// not track presence is never null: unset, it gives its zero.
    pub fn values(self) -> impl Iterator<Item = (u32, Value<'a>)> {
        let mut stored = wire::fields(self.bytes).peekable();
        let mut members = self.shape.members.iter().peekable();
        let occurrences = std::iter::from_fn(move || {
            loop {
                let member = *members.peek()?;
                // A handle with an older schema may meet fields that it does not know.
                while stored.next_if(|&(number, ..)| number < member.shape.number).is_some() {}
                let found = stored.next_if(|&(number, ..)| number == member.shape.number);
                if found.is_none() || !member.shape.repeated {
                    members.next();
                }
                match found {
                    Some((.., value)) => return Some((member, value)),
                    None if member.shape.has_presence || member.shape.repeated => {}
                    None => return Some((member, Raw::Number(0))),
                }
            }
        });
        occurrences.flat_map(move |(member, value)| {
            wire::unpacked(value, member.shape.wire_type)
                .map(move |value| (member.shape.number, self.value(member, value)))
        })
    }

    #[inline]
    fn value(&self, member: &Member, value: Raw<'a>) -> Value<'a> {
        match member.shape.kind {
            Kind::Float => Value::Float(f32::from_bits(value.number() as u32)),
            Kind::Double => Value::Double(f64::from_bits(value.number())),
            Kind::Bool => Value::Bool(value.number() != 0),
            Kind::String => {
                str::from_utf8(value.bytes()).map_or(Value::Bytes(value.bytes()), Value::String)
            }
            Kind::Bytes => Value::Bytes(value.bytes()),
            Kind::Message | Kind::Group => {
                Value::Message(Self::new(self.shapes, member.message, value.bytes()))
            }
            _ => Value::Int(member.shape.integer(value.number())),
        }
    }
}

impl fmt::Debug for MessageView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.values()).finish()
    }
}
