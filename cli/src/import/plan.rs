//! Settles the schema of an import, from the store, the options and the file's columns.

use anyhow::{Context, Result, bail, ensure};
use prost_reflect::{Kind, MessageDescriptor};
use stratal_record_layer::{RecordDef, RecordType, Schema};

use super::descriptor;
use super::layout::Roles;
use super::survey::{Column, Columns};
use super::values::ValueOptions;
use crate::indexes::{KeyColumns, Wanted};
use crate::input::Table;
use crate::input::delimited::NameList;
use crate::names::{self, quoted};
use crate::output::type_label;

/// What is asked of an import, before the file is read.
#[derive(Debug)]
pub(crate) struct Request<'a> {
    pub(crate) type_name: String,
    /// What the store has so far.
    pub(crate) schema: Schema,
    pub(crate) key: Option<&'a NameList>,
    pub(crate) indexes: &'a [NameList],
    /// The message that `--proto` gives.
    pub(crate) declared: Option<MessageDescriptor>,
    pub(crate) values: &'a ValueOptions,
}

/// The schema that the store will have.
#[derive(Debug)]
pub(super) struct Plan {
    pub(super) schema: Schema,
    pub(super) record_type: RecordType,
    pub(super) roles: Roles,
    /// The names of the indexes asked for.
    pub(super) indexes: Vec<String>,
}

impl Plan {
    /// Whether a row gives the same record under both.
    pub(super) fn encodes_like(&self, other: &Self) -> bool {
        let files = |plan: &Self| {
            plan.schema.descriptors().file_descriptor_protos().cloned().collect::<Vec<_>>()
        };
        self.roles == other.roles && files(self) == files(other)
    }
}

impl Request<'_> {
    pub(super) fn stored_type(&self) -> Option<&RecordType> {
        self.schema.record_type(&self.type_name).ok()
    }

    fn key_names(&self) -> Option<Vec<String>> {
        let stored =
            || self.stored_type().map(|stored| stored.primary_key().map(str::to_owned).collect());
        self.key.map(|key| key.0.clone()).or_else(stored)
    }

    /// For each column of the key, the names under which a header may have it.
    pub(crate) fn key_spellings(&self) -> Vec<Vec<String>> {
        let message = self.declared.as_ref().or(self.stored_type().map(RecordType::descriptor));
        let spellings = |name: String| {
            let path = message.and_then(|message| names::field_path(message, &name).ok());
            match path.as_deref() {
                Some([field, ..]) => vec![field.name().to_owned(), field.json_name().to_owned()],
                _ => vec![name],
            }
        };
        self.key_names().unwrap_or_default().into_iter().map(spellings).collect()
    }

    /// A header that lacks the key is likely misread, which the rows below it would only obscure.
    pub(super) fn check_header(&self, table: &Table) -> Result<()> {
        self.key_names().with_context(|| needs_key(&table.columns))?;
        for spellings in self.key_spellings() {
            let names_it = |column: &String| {
                spellings.iter().any(|name| names::fold(name) == names::fold(column))
            };
            if !table.columns.iter().any(names_it) {
                let error = names::unknown(
                    "key column",
                    spellings.last().map_or("", |name| name),
                    &table.columns,
                );
                bail!("line {}: {error}", table.header_line);
            }
        }
        Ok(())
    }

    /// The fields that are settled before the file is surveyed.
    pub(super) fn known_message(&self) -> Result<MessageDescriptor> {
        match self.declared.as_ref().or(self.stored_type().map(RecordType::descriptor)) {
            Some(message) => Ok(message.clone()),
            None => descriptor::new_type(self.schema.descriptors().clone(), &self.type_name),
        }
    }

    /// The plan for a file with `columns`, which were surveyed for the `known` message.
    pub(super) fn plan(&self, known: &MessageDescriptor, columns: &Columns) -> Result<Plan> {
        let message = if self.declared.is_some() {
            known.clone()
        } else {
            descriptor::extend(known, columns)?
        };
        let key = self.key_names().with_context(|| needs_key(&names::column_names(&message)))?;
        let key = KeyColumns::find(&message, &key).context("--key")?;
        if let Some(stored) =
            self.stored_type().filter(|stored| !stored.primary_key().eq(key.names()))
        {
            let stored_key = stored.primary_key().collect::<Vec<_>>().join(",");
            bail!(
                "the key of {} is {stored_key}; for another key, name a new --type",
                quoted(&self.type_name)
            );
        }
        ensure!(
            key.fields().all(|field| !field.is_list()),
            "--key: a list cannot be part of a key"
        );

        let files = message.parent_pool().file_descriptor_protos().cloned();
        let definition = RecordDef::new(message.full_name(), key.key()).named(&self.type_name);
        let mut builder = self.schema.to_builder().files(files);
        if self
            .stored_type()
            .is_none_or(|stored| stored.descriptor().full_name() != message.full_name())
        {
            builder = builder.record_type(definition);
        }
        let (mut schema, mut indexes) = (builder.build()?, Vec::new());
        for columns in self.indexes {
            let wanted =
                Wanted { record_type: &self.type_name, columns, name: None, is_unique: false };
            let (with_index, name) = wanted.add_to(&schema).context("--index")?;
            schema = with_index;
            indexes.push(name);
        }

        let mut roles = Roles {
            key: key.fields().map(|field| field.full_name().to_owned()).collect(),
            ..Roles::default()
        };
        self.check_text_columns(&message)?;
        find_json_text(&message, columns, &mut roles);
        let record_type = schema.record_type(&self.type_name)?.clone();
        Ok(Plan { schema, record_type, roles, indexes })
    }

    fn check_text_columns(&self, message: &MessageDescriptor) -> Result<()> {
        for column in self.values.text_columns() {
            let path = match names::field_path(message, column) {
                Ok(path) => path,
                // A path that leads through a list is no single value, but may be a column.
                Err(error)
                    if matches!(
                        error.downcast_ref(),
                        Some(stratal_record_layer::Error::InvalidArgument(_))
                    ) =>
                {
                    continue;
                }
                Err(error) => return Err(error.context("--text")),
            };
            if let Some(field) = path.last().filter(|field| field.kind() != Kind::String) {
                bail!(
                    "--text: the column {} already has the type {}",
                    quoted(column),
                    type_label(field)
                );
            }
        }
        Ok(())
    }
}

fn needs_key(columns: &[String]) -> String {
    format!(
        "name the columns that tell the rows apart with --key; there are {}",
        names::listed(columns)
    )
}

/// Notes the fields that take JSON values of other kinds than strings as text.
fn find_json_text(message: &MessageDescriptor, columns: &Columns, roles: &mut Roles) {
    for column in &columns.list {
        let Some(field) = column.field_in(message).map(names::innermost) else { continue };
        let Column { keeps_as_text, evidence, members, .. } = column.innermost();
        if *keeps_as_text || evidence.has_numbers_as_text() {
            roles.json_text.insert(field.full_name().to_owned());
        }
        if let Some(nested) = field.kind().as_message() {
            find_json_text(nested, members, roles);
        }
    }
}
