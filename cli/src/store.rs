//! Opens the store that a command names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore, OpenMode};
use stratal_record_layer::transactions::{self, kvs};
use stratal_record_layer::{
    Access, Database, Error, Filter, KeySpace, Query, RecordStore, RecordType, Schema,
};

use crate::names;

/// The arguments that name a record store.
#[derive(Debug, clap::Args)]
pub(crate) struct Location {
    /// A folder, or a cassandra:// or postgres:// URL
    pub(crate) store: PathBuf,
    /// Which record store, in a database that holds several: NAME or ENVIRONMENT/NAME
    #[arg(long, value_name = "NAME", value_parser = parse_key_space, default_value = "default")]
    #[arg(hide_default_value = true, hide_short_help = true, display_order = 1000)]
    pub(crate) key_space: KeySpace,
}

fn parse_key_space(text: &str) -> Result<KeySpace> {
    Ok(text
        .split_once('/')
        .map_or_else(|| text.into(), |(environment, name)| KeySpace::path(environment, name)))
}

impl Location {
    /// The store, which must exist.
    pub(crate) fn open(&self, access: Access) -> Result<RecordStore> {
        let database = open_database(&self.store, access)?;
        if let Some(store) = self.store_in(&database)? {
            return Ok(store);
        }
        let others = key_spaces(&database)?;
        if others.is_empty() {
            bail!("{} holds no records; `stratal import` adds some", self.store.display());
        }
        bail!(
            "there is no record store {}; --key-space takes {}",
            self.key_space,
            others.join(" or ")
        )
    }

    /// The record store in `database`, if it is there.
    pub(crate) fn store_in(&self, database: &Database) -> Result<Option<RecordStore>> {
        match RecordStore::builder().key_space(self.key_space.clone()).open(database) {
            Err(Error::StoreNotFound(_)) => Ok(None),
            store => Ok(Some(store?)),
        }
    }

    /// The record store in `database`, created or upgraded to have `schema`.
    pub(crate) fn store_with(&self, database: &Database, schema: Schema) -> Result<RecordStore> {
        Ok(RecordStore::builder()
            .key_space(self.key_space.clone())
            .schema(schema)
            .open(database)?)
    }
}

/// The database at `location`, which must exist.
pub(crate) fn open_database(location: &Path, access: Access) -> Result<Database> {
    find_database(location, access)?.with_context(|| no_store(location))
}

fn no_store(location: &Path) -> String {
    format!("there is no store at {}; `stratal import` creates one", location.display())
}

/// The files of the store in a folder, for reading. A store on a server has none.
pub(crate) fn open_files(location: &Path) -> Result<Option<EmbeddedStore>> {
    if is_url(location) {
        return Ok(None);
    }
    match EmbeddedStore::open(
        location,
        EmbeddedOptions { mode: OpenMode::ReadOnly, ..Default::default() },
    ) {
        Err(kvs::Error::StoreNotFound(_)) => bail!(no_store(location)),
        files => Ok(Some(files?)),
    }
}

/// A database for reading, and the [files](open_files) of the same moment.
pub(crate) fn open_with_files(location: &Path) -> Result<(Database, Option<EmbeddedStore>)> {
    Ok(match open_files(location)? {
        Some(files) => (Database::new(Arc::new(files.clone()))?, Some(files)),
        None => (open_database(location, Access::ReadOnly)?, None),
    })
}

pub(crate) fn key_spaces(database: &Database) -> Result<Vec<String>> {
    Ok(RecordStore::list_key_spaces(database)?.iter().map(KeySpace::to_string).collect())
}

/// Creates nothing if there is no database.
pub(crate) fn find_database(location: &Path, access: Access) -> Result<Option<Database>> {
    match Database::open_with(location, access) {
        Err(transactions::Error::Storage(kvs::Error::StoreNotFound(_))) => Ok(None),
        database => Ok(Some(database?)),
    }
}

pub(crate) fn is_url(location: &Path) -> bool {
    location.to_string_lossy().contains("://")
}

/// The type that a person means by `name`, if there is one.
pub(crate) fn find_type<'a>(schema: &'a Schema, name: &str) -> Option<&'a RecordType> {
    names::position(&type_names(schema), name).map(|position| &schema.record_types()[position])
}

pub(crate) fn record_type<'a>(schema: &'a Schema, name: &str) -> Result<&'a RecordType> {
    find_type(schema, name).ok_or_else(|| names::unknown("type", name, &type_names(schema)))
}

pub(crate) fn type_names(schema: &Schema) -> Vec<&str> {
    schema.record_types().iter().map(RecordType::name).collect()
}

/// The query for the records that meet a `--where`, or for all.
pub(crate) fn matching(condition: Option<&str>) -> Result<Query> {
    let filter = condition.map(str::parse::<Filter>).transpose().context("--where")?;
    Ok(filter.map(Query::from).unwrap_or_default())
}
