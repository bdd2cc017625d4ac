//! Checks that wire bytes fit their descriptor, before they are stored.

use smallvec::SmallVec;

use super::shape::{Kind, Member, Shapes};
use super::wire::{self, Raw};

/// The deepest nesting that `prost` decodes.
const MAX_DEPTH: usize = 100;

/// How the fields of a valid message are laid out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Layout {
    /// As they are stored.
    Ordered,
    /// Out of order, or with padded tags or overridden values. Encoding it again mends that.
    Unordered,
}

impl Shapes {
    /// Checks `bytes` against the message at `position`, or says what does not fit.
    pub(crate) fn check(&self, position: usize, bytes: &[u8]) -> Result<Layout, String> {
        let mut layout = Layout::Ordered;
        self.check_message(position, bytes, 0, &mut layout)?;
        Ok(layout)
    }

    fn check_message(
        &self,
        position: usize,
        mut bytes: &[u8],
        depth: usize,
        layout: &mut Layout,
    ) -> Result<(), String> {
        if depth >= MAX_DEPTH {
            return Err(format!("its messages nest {MAX_DEPTH} deep or more"));
        }
        let message = &self.0[position];
        let name = || message.descriptor.name();
        let malformed = || format!("the bytes of a {} are cut short or malformed", name());
        let mut previous = 0;
        let mut oneofs = SmallVec::<[i32; 4]>::new();
        while !bytes.is_empty() {
            let before = bytes.len();
            let (number, wire_type) = wire::take_tag(&mut bytes).ok_or_else(malformed)?;
            let is_padded = before - bytes.len() > prost::encoding::key_len(number);
            let value = wire::take_value(wire_type, &mut bytes).ok_or_else(malformed)?;
            let Some(member) = message.member(number) else {
                return Err(format!("the schema's {} has no field number {number}", name()));
            };
            if !fits(member, wire_type, value) {
                let field = message.descriptor.get_field(number).expect("it has a member");
                return Err(format!("{} is not a valid {:?}", field.name(), field.kind()));
            }
            if member.shape.kind == Kind::Message {
                self.check_message(member.message, value.bytes(), depth + 1, layout)?;
            }
            let overrides = number == previous && !member.shape.repeated
                || member.oneof.is_some_and(|oneof| oneofs.contains(&oneof));
            if number < previous || overrides || is_padded {
                *layout = Layout::Unordered;
            } else if let Some(oneof) = member.oneof {
                oneofs.push(oneof);
            }
            previous = number;
        }
        Ok(())
    }
}

#[inline]
fn fits(member: &Member, wire_type: u8, value: Raw<'_>) -> bool {
    let shape = &member.shape;
    if wire_type != shape.wire_type {
        let Raw::Bytes(mut packed) = value else { return false };
        while shape.repeated && !packed.is_empty() {
            let element = wire::take_value(shape.wire_type, &mut packed);
            if !element.is_some_and(|element| fits(member, shape.wire_type, element)) {
                return false;
            }
        }
        return shape.repeated;
    }
    // A decoder would cut a wide value down to the field, and then disagree with the indexes.
    match shape.kind {
        Kind::Int32 | Kind::Enum => i32::try_from(value.number() as i64).is_ok(),
        Kind::Uint32 | Kind::Sint32 => u32::try_from(value.number()).is_ok(),
        Kind::String => value.bytes().is_ascii() || str::from_utf8(value.bytes()).is_ok(),
        _ => true,
    }
}
