//! The values that a tuple can hold.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};

use super::{Tuple, pack};

/// One value of a [`Tuple`]. Elements compare as their packed bytes do, so kinds never mix:
/// the integer 1 is not the double 1.0.
#[derive(Clone, Debug)]
pub enum Element {
    /// No value. It sorts first.
    Null,
    /// A byte string.
    Bytes(Vec<u8>),
    /// Text, ordered by its UTF-8 bytes.
    String(String),
    /// A nested tuple.
    Tuple(Tuple),
    /// An integer.
    Int(i128),
    /// An integer of up to 255 bytes. Unpacking gives one only beyond the range of `i128`.
    BigInt(BigInt),
    /// A 32-bit float.
    Float(f32),
    /// A 64-bit float.
    Double(f64),
    /// A boolean.
    Bool(bool),
    /// A UUID.
    Uuid([u8; 16]),
    /// A FoundationDB versionstamp.
    Versionstamp([u8; 12]),
}

impl Element {
    /// The integer, if this is one that fits an `i64`.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Int(value) => i64::try_from(*value).ok(),
            _ => None,
        }
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn pack(&self) -> Vec<u8> {
        let mut packed = Vec::new();
        pack::element(self, &mut packed);
        packed
    }
}

/// An integer as a sign and a magnitude.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BigInt {
    negative: bool,
    magnitude: Vec<u8>,
}

impl BigInt {
    /// Takes a big-endian magnitude. `None` if it is over the encoding's 255 bytes.
    pub fn new(negative: bool, magnitude: &[u8]) -> Option<Self> {
        let magnitude: Vec<u8> = magnitude.iter().copied().skip_while(|&byte| byte == 0).collect();
        let negative = negative && !magnitude.is_empty();
        (magnitude.len() <= 255).then_some(Self { negative, magnitude })
    }

    /// Whether it is below zero.
    pub fn is_negative(&self) -> bool {
        self.negative
    }

    /// The absolute value, big-endian, with no leading zeros.
    pub fn magnitude(&self) -> &[u8] {
        &self.magnitude
    }
}

impl Ord for Element {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => left.cmp(right),
            (Self::String(left), Self::String(right)) => left.cmp(right),
            _ => self.pack().cmp(&other.pack()),
        }
    }
}

impl PartialOrd for Element {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Element {}

impl Hash for Element {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pack().hash(state);
    }
}

/// Shows the element as a SQL literal. Control characters are escaped, so it is safe to print.
impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Bytes(bytes) => write!(f, "X'{}'", hex::encode(bytes)),
            Self::String(text) => {
                f.write_char('\'')?;
                text.chars().try_for_each(|c| match c {
                    '\'' => f.write_str("''"),
                    c if c.is_control() => write!(f, "{}", c.escape_default()),
                    c => f.write_char(c),
                })?;
                f.write_char('\'')
            }
            Self::Tuple(tuple) => tuple.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::BigInt(value) => {
                let sign = if value.negative { "-" } else { "" };
                write!(f, "{sign}0x{}", hex::encode(&value.magnitude))
            }
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Bool(value) => f.write_str(if *value { "TRUE" } else { "FALSE" }),
            Self::Uuid(bytes) => write!(f, "UUID'{}'", hex::encode(bytes)),
            Self::Versionstamp(bytes) => write!(f, "VERSIONSTAMP'{}'", hex::encode(bytes)),
        }
    }
}

macro_rules! from_values {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl From<$source> for Element {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }

        impl From<$source> for Tuple {
            fn from(value: $source) -> Self {
                Element::from(value).into()
            }
        }
    )*)*};
}

from_values! {
    Int: i8, i16, i32, i64, i128, u8, u16, u32, u64;
    Float: f32;
    Double: f64;
    Bool: bool;
    String: String, &String, &str;
    Bytes: Vec<u8>, &[u8];
}

impl From<Tuple> for Element {
    fn from(tuple: Tuple) -> Self {
        Self::Tuple(tuple)
    }
}

impl<T: Into<Element>> From<Option<T>> for Element {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
