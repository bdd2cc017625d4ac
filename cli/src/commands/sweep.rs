use std::path::PathBuf;

use anyhow::Result;
use stratal_record_layer::Access;

use crate::output::{count, say};
use crate::{progress, store};

/// Removes the old versions that no reader needs from a store on a server
///
/// A program that keeps the store open does this by itself, and a store in a folder always does.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stratal sweep postgres://app@db.example/shop")]
pub(crate) struct Sweep {
    /// A cassandra:// or postgres:// URL
    store: PathBuf,
}

impl Sweep {
    pub(super) fn run(self) -> Result<()> {
        let database = store::open_database(&self.store, Access::Existing)?;
        let swept = progress::wait("Sweeping", || database.sweep())?;
        say!("Removed {}.", count(swept.versions_removed, "old version"));
        Ok(database.close()?)
    }
}
