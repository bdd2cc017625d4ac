//! Packs a caller's value as a field would pack it, so that the two can be compared.

use prost_reflect::FieldDescriptor;

use super::wire::Raw;
use super::{FieldShape, Kind, field_name};
use crate::key_set::{self, KeyRange};
use crate::tuple::pack;
use crate::{Element, Error, Result};

/// A field that callers' values are checked against.
#[derive(Clone, Debug)]
pub(crate) struct TypedField {
    pub(crate) descriptor: FieldDescriptor,
    pub(crate) shape: FieldShape,
}

impl TypedField {
    pub(crate) fn new(descriptor: &FieldDescriptor) -> Self {
        Self { shape: FieldShape::of(descriptor), descriptor: descriptor.clone() }
    }

    /// Appends `value`, which must be one that the field could hold.
    #[inline]
    pub(crate) fn pack(&self, value: &Element, out: &mut Vec<u8>) -> Result<()> {
        let double = match *value {
            Element::Int(value) if !self.shape.is_integer() => Some(value as f64),
            Element::Float(value) => Some(f64::from(value)),
            Element::Double(value) => Some(value),
            _ => None,
        };
        match (self.shape.kind, value, double) {
            (_, Element::Null, _)
            | (Kind::String, Element::String(_), _)
            | (Kind::Bytes, Element::Bytes(_), _)
            | (Kind::Bool, Element::Bool(_), _) => pack::element(value, out),
            (Kind::Bytes, Element::String(text), _) => {
                pack::escaped(pack::BYTES, text.as_bytes(), out);
            }
            (Kind::Enum, Element::String(name), _) => {
                pack::int(self.enum_number(name)?.into(), out)
            }
            (_, Element::Int(value), _) if self.shape.is_integer() => pack::int(*value, out),
            (Kind::Float, _, Some(double)) => {
                self.shape.pack(Some(Raw::Number((double as f32).to_bits().into())), out);
            }
            (Kind::Double, _, Some(double)) => {
                self.shape.pack(Some(Raw::Number(double.to_bits())), out);
            }
            _ => return Err(self.mismatch(value)),
        }
        Ok(())
    }

    /// The keys that equal `value`. For a fraction and an integer field there are none, and the
    /// empty range lies where the fraction would.
    pub(crate) fn locate(&self, value: &Element) -> Result<KeyRange> {
        let mut packed = Vec::new();
        let fraction = match *value {
            Element::Float(value) => Some(f64::from(value)),
            Element::Double(value) => Some(value),
            _ => None,
        };
        match fraction.filter(|_| self.shape.is_integer()) {
            Some(number) => {
                let above = if number.is_nan() { i128::MAX } else { number.ceil() as i128 };
                pack::int(above, &mut packed);
                if number.fract() != 0.0 {
                    return Ok(packed.clone()..packed);
                }
            }
            None => self.pack(value, &mut packed)?,
        }
        Ok(key_set::extensions(&packed))
    }

    /// The keys that begin with `prefix`.
    pub(crate) fn locate_prefix(&self, prefix: &Element) -> Result<KeyRange> {
        if !matches!(self.shape.kind, Kind::String | Kind::Bytes) {
            let name = field_name(&self.descriptor);
            return Err(invalid!(
                "{name:?} holds {}, which cannot start with {prefix}",
                self.holds()
            ));
        }
        let mut packed = Vec::new();
        self.pack(prefix, &mut packed)?;
        Ok(key_set::string_extensions(&packed))
    }

    fn enum_number(&self, name: &str) -> Result<i32> {
        let kind = self.descriptor.kind();
        let values = kind.as_enum().expect("the field is an enum");
        let names = || values.values().map(|value| value.name().to_owned());
        let value = values.get_value_by_name(name);
        value.map(|value| value.number()).ok_or_else(|| Error::unknown("enum value", name, names()))
    }

    #[cold]
    fn mismatch(&self, value: &Element) -> Error {
        let name = field_name(&self.descriptor);
        invalid!("{name:?} holds {}, which cannot be compared with {value}", self.holds())
    }

    fn holds(&self) -> &'static str {
        match self.shape.kind {
            Kind::String => "text",
            Kind::Bytes => "bytes",
            Kind::Bool => "TRUE or FALSE",
            Kind::Float | Kind::Double => "numbers",
            Kind::Enum => "an enum",
            Kind::Message | Kind::Group => "a message",
            _ => "integers",
        }
    }
}
