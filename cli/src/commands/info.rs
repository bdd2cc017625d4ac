use std::io::Write;

use anyhow::Result;
use indicatif::HumanCount;
use stratal_kvs_embedded::Statistics;
use stratal_record_layer::{Access, Query, RecordContext, RecordStore, RecordType, field_name};

use super::index;
use crate::output::{Out, Table, printable, size, type_label};
use crate::progress;
use crate::store::{self, Location};

/// Describes a store: its types, indexes, subscriptions and files
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  stratal info db\n  stratal info db flights")]
pub(crate) struct Info {
    #[command(flatten)]
    location: Location,
    /// Lists the columns of this type instead
    #[arg(value_name = "TYPE")]
    type_name: Option<String>,
}

impl Info {
    pub(super) fn run(self, out: &mut Out) -> Result<()> {
        if let Some(name) = &self.type_name {
            let store = self.location.open(Access::ReadOnly)?;
            return Ok(columns(store::record_type(store.schema(), name)?).write(out)?);
        }
        let (database, files) = store::open_with_files(&self.location.store)?;
        match self.location.store_in(&database)? {
            Some(store) => describe_records(&store, out)?,
            None => writeln!(out, "No records.")?,
        }
        let key_spaces = store::key_spaces(&database)?;
        if key_spaces.iter().any(|name| *name != self.location.key_space.to_string()) {
            writeln!(out, "\nKey spaces: {}", printable(&key_spaces.join(", ")))?;
        }
        if let Some(files) = files {
            writeln!(out)?;
            tables(&files.statistics()?).write(out)?;
        }
        Ok(())
    }
}

fn describe_records(store: &RecordStore, out: &mut Out) -> Result<()> {
    let mut types = Table::new(&["type", "records", "columns", "key"]).numeric([1, 2]);
    for record_type in store.schema().record_types() {
        let count = || store.read(|tx| tx.raw(record_type.name())?.count(Query::new()));
        types.add(&[
            record_type.name(),
            &HumanCount(progress::wait("Counting", count)?).to_string(),
            &record_type.descriptor().fields().len().to_string(),
            &record_type.primary_key().collect::<Vec<_>>().join(", "),
        ]);
    }
    types.write(out)?;
    if !store.schema().indexes().is_empty() {
        writeln!(out)?;
        index::table(store)?.write(out)?;
    }
    let subscriptions = store.read(|tx| tx.subscriptions())?;
    if !subscriptions.is_empty() {
        writeln!(out, "\nChanges are kept for: {}", printable(&subscriptions.join(", ")))?;
    }
    Ok(())
}

fn columns(record_type: &RecordType) -> Table {
    let mut table = Table::new(&["column", "type", "role"]);
    for field in record_type.descriptor().fields() {
        let is_key = record_type.primary_key().any(|name| name == field_name(&field));
        table.add(&[field_name(&field), &type_label(&field), if is_key { "key" } else { "" }]);
    }
    table
}

fn tables(statistics: &Statistics) -> Table {
    let mut table = Table::new(&["table", "files", "size", "uncompressed"]).numeric(1..4);
    for (name, files) in statistics.tables.iter().filter(|(_, files)| files.files > 0) {
        table.add(&[
            name.to_string(),
            files.files.to_string(),
            size(files.file_bytes),
            size(files.raw_bytes),
        ]);
    }
    if statistics.memtable_bytes > 0 {
        table.add(&["(only in the log)", "", "", &size(statistics.memtable_bytes)]);
    }
    table
}
