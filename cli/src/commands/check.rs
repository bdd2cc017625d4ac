use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use stratal_record_layer::{RecordStore, Verdict};

use crate::names::{listed, quoted};
use crate::output::{Out, count, size};
use crate::{progress, store};

/// Reads a whole store, checks its files' checksums, and compares each index with the records
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stratal check db")]
pub(crate) struct Check {
    /// A folder, or a cassandra:// or postgres:// URL
    store: PathBuf,
}

impl Check {
    pub(super) fn run(self, out: &mut Out) -> Result<()> {
        let (database, files) = store::open_with_files(&self.store)?;
        if let Some(files) = files {
            let verified = files.verify(progress::bytes_callback("Checking files"))?;
            writeln!(out, "ok: {}, {}", count(verified.files, "file"), size(verified.bytes))?;
        }
        let mut wrong = Vec::new();
        for key_space in RecordStore::list_key_spaces(&database)? {
            let store = RecordStore::builder().key_space(key_space).open(&database)?;
            let progress = progress::items("Checking records", None);
            let checked = store.check_with_progress(move |done| progress.set_position(done))?;
            writeln!(out, "ok: {}", count(checked.records, "record"))?;
            for index in checked.indexes {
                let name = quoted(&index.name);
                match index.verdict {
                    Verdict::Agrees => {
                        writeln!(out, "ok: index {name}, {}", count(index.entries, "entry"))?
                    }
                    Verdict::NotChecked => {
                        writeln!(out, "not checked: index {name}, which is custom or not built")?
                    }
                    Verdict::Disagrees => wrong.push(index.name),
                }
            }
        }
        ensure!(
            wrong.is_empty(),
            "the records disagree with the index {}; run `stratal index rebuild`",
            listed(&wrong)
        );
        Ok(())
    }
}
