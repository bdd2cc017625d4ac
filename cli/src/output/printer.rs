//! Prints stored records as a table, JSON Lines or CSV.

use std::io::{self, Write};

use stratal_record_layer::MessageView;

use super::column::{Column, Values};
use super::{Out, Table, csv, json, say};

/// A table is aligned over this many rows at a time, which bounds its memory.
const TABLE_ROWS: usize = 1000;
/// Null in a table, where an empty cell is empty text.
const NULL: &str = "∅";

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Aligned columns, cut to fit a terminal
    Table,
    /// One JSON object a record
    Jsonl,
    /// A header, then one row a record
    Csv,
}

#[derive(Debug)]
enum Style {
    Table {
        table: Table,
        has_printed: bool,
        fewest_shown: usize,
    },
    /// With each column's name as JSON, up to the colon.
    Jsonl(Vec<Vec<u8>>),
    Csv {
        exact: bool,
    },
}

#[derive(Debug)]
pub(crate) struct Printer<'a> {
    out: &'a mut Out,
    columns: Vec<Column>,
    style: Style,
    buffer: Vec<u8>,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(
        out: &'a mut Out,
        columns: Vec<Column>,
        format: Format,
        exact: bool,
    ) -> io::Result<Self> {
        let names: Vec<_> = columns.iter().map(|column| &column.name).collect();
        let style = match format {
            Format::Table => {
                let numeric = (0..columns.len()).filter(|&at| columns[at].field.is_numeric());
                Style::Table {
                    table: Table::new(&names).numeric(numeric),
                    has_printed: false,
                    fewest_shown: names.len(),
                }
            }
            Format::Jsonl => {
                let encode = |name: &&String| {
                    let mut encoded = Vec::new();
                    json::name(&mut encoded, name).map(|()| encoded)
                };
                Style::Jsonl(names.iter().map(encode).collect::<io::Result<_>>()?)
            }
            Format::Csv => {
                csv::row(out, names, |out, name| csv::text(out, name, exact))?;
                Style::Csv { exact }
            }
        };
        Ok(Self { out, columns, style, buffer: Vec::new() })
    }

    pub(crate) fn print(&mut self, record: MessageView) -> io::Result<()> {
        let Self { out, columns, style, buffer } = self;
        let all: Values = record.values().collect();
        match style {
            Style::Jsonl(names) => {
                json::sequence(out, b"{}", columns.iter().zip(&*names), |out, (column, name)| {
                    out.write_all(name)?;
                    column.with_values(record, &all, |values| column.field.write_json(out, values))
                })?;
                out.write_all(b"\n")
            }
            Style::Csv { exact } => csv::row(out, &*columns, |out, column| {
                column.with_values(record, &all, |values| {
                    match column.field.cell(values, buffer)? {
                        None => Ok(()),
                        Some(number) if column.field.is_numeric() => {
                            out.write_all(number.as_bytes())
                        }
                        Some(text) => csv::text(out, text, *exact),
                    }
                })
            }),
            Style::Table { table, .. } => {
                let cell = |column: &Column| {
                    column.with_values(record, &all, |values| {
                        Ok(column.field.cell(values, buffer)?.unwrap_or(NULL).to_owned())
                    })
                };
                table.add(&columns.iter().map(cell).collect::<io::Result<Vec<_>>>()?);
                if table.len() == TABLE_ROWS { self.print_table() } else { Ok(()) }
            }
        }
    }

    fn print_table(&mut self) -> io::Result<()> {
        let Style::Table { table, has_printed, fewest_shown } = &mut self.style else {
            return Ok(());
        };
        let has_printed = std::mem::replace(has_printed, true);
        if table.len() == 0 {
            if !has_printed {
                say!("No records.");
            }
            return Ok(());
        }
        if has_printed {
            writeln!(self.out)?;
        }
        *fewest_shown = table.drain_fitted(self.out)?.min(*fewest_shown);
        Ok(())
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.print_table()?;
        self.out.flush()?;
        if let Style::Table { fewest_shown, .. } = self.style
            && fewest_shown < self.columns.len()
        {
            let hidden: Vec<_> =
                self.columns[fewest_shown..].iter().map(|column| &*column.name).collect();
            say!("No room for {}; use --select, or --format jsonl.", hidden.join(", "));
        }
        Ok(())
    }
}
