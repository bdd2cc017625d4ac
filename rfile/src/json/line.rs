//! Parsing one line of input.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use super::Encoding;
use crate::{Error, KeyRef, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a row")]
pub(super) struct Line<'a> {
    pub group: Option<String>,
    #[serde(borrow)]
    row: Bytes<'a>,
    #[serde(borrow, default)]
    family: Bytes<'a>,
    #[serde(borrow, default)]
    qualifier: Bytes<'a>,
    #[serde(borrow, default)]
    visibility: Bytes<'a>,
    timestamp: Option<i64>,
    #[serde(default)]
    deleted: bool,
    #[serde(borrow, default)]
    value: Bytes<'a>,
}

impl<'a> Line<'a> {
    pub(super) fn parse(text: &'a [u8], encoding: Encoding) -> Result<Self> {
        let mut line: Self = serde_json::from_slice(text).map_err(|error| {
            // The parser sees one line at a time, so its line number would mislead.
            Error::invalid(error.to_string().replace(" at line 1 column ", " at column "))
        })?;
        let Self { row, family, qualifier, visibility, value, .. } = &mut line;
        for field in [row, family, qualifier, visibility, value] {
            if field.is_hex || encoding == Encoding::Hex {
                let decoded = hex::decode(&field.content);
                field.content =
                    decoded.map_err(|why| Error::invalid(format!("bad hex: {why}")))?.into();
            }
        }
        Ok(line)
    }

    pub(super) fn key(&self) -> KeyRef<'_> {
        let fields = [&self.row, &self.family, &self.qualifier, &self.visibility];
        let timestamp = self.timestamp.unwrap_or(i64::MAX);
        KeyRef::from_fields(fields.map(|field| &*field.content), timestamp, self.deleted)
    }

    pub(super) fn value(&self) -> &[u8] {
        &self.value.content
    }
}

/// A string, or `{"hex": digits}`.
#[derive(Default)]
struct Bytes<'a> {
    content: Cow<'a, [u8]>,
    is_hex: bool,
}

impl<'de: 'a, 'a> Deserialize<'de> for Bytes<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(BytesVisitor)
    }
}

struct BytesVisitor;

impl<'de> Visitor<'de> for BytesVisitor {
    type Value = Bytes<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a string or {"hex": "..."}"#)
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Bytes { content: text.as_bytes().into(), is_hex: false })
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Bytes { content: Vec::from(text).into(), is_hex: false })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Digits {
            hex: String,
        }
        let Digits { hex } = Digits::deserialize(de::value::MapAccessDeserializer::new(map))?;
        Ok(Bytes { content: hex.into_bytes().into(), is_hex: true })
    }
}
