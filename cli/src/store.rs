//! Opens the store that a command names.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use stratal_record_layer::transactions::{self, kvs};
use stratal_record_layer::{
    Access, Database, Error, Filter, KeySpace, RecordStore, RecordType, Schema,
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
    key_space: KeySpace,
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
        let others: Vec<_> =
            RecordStore::list_key_spaces(&database)?.iter().map(KeySpace::to_string).collect();
        if others.is_empty() {
            bail!("{} holds no records; `stratal import` adds some", shown(&self.store));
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
    find_database(location, access)?.with_context(|| {
        format!("there is no store at {}; `stratal import` creates one", shown(location))
    })
}

/// Creates nothing if there is no database.
pub(crate) fn find_database(location: &Path, access: Access) -> Result<Option<Database>> {
    match Database::open_with(location, access) {
        Err(transactions::Error::Storage(kvs::Error::StoreNotFound(_))) => Ok(None),
        database => Ok(Some(database?)),
    }
}

/// A location for a message. Of a URL only the scheme is shown, as the rest may hold a password.
pub(crate) fn shown(location: &Path) -> String {
    match url_scheme(location) {
        Some(scheme) => format!("that {scheme}:// URL"),
        None => location.display().to_string(),
    }
}

/// `None` for a folder.
pub(crate) fn url_scheme(location: &Path) -> Option<String> {
    location.to_string_lossy().split_once("://").map(|(scheme, _)| scheme.to_owned())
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

pub(crate) fn parse_condition(text: &str) -> Result<Filter> {
    text.parse().context("--where")
}
