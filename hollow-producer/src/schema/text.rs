//! Schema text. The schema hash is taken over it, so even its whitespace is part of the format.

use std::fmt;

use super::{FieldType, Kind, Schema, java_order};
use crate::encoding::murmur;
use crate::{Error, Result, Text};

impl fmt::Display for Schema {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = |annotation| match self.key.as_slice() {
            [] => String::new(),
            paths => format!(" @{annotation}({})", paths.join(", ")),
        };
        let types = self
            .fields
            .iter()
            .map(|field| field.target.as_deref().unwrap_or(field.field_type.name()));
        if self.kind != Kind::Object {
            let targets = types.collect::<Vec<_>>().join(",");
            return write!(out, "{} {:?}<{targets}>{};", self.name, self.kind, key("HashKey"));
        }
        writeln!(out, "{}{} {{", self.name, key("PrimaryKey"))?;
        for (field_type, field) in types.zip(&self.fields) {
            writeln!(out, "\t{field_type} {};", field.name)?;
        }
        out.write_str("}")
    }
}

/// The value of the header tag `hollow.schema.hash`.
pub(crate) fn schema_hash(schemas: &[Schema]) -> String {
    let mut sorted: Vec<_> = schemas.iter().collect();
    sorted.sort_by_cached_key(|schema| java_order(&schema.name));
    let text: String = sorted.iter().map(ToString::to_string).collect();
    (murmur(&Text::from(text.as_str()).stored()) as i32).to_string()
}

impl Schema {
    /// Reads the text of any number of schemas. `//` starts a comment.
    ///
    /// ```
    /// # use stratal_hollow_producer::Schema;
    /// let schemas = Schema::parse_all("Actor { string name; }  Cast Set<Actor> @HashKey(name);")?;
    /// assert_eq!(schemas[1], Schema::set("Cast", "Actor").keyed_by(["name"]));
    /// # Ok::<(), stratal_hollow_producer::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Schema`], naming the line.
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        let mut parser = Parser { text, rest: text };
        let mut schemas = Vec::new();
        while !parser.skip_blanks().is_empty() {
            schemas.push(parser.schema()?);
        }
        Ok(schemas)
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn schema(&mut self) -> Result<Schema> {
        let name = self.word()?;
        let primary_key = self.key("@PrimaryKey")?;
        if self.take("{") {
            let mut schema = Schema::object(name).keyed_by(primary_key);
            while !self.take("}") {
                let (type_name, field) = (self.word()?, self.word()?);
                schema = match FieldType::named(type_name) {
                    None | Some(FieldType::Reference) => schema.reference(field, type_name),
                    Some(field_type) => schema.field(field, field_type),
                };
                self.expect(";")?;
            }
            return Ok(schema);
        }
        let kind = self.word()?;
        self.expect("<")?;
        let schema = match (kind, self.words_until(">")?.as_slice(), primary_key.is_empty()) {
            ("List", &[element], true) => Schema::list(name, element),
            ("Set", &[element], true) => Schema::set(name, element),
            ("Map", &[key, value], true) => Schema::map(name, key, value),
            _ => return Err(self.error("fields in braces, List<A>, Set<A> or Map<A,B>")),
        };
        let hash_key = self.key("@HashKey")?;
        self.expect(";")?;
        Ok(schema.keyed_by(hash_key))
    }

    fn key(&mut self, annotation: &str) -> Result<Vec<&'a str>> {
        if !self.take(annotation) {
            return Ok(Vec::new());
        }
        self.expect("(")?;
        self.words_until(")")
    }

    fn words_until(&mut self, end: &str) -> Result<Vec<&'a str>> {
        let mut words = vec![self.word()?];
        while self.take(",") {
            words.push(self.word()?);
        }
        self.expect(end)?;
        Ok(words)
    }

    fn word(&mut self) -> Result<&'a str> {
        let rest = self.skip_blanks();
        let end = rest.find(|c: char| c.is_whitespace() || "{}<>(),;@/".contains(c));
        match rest.split_at(end.unwrap_or(rest.len())) {
            ("", _) => Err(self.error("a name")),
            (word, rest) => {
                self.rest = rest;
                Ok(word)
            }
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.skip_blanks().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.take(token) { Ok(()) } else { Err(self.error(&format!("`{token}`"))) }
    }

    fn skip_blanks(&mut self) -> &'a str {
        loop {
            self.rest =
                self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            if !self.rest.starts_with("//") {
                return self.rest;
            }
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        }
    }

    fn error(&self, expected: &str) -> Error {
        let line = self.text[..self.text.len() - self.rest.len()].matches('\n').count() + 1;
        Error::Schema(format!("expected {expected} on line {line} of the schema text"))
    }
}
