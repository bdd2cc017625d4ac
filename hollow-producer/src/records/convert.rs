//! Adding stored messages to a cycle, straight from their wire bytes.

use std::borrow::Cow;

use stratal_record_layer::prost_reflect::EnumDescriptor;
use stratal_record_layer::{self as layer, MessageView};

use super::mapping::{Element, MappedField, Mapping, Shape};
use crate::write::Encoder;
use crate::{FieldType, IncrementalCycle, Ordinal, Result, Value};

impl Mapping {
    /// A missing message is an empty one.
    pub(super) fn add_message(
        &self,
        encoder: &mut Encoder,
        table: usize,
        message: usize,
        view: Option<MessageView>,
    ) -> Result<Ordinal> {
        let mut values = view.into_iter().flat_map(MessageView::values).peekable();
        encoder.record(table, |encoder| {
            for (position, field) in self.messages[message].iter().enumerate() {
                let mut own =
                    std::iter::from_fn(|| Some(values.next_if(|value| value.0 == field.number)?.1));
                self.put_field(encoder, table, position, field, &mut own)?;
            }
            Ok(())
        })
    }

    #[inline]
    fn put_field<'a>(
        &self,
        encoder: &mut Encoder,
        table: usize,
        position: usize,
        field: &MappedField,
        values: &mut impl Iterator<Item = layer::Value<'a>>,
    ) -> Result<()> {
        match &field.shape {
            &Shape::Inline(field_type) => match values.next() {
                None if field.nullable => encoder.put(table, position, field_type, Value::Null),
                value => put_value(encoder, table, position, field_type, value),
            },
            Shape::Referred(element) => match values.next() {
                None if field.nullable => {
                    encoder.put(table, position, FieldType::Reference, Value::Null)
                }
                value => self.refer(encoder, table, position, element, value),
            },
            Shape::List(element) => encoder.refer(table, position, |encoder, list| {
                encoder.record(list, |encoder| {
                    values.try_for_each(|value| self.refer(encoder, list, 0, element, Some(value)))
                })
            }),
            Shape::Map(sides) => encoder.refer(table, position, |encoder, map| {
                encoder.record(map, |encoder| {
                    values.try_for_each(|entry| {
                        let side =
                            |number| as_message(Some(entry)).and_then(|entry| entry.get(number));
                        self.refer(encoder, map, 0, &sides[0], side(1))?;
                        self.refer(encoder, map, 1, &sides[1], side(2))
                    })
                })
            }),
        }
    }

    /// Puts a reference to a record that holds `value`, or else the type's zero.
    fn refer(
        &self,
        encoder: &mut Encoder,
        table: usize,
        position: usize,
        element: &Element,
        value: Option<layer::Value>,
    ) -> Result<()> {
        encoder.refer(table, position, |encoder, target| match element {
            &Element::Value(field_type) => {
                encoder.record(target, |encoder| put_value(encoder, target, 0, field_type, value))
            }
            Element::Enum(values) => {
                let number = if let Some(layer::Value::Int(number)) = value { number } else { 0 };
                let name = enum_name(values, number);
                encoder.record(target, |encoder| {
                    encoder.put(target, 0, FieldType::String, (&name).into())
                })
            }
            &Element::Message(message) => {
                self.add_message(encoder, target, message, as_message(value))
            }
        })
    }
}

fn as_message(value: Option<layer::Value>) -> Option<MessageView> {
    if let Some(layer::Value::Message(view)) = value { Some(view) } else { None }
}

/// A number that the enum does not list stands for itself.
fn enum_name(values: &EnumDescriptor, number: i128) -> String {
    let listed = i32::try_from(number).ok().and_then(|number| values.get_value(number));
    listed.map_or_else(|| number.to_string(), |value| value.name().to_owned())
}

#[inline]
fn integer(field_type: FieldType, number: i128) -> Option<Value<'static>> {
    Value::Long(number.try_into().ok()?).fitted(field_type)
}

#[inline]
fn put_value(
    encoder: &mut Encoder,
    table: usize,
    position: usize,
    field_type: FieldType,
    value: Option<layer::Value>,
) -> Result<()> {
    let value = match (value, field_type) {
        (Some(layer::Value::Int(number)), _) => match integer(field_type, number) {
            Some(value) => value,
            None => {
                return Err(encoder.refusal(
                    table,
                    position,
                    &format!("is {number}, beyond the range of a long"),
                ));
            }
        },
        (Some(layer::Value::Float(float)), _) => float.into(),
        (Some(layer::Value::Double(double)), _) => double.into(),
        (Some(layer::Value::Bool(boolean)), _) => boolean.into(),
        (Some(layer::Value::String(text)), _) => text.into(),
        (Some(layer::Value::Bytes(_)), FieldType::String) => {
            return Err(encoder.refusal(table, position, "is not UTF-8"));
        }
        (Some(layer::Value::Bytes(bytes)), _) => bytes.into(),
        (Some(layer::Value::Message(view)), _) => view.bytes().into(),
        (None, FieldType::Float) => Value::Float(0.0),
        (None, FieldType::Double) => Value::Double(0.0),
        (None, FieldType::Boolean) => false.into(),
        (None, FieldType::String) => "".into(),
        (None, FieldType::Bytes) => Value::Bytes(&[]),
        (None, _) => Value::Long(0),
    };
    encoder.put(table, position, field_type, value)
}

/// Deletes the record whose primary key in the record store is `key`.
pub(super) fn delete(
    changes: &IncrementalCycle,
    type_name: &str,
    columns: &[Element],
    key: &[layer::Element],
) -> Result<()> {
    let named = columns.iter().zip(key).map(|pair| match pair {
        (Element::Enum(values), &layer::Element::Int(number)) => {
            Cow::Owned(layer::Element::String(enum_name(values, number)))
        }
        (_, element) => Cow::Borrowed(element),
    });
    let named: Vec<_> = named.collect();
    let values = named.iter().map(|element| match &**element {
        layer::Element::Null => Some(Value::Null),
        &layer::Element::Int(number) => integer(FieldType::Long, number),
        &layer::Element::Float(float) => Some(float.into()),
        &layer::Element::Double(double) => Some(double.into()),
        &layer::Element::Bool(boolean) => Some(boolean.into()),
        layer::Element::String(text) => Some(text.into()),
        layer::Element::Bytes(bytes) => Some(Value::Bytes(bytes)),
        _ => None,
    });
    // A key that Hollow cannot hold was never published.
    values
        .collect::<Option<Vec<_>>>()
        .map_or(Ok(()), |values| changes.delete_key(type_name, &values))
}
