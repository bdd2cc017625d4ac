//! Records as JSON. It is written here because a JSON library cannot write unpaired surrogates.

use std::fmt::{self, Display, Formatter, Write};

use crate::{FieldType, Kind, Record, Schema, State, Text, Value};

/// The header tag that holds the name which a type or field had in a record store.
pub(crate) fn label_tag(type_name: &str, field: Option<&str>) -> String {
    field.iter().fold(format!("stratal.name.{type_name}"), |tag, field| format!("{tag}.{field}"))
}

pub(super) struct Quoted<'a>(pub(super) Text<'a>);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let is_plain =
            |c: char| !c.is_control() && !matches!(c, '"' | '\\' | char::REPLACEMENT_CHARACTER);
        let text = self.0.to_str();
        if text.chars().all(is_plain) {
            return write!(out, "\"{text}\"");
        }
        out.write_char('"')?;
        char::decode_utf16(self.0.units()).try_for_each(|decoded| match decoded {
            Ok(c @ ('"' | '\\')) => write!(out, "\\{c}"),
            Ok('\n') => out.write_str("\\n"),
            Ok(c) if c.is_control() => write!(out, "\\u{:04x}", u32::from(c)),
            Ok(c) => out.write_char(c),
            Err(lone) => write!(out, "\\u{:04x}", lone.unpaired_surrogate()),
        })?;
        out.write_char('"')
    }
}

fn write_value(out: &mut Formatter, value: Value) -> fmt::Result {
    match value {
        Value::Float(float) if float.is_finite() => write!(out, "{float:?}"),
        Value::Double(double) if double.is_finite() => write!(out, "{double:?}"),
        Value::Float(_) | Value::Double(_) | Value::Bytes(_) => write!(out, "\"{value}\""),
        Value::String(text) => Quoted(text).fmt(out),
        Value::Reference(ordinal) => write!(out, "{ordinal}"),
        Value::Null | Value::Int(_) | Value::Long(_) | Value::Boolean(_) => write!(out, "{value}"),
    }
}

fn write_joined<T>(
    out: &mut Formatter,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut Formatter, T) -> fmt::Result,
) -> fmt::Result {
    out.write_char(open)?;
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.write_char(',')?;
        }
        write(out, item)?;
    }
    out.write_char(close)
}

const ARRAY: [char; 2] = ['[', ']'];
const OBJECT: [char; 2] = ['{', '}'];

/// A record with its references as ordinals, and its floats exact.
pub(super) fn stored(record: Record) -> impl Display {
    fmt::from_fn(move |out| {
        let (kind, mut pairs) = (record.schema().kind(), Vec::from_iter(record.ordinals()));
        if kind != Kind::List {
            pairs.sort_unstable();
        }
        match kind {
            Kind::List | Kind::Set => {
                write_joined(out, ARRAY, pairs, |out, (element, _)| write!(out, "{element}"))
            }
            Kind::Map => {
                write_joined(out, ARRAY, pairs, |out, (key, value)| write!(out, "[{key},{value}]"))
            }
            Kind::Object => write_joined(
                out,
                OBJECT,
                record.schema().fields().iter().enumerate(),
                |out, (position, field)| {
                    write!(out, "{}:", Quoted(field.name.as_str().into()))?;
                    match record.value(position) {
                        Value::Float(float) => write_value(out, Value::Double(float.into())),
                        value => write_value(out, value),
                    }
                },
            ),
        }
    })
}

/// Writes one state's records with references followed.
pub(super) struct Json {
    /// By type, its quoted name and those of its fields.
    names: Vec<(String, Vec<String>)>,
}

impl Json {
    pub(super) fn labelled(state: &State) -> Self {
        let tags: hashbrown::HashMap<_, _> = state.header_tags().iter().collect();
        let names = state.schemas().iter().map(|schema| {
            let quoted = |field: Option<&str>| {
                let label = tags.get(label_tag(schema.name(), field).as_str()).copied();
                Quoted(label.or(field).unwrap_or(schema.name()).into()).to_string()
            };
            (quoted(None), schema.fields().iter().map(|field| quoted(Some(&field.name))).collect())
        });
        Self { names: names.collect() }
    }

    pub(super) fn type_name(&self, record: Record) -> &str {
        &self.names[record.records.position].0
    }

    pub(super) fn of<'a>(&'a self, record: Record<'a>) -> impl Display {
        fmt::from_fn(move |out| self.write(out, record))
    }

    fn write(&self, out: &mut Formatter, record: Record) -> fmt::Result {
        match record.schema().kind() {
            Kind::Object => write_joined(
                out,
                OBJECT,
                self.names[record.records.position].1.iter().enumerate(),
                |out, (field, name)| {
                    write!(out, "{name}:")?;
                    self.write_field(out, record, field)
                },
            ),
            Kind::List | Kind::Set => {
                write_joined(out, ARRAY, record.elements(), |out, element| {
                    self.write_inner(out, element)
                })
            }
            Kind::Map if has_text_keys(record) => {
                write_joined(out, OBJECT, record.entries(), |out, (key, value)| {
                    write!(out, "{}:", Quoted(key.value(0).as_text().unwrap_or("".into())))?;
                    self.write_inner(out, value)
                })
            }
            Kind::Map => write_joined(out, ARRAY, record.entries(), |out, (key, value)| {
                write_joined(out, ARRAY, [key, value], |out, side| self.write_inner(out, side))
            }),
        }
    }

    fn write_field(&self, out: &mut Formatter, record: Record, field: usize) -> fmt::Result {
        match record.value(field) {
            Value::Reference(_) => match record.follow(field) {
                Some(target) => self.write_inner(out, target),
                None => out.write_str("null"),
            },
            value => write_value(out, value),
        }
    }

    fn write_inner(&self, out: &mut Formatter, record: Record) -> fmt::Result {
        if is_wrapper(record.schema()) {
            self.write_field(out, record, 0)
        } else {
            self.write(out, record)
        }
    }
}

/// A type that stands for one value: `String`, a boxed number, an enum, or a list inside a list.
fn is_wrapper(schema: &Schema) -> bool {
    matches!(schema.fields(), [only] if ["value", "_name", "_items"].contains(&only.name.as_str()))
}

fn has_text_keys(map: Record) -> bool {
    let keys = map.records.target(0).map(|keys| keys.schema());
    keys.is_some_and(|keys| is_wrapper(keys) && keys.fields()[0].field_type == FieldType::String)
}

impl Display for Record<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        Json::labelled(self.records.state).write(out, *self)
    }
}
