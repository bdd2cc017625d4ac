use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::output::{say, size};
use crate::{progress, store};

/// Copies a store in a folder as it is at one moment, even while another process writes it
///
/// The copy is a store itself: to restore it, use it or move it into place.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stratal backup db backups/monday")]
pub(crate) struct Backup {
    /// The store's folder
    store: PathBuf,
    /// A new or empty folder
    dir: PathBuf,
}

impl Backup {
    pub(super) fn run(self) -> Result<()> {
        let files = store::open_files(&self.store)?.filter(|_| !store::is_url(&self.dir));
        let files =
            files.context("a backup goes from a folder to a folder; `stratal copy` takes URLs")?;
        let bytes = files.backup(&self.dir, progress::bytes_callback("Copying"))?;
        say!("Copied {} to {}.", size(bytes), self.dir.display());
        Ok(())
    }
}
