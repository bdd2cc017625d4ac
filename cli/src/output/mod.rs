//! Prints results. Stored text stays text: it never steers a terminal or a spreadsheet.

mod column;
mod csv;
pub(crate) mod json;
mod printer;
mod stdout;
mod table;

use std::borrow::Cow;
use std::io;

use indicatif::{DecimalBytes, HumanCount};
use prost_reflect::{FieldDescriptor, Kind};

pub(crate) use self::column::Column;
pub(crate) use self::printer::{Format, Printer};
pub(crate) use self::stdout::{Out, with_stdout};
pub(crate) use self::table::Table;
use crate::names;

/// Prints a line on standard error. Unlike `eprintln!` it is harmless when nobody listens.
macro_rules! say {
    ($($message:tt)*) => {{
        use std::io::Write as _;
        let _ = writeln!(std::io::stderr(), "{}", $crate::output::printable(&format!($($message)*)));
    }};
}
pub(crate) use say;

/// Control characters, and those that reorder or break the text around them.
fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with escapes in place of the characters that would steer a terminal.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    escape(text, steers_terminal)
}

/// Like [`printable`], but keeps line feeds and tabs.
pub(crate) fn printable_lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| steers_terminal(c) && c != '\n' && c != '\t')
}

fn escape(text: &str, must_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&must_escape) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if must_escape(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// Such as "1 record" or "336,776 records".
pub(crate) fn count(number: u64, noun: &str) -> String {
    let noun = match noun {
        _ if number == 1 => noun.to_owned(),
        "entry" => "entries".to_owned(),
        "index" => "indexes".to_owned(),
        _ => format!("{noun}s"),
    };
    format!("{} {noun}", HumanCount(number))
}

pub(crate) fn size(bytes: u64) -> String {
    DecimalBytes(bytes).to_string()
}

/// A field's type in plain words.
pub(crate) fn type_label(field: &FieldDescriptor) -> String {
    let label = match field.kind() {
        _ if field.is_map() => "map".into(),
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => "integer".into(),
        Kind::Double => "decimal".into(),
        Kind::Bool => "boolean".into(),
        Kind::String => "text".into(),
        Kind::Enum(values) => format!("enum {}", values.name().trim_end_matches('_')),
        Kind::Message(message) if names::wrapped_list(&message).is_some() => "list".into(),
        Kind::Message(_) => "object".into(),
        other => format!("{other:?}"),
    };
    if field.is_list() { format!("list of {label}") } else { label }
}

fn with_commas<W: io::Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.write_all(b",")?;
        }
        write(out, item)?;
    }
    Ok(())
}
