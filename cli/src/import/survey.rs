//! Looks at every value of a file, to learn what its columns hold.

use std::collections::HashMap;
use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use prost_reflect::{FieldDescriptor, MessageDescriptor};
use serde_json::value::RawValue;

use super::evidence::{Class, ColumnType, Evidence};
use super::literal::{self, DecimalMark, Literal};
use super::values::ValueOptions;
use crate::input::json::{Json, MAX_DEPTH, Member};
use crate::input::{Input, Row, Table};
use crate::names::{self, quoted, typed};

/// Nested ones included.
const MAX_COLUMNS: usize = 10_000;

#[derive(Debug, Default)]
pub(super) struct Column {
    pub(super) name: String,
    /// The names from the record down to here, parted by dots.
    pub(super) path: String,
    /// The field that the schema already has for it.
    pub(super) field: Option<FieldDescriptor>,
    pub(super) keeps_as_text: bool,
    is_json: bool,
    pub(super) evidence: Evidence,
    /// Of the objects seen here.
    pub(super) members: Columns,
    /// Of the lists seen here.
    pub(super) items: Option<Box<Column>>,
}

impl Column {
    /// The column of the values themselves, however deep in lists they lie.
    pub(super) fn innermost(&self) -> &Self {
        self.items.as_deref().map_or(self, Self::innermost)
    }

    /// Its field in a `message` that has been extended to hold it.
    pub(super) fn field_in(&self, message: &MessageDescriptor) -> Option<FieldDescriptor> {
        match &self.field {
            Some(known) => message.get_field(known.number()),
            None => message.get_field_by_json_name(&self.name),
        }
    }

    pub(super) fn infer(&self) -> Result<ColumnType> {
        match (self.keeps_as_text, self.is_json) {
            (true, _) => Ok(ColumnType::Text),
            (_, true) => self.evidence.type_of_json(&self.path),
            (_, false) => self.evidence.type_of_cells(&self.path),
        }
    }
}

/// In the order of their first appearance.
#[derive(Debug, Default)]
pub(super) struct Columns {
    pub(super) list: Vec<Column>,
    positions: HashMap<String, usize>,
}

impl Columns {
    /// Surveys at most `max_rows` rows, for a type that so far has the fields of `message`.
    pub(super) fn survey(
        input: &Input,
        values: &ValueOptions,
        message: &MessageDescriptor,
        max_rows: u64,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let mut columns = input
            .table()
            .map_or_else(Self::default, |table| Self::of_table(table, values, message));
        ensure!(columns.list.len() <= MAX_COLUMNS, "the file has more than {MAX_COLUMNS} columns");
        let has_semicolons = input.table().is_some_and(|table| table.dialect.delimiter == b';');
        let mut surveyor = Surveyor { values, has_semicolons, line: 0, column_count: 0 };
        let (mut rows, mut wordy_first_line) = (0, None);
        input.for_each_row(progress, |line, row| {
            surveyor.line = line;
            match row {
                Row::Cells(cells) => {
                    if rows == 0
                        && !cells.iter().any(|cell| cell.contains(|c: char| c.is_ascii_digit()))
                    {
                        wordy_first_line = Some(line);
                    }
                    columns
                        .list
                        .iter_mut()
                        .zip(cells)
                        .for_each(|(column, cell)| surveyor.cell(column, cell));
                }
                Row::Object(members) => {
                    surveyor.object(&mut columns, "", Some(message), members, 0)?
                }
            }
            rows += 1;
            Ok(if rows < max_rows { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        if let Some(line) = wordy_first_line.filter(|_| !input.options().names_lines()) {
            columns.refuse_units_row(line)?;
        }
        Ok(columns)
    }

    fn of_table(table: &Table, values: &ValueOptions, message: &MessageDescriptor) -> Self {
        let column = |(name, field): (&String, _)| Column {
            name: name.clone(),
            path: name.clone(),
            field,
            keeps_as_text: values.keeps_as_text(name),
            ..Column::default()
        };
        let list =
            table.columns.iter().zip(names::match_columns(&table.columns, message)).map(column);
        Self { list: list.collect(), positions: HashMap::new() }
    }

    /// A row of units would turn its columns into text, and become a record.
    fn refuse_units_row(&self, line: u64) -> Result<()> {
        let mut words =
            self.list.iter().filter(|column| !column.keeps_as_text).filter_map(|column| {
                Some((column, column.evidence.lone_word().filter(|word| word.line == line)?))
            });
        let Some((column, word)) = words.next() else { return Ok(()) };
        bail!(
            "line {line} looks like units or a second header: it has {} in column {}, above numbers; \
             pass --lines {}.. to leave it out, or --lines {line}.. to keep it",
            word.text,
            quoted(&column.name),
            line + 1,
        )
    }
}

struct Surveyor<'a> {
    values: &'a ValueOptions,
    has_semicolons: bool,
    line: u64,
    column_count: usize,
}

impl Surveyor<'_> {
    #[inline]
    fn cell(&self, column: &mut Column, cell: &str) {
        if cell.is_empty() || self.values.is_null(cell) {
            return;
        }
        let class = match Class::from(Literal::read(cell, self.values.decimal)) {
            class @ (Class::Text | Class::Decimal) if self.values.decimal.is_some() => class,
            Class::Text if !column.evidence.has(Class::Text) && literal::is_local_number(cell) => {
                Class::LocalNumber
            }
            Class::Decimal
                if self.has_semicolons
                    && literal::is_number_under(cell, DecimalMark::Comma)
                    && cell.contains('.') =>
            {
                Class::DecimalOrThousands
            }
            class => class,
        };
        column.evidence.add(class, self.line, cell);
    }

    fn object(
        &mut self,
        columns: &mut Columns,
        path: &str,
        message: Option<&MessageDescriptor>,
        members: &[Member],
        depth: usize,
    ) -> Result<()> {
        for (position, (name, value)) in members.iter().enumerate() {
            // Most lines repeat the order of the first.
            let in_place = columns.list.get(position).is_some_and(|column| column.name == **name);
            let position = match in_place
                .then_some(position)
                .or_else(|| columns.positions.get(&**name).copied())
            {
                Some(position) => position,
                None => self.add_column(columns, path, message, name)?,
            };
            self.json(&mut columns.list[position], value, depth)?;
        }
        Ok(())
    }

    fn add_column(
        &mut self,
        columns: &mut Columns,
        parent: &str,
        message: Option<&MessageDescriptor>,
        name: &str,
    ) -> Result<usize> {
        self.column_count += 1;
        ensure!(
            self.column_count <= MAX_COLUMNS,
            "the objects have more than {MAX_COLUMNS} different names; keep a column whose names \
             are data as JSON text with --text {}",
            if parent.is_empty() { "COLUMN".to_owned() } else { typed(parent) },
        );
        let path = if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") };
        columns.positions.insert(name.to_owned(), columns.list.len());
        columns.list.push(Column {
            name: name.to_owned(),
            field: message.and_then(|message| names::exact_field(message, name)),
            keeps_as_text: self.values.keeps_as_text(&path),
            path,
            is_json: true,
            ..Column::default()
        });
        Ok(columns.list.len() - 1)
    }

    fn json(&mut self, column: &mut Column, value: &RawValue, depth: usize) -> Result<()> {
        if column.keeps_as_text || column.field.as_ref().is_some_and(FieldDescriptor::is_map) {
            return Ok(());
        }
        ensure!(
            depth < MAX_DEPTH,
            "values are nested more than {MAX_DEPTH} deep; keep them as JSON text with --text {}",
            typed(column.path.split('.').next().unwrap_or_default()),
        );
        let class = match Json::parse(value)? {
            Json::Null => return Ok(()),
            Json::Boolean(_) => Class::Boolean,
            Json::Number(number) => Literal::read_json(number).into(),
            Json::String(text) => {
                let is_not_finite = matches!(&*text, "NaN" | "Infinity" | "-Infinity");
                if !self.values.is_null(&text) {
                    column.evidence.add(
                        if is_not_finite { Class::NotFinite } else { Class::Text },
                        self.line,
                        &text,
                    );
                }
                return Ok(());
            }
            Json::Object(members) => {
                let kind = column.field.as_ref().map(FieldDescriptor::kind);
                let message = kind.as_ref().and_then(|kind| kind.as_message());
                self.object(&mut column.members, &column.path, message, &members, depth + 1)?;
                Class::Object
            }
            Json::List(values) => {
                let is_inner = column.name == names::ITEMS;
                let items = column.items.get_or_insert_with(|| {
                    // The items of an inner list lie in the field of its wrapper.
                    let unwrap =
                        |field: FieldDescriptor| names::wrapped_list(field.kind().as_message()?);
                    let field = if is_inner {
                        column.field.clone().and_then(unwrap)
                    } else {
                        column.field.clone()
                    };
                    let (name, path) = (names::ITEMS.to_owned(), column.path.clone());
                    Box::new(Column { name, path, field, is_json: true, ..Column::default() })
                });
                values.iter().try_for_each(|value| self.json(items, value, depth + 1))?;
                Class::List
            }
        };
        column.evidence.add(class, self.line, value.get());
        Ok(())
    }
}
