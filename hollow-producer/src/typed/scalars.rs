//! Numbers, text and time, as fields and as records of one field.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{
    Binding, Encoder, Inline, Member, Model, Object, Referred, Scalar, Storage, TypeOptions,
};
use crate::{FieldType, Hollow, Ordinal, Record, Result, Schema, Text, Value};

macro_rules! numbers {
    ($($type:ty: $variant:ident $accessor:ident),*) => {$(
        impl Scalar for $type {
            const FIELD_TYPE: FieldType = FieldType::$variant;
            type View<'a> = Self;

            #[inline(always)]
            #[allow(clippy::useless_conversion, reason = "only some of the types need it")]
            fn to_value(&self) -> Option<Value<'_>> {
                (*self).try_into().ok().map(Value::$variant)
            }

            #[inline(always)]
            #[allow(clippy::useless_conversion, reason = "only some of the types need it")]
            fn from_value(value: Value<'_>) -> Option<Self> {
                value.$accessor()?.try_into().ok()
            }
        }
    )*};
}

numbers!(
    i8: Int as_int, i16: Int as_int, u16: Int as_int, i32: Int as_int,
    u32: Long as_long, i64: Long as_long, u64: Long as_long,
    bool: Boolean as_boolean, f32: Float as_float, f64: Double as_double
);

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Scalar for $type {
            const FIELD_TYPE: FieldType = FieldType::String;
            type View<'a> = Text<'a>;

            #[inline(always)]
            fn to_value(&self) -> Option<Value<'_>> {
                Some(Value::from(&**self))
            }

            #[inline(always)]
            fn from_value(value: Value<'_>) -> Option<Text<'_>> {
                value.as_text()
            }
        }
    )*};
}

texts!(String, Box<str>, Arc<str>, &'static str);

impl Scalar for Vec<u8> {
    const FIELD_TYPE: FieldType = FieldType::Bytes;
    type View<'a> = &'a [u8];

    #[inline]
    fn to_value(&self) -> Option<Value<'_>> {
        Some(Value::Bytes(self))
    }

    #[inline]
    fn from_value(value: Value<'_>) -> Option<&[u8]> {
        value.as_bytes()
    }
}

impl Scalar for SystemTime {
    const FIELD_TYPE: FieldType = FieldType::Long;
    type View<'a> = Self;

    fn to_value(&self) -> Option<Value<'_>> {
        let millis = match self.duration_since(UNIX_EPOCH) {
            Ok(after) => i64::try_from(after.as_millis()).ok()?,
            Err(before) => -i64::try_from(before.duration().as_millis()).ok()?,
        };
        Some(Value::Long(millis))
    }

    fn from_value(value: Value<'_>) -> Option<Self> {
        let millis = value.as_long()?;
        let distance = Duration::from_millis(millis.unsigned_abs());
        if millis < 0 { UNIX_EPOCH.checked_sub(distance) } else { UNIX_EPOCH.checked_add(distance) }
    }
}

macro_rules! wrappers {
    ($($storage:ident: $($type:ty = $name:literal),*;)*) => {$($(
        impl Member for $type {
            type Storage = $storage;
        }

        impl Hollow for $type {
            type View<'a> = <Self as Scalar>::View<'a>;

            fn declare(model: &mut Model, options: &TypeOptions) -> String {
                let schema = Schema::object(options.type_name.unwrap_or($name));
                model.define(schema.field("value", Self::FIELD_TYPE), options.shards)
            }

            #[inline]
            fn add_to(&self, encoder: &mut Encoder, table: usize) -> Result<Ordinal> {
                encoder.record(table, |encoder| Inline::put(self, encoder, table, 0))
            }

            #[inline]
            fn view<'a>(record: Record<'a>, binding: &'a Binding) -> Option<<Self as Hollow>::View<'a>> {
                <Inline as Storage<Self>>::read(Object::new(record, binding), 0)
            }
        }
    )*)*};
}

wrappers! {
    Inline: i8 = "Byte", i16 = "Short", u16 = "Character", i32 = "Integer", u32 = "Long", i64 = "Long",
        u64 = "Long", bool = "Boolean", f32 = "Float", f64 = "Double";
    Referred: String = "String", Box<str> = "String", Arc<str> = "String", &'static str = "String",
        SystemTime = "Date";
}

macro_rules! pointers {
    ($($pointer:ident),*) => {$(
        impl<T: Hollow> Member for $pointer<T> {
            type Storage = Referred;
        }

        impl<T: Hollow> Hollow for $pointer<T> {
            type View<'a> = T::View<'a>;

            fn declare(model: &mut Model, options: &TypeOptions) -> String {
                model.declare::<T>(options)
            }

            #[inline]
            fn add_to(&self, encoder: &mut Encoder, table: usize) -> Result<Ordinal> {
                T::add_to(self, encoder, table)
            }

            #[inline]
            fn view<'a>(record: Record<'a>, binding: &'a Binding) -> Option<Self::View<'a>> {
                T::view(record, binding)
            }
        }
    )*};
}

pointers!(Box, Arc);
