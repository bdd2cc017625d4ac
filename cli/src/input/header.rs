//! Finds a table's header and delimiter.
//!
//! The header is the first row that names the key's columns. Unlike a guess from the rows' shapes,
//! that never takes a row of data for it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Read;

use anyhow::{Context, Result, bail};

use super::delimited::Dialect;
use super::{InputOptions, Table, Text};
use crate::names::{fold, quoted};

const DELIMITERS: [u8; 4] = *b",;\t|";
const MAX_HEADER_LINE: u64 = 100;

/// A row near the top of the file, under one dialect.
struct Candidate {
    dialect: Dialect,
    line: u64,
    /// The byte and the line at which the next row starts.
    next: (usize, u64),
    cells: Vec<String>,
}

impl Candidate {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn names(&self, key: &[Vec<String>]) -> bool {
        let cells: Vec<_> = self.cells.iter().map(|cell| fold(cell)).collect();
        key.iter().all(|spellings| spellings.iter().any(|name| cells.contains(&fold(name))))
    }
}

pub(super) fn find(
    head: &Text<impl Read>,
    options: &InputOptions,
    key: &[Vec<String>],
) -> Result<Table> {
    let delimiters = options.delimiter.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
    let last_line = options.header_line.unwrap_or(MAX_HEADER_LINE);
    let rows: Vec<Candidate> = delimiters
        .iter()
        .flat_map(|&delimiter| {
            top_rows(head, Dialect { delimiter, quotes: !options.no_quotes }, last_line)
        })
        .filter(|row| options.header_line.is_none_or(|line| row.line == line))
        .collect();

    // A title may be just the key's name, so a wider row that names the key too wins over it.
    let naming_key = rows
        .iter()
        .filter(|row| !key.is_empty() && row.names(key))
        .min_by_key(|row| (row.filled() == 1, row.line, Reverse(row.filled())));
    // Without the key the import will fail, and the likeliest header serves its message.
    let widest = || rows.iter().min_by_key(|row| (Reverse(row.filled()), row.line));
    let header = naming_key.or_else(widest).with_context(|| match options.header_line {
        Some(line) => format!("no row of column names starts on line {line}"),
        None => "the file does not start with a row of column names".to_owned(),
    })?;

    let is_above = |row: &&Candidate| {
        row.dialect.delimiter == header.dialect.delimiter && row.line < header.line
    };
    let above: Vec<_> = rows.iter().filter(is_above).collect();
    if let Some(row) = above.iter().find(|row| row.filled() >= header.filled().max(3)) {
        bail!(
            "line {0} names the key's columns, but line {1} above it looks like a row of the table \
             too; pass --header-line {0} to leave out what stands above",
            header.line,
            row.line,
        );
    }
    Ok(Table {
        dialect: header.dialect,
        columns: column_names(header)?,
        header: header.cells.clone(),
        header_line: header.line,
        has_title: !above.is_empty(),
        body: header.next,
    })
}

fn top_rows(head: &Text<impl Read>, dialect: Dialect, last_line: u64) -> Vec<Candidate> {
    let (mut rows, mut cells, mut at, mut line) = (Vec::new(), Vec::new(), 0, 1);
    while line <= last_line {
        let rest = &head.pending()[at..];
        // A title need not obey the rules of quoting.
        let extent = dialect.split_row(rest, head.at_end(), &mut cells).or_else(|_| {
            Dialect { quotes: false, ..dialect }.split_row(rest, head.at_end(), &mut cells)
        });
        let Ok(Some(extent)) = extent else { break };
        let next = (at + extent.bytes, line + extent.lines);
        let cells = cells.iter().map(|cell: &Cow<str>| cell.trim().to_owned()).collect();
        rows.extend(Some(Candidate { dialect, line, next, cells }).filter(|row| row.filled() > 0));
        (at, line) = next;
    }
    rows
}

/// The header up to its last name. A column without one, such as a data frame's index, is named
/// by its position.
fn column_names(header: &Candidate) -> Result<Vec<String>> {
    let width = header.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    let name = |(cell, position): (&String, usize)| {
        if cell.is_empty() { format!("column_{position}") } else { cell.clone() }
    };
    let names: Vec<String> = header.cells[..width].iter().zip(1..).map(name).collect();
    let mut positions = HashMap::new();
    for (name, position) in names.iter().zip(1..) {
        if let Some(earlier) = positions.insert(name, position) {
            let (line, name) = (header.line, quoted(name));
            bail!(
                "line {line}: columns {earlier} and {position} are both named {name}; rename one"
            );
        }
    }
    Ok(names)
}
