//! The rows below a header.

use std::borrow::Cow;
use std::io::Read;
use std::ops::ControlFlow;

use anyhow::{Context, Result, bail, ensure};

use super::delimited::Dialect;
use super::{InputOptions, Text};
use crate::names::quoted;

/// How a delimited file is laid out.
#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) dialect: Dialect,
    pub(crate) columns: Vec<String>,
    /// The header's cells as written.
    pub(super) header: Vec<String>,
    pub(crate) header_line: u64,
    /// Whether text above the header is left out.
    pub(crate) has_title: bool,
    /// The byte of the decoded text, and the line, at which the rows start.
    pub(super) body: (usize, u64),
}

impl Table {
    pub(super) fn for_each_row(
        &self,
        mut text: Text<impl Read>,
        options: &InputOptions,
        mut visit: impl FnMut(u64, &[Cow<str>]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (mut at, mut next_line) = self.body;
        let mut totals_line = None;
        text.read_more(1)?;
        loop {
            let mut rest =
                text.pending().get(at..).context("the file changed while it was read")?;
            let mut cells = Vec::with_capacity(self.header.len());
            while let Some(extent) = self
                .dialect
                .split_row(rest, text.at_end(), &mut cells)
                .with_context(|| format!("line {next_line}"))?
            {
                let line = next_line;
                (rest, next_line) = (&rest[extent.bytes..], line + extent.lines);
                if options.holds_data(line) && !cells.iter().all(|cell| cell.is_empty()) {
                    self.check(&cells, options).with_context(|| format!("line {line}"))?;
                    totals_line = looks_like_totals(&cells).then_some(line);
                    if visit(line, &cells[..self.columns.len()])?.is_break() {
                        return Ok(());
                    }
                }
                // What follows the last line asked for need not even be well formed.
                if options.lines.as_ref().is_some_and(|lines| next_line > *lines.end()) {
                    return Ok(());
                }
            }
            if text.at_end() {
                break;
            }
            let used = text.pending().len() - rest.len();
            text.consume(used);
            text.read_more(next_line)?;
            at = 0;
        }
        match totals_line {
            Some(line) if !options.names_lines() => bail!(
                "line {line} looks like a row of totals; pass --lines ..{} to leave it out, or \
                 --lines ..{line} to keep it",
                line - 1
            ),
            _ => Ok(()),
        }
    }

    fn check(&self, cells: &[Cow<str>], options: &InputOptions) -> Result<()> {
        let (width, header_line) = (self.columns.len(), self.header_line);
        ensure!(
            cells.len() >= width,
            "the row has only {} of the {width} cells that the header on line {header_line} names, \
             and starts with {}; mend it, or choose the rows with --lines",
            cells.len(),
            quoted(&cells[0]),
        );
        if let Some(extra) = cells[width..].iter().find(|cell| !cell.is_empty()) {
            bail!(
                "{} stands beyond the {width} columns that the header on line {header_line} names; \
                 put quotes around a cell that holds {:?}, or pass --delimiter or --header-line",
                quoted(extra),
                char::from(self.dialect.delimiter),
            );
        }
        ensure!(
            width == 1 || options.names_lines() || cells[..width] != self.header[..width],
            "the header is repeated, as if two files were joined; remove it, or pass --lines .. \
             to keep it as a row"
        );
        Ok(())
    }
}

/// A label such as `Total`, followed by figures alone.
fn looks_like_totals(cells: &[Cow<str>]) -> bool {
    let mut filled = cells.iter().filter(|cell| !cell.is_empty());
    let label = filled.next().map_or("", |label| label.strip_suffix(':').unwrap_or(label));
    ["total", "totals", "grand total", "sum"].iter().any(|word| label.eq_ignore_ascii_case(word))
        && filled.clone().next().is_some()
        && filled.all(|cell| !cell.contains(char::is_alphabetic))
}
