//! Parsing the format's primitives. Fixed-width integers are big-endian.

use super::Region;
use crate::KeyRef;
use crate::error::{Damage, Parsed, ensure};

const CUT_SHORT: Damage = Damage("a length reaches past the end of its block");
const BAD_NUMBER: Damage = Damage("a length or count is out of range");

/// The part of a buffer that has not been parsed yet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Input<'a> {
    rest: &'a [u8],
}

impl<'a> Input<'a> {
    #[inline(always)]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline(always)]
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self, count: usize) -> Parsed<&'a [u8]> {
        let (bytes, rest) = self.rest.split_at_checked(count).ok_or(CUT_SHORT)?;
        self.rest = rest;
        Ok(bytes)
    }

    #[inline(always)]
    pub(crate) fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(CUT_SHORT)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline(always)]
    pub(crate) fn u8(&mut self) -> Parsed<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub(crate) fn bool(&mut self) -> Parsed<bool> {
        Ok(self.u8()? != 0)
    }

    pub(crate) fn i32(&mut self) -> Parsed<i32> {
        self.array().map(i32::from_be_bytes)
    }

    pub(crate) fn u64(&mut self) -> Parsed<u64> {
        in_range(self.array().map(i64::from_be_bytes)?)
    }

    /// A 32-bit length or count.
    #[inline(always)]
    pub(crate) fn length(&mut self) -> Parsed<usize> {
        in_range(self.array().map(i32::from_be_bytes)?)
    }

    /// A 32-bit length and that many bytes.
    #[inline(always)]
    pub(crate) fn sized_bytes(&mut self) -> Parsed<&'a [u8]> {
        let length = self.length()?;
        self.bytes(length)
    }

    /// Hadoop's varint, used in keys and entries.
    #[inline(always)]
    pub(crate) fn key_varint(&mut self) -> Parsed<i64> {
        let first = self.u8()? as i8;
        match first {
            -112.. => Ok(first.into()),
            -120.. => Ok(extend(0, self.bytes((-112 - first) as usize)?)),
            _ => Ok(!extend(0, self.bytes((-120 - first) as usize)?)),
        }
    }

    #[inline(always)]
    pub(crate) fn key_length(&mut self) -> Parsed<usize> {
        match self.rest {
            [short @ ..0x80, rest @ ..] => {
                self.rest = rest;
                Ok(usize::from(*short))
            }
            _ => in_range(self.key_varint()?),
        }
    }

    /// The container's own varint, which agrees with Hadoop's only from -32 to 127.
    pub(crate) fn container_varint<T: TryFrom<i64>>(&mut self) -> Parsed<T> {
        let first = i64::from(self.u8()? as i8);
        in_range(match first {
            -32.. => first,
            -72.. => extend(first + 52, self.bytes(1)?),
            -104.. => extend(first + 88, self.bytes(2)?),
            -120.. => extend(first + 112, self.bytes(3)?),
            -125.. => {
                let bytes = self.bytes((first + 129) as usize)?;
                extend((bytes[0] as i8).into(), &bytes[1..])
            }
            _ => return Err(BAD_NUMBER),
        })
    }

    pub(crate) fn container_string(&mut self) -> Parsed<&'a str> {
        let length = self.container_varint()?;
        str::from_utf8(self.bytes(length)?).map_err(|_| Damage("a name is not UTF-8"))
    }

    /// A string as Java's `writeUTF` stores it.
    pub(crate) fn java_string(&mut self) -> Parsed<String> {
        let length = u16::from_be_bytes(self.array()?);
        let text = cesu8::from_java_cesu8(self.bytes(length.into())?);
        Ok(text.map_err(|_| Damage("a name is not UTF-8"))?.into_owned())
    }

    pub(crate) fn region(&mut self) -> Parsed<Region> {
        Ok(Region {
            offset: self.container_varint()?,
            stored_bytes: self.container_varint()?,
            raw_bytes: self.container_varint()?,
        })
    }

    /// A key as the index stores it: where each field ends, the fields, timestamp and delete flag.
    #[inline]
    pub(crate) fn full_key(&mut self) -> Parsed<KeyRef<'a>> {
        let (row, family) = (self.key_length()?, self.key_length()?);
        let (qualifier, end) = (self.key_length()?, self.key_length()?);
        ensure(row <= family && family <= qualifier && qualifier <= end, "a key's fields overlap")?;
        let all = self.bytes(end)?;
        let fields = [&all[..row], &all[row..family], &all[family..qualifier], &all[qualifier..]];
        Ok(KeyRef::from_fields(fields, self.key_varint()?, self.bool()?))
    }
}

#[inline(always)]
fn extend(high: i64, bytes: &[u8]) -> i64 {
    bytes.iter().fold(high, |value, &byte| value << 8 | i64::from(byte))
}

#[inline(always)]
fn in_range<From, To: TryFrom<From>>(value: From) -> Parsed<To> {
    To::try_from(value).map_err(|_| BAD_NUMBER)
}
