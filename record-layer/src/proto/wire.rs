//! Walks the fields of an encoded message without decoding them.

use prost::encoding::WireType;

/// A field's value as the wire has it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Raw<'a> {
    /// A varint, or the bits of a fixed-width value.
    Number(u64),
    Bytes(&'a [u8]),
}

impl<'a> Raw<'a> {
    #[inline]
    pub(crate) fn number(self) -> u64 {
        if let Self::Number(number) = self { number } else { 0 }
    }

    #[inline]
    pub(crate) fn bytes(self) -> &'a [u8] {
        if let Self::Bytes(bytes) = self { bytes } else { &[] }
    }
}

/// Cuts a field's number and wire type off `message`.
#[inline(always)]
pub(crate) fn take_tag(message: &mut &[u8]) -> Option<(u32, u8)> {
    let tag = u32::try_from(take_varint(message)?).ok()?;
    Some((tag >> 3, tag as u8 & 7))
}

const VARINT: u8 = WireType::Varint as u8;
const FIXED_64: u8 = WireType::SixtyFourBit as u8;
pub(crate) const DELIMITED: u8 = WireType::LengthDelimited as u8;
const FIXED_32: u8 = WireType::ThirtyTwoBit as u8;

#[inline(always)]
pub(crate) fn take_value<'a>(wire_type: u8, message: &mut &'a [u8]) -> Option<Raw<'a>> {
    Some(match wire_type {
        VARINT => Raw::Number(take_varint(message)?),
        DELIMITED => {
            let length = usize::try_from(take_varint(message)?).ok()?;
            Raw::Bytes(message.split_off(..length)?)
        }
        FIXED_64 => Raw::Number(u64::from_le_bytes(message.split_off(..8)?.try_into().ok()?)),
        FIXED_32 => {
            Raw::Number(u32::from_le_bytes(message.split_off(..4)?.try_into().ok()?).into())
        }
        _ => return None,
    })
}

#[inline(always)]
fn take_varint(message: &mut &[u8]) -> Option<u64> {
    match **message {
        [byte @ ..0x80, ref rest @ ..] => {
            *message = rest;
            Some(byte.into())
        }
        [low, high @ ..0x80, ref rest @ ..] => {
            *message = rest;
            Some(u64::from(low & 0x7f) | u64::from(high) << 7)
        }
        _ => {
            // Through a copy, so that `message` can stay in registers on the usual paths.
            let mut rest = *message;
            let value = prost::encoding::decode_varint(&mut rest).ok()?;
            *message = rest;
            Some(value)
        }
    }
}

/// The number, wire type and value of each field of a checked message.
#[inline]
pub(crate) fn fields(mut message: &[u8]) -> impl Iterator<Item = (u32, u8, Raw<'_>)> {
    std::iter::from_fn(move || {
        let (number, wire_type) = take_tag(&mut message)?;
        Some((number, wire_type, take_value(wire_type, &mut message)?))
    })
}

/// The value of a singular field in a checked message.
#[inline]
pub(crate) fn find(mut message: &[u8], wanted: u32) -> Option<Raw<'_>> {
    loop {
        let (number, wire_type) = take_tag(&mut message)?;
        if number >= wanted {
            return take_value(wire_type, &mut message).filter(|_| number == wanted);
        }
        take_value(wire_type, &mut message)?;
    }
}

/// The values in one occurrence of a field whose elements have `wire_type`: several if it is packed.
pub(crate) fn unpacked(value: Raw<'_>, wire_type: u8) -> impl Iterator<Item = Raw<'_>> {
    let (mut single, mut packed) = match value {
        Raw::Bytes(packed) if wire_type != DELIMITED => (None, packed),
        value => (Some(value), &[][..]),
    };
    std::iter::from_fn(move || single.take().or_else(|| take_value(wire_type, &mut packed)))
}

/// Appends one field.
pub(crate) fn put(number: u32, wire_type: u8, value: Raw<'_>, out: &mut Vec<u8>) {
    use prost::encoding::encode_varint;

    encode_varint(u64::from(number) << 3 | u64::from(wire_type), out);
    match (value, wire_type) {
        (Raw::Number(bits), FIXED_32) => out.extend((bits as u32).to_le_bytes()),
        (Raw::Number(bits), FIXED_64) => out.extend(bits.to_le_bytes()),
        (Raw::Number(bits), _) => encode_varint(bits, out),
        (Raw::Bytes(bytes), _) => {
            encode_varint(bytes.len() as u64, out);
            out.extend_from_slice(bytes);
        }
    }
}
