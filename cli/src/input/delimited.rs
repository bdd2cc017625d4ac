//! Splits delimited text into cells.
//!
//! The `csv` crate does not serve here, because it never fails: an unclosed quote swallows the
//! rows below it, and `"Big" Jim` loses its quotes. It also does not tell which cells were quoted,
//! and only those keep the spaces around them.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

use super::text::{after_line_end, count_line_ends};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Dialect {
    pub(crate) delimiter: u8,
    pub(crate) quotes: bool,
}

/// How much text a row took.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) bytes: usize,
    pub(crate) lines: u64,
}

impl Dialect {
    /// Puts the first row of `text` in `cells`. `None` means that `text` holds no whole row.
    pub(crate) fn split_row<'a>(
        self,
        text: &'a str,
        at_end: bool,
        cells: &mut Vec<Cow<'a, str>>,
    ) -> Result<Option<Extent>> {
        cells.clear();
        if text.is_empty() {
            return Ok(None);
        }
        let bytes = text.as_bytes();
        let ends_cell = |byte: u8| byte == self.delimiter || byte == b'\n' || byte == b'\r';
        let (mut at, mut lines) = (0, 1);
        loop {
            at = self.skip_spaces(bytes, at);
            if self.quotes && bytes.get(at) == Some(&b'"') {
                let Some(close) = closing_quote(bytes, at + 1) else {
                    ensure!(!at_end, "a quotation mark is never closed; {NO_QUOTES}");
                    return Ok(None);
                };
                let cell = &text[at + 1..close];
                lines += count_line_ends(cell);
                cells.push(if cell.contains('"') {
                    cell.replace("\"\"", "\"").into()
                } else {
                    cell.into()
                });
                at = self.skip_spaces(bytes, close + 1);
                if bytes.get(at).is_some_and(|&byte| !ends_cell(byte)) {
                    bail!(
                        "cell {} goes on after its closing quotation mark; {NO_QUOTES}",
                        cells.len()
                    );
                }
            } else {
                let start = at;
                while at < bytes.len() && !ends_cell(bytes[at]) {
                    at += 1;
                }
                let mut end = at;
                while end > start && bytes[end - 1] == b' ' {
                    end -= 1;
                }
                cells.push(text[start..end].into());
            }
            if bytes.get(at) != Some(&self.delimiter) {
                return Ok(after_line_end(bytes, at, at_end).map(|bytes| Extent { bytes, lines }));
            }
            at += 1;
        }
    }

    fn skip_spaces(self, bytes: &[u8], mut at: usize) -> usize {
        while bytes.get(at) == Some(&b' ') && self.delimiter != b' ' {
            at += 1;
        }
        at
    }
}

const NO_QUOTES: &str = "if quotation marks are ordinary text in this file, pass --no-quotes";

/// The first quote from `at` on that is not doubled.
fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr(b'"', &bytes[at..])?;
        if bytes.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Names parted by commas, as an option takes them. A name with a comma goes in double quotes.
#[derive(Debug, Clone)]
pub(crate) struct NameList(pub(crate) Vec<String>);

impl std::str::FromStr for NameList {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut names = Vec::new();
        let row = Dialect { delimiter: b',', quotes: true }.split_row(text, true, &mut names);
        let whole = matches!(row, Ok(Some(extent)) if extent.bytes == text.len());
        ensure!(whole && names.iter().all(|name| !name.is_empty()), "give names parted by commas");
        Ok(Self(names.into_iter().map(Cow::into_owned).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CSV: Dialect = Dialect { delimiter: b',', quotes: true };

    /// Splits `text` as if it arrived in two parts.
    fn split(text: &str, cut: usize) -> Vec<Vec<String>> {
        let (mut rows, mut cells, mut at) = (Vec::new(), Vec::new(), 0);
        for (end, at_end) in [(cut, false), (text.len(), true)] {
            while let Some(extent) = CSV.split_row(&text[at..end], at_end, &mut cells).unwrap() {
                rows.push(cells.iter().map(Cow::to_string).collect());
                at += extent.bytes;
            }
        }
        rows
    }

    #[test]
    fn reads_what_the_csv_crate_writes_wherever_a_chunk_ends() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut cell = || -> String {
                (0..random.usize(..5))
                    .filter_map(|_| random.choice(['a', 'é', ',', '"', '\r', '\n']))
                    .collect()
            };
            let rows: Vec<Vec<String>> = (0..3).map(|_| vec![cell(), cell()]).collect();
            let terminator =
                [csv::Terminator::CRLF, csv::Terminator::Any(b'\n')][random.usize(..2)];
            let mut writer =
                csv::WriterBuilder::new().terminator(terminator).from_writer(Vec::new());
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            for (cut, _) in text.char_indices() {
                assert_eq!(split(&text, cut), rows, "{text:?} cut at {cut}");
            }
        }
    }

    #[test]
    fn only_quoted_cells_keep_their_spaces() {
        assert_eq!(split(r#" a , " b, c " ,5" disk"#, 0), [["a", " b, c ", "5\" disk"]]);
    }
}
