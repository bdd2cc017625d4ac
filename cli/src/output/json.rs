//! JSON literals, written straight to the output.

use std::io::{self, Write};

use super::steers_terminal;

/// Beyond what JSON demands, this escapes every character that would steer a terminal.
pub(crate) fn string(out: &mut impl Write, text: &str) -> io::Result<()> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
        return [b"\"", text.as_bytes(), b"\""].iter().try_for_each(|part| out.write_all(part));
    }
    for part in serde_json::to_string(text)?.split_inclusive(steers_terminal) {
        match part.char_indices().next_back().filter(|&(_, last)| steers_terminal(last)) {
            Some((end, last)) => write!(out, "{}\\u{:04x}", &part[..end], u32::from(last))?,
            None => out.write_all(part.as_bytes())?,
        }
    }
    Ok(())
}

pub(crate) fn integer(out: &mut impl Write, value: impl itoa::Integer) -> io::Result<()> {
    out.write_all(itoa::Buffer::new().format(value).as_bytes())
}

/// The shortest digits that give the value back. JSON has no number for the rest, so they are
/// strings, spelt as protobuf's JSON spells them.
pub(crate) fn float<F: Into<f64> + Copy + serde::Serialize>(
    out: &mut impl Write,
    value: F,
) -> io::Result<()> {
    match value.into() {
        f64::INFINITY => string(out, "Infinity"),
        f64::NEG_INFINITY => string(out, "-Infinity"),
        wide if wide.is_nan() => string(out, "NaN"),
        _ => Ok(serde_json::to_writer(out, &value)?),
    }
}

/// Writes `items` between `brackets`, with commas.
pub(crate) fn sequence<W: Write, T>(
    out: &mut W,
    brackets: &[u8; 2],
    items: impl IntoIterator<Item = T>,
    write: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(&brackets[..1])?;
    super::with_commas(out, items, write)?;
    out.write_all(&brackets[1..])
}

/// A member's name and its colon.
pub(crate) fn name(out: &mut impl Write, name: &str) -> io::Result<()> {
    string(out, name)?;
    out.write_all(b":")
}
