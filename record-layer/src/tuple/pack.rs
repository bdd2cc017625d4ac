//! Writes elements: a type code, then a payload whose bytes sort as the value does.

use super::Element;

pub(crate) const NULL: u8 = 0x00;
pub(crate) const BYTES: u8 = 0x01;
pub(crate) const STRING: u8 = 0x02;
pub(crate) const NESTED: u8 = 0x05;
/// Integers of `n` bytes, up to 8, take the codes `ZERO - n` and `ZERO + n`.
pub(super) const ZERO: u8 = 0x14;
pub(super) const LONG_NEGATIVE: u8 = 0x0b;
pub(super) const LONG_POSITIVE: u8 = 0x1d;
pub(super) const FLOAT: u8 = 0x20;
pub(super) const DOUBLE: u8 = 0x21;
pub(super) const FALSE: u8 = 0x26;
pub(super) const TRUE: u8 = 0x27;
pub(super) const UUID: u8 = 0x30;
pub(super) const VERSIONSTAMP: u8 = 0x33;
/// Follows a zero byte that is content and not a terminator. No element starts with it, and UTF-8
/// never holds it, so `packed + AFTER` sorts just past everything that extends `packed`.
pub(crate) const AFTER: u8 = 0xff;

pub(crate) fn element(element: &Element, out: &mut Vec<u8>) {
    match element {
        Element::Null => out.push(NULL),
        Element::Bytes(bytes) => escaped(BYTES, bytes, out),
        Element::String(text) => escaped(STRING, text.as_bytes(), out),
        Element::Tuple(tuple) => {
            out.push(NESTED);
            for item in tuple.iter() {
                self::element(item, out);
                if matches!(item, Element::Null) {
                    out.push(AFTER);
                }
            }
            out.push(NULL);
        }
        Element::Int(value) => int(*value, out),
        Element::BigInt(value) => signed_magnitude(value.is_negative(), value.magnitude(), out),
        Element::Float(value) => float(*value, out),
        Element::Double(value) => double(*value, out),
        Element::Bool(value) => boolean(*value, out),
        Element::Uuid(bytes) => out.extend([UUID].iter().chain(bytes)),
        Element::Versionstamp(bytes) => out.extend([VERSIONSTAMP].iter().chain(bytes)),
    }
}

#[inline]
pub(crate) fn escaped(code: u8, bytes: &[u8], out: &mut Vec<u8>) {
    out.push(code);
    let mut rest = bytes;
    while let Some(zero) = memchr::memchr(0, rest) {
        out.extend_from_slice(&rest[..=zero]);
        out.push(AFTER);
        rest = &rest[zero + 1..];
    }
    out.extend_from_slice(rest);
    out.push(NULL);
}

#[inline]
pub(crate) fn int(value: i128, out: &mut Vec<u8>) {
    let magnitude = value.unsigned_abs();
    if let Ok(magnitude @ 1..) = u64::try_from(magnitude) {
        // A copy of fixed size that is then cut short beats one of the right size.
        let (length, end) = (8 - magnitude.leading_zeros() as u8 / 8, out.len());
        let bytes = magnitude << (64 - 8 * length);
        out.push(if value < 0 { ZERO - length } else { ZERO + length });
        out.extend_from_slice(&if value < 0 { !bytes } else { bytes }.to_be_bytes());
        return out.truncate(end + 1 + usize::from(length));
    }
    let zeros = magnitude.leading_zeros() as usize / 8;
    signed_magnitude(value < 0, &magnitude.to_be_bytes()[zeros..], out);
}

#[inline]
fn signed_magnitude(negative: bool, magnitude: &[u8], out: &mut Vec<u8>) {
    let length = magnitude.len() as u8;
    match (negative, length) {
        (false, ..=8) => out.push(ZERO + length),
        (true, ..=8) => out.push(ZERO - length),
        (false, _) => out.extend([LONG_POSITIVE, length]),
        (true, _) => out.extend([LONG_NEGATIVE, !length]),
    }
    let flip = if negative { 0xff } else { 0 };
    out.extend(magnitude.iter().map(|byte| byte ^ flip));
}

pub(crate) fn float(value: f32, out: &mut Vec<u8>) {
    let flip = if value.is_sign_negative() { u32::MAX } else { 1 << 31 };
    out.push(FLOAT);
    out.extend((value.to_bits() ^ flip).to_be_bytes());
}

pub(crate) fn double(value: f64, out: &mut Vec<u8>) {
    let flip = if value.is_sign_negative() { u64::MAX } else { 1 << 63 };
    out.push(DOUBLE);
    out.extend((value.to_bits() ^ flip).to_be_bytes());
}

pub(crate) fn boolean(value: bool, out: &mut Vec<u8>) {
    out.push(if value { TRUE } else { FALSE });
}
