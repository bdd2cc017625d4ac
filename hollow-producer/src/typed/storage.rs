//! The two ways to store a field: in the record, or as a reference to another.

#![expect(missing_docs, clippy::missing_errors_doc, reason = "for derived code only")]

use super::{Encoder, Model, Object, TypeOptions};
use crate::{FieldType, Hollow, Result, Schema, Value};

/// A Rust type that fits in one value field.
pub trait Scalar {
    const FIELD_TYPE: FieldType;
    type View<'a>: Copy;

    /// None if Hollow has no such value.
    fn to_value(&self) -> Option<Value<'_>>;

    fn from_value(value: Value<'_>) -> Option<Self::View<'_>>;
}

/// A Rust type that can be a field, and how it is stored unless an attribute says otherwise.
#[diagnostic::on_unimplemented(
    note = "derive `Hollow` for `{Self}`, or mark the field `#[hollow(skip)]`"
)]
pub trait Member {
    type Storage;
}

pub trait Storage<T> {
    type View<'a>: Copy;

    fn declare(schema: Schema, field: &str, model: &mut Model, options: &TypeOptions) -> Schema;

    fn put(value: &T, encoder: &mut Encoder, table: usize, field: usize) -> Result<()>;

    fn read(object: Object<'_>, field: usize) -> Option<Self::View<'_>>;
}

#[derive(Debug)]
pub enum Inline {}

#[derive(Debug)]
pub enum Referred {}

impl<T: Scalar> Scalar for Option<T> {
    const FIELD_TYPE: FieldType = T::FIELD_TYPE;
    type View<'a> = T::View<'a>;

    #[inline(always)]
    fn to_value(&self) -> Option<Value<'_>> {
        self.as_ref().map_or(Some(Value::Null), T::to_value)
    }

    #[inline(always)]
    fn from_value(value: Value<'_>) -> Option<Self::View<'_>> {
        T::from_value(value)
    }
}

impl<T: Scalar> Storage<T> for Inline {
    type View<'a> = T::View<'a>;

    fn declare(schema: Schema, field: &str, _: &mut Model, _: &TypeOptions) -> Schema {
        schema.field(field, T::FIELD_TYPE)
    }

    #[inline(always)]
    fn put(value: &T, encoder: &mut Encoder, table: usize, field: usize) -> Result<()> {
        match value.to_value() {
            Some(value) => encoder.put(table, field, T::FIELD_TYPE, value),
            None => Err(encoder.refusal(table, field, "is beyond the range of a long")),
        }
    }

    #[inline(always)]
    fn read(object: Object<'_>, field: usize) -> Option<Self::View<'_>> {
        T::from_value(object.value(field, T::FIELD_TYPE))
    }
}

impl<T: Hollow> Storage<T> for Referred {
    type View<'a> = T::View<'a>;

    fn declare(schema: Schema, field: &str, model: &mut Model, options: &TypeOptions) -> Schema {
        schema.reference(field, model.declare::<T>(options))
    }

    #[inline(always)]
    fn put(value: &T, encoder: &mut Encoder, table: usize, field: usize) -> Result<()> {
        encoder.refer(table, field, |encoder, target| value.add_to(encoder, target))
    }

    #[inline]
    fn read(object: Object<'_>, field: usize) -> Option<Self::View<'_>> {
        object.follow::<T>(field)
    }
}

impl<T: Hollow> Storage<Option<T>> for Referred {
    type View<'a> = T::View<'a>;

    fn declare(schema: Schema, field: &str, model: &mut Model, options: &TypeOptions) -> Schema {
        <Self as Storage<T>>::declare(schema, field, model, options)
    }

    #[inline(always)]
    fn put(value: &Option<T>, encoder: &mut Encoder, table: usize, field: usize) -> Result<()> {
        match value {
            Some(value) => Self::put(value, encoder, table, field),
            None => encoder.put(table, field, FieldType::Reference, Value::Null),
        }
    }

    #[inline]
    fn read(object: Object<'_>, field: usize) -> Option<Self::View<'_>> {
        object.follow::<T>(field)
    }
}

impl<T: Hollow> Member for Option<T> {
    type Storage = Referred;
}

impl Member for Vec<u8> {
    type Storage = Inline;
}

impl Member for Option<Vec<u8>> {
    type Storage = Inline;
}
