use std::path::PathBuf;

use anyhow::{Context, Result};
use stratal_record_layer::{Access, Database};

use crate::output::{count, say};
use crate::{progress, store};

/// Copies one snapshot of a store to another backend, and verifies the copy
///
/// Schema, indexes and subscriptions go with it. Until the copy is complete, it does not open.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stratal copy db postgres://app@db.example/shop")]
pub(crate) struct Copy {
    /// A folder, or a cassandra:// or postgres:// URL
    from: PathBuf,
    /// The same, for a store that is new or empty
    to: PathBuf,
}

impl Copy {
    pub(super) fn run(self) -> Result<()> {
        let source = store::open_database(&self.from, Access::ReadOnly)?;
        let target = Database::open(&self.to).context("cannot open the target")?;
        let (copying, mut verifying) = (progress::items("Copying keys", None), None);
        let copied = source.copy_to(&target, |done| match done.keys_verified {
            0 => copying.set_position(done.keys_copied),
            verified => {
                let start = || {
                    copying.finish_and_clear();
                    progress::items("Verifying keys", Some(done.keys_copied))
                };
                verifying.get_or_insert_with(start).set_position(verified);
            }
        })?;
        drop((copying, verifying));
        progress::wait("Closing", || target.close())?;
        say!("Copied and verified {}.", count(copied.keys_verified, "key"));
        Ok(())
    }
}
