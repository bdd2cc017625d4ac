//! The values of a stored record, as JSON or as the text of a cell.

use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use prost_reflect::{FieldDescriptor, Kind};
use smallvec::SmallVec;
use stratal_record_layer::{MessageView, Value, field_name};

use super::json;
use crate::names;

/// A message's values with their field numbers, ascending.
pub(super) type Values<'a> = SmallVec<[(u32, Value<'a>); 32]>;

/// What to print of each record: a field, perhaps of a nested message.
#[derive(Debug)]
pub(crate) struct Column {
    pub(super) name: String,
    parents: Vec<u32>,
    pub(super) field: Field,
}

impl Column {
    pub(crate) fn new(path: &[FieldDescriptor]) -> Self {
        let (leaf, parents) = path.split_last().expect("a path has a field");
        Self {
            name: names::path_name(path),
            parents: parents.iter().map(FieldDescriptor::number).collect(),
            field: Field::new(leaf),
        }
    }

    /// Calls `print` with the column's values: none for null, and any number for a list.
    #[inline]
    pub(super) fn with_values<T>(
        &self,
        record: MessageView,
        all: &Values,
        print: impl FnOnce(&[(u32, Value)]) -> T,
    ) -> T {
        if self.parents.is_empty() {
            return print(self.field.values_in(all));
        }
        let parent =
            self.parents.iter().try_fold(record, |message, &number| match message.get(number)? {
                Value::Message(nested) => Some(nested),
                _ => None,
            });
        print(
            self.field
                .values_in(&parent.into_iter().flat_map(MessageView::values).collect::<Values>()),
        )
    }
}

#[derive(Debug)]
pub(super) struct Field {
    number: u32,
    kind: Kind,
    is_list: bool,
    is_map: bool,
}

impl Field {
    fn new(field: &FieldDescriptor) -> Self {
        Self {
            number: field.number(),
            kind: field.kind(),
            is_list: field.is_list(),
            is_map: field.is_map(),
        }
    }

    pub(super) fn is_numeric(&self) -> bool {
        !self.is_list
            && !matches!(
                self.kind,
                Kind::String | Kind::Bytes | Kind::Bool | Kind::Enum(_) | Kind::Message(_)
            )
    }

    #[inline]
    fn values_in<'a, 'b>(&self, all: &'a [(u32, Value<'b>)]) -> &'a [(u32, Value<'b>)] {
        let from = &all[all.partition_point(|(number, _)| *number < self.number)..];
        &from[..from.iter().take_while(|(number, _)| *number == self.number).count()]
    }

    pub(super) fn write_json<W: Write>(
        &self,
        out: &mut W,
        values: &[(u32, Value)],
    ) -> io::Result<()> {
        match values {
            _ if self.is_map => {
                json::sequence(out, b"{}", values, |out, (_, entry)| write_entry(out, entry))
            }
            _ if self.is_list => {
                json::sequence(out, b"[]", values, |out, (_, item)| self.write_value(out, item))
            }
            [(_, value), ..] => self.write_value(out, value),
            [] => out.write_all(b"null"),
        }
    }

    fn write_value<W: Write>(&self, out: &mut W, value: &Value) -> io::Result<()> {
        match *value {
            Value::Int(number) => match (self.enum_name(number), i64::try_from(number)) {
                (Some(name), _) => json::string(out, &name),
                (None, Ok(narrow)) => json::integer(out, narrow),
                (None, Err(_)) => json::integer(out, number),
            },
            Value::Float(number) => json::float(out, number),
            Value::Double(number) => json::float(out, number),
            Value::Bool(truth) => write!(out, "{truth}"),
            Value::String(text) => json::string(out, text),
            Value::Bytes(bytes) => json::string(out, &BASE64_STANDARD.encode(bytes)),
            Value::Message(message) => write_message(out, message),
        }
    }

    fn enum_name(&self, number: i128) -> Option<String> {
        Some(self.kind.as_enum()?.get_value(number.try_into().ok()?)?.name().to_owned())
    }

    /// The text of a cell: bare for one value, none for null, and JSON for anything larger.
    pub(super) fn cell<'a>(
        &self,
        values: &[(u32, Value<'a>)],
        buffer: &'a mut Vec<u8>,
    ) -> io::Result<Option<&'a str>> {
        match values {
            _ if self.is_list || self.is_map => {}
            [] => return Ok(None),
            [(_, Value::String(text))] => return Ok(Some(text)),
            _ => {}
        }
        buffer.clear();
        self.write_json(buffer, values)?;
        // The strings left here are names, base64 and NaN, none of which has escapes.
        Ok(Some(str::from_utf8(buffer).map_err(io::Error::other)?.trim_matches('"')))
    }
}

fn write_message<W: Write>(out: &mut W, message: MessageView) -> io::Result<()> {
    let all: Values = message.values().collect();
    let write = |out: &mut W, field: &FieldDescriptor| {
        let field = Field::new(field);
        field.write_json(out, field.values_in(&all))
    };
    if let Some(items) = names::wrapped_list(message.descriptor()) {
        return write(out, &items);
    }
    json::sequence(out, b"{}", message.descriptor().fields(), |out, field| {
        json::name(out, field_name(&field))?;
        write(out, &field)
    })
}

/// An entry of a map, as a member of an object.
fn write_entry<W: Write>(out: &mut W, entry: &Value) -> io::Result<()> {
    let Value::Message(entry) = entry else {
        return Err(io::Error::other("a map holds a bare value"));
    };
    let all: Values = entry.values().collect();
    let key = Field::new(&entry.descriptor().map_entry_key_field());
    let value = Field::new(&entry.descriptor().map_entry_value_field());
    json::name(out, key.cell(key.values_in(&all), &mut Vec::new())?.unwrap_or_default())?;
    value.write_json(out, value.values_in(&all))
}
