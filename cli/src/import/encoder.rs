//! Turns rows into records. Every value is checked against the schema here, wherever that came from.

use anyhow::{Context, Result, anyhow, bail, ensure};
use prost::encoding::{WireType, encode_varint};
use prost_reflect::{Kind, MessageDescriptor};
use serde_json::value::RawValue;
use smallvec::{SmallVec, smallvec};
use stratal_record_layer::field_name;

use super::layout::{self, Layout, Roles, Target};
use super::literal::Literal;
use super::scalar;
use super::values::ValueOptions;
use crate::input::json::{self, Json, MAX_DEPTH, Member};
use crate::input::{Row, Table};
use crate::names::{self, quoted, typed};
use crate::output::type_label;

/// For each target of a layout, whether it has a value.
type Present = SmallVec<[bool; 64]>;

#[derive(Debug)]
pub(super) struct Encoder<'a> {
    layouts: Vec<Layout>,
    /// The target of each column of a table.
    columns: Vec<usize>,
    values: &'a ValueOptions,
    may_round: bool,
}

impl<'a> Encoder<'a> {
    /// `may_round` is for a schema that the user gave, and so chose the precision of.
    pub(super) fn new(
        message: &MessageDescriptor,
        roles: &Roles,
        table: Option<&Table>,
        values: &'a ValueOptions,
        may_round: bool,
    ) -> Result<Self> {
        let layouts = layout::layouts(message, roles);
        let header = table.map_or(&[][..], |table| &table.columns);
        let columns = names::match_columns(header, message)
            .into_iter()
            .zip(header)
            .map(|(field, name)| {
                Ok(layouts[0].by_name[field.ok_or_else(|| unknown(&layouts[0], name))?.json_name()])
            })
            .collect::<Result<_>>()?;
        Ok(Self { layouts, columns, values, may_round })
    }

    /// Appends the record for `row` to `out`.
    pub(super) fn encode(&self, row: Row, out: &mut Vec<u8>) -> Result<()> {
        let layout = &self.layouts[0];
        match row {
            Row::Object(members) => self.object(layout, members, 0, out),
            Row::Cells(cells) => {
                let mut present: Present = smallvec![false; layout.targets.len()];
                for (cell, &position) in cells.iter().zip(&self.columns) {
                    present[position] = self.cell(&layout.targets[position], cell, out)?;
                }
                check_presence(layout, &present)
            }
        }
    }

    /// Returns whether the cell has a value.
    #[inline]
    fn cell(&self, target: &Target, cell: &str, out: &mut Vec<u8>) -> Result<bool> {
        if cell.is_empty() || self.values.is_null(cell) {
            return Ok(false);
        }
        let literal = match target.kind {
            Kind::String | Kind::Bytes if target.is_scalar => Literal::Text,
            Kind::Enum(ref values) if values.get_value_by_name(cell).is_some() => Literal::Text,
            _ => Literal::read(cell, self.values.decimal),
        };
        if matches!(literal, Literal::Missing) {
            return Ok(false);
        }
        if !target.is_scalar {
            return self.field(
                target,
                json::parse(cell).map_err(|_| misfit(target, cell))?,
                0,
                out,
            );
        }
        encode_varint(target.tag, out);
        scalar::put(&target.kind, cell, literal, self.may_round, out)
            .ok_or_else(|| misfit(target, cell))?;
        Ok(true)
    }

    fn object(
        &self,
        layout: &Layout,
        members: &[Member],
        depth: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        ensure!(depth <= MAX_DEPTH, "values are nested more than {MAX_DEPTH} deep");
        let mut present: Present = smallvec![false; layout.targets.len()];
        let mut named = present.clone();
        for (at, (name, value)) in members.iter().enumerate() {
            // Most lines repeat the order of the first.
            let position = match layout.targets.get(at) {
                Some(target) if target.field.json_name() == name => at,
                _ => *layout.by_name.get(&**name).ok_or_else(|| unknown(layout, name))?,
            };
            ensure!(
                !std::mem::replace(&mut named[position], true),
                "the object has {} twice",
                quoted(name)
            );
            present[position] = self.field(&layout.targets[position], value, depth, out)?;
        }
        check_presence(layout, &present)
    }

    /// Appends a field of any shape, and returns whether it has a value.
    fn field(
        &self,
        target: &Target,
        raw: &RawValue,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        match Json::parse(raw)? {
            Json::Null => return Ok(false),
            Json::String(text) if self.values.is_null(&text) => return Ok(false),
            Json::List(items) if target.field.is_list() => self.list(target, &items, depth, out)?,
            Json::Object(entries) if target.field.is_map() => {
                self.map(target, &entries, depth, out)?
            }
            _ if target.field.is_list() || target.field.is_map() => {
                return Err(misfit(target, raw.get()));
            }
            json => {
                encode_varint(target.tag, out);
                self.value(target, json, raw, depth, out)?;
            }
        }
        Ok(true)
    }

    fn list(
        &self,
        target: &Target,
        items: &[&RawValue],
        depth: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if !target.field.is_packed() || items.is_empty() {
            return items.iter().try_for_each(|raw| {
                encode_varint(target.tag, out);
                self.value(target, Json::parse(raw)?, raw, depth, out)
            });
        }
        encode_varint(scalar::tag(target.field.number(), WireType::LengthDelimited), out);
        delimited(out, |out| {
            items.iter().try_for_each(|raw| self.value(target, Json::parse(raw)?, raw, depth, out))
        })
    }

    fn map(
        &self,
        target: &Target,
        entries: &[Member],
        depth: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let layout = &self.layouts[target.nested.context("a map has entries")?];
        let (key, value) = (&layout.targets[0], &layout.targets[1]);
        let mut names = std::collections::HashSet::new();
        entries.iter().try_for_each(|(name, raw)| {
            ensure!(names.insert(name), "the object has {} twice", quoted(name));
            encode_varint(target.tag, out);
            delimited(out, |out| {
                encode_varint(key.tag, out);
                scalar::put(&key.kind, name, Literal::read(name, None), false, out)
                    .ok_or_else(|| misfit(target, name))?;
                encode_varint(value.tag, out);
                self.value(value, Json::parse(raw)?, raw, depth, out)
            })
        })
    }

    /// Appends one value, without its tag.
    fn value(
        &self,
        target: &Target,
        json: Json,
        raw: &RawValue,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let is_text = matches!(target.kind, Kind::String | Kind::Bytes);
        let (text, literal) = match (&json, target.nested.map(|nested| &self.layouts[nested])) {
            (Json::List(items), Some(layout)) if layout.is_wrapped_list => {
                return delimited(out, |out| self.list(&layout.targets[0], items, depth + 1, out));
            }
            (Json::Object(members), Some(layout)) if !layout.is_wrapped_list => {
                return delimited(out, |out| self.object(layout, members, depth + 1, out));
            }
            (Json::Null, _) => bail!(
                "column {} has null in a list, which a record cannot hold; keep the column as JSON \
                 text with --text",
                quoted(field_name(&target.field)),
            ),
            (Json::String(text), _) if is_text => (&**text, Literal::Text),
            // Protobuf's own JSON puts long integers in quotes.
            (Json::String(text), _) => (&**text, Literal::read(text, None)),
            _ if target.takes_json_text && target.kind == Kind::String => {
                (raw.get(), Literal::Text)
            }
            _ if is_text => {
                let advice =
                    format!("pass --text {} to store it as text", typed(field_name(&target.field)));
                bail!("{}; {advice}", misfit(target, raw.get()));
            }
            (Json::Number(text), _) => (*text, Literal::read_json(text)),
            (Json::Boolean(value), _) => (raw.get(), Literal::Boolean(*value)),
            _ => return Err(misfit(target, raw.get())),
        };
        scalar::put(&target.kind, text, literal, self.may_round, out)
            .ok_or_else(|| misfit(target, text))
    }
}

/// Appends what `write` writes, after its length.
fn delimited(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    let start = out.len();
    write(out)?;
    let len = out.len() - start;
    encode_varint(len as u64, out);
    let prefix = out.len() - start - len;
    out[start..].rotate_right(prefix);
    Ok(())
}

#[inline]
fn check_presence(layout: &Layout, present: &[bool]) -> Result<()> {
    let name = |position: usize| quoted(field_name(&layout.targets[position].field));
    if let Some(&absent) = layout.required.iter().find(|&&position| !present[position]) {
        let role = if layout.targets[absent].is_key { "key" } else { "required" };
        bail!("the {role} column {} has no value", name(absent));
    }
    for oneof in &layout.oneofs {
        let mut given = oneof.iter().filter(|&&position| present[position]);
        if let (Some(&one), Some(&other)) = (given.next(), given.next()) {
            bail!("the schema allows only one of {} and {}", name(one), name(other));
        }
    }
    Ok(())
}

#[cold]
fn misfit(target: &Target, text: &str) -> anyhow::Error {
    let (column, label) = (quoted(field_name(&target.field)), type_label(&target.field));
    anyhow!("{} does not fit column {column}, whose type is {label}", quoted(text))
}

#[cold]
fn unknown(layout: &Layout, name: &str) -> anyhow::Error {
    let names: Vec<_> = layout.targets.iter().map(|target| field_name(&target.field)).collect();
    names::unknown("field of the schema", name, &names)
}
