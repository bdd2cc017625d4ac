//! Aligned columns for people to read.

use std::io::{self, Write};

use console::{Alignment, Term, measure_text_width, pad_str, truncate_str};

use super::printable;

const GAP: &str = "  ";
/// Columns are cut down to this width before any is left out.
const NARROW: usize = 20;
/// So that one long value does not pad every row of a file.
const WIDEST_PADDING: usize = 80;

#[derive(Debug)]
pub(crate) struct Table {
    /// The heading first.
    rows: Vec<Vec<String>>,
    is_numeric: Vec<bool>,
}

impl Table {
    pub(crate) fn new(heading: &[impl AsRef<str>]) -> Self {
        let mut table = Self { rows: Vec::new(), is_numeric: vec![false; heading.len()] };
        table.add(heading);
        table
    }

    /// Aligns these columns to the right.
    pub(crate) fn numeric(mut self, columns: impl IntoIterator<Item = usize>) -> Self {
        columns.into_iter().for_each(|column| self.is_numeric[column] = true);
        self
    }

    pub(crate) fn add(&mut self, cells: &[impl AsRef<str>]) {
        self.rows.push(cells.iter().map(|cell| printable(cell.as_ref()).into_owned()).collect());
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len() - 1
    }

    /// Writes every cell in full.
    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let widths: Vec<_> =
            self.widths().into_iter().map(|width| width.min(WIDEST_PADDING)).collect();
        self.write_columns(out, &widths, false)
    }

    /// Writes as much as fits if standard output is a terminal, and starts the table afresh.
    /// Returns the number of columns shown.
    pub(super) fn drain_fitted(&mut self, out: &mut impl Write) -> io::Result<usize> {
        let shown = match Term::stdout().size_checked() {
            Some((_, terminal_width)) => {
                let widths = fit(self.widths(), &self.is_numeric, terminal_width.into());
                self.write_columns(out, &widths, true).map(|()| widths.len())?
            }
            None => self.write(out).map(|()| self.is_numeric.len())?,
        };
        self.rows.truncate(1);
        Ok(shown)
    }

    fn widths(&self) -> Vec<usize> {
        let width = |column: usize| {
            self.rows.iter().map(|row| measure_text_width(&row[column])).fold(1, usize::max)
        };
        (0..self.is_numeric.len()).map(width).collect()
    }

    fn write_columns(&self, out: &mut impl Write, widths: &[usize], cuts: bool) -> io::Result<()> {
        let rule: Vec<_> = widths.iter().map(|width| "─".repeat(*width)).collect();
        for row in [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]) {
            let mut line = String::new();
            for ((cell, &width), &is_numeric) in row.iter().zip(widths).zip(&self.is_numeric) {
                let cell = if cuts && measure_text_width(cell) > width {
                    truncate_str(cell, width, "…")
                } else {
                    cell.into()
                };
                line += &pad_str(
                    &cell,
                    width,
                    if is_numeric { Alignment::Right } else { Alignment::Left },
                    None,
                );
                line += GAP;
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// The widths of the leading columns that fit in `room`. Text is cut, and numbers never.
fn fit(mut widths: Vec<usize>, is_numeric: &[bool], room: usize) -> Vec<usize> {
    let capped = |widths: &[usize], cap: usize| -> Vec<usize> {
        widths
            .iter()
            .zip(is_numeric)
            .map(|(&width, &numeric)| if numeric { width } else { width.min(cap) })
            .collect()
    };
    let fits = |widths: Vec<usize>| {
        widths.iter().map(|width| width + GAP.len()).sum::<usize>() <= room + GAP.len()
    };
    let shown =
        (1..=widths.len()).take_while(|&shown| fits(capped(&widths[..shown], NARROW))).count();
    widths.truncate(shown.max(1));
    let cap = (1..=room).rev().find(|&cap| fits(capped(&widths, cap)));
    capped(&widths, cap.unwrap_or(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_before_a_column_is_left_out() {
        let numeric = [true, false, false];
        assert_eq!(fit(vec![25, 10, 5], &numeric, 44), [25, 10, 5]);
        assert_eq!(fit(vec![25, 100, 5], &numeric, 64), [25, 30, 5]);
        assert_eq!(fit(vec![25, 100, 5], &numeric, 50), [25, 23]);
        assert_eq!(fit(vec![100], &[false], 10), [10]);
    }
}
