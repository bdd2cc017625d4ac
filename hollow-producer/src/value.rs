//! The values that fields hold.

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::{FieldType, Text};

/// A record's number within its type. It stays the same while the record is in the dataset.
pub type Ordinal = u32;

/// Ordinals stay below this.
pub(crate) const ORDINAL_LIMIT: usize = 1 << 29;

/// A field's value. Two floats are equal when their bits are.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// No value. Any field of an object may be null.
    Null,
    /// An `INT`. `i32::MIN` cannot be stored.
    Int(i32),
    /// A `LONG`. `i64::MIN` cannot be stored.
    Long(i64),
    /// A `BOOLEAN`.
    Boolean(bool),
    /// A `FLOAT`.
    Float(f32),
    /// A `DOUBLE`.
    Double(f64),
    /// A `STRING`.
    String(Text<'a>),
    /// A `BYTES`.
    Bytes(&'a [u8]),
    /// A `REFERENCE`: the ordinal of a record of the field's target type.
    Reference(Ordinal),
}

impl<'a> Value<'a> {
    /// Whether this is [`Value::Null`].
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    /// The same value for a field of type `field`, if it is one. Integer literals fit both sizes.
    #[inline]
    pub(crate) fn fitted(self, field: FieldType) -> Option<Self> {
        match (self, field) {
            (Self::Null, _)
            | (Self::Int(_), FieldType::Int)
            | (Self::Long(_), FieldType::Long)
            | (Self::Boolean(_), FieldType::Boolean)
            | (Self::Float(_), FieldType::Float)
            | (Self::Double(_), FieldType::Double)
            | (Self::String(_), FieldType::String)
            | (Self::Bytes(_), FieldType::Bytes)
            | (Self::Reference(_), FieldType::Reference) => Some(self),
            (Self::Int(int), FieldType::Long) => Some(Self::Long(int.into())),
            (Self::Long(long), FieldType::Int) => long.try_into().ok().map(Self::Int),
            _ => None,
        }
    }
}

macro_rules! conversions {
    ($($variant:ident($type:ty) $accessor:ident;)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }

        impl<'a> Value<'a> {
            #[doc = concat!("The content of a [`Value::", stringify!($variant), "`].")]
            #[inline]
            pub fn $accessor(self) -> Option<$type> {
                match self {
                    Self::$variant(value) => Some(value),
                    _ => None,
                }
            }
        }
    )*};
}

conversions! {
    Int(i32) as_int;
    Long(i64) as_long;
    Boolean(bool) as_boolean;
    Float(f32) as_float;
    Double(f64) as_double;
    String(Text<'a>) as_text;
    Bytes(&'a [u8]) as_bytes;
}

impl<'a> From<&'a str> for Value<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self::String(text.into())
    }
}

impl<'a> From<&'a String> for Value<'a> {
    #[inline]
    fn from(text: &'a String) -> Self {
        text.as_str().into()
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl PartialEq for Value<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Null, Self::Null) => true,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Long(a), Self::Long(b)) => a == b,
            (Self::Boolean(a), Self::Boolean(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Double(a), Self::Double(b)) => a.to_bits() == b.to_bits(),
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Reference(a), Self::Reference(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match *self {
            Self::Null => hasher.write_i64(i64::MIN),
            Self::Int(int) => hasher.write_i32(int),
            Self::Long(long) => hasher.write_i64(long),
            Self::Boolean(boolean) => hasher.write_u8(boolean.into()),
            Self::Float(float) => hasher.write_u32(float.to_bits()),
            Self::Double(double) => hasher.write_u64(double.to_bits()),
            Self::String(text) => text.hash(hasher),
            Self::Bytes(bytes) => hasher.write(bytes),
            Self::Reference(ordinal) => hasher.write_u32(ordinal),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Int(int) => int.fmt(formatter),
            Self::Long(long) => long.fmt(formatter),
            Self::Boolean(boolean) => boolean.fmt(formatter),
            Self::Float(float) => float.fmt(formatter),
            Self::Double(double) => double.fmt(formatter),
            Self::String(text) => write!(formatter, "{text:?}"),
            Self::Bytes(bytes) => formatter.write_str(&hex::encode(bytes)),
            Self::Reference(ordinal) => write!(formatter, "#{ordinal}"),
        }
    }
}
