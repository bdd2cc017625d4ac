//! Reads packed elements. Every function answers `None` for bytes that no encoder wrote.

use super::pack::*;
use super::{BigInt, Element, Tuple};

const MAX_DEPTH: usize = 100;

pub(crate) fn tuple(packed: &[u8]) -> Option<Tuple> {
    let mut tuple = Tuple::default();
    let mut rest = packed;
    while !rest.is_empty() {
        tuple.push(element(take(&mut rest)?)?);
    }
    Some(tuple)
}

/// Cuts the first element off `packed`, without decoding it.
#[inline]
pub(crate) fn take<'a>(packed: &mut &'a [u8]) -> Option<&'a [u8]> {
    packed.split_off(..length(packed, 0)?)
}

/// Splits `packed` after its first `count` elements.
pub(crate) fn split_after(packed: &[u8], count: usize) -> Option<(&[u8], &[u8])> {
    let mut rest = packed;
    for _ in 0..count {
        take(&mut rest)?;
    }
    Some(packed.split_at(packed.len() - rest.len()))
}

fn length(packed: &[u8], depth: usize) -> Option<usize> {
    Some(match *packed.first()? {
        // Inside a nested tuple a null is escaped, to tell it from the terminator.
        NULL => 1 + usize::from(depth > 0),
        FALSE | TRUE => 1,
        BYTES | STRING => {
            let mut end = 1;
            loop {
                end += memchr::memchr(NULL, &packed[end..])? + 1;
                if packed.get(end) != Some(&AFTER) {
                    break end;
                }
                end += 1;
            }
        }
        NESTED if depth < MAX_DEPTH => {
            let mut end = 1;
            while *packed.get(end)? != NULL || packed.get(end + 1) == Some(&AFTER) {
                end += length(&packed[end..], depth + 1)?;
            }
            end + 1
        }
        LONG_NEGATIVE => 2 + usize::from(!*packed.get(1)?),
        LONG_POSITIVE => 2 + usize::from(*packed.get(1)?),
        code @ LONG_NEGATIVE..LONG_POSITIVE => 1 + usize::from(code.abs_diff(ZERO)),
        FLOAT => 5,
        DOUBLE => 9,
        UUID => 17,
        VERSIONSTAMP => 13,
        _ => return None,
    })
}

/// Decodes exactly one element, as [`take`] cuts them.
pub(crate) fn element(packed: &[u8]) -> Option<Element> {
    let (&code, payload) = packed.split_first()?;
    Some(match code {
        NULL => Element::Null,
        BYTES => Element::Bytes(unescape(payload)),
        STRING => Element::String(String::from_utf8(unescape(payload)).ok()?),
        NESTED => {
            let mut items = Tuple::default();
            let mut rest = payload;
            while rest.len() > 1 {
                items.push(element(rest.split_off(..length(rest, 1)?)?)?);
            }
            Element::Tuple(items)
        }
        LONG_NEGATIVE | LONG_POSITIVE => integer(code < ZERO, &payload[1..])?,
        LONG_NEGATIVE..LONG_POSITIVE => integer(code < ZERO, payload)?,
        FLOAT => {
            let bits = u32::from_be_bytes(payload.try_into().ok()?);
            Element::Float(f32::from_bits(if bits >> 31 == 0 { !bits } else { bits ^ 1 << 31 }))
        }
        DOUBLE => {
            let bits = u64::from_be_bytes(payload.try_into().ok()?);
            Element::Double(f64::from_bits(if bits >> 63 == 0 { !bits } else { bits ^ 1 << 63 }))
        }
        FALSE | TRUE => Element::Bool(code == TRUE),
        UUID => Element::Uuid(payload.try_into().ok()?),
        VERSIONSTAMP => Element::Versionstamp(payload.try_into().ok()?),
        _ => return None,
    })
}

fn unescape(terminated: &[u8]) -> Vec<u8> {
    let mut content = terminated[..terminated.len() - 1].to_vec();
    let mut follows_zero = false;
    content.retain(|&byte| !std::mem::replace(&mut follows_zero, byte == NULL));
    content
}

fn integer(negative: bool, stored: &[u8]) -> Option<Element> {
    let mut magnitude = stored.iter().map(|&byte| if negative { !byte } else { byte });
    let small = magnitude.clone().try_fold(0_i128, |value, byte| {
        let digit = i128::from(byte);
        value.checked_mul(256)?.checked_add(if negative { -digit } else { digit })
    });
    match small {
        Some(value) => Some(Element::Int(value)),
        None => BigInt::new(negative, &Vec::from_iter(&mut magnitude)).map(Element::BigInt),
    }
}
