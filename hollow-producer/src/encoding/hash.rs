//! The hashes that place a set's or map's elements in buckets. They are part of the format.

use crate::Value;
use crate::state::Role;

/// Thomas Wang's 32-bit shift hash.
pub(crate) fn mix(mut x: u32) -> u32 {
    x = x.wrapping_mul(32767).wrapping_sub(1);
    x ^= x >> 12;
    x = x.wrapping_mul(5);
    x ^= x >> 4;
    x = x.wrapping_mul(2057);
    x ^ x >> 16
}

pub(crate) fn murmur(mut bytes: &[u8]) -> u32 {
    murmur3::murmur3_32(&mut bytes, 0xeab5_24b9).expect("reading a slice cannot fail")
}

/// The buckets that a set or map of `size` elements owns.
pub(crate) fn bucket_count(size: usize) -> usize {
    match size {
        0..=2 => 1 << size,
        _ => (size * 10 / 7).next_power_of_two(),
    }
}

/// The hash of a hash key, from each path's value and the role of the field that holds it.
pub(crate) fn key_hash<'a>(parts: impl Iterator<Item = (Value<'a>, Role)>) -> u32 {
    let fold = |wide: u64| (wide >> 32 ^ wide) as u32;
    parts.fold(0, |hash, (value, role)| {
        let code = match value {
            Value::Null if matches!(role, Role::Float | Role::Double) => fold(role.null(0)),
            Value::Null => 0,
            Value::Int(int) => int as u32,
            Value::Long(long) => fold(long as u64),
            Value::Boolean(true) => 1231,
            Value::Boolean(false) => 1237,
            Value::Float(float) => float.to_bits(),
            Value::Double(double) => fold(double.to_bits()),
            Value::String(text) => text
                .units()
                .fold(0u32, |code, unit| code.wrapping_mul(31).wrapping_add(unit.into())),
            Value::Bytes(bytes) => murmur(bytes),
            Value::Reference(ordinal) => ordinal,
        };
        hash.wrapping_mul(31) ^ mix(code)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_are_those_of_java() {
        assert_eq!([0, 1, u32::MAX].map(mix), [0xcaa3_caa3, 0x12d6_0bf6, 0xbd55_fc18]);
        assert_eq!([murmur(b""), murmur(b"hello")], [0x07c7_6cb7, 0x29fb_3c0d]);
        assert_eq!([0, 1, 2, 3, 4, 6, 7, 12].map(bucket_count), [1, 2, 4, 4, 8, 8, 16, 32]);
    }
}
