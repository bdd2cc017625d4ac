//! From a folder or a URL to a backend.

use std::path::Path;

use crate::{Database, Error, Result};

/// What opening a database may do to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Read and write, creating the database if it is missing.
    #[default]
    Create,
    /// Read and write a database that exists.
    Existing,
    /// Read a database that exists, as it is now, even while another process writes it.
    ReadOnly,
}

impl Database {
    /// Opens a database, creating it if it is missing. `location` is a folder, `memory:`, or a
    /// `cassandra://` or `postgres://` URL, which needs the cargo feature of that name.
    ///
    /// # Errors
    ///
    /// As [`open_with`](Self::open_with).
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(location, Access::Create)
    }

    /// Opens a database. To tune the backend, make it yourself and call [`new`](Self::new).
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] for a URL that no backend of this build takes, and
    /// [`Error::Storage`] if the store is missing, in use or damaged.
    pub fn open_with(location: impl AsRef<Path>, access: Access) -> Result<Self> {
        let location = location.as_ref();
        let text = location.to_string_lossy();
        match text.split_once("://") {
            #[cfg(feature = "cassandra")]
            Some(("cassandra", _)) => {
                open_server::<stratal_kvs_cassandra::Cassandra>(&text, access)
            }
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", _)) => {
                open_server::<stratal_kvs_postgres::Postgres>(&text, access)
            }
            // Only the scheme is shown, since the rest may hold a password.
            Some((scheme, _)) => Err(Error::Unsupported(format!(
                "this build has no backend for {scheme}:// URLs; \
                 the cargo features `cassandra` and `postgres` each add one"
            ))),
            None if text == "memory:" => Ok(Self::in_memory()),
            None => open_folder(location, access),
        }
    }
}

#[cfg(any(feature = "cassandra", feature = "postgres"))]
fn open_server<D: stratal_kvs_remote::Driver>(url: &str, access: Access) -> Result<Database> {
    let store = match access {
        Access::Create => stratal_kvs_remote::RemoteStore::<D>::open(url)?,
        Access::Existing | Access::ReadOnly => stratal_kvs_remote::RemoteStore::open_existing(url)?,
    };
    let read_only = access == Access::ReadOnly;
    let options = crate::DatabaseOptions { read_only, ..Default::default() };
    Database::with_options(std::sync::Arc::new(store), options)
}

#[cfg(feature = "embedded")]
fn open_folder(folder: &Path, access: Access) -> Result<Database> {
    use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore, OpenMode};

    let mode = match access {
        Access::Create => OpenMode::CreateIfMissing,
        Access::Existing => OpenMode::MustExist,
        Access::ReadOnly => OpenMode::ReadOnly,
    };
    let store = EmbeddedStore::open(folder, EmbeddedOptions { mode, ..Default::default() })?;
    Database::new(std::sync::Arc::new(store))
}

#[cfg(not(feature = "embedded"))]
fn open_folder(_: &Path, _: Access) -> Result<Database> {
    Err(Error::Unsupported("opening a folder needs the cargo feature `embedded`".into()))
}
