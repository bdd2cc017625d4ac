//! Value indexes, named by their columns as `import` and `index add` take them.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use prost_reflect::{FieldDescriptor, MessageDescriptor};
use stratal_record_layer::{
    BuildProgress, Index, IndexInfo, IndexKind, Key, RecordStore, ReindexOptions, Schema,
};

use crate::input::delimited::NameList;
use crate::{names, progress};

/// The columns that make a key, by their stored names.
#[derive(Debug)]
pub(crate) struct KeyColumns(Vec<Vec<FieldDescriptor>>);

impl KeyColumns {
    pub(crate) fn find(message: &MessageDescriptor, columns: &[String]) -> Result<Self> {
        let paths = columns.iter().map(|column| names::field_path(message, column));
        let found = Self(paths.collect::<Result<_>>()?);
        for (at, path) in found.0.iter().enumerate() {
            let name = names::quoted(&names::path_name(path));
            ensure!(!found.0[..at].contains(path), "the column {name} is named twice");
            let is_object = path.last().is_some_and(|leaf| leaf.kind().as_message().is_some());
            ensure!(!is_object, "the column {name} holds objects; name a value inside, as in A.B");
        }
        Ok(found)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.0.iter().map(|path| names::path_name(path)).collect()
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &FieldDescriptor> {
        self.0.iter().flatten()
    }

    /// A list gives a key for each of its items.
    pub(crate) fn key(&self) -> Key {
        Key::concat(self.0.iter().map(|path| {
            let is_list = path.last().is_some_and(FieldDescriptor::is_list);
            if is_list {
                Key::each(names::path_name(path))
            } else {
                Key::field(names::path_name(path))
            }
        }))
    }
}

/// A value index that someone asks for.
#[derive(Debug)]
pub(crate) struct Wanted<'a> {
    pub(crate) record_type: &'a str,
    pub(crate) columns: &'a NameList,
    pub(crate) name: Option<&'a str>,
    pub(crate) is_unique: bool,
}

impl Wanted<'_> {
    /// `schema` with this index, and its name. An index that is there already serves again, so
    /// that a command which was interrupted can be repeated.
    pub(crate) fn add_to(&self, schema: &Schema) -> Result<(Schema, String)> {
        let record_type = schema.record_type(self.record_type)?;
        let columns = KeyColumns::find(record_type.descriptor(), &self.columns.0)?;
        let serves = |index: &&IndexInfo| {
            index.kind() == IndexKind::Value
                && index.is_unique() >= self.is_unique
                && index.record_types().eq([record_type])
                && index.columns().eq(columns.names())
                && self.name.is_none_or(|name| name == index.name())
        };
        if let Some(index) = schema.indexes().iter().find(serves) {
            return Ok((schema.clone(), index.name().to_owned()));
        }

        let is_taken = |name: &String| schema.index(name).is_ok();
        let name = match self.name {
            Some(name) => {
                Some(name.to_owned()).filter(|name| !is_taken(name)).with_context(|| {
                    format!(
                        "another index is named {}; `stratal index drop` removes it",
                        names::quoted(name)
                    )
                })?
            }
            None => names::first_free(
                &format!("{}_{}", self.record_type, columns.names().join("_")),
                is_taken,
            ),
        };
        let index = Index::value(&name, columns.key());
        let index = if self.is_unique { index.unique() } else { index };
        Ok((schema.to_builder().index(self.record_type, index).build()?, name))
    }
}

/// Indexes the records that `index` still lacks, as fast as possible, and counts them.
pub(crate) fn build(store: &RecordStore, index: &str) -> Result<u64> {
    Ok(store.build_index(index, &with_progress(index))?)
}

/// Indexes all records afresh, and counts them.
pub(crate) fn rebuild(store: &RecordStore, index: &str) -> Result<u64> {
    Ok(store.reindex(index, &with_progress(index))?)
}

fn with_progress(index: &str) -> ReindexOptions {
    let mut options = ReindexOptions::unthrottled();
    let bar = progress::items(&format!("Building {index}"), Some(0));
    // A total costs a scan of its own.
    if !bar.is_hidden() {
        options.on_progress = Some(Arc::new(move |progress: BuildProgress| {
            bar.set_length(progress.records_total);
            bar.set_position(progress.records_done);
        }));
    }
    options
}
