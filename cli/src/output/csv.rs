//! CSV cells, for a spreadsheet or, exactly, for a program.

use std::io::{self, Write};

use super::printable_lines;

/// Writes a cell of text. Unless it must be `exact`, a cell that a spreadsheet would run as a
/// formula gains an apostrophe, and control characters other than line ends and tabs are escaped.
pub(super) fn text(out: &mut impl Write, text: &str, exact: bool) -> io::Result<()> {
    if text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\",;".contains(&byte))
    {
        return out.write_all(text.as_bytes());
    }
    let mut cell = text.to_owned();
    if !exact {
        // A lone carriage return would let the rest of the cell overwrite its line.
        cell = text.split("\r\n").map(printable_lines).collect::<Vec<_>>().join("\r\n");
        if cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
            cell.insert(0, '\'');
        }
    }
    // Readers, ours among them, trim bare cells and may take a semicolon or tab for the delimiter.
    if cell.is_empty()
        || cell.trim() != cell
        || cell.contains(['"', ',', ';', '\t', '\r', '\n', '\u{feff}'])
    {
        cell = format!("\"{}\"", cell.replace('"', "\"\""));
    }
    out.write_all(cell.as_bytes())
}

pub(super) fn row<W: Write, T>(
    out: &mut W,
    cells: impl IntoIterator<Item = T>,
    write: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    super::with_commas(out, cells, write)?;
    out.write_all(b"\n")
}
