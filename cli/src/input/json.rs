//! JSON, one level at a time. Numbers stay as they were written, so none is rounded on the way.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Result, anyhow, ensure};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::names::quoted;

/// Objects and lists may lie this deep within each other.
pub(crate) const MAX_DEPTH: usize = 24;

/// A name and its value, which is still text.
pub(crate) type Member<'a> = (Cow<'a, str>, &'a RawValue);

#[derive(Debug)]
pub(crate) enum Json<'a> {
    Null,
    Boolean(bool),
    Number(&'a str),
    String(Cow<'a, str>),
    List(Vec<&'a RawValue>),
    Object(Vec<Member<'a>>),
}

impl<'a> Json<'a> {
    pub(crate) fn parse(value: &'a RawValue) -> Result<Self> {
        let text = value.get();
        Ok(match text.as_bytes()[0] {
            b'n' => Self::Null,
            b't' | b'f' => Self::Boolean(text == "true"),
            b'"' if !text.contains('\\') => Self::String(text[1..text.len() - 1].into()),
            b'"' => Self::String(parse::<String>(text)?.into()),
            b'[' => Self::List(parse(text)?),
            b'{' => Self::Object(parse::<Members>(text)?.0),
            _ => Self::Number(text),
        })
    }
}

/// The members of the object on one line of a file.
pub(super) fn parse_line(line: &str) -> Result<Vec<Member<'_>>> {
    ensure!(
        !line.starts_with('['),
        "this is a JSON array, where one object a line is needed; `jq -c '.[]'` converts it"
    );
    ensure!(
        line.starts_with('{'),
        "{} is not a JSON object; choose the rows with --lines",
        quoted(line)
    );
    match serde_json::from_str::<Members>(line) {
        Ok(members) => Ok(members.0),
        Err(error) if error.is_eof() => {
            Err(anyhow!("the object does not end on its line; `jq -c .` puts each on one"))
        }
        Err(error) => {
            let rest = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
            // Python writes these bare.
            let is_not_finite = rest.starts_with("NaN") || rest.starts_with("Infinity");
            let advice = if is_not_finite { "; JSON needs NaN and Infinity in quotes" } else { "" };
            Err(anyhow!("{} at {}{advice}", reason(&error), quoted(rest)))
        }
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| anyhow!("{} in {}", reason(&error), quoted(text)))
}

/// The error without its position, which counts from the start of a part of the file.
fn reason(error: &serde_json::Error) -> String {
    let message = error.to_string();
    format!(
        "bad JSON: {}",
        message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason)
    )
}

/// Unlike a map, this keeps the order of the members and any that are repeated.
struct Members<'a>(Vec<Member<'a>>);

#[derive(serde::Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Name(name), value)) = map.next_entry()? {
            self.0.push((name, value));
        }
        Ok(self)
    }
}
