//! From a file to JSON Lines.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::Encoding;
use crate::{Cursor, Error, Reader, Result};

/// Prints every stored entry, delete markers included, group by group, and returns how many.
/// `output` needs no buffer.
///
/// # Errors
/// If the file is damaged or cannot be read, or the output fails.
pub fn dump(reader: &Reader, encoding: Encoding, output: impl Write) -> Result<u64> {
    let failed = |source| Error::io(Path::new("the output"))(source);
    let mut lines =
        Lines { output: BufWriter::with_capacity(64 << 10, output), encoding, digits: Vec::new() };
    let mut entries = 0;
    for group in reader.groups() {
        let opening = format!(r#"{{"group":{},"row":"#, quoted(group.name()));
        let mut cursor = group.cursor();
        cursor.bypass_cache(true);
        cursor.seek_first()?;
        while cursor.is_valid() {
            lines.put_entry(&opening, &cursor).map_err(failed)?;
            entries += 1;
            cursor.advance()?;
        }
    }
    lines.output.flush().map_err(failed)?;
    Ok(entries)
}

struct Lines<W: Write> {
    output: BufWriter<W>,
    encoding: Encoding,
    digits: Vec<u8>,
}

impl<W: Write> Lines<W> {
    fn put_entry(&mut self, opening: &str, cursor: &Cursor) -> io::Result<()> {
        let key = cursor.key();
        self.put_field(opening, key.row)?;
        self.put_field(r#","family":"#, key.family)?;
        self.put_field(r#","qualifier":"#, key.qualifier)?;
        self.put_field(r#","visibility":"#, key.visibility)?;
        write!(self.output, r#","timestamp":{},"deleted":{}"#, key.timestamp, key.deleted)?;
        self.put_field(r#","value":"#, cursor.value())?;
        self.output.write_all(b"}\n")
    }

    fn put_field(&mut self, label: &str, bytes: &[u8]) -> io::Result<()> {
        self.output.write_all(label.as_bytes())?;
        match (self.encoding, as_text(bytes)) {
            (Encoding::Hex, _) => self.put_hex("\"", bytes, "\""),
            (Encoding::Text, None) => self.put_hex(r#"{"hex":""#, bytes, "\"}"),
            (Encoding::Text, Some(text)) => Ok(serde_json::to_writer(&mut self.output, text)?),
        }
    }

    fn put_hex(&mut self, before: &str, bytes: &[u8], after: &str) -> io::Result<()> {
        self.digits.resize(2 * bytes.len(), 0);
        hex::encode_to_slice(bytes, &mut self.digits).map_err(io::Error::other)?;
        [before.as_bytes(), &self.digits, after.as_bytes()]
            .into_iter()
            .try_for_each(|part| self.output.write_all(part))
    }
}

/// Control characters mark a binary field, and JSON would hand some of them to a terminal as they are.
fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_printable = |c: char| !c.is_control() || matches!(c, '\t' | '\n' | '\r');
    str::from_utf8(bytes).ok().filter(|text| text.chars().all(is_printable))
}

/// A group's name as JSON, with the control characters that JSON lets through escaped too.
fn quoted(name: Option<&str>) -> String {
    let escaped = |c: char| match c.is_control() {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    serde_json::json!(name).to_string().chars().map(escaped).collect()
}
