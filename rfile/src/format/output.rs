//! Encoding the format's primitives: the reverse of [`Input`](super::Input).

use super::Region;
use crate::KeyRef;

pub(crate) trait Output {
    fn put_length(&mut self, length: usize);
    fn put_key_varint(&mut self, value: i64);
    fn put_container_varint(&mut self, value: u64);
    fn put_container_string(&mut self, text: &str);
    /// The encoded text must be shorter than 64 KiB.
    fn put_java_string(&mut self, text: &str);
    fn put_region(&mut self, region: Region);
    fn put_full_key(&mut self, key: KeyRef<'_>);
}

impl Output for Vec<u8> {
    #[inline(always)]
    fn put_length(&mut self, length: usize) {
        self.extend_from_slice(&(length as u32).to_be_bytes());
    }

    #[inline(always)]
    fn put_key_varint(&mut self, value: i64) {
        if (-112..=127).contains(&value) {
            return self.push(value as u8);
        }
        let (magnitude, base) = if value < 0 { (!value, -120) } else { (value, -112) };
        let unused = magnitude.leading_zeros() as usize / 8;
        self.push((base - (8 - unused as i8)) as u8);
        self.extend_from_slice(&(magnitude << (8 * unused)).to_be_bytes());
        self.truncate(self.len() - unused);
    }

    fn put_container_varint(&mut self, value: u64) {
        let (first, following) = match value {
            ..128 => (value as i64, 0),
            128..5120 => ((value >> 8) as i64 - 52, 1),
            5120..0x10_0000 => ((value >> 16) as i64 - 88, 2),
            0x10_0000..0x800_0000 => ((value >> 24) as i64 - 112, 3),
            _ => {
                let with_sign_bit = (65 - value.leading_zeros() as usize).div_ceil(8);
                (with_sign_bit as i64 - 129, with_sign_bit)
            }
        };
        self.push(first as u8);
        self.extend_from_slice(&value.to_be_bytes()[8 - following..]);
    }

    fn put_container_string(&mut self, text: &str) {
        self.put_container_varint(text.len() as u64);
        self.extend_from_slice(text.as_bytes());
    }

    fn put_java_string(&mut self, text: &str) {
        let encoded = cesu8::to_java_cesu8(text);
        self.extend_from_slice(&(encoded.len() as u16).to_be_bytes());
        self.extend_from_slice(&encoded);
    }

    fn put_region(&mut self, region: Region) {
        self.put_container_varint(region.offset);
        self.put_container_varint(region.stored_bytes.into());
        self.put_container_varint(region.raw_bytes.into());
    }

    fn put_full_key(&mut self, key: KeyRef<'_>) {
        let mut end = 0;
        for field in key.fields() {
            end += field.len() as i64;
            self.put_key_varint(end);
        }
        key.fields().into_iter().for_each(|field| self.extend_from_slice(field));
        self.put_key_varint(key.timestamp);
        self.push(key.deleted.into());
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::format::Input;

    fn encoded(put: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        let mut bytes = Vec::new();
        put(&mut bytes);
        bytes
    }

    #[rstest]
    #[case(127, b"\x7f", b"\x7f")]
    #[case(128, b"\x8f\x80", b"\xcc\x80")]
    #[case(5120, b"\x8e\x14\x00", b"\xa8\x14\x00")]
    #[case(1 << 27, b"\x8c\x08\0\0\0", b"\x83\x08\0\0\0")]
    fn the_two_varints_differ(#[case] value: u64, #[case] key: &[u8], #[case] container: &[u8]) {
        assert_eq!(encoded(|out| out.put_key_varint(value as i64)), key);
        assert_eq!(encoded(|out| out.put_container_varint(value)), container);
    }

    #[test]
    fn varints_round_trip_around_every_power_of_two() {
        for value in (0..63).flat_map(|bit| [(1 << bit) - 1, 1 << bit, i64::MAX >> bit]) {
            for signed in [value, !value] {
                let bytes = encoded(|out| out.put_key_varint(signed));
                assert_eq!(Input::new(&bytes).key_varint(), Ok(signed));
            }
            let bytes = encoded(|out| out.put_container_varint(value as u64));
            assert_eq!(Input::new(&bytes).container_varint(), Ok(value));
        }
    }
}
