//! Writes one value in protobuf's wire format, or refuses it if that would change it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use prost::encoding::{WireType, encode_varint};
use prost_reflect::Kind;

use super::literal::Literal;

/// Appends `text` as a value of `kind`. `literal` is its reading, and `may_round` admits a number
/// with more digits than a floating-point field keeps. `None` means that it does not fit.
#[inline]
pub(super) fn put(
    kind: &Kind,
    text: &str,
    literal: Literal,
    may_round: bool,
    out: &mut Vec<u8>,
) -> Option<()> {
    let unsigned = || match literal {
        Literal::Oversized => text.parse::<u64>().ok(),
        _ => literal.as_integer()?.try_into().ok(),
    };
    let double = || match literal {
        Literal::Integer(value) if may_round => Some(value as f64),
        Literal::Oversized if may_round => {
            text.parse().ok().filter(|value: &f64| value.is_normal())
        }
        _ => literal.as_double(),
    };
    let int32 = || i32::try_from(literal.as_integer()?).ok();
    let zigzag = |value: i64| ((value << 1) ^ (value >> 63)) as u64;
    match kind {
        Kind::Sint64 => encode_varint(zigzag(literal.as_integer()?), out),
        Kind::Sint32 => encode_varint(zigzag(int32()?.into()), out),
        Kind::Int64 => encode_varint(literal.as_integer()? as u64, out),
        Kind::Int32 => encode_varint(int32()? as u64, out),
        Kind::Uint64 => encode_varint(unsigned()?, out),
        Kind::Uint32 => encode_varint(u32::try_from(unsigned()?).ok()?.into(), out),
        Kind::Sfixed64 => out.extend(literal.as_integer()?.to_le_bytes()),
        Kind::Sfixed32 => out.extend(int32()?.to_le_bytes()),
        Kind::Fixed64 => out.extend(unsigned()?.to_le_bytes()),
        Kind::Fixed32 => out.extend(u32::try_from(unsigned()?).ok()?.to_le_bytes()),
        Kind::Double => out.extend(double()?.to_le_bytes()),
        Kind::Float => {
            let (double, float) = double().map(|double| (double, double as f32))?;
            let is_in_range = double.classify() == float.classify();
            let is_exact = || {
                !double.is_normal()
                    || float.to_string().parse() == Ok(double)
                    || f64::from(float) == double
            };
            (is_in_range && (may_round || is_exact())).then(|| out.extend(float.to_le_bytes()))?;
        }
        Kind::Bool => match literal {
            Literal::Boolean(value) => out.push(value.into()),
            _ => return None,
        },
        Kind::Enum(values) => {
            let number =
                values.get_value_by_name(text).map(|value| value.number()).or_else(int32)?;
            encode_varint(number as u64, out);
        }
        Kind::Bytes => put_bytes(&BASE64_STANDARD.decode(text).ok()?, out),
        Kind::String => put_bytes(text.as_bytes(), out),
        Kind::Message(_) => return None,
    }
    Some(())
}

#[inline]
pub(super) fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    encode_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

/// The varint that comes before a field's value.
pub(super) fn tag(number: u32, wire_type: WireType) -> u64 {
    u64::from(number) << 3 | wire_type as u64
}
