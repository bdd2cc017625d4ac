use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use stratal_wal::LogOptions;
use stratal_wal::inspect::{self, AfterLoss, Salvaged};

use crate::output::{Out, Table, count, printable, size};
use crate::progress;

/// Looks into the folder of a write-ahead log or repository
#[derive(Debug, clap::Subcommand)]
#[command(
    after_help = "Examples:\n  stratal wal verify jobs\n  stratal wal salvage jobs jobs-salvaged"
)]
pub(crate) enum Wal {
    /// Lists the segments and the snapshot
    #[command(after_help = "Example:\n  stratal wal info jobs")]
    Info(Folders),
    /// Checks everything that opening would read
    #[command(after_help = "Example:\n  stratal wal verify jobs")]
    Verify(Folders),
    /// Copies what is intact to a new folder, and says what was lost
    #[command(after_help = "Example:\n  stratal wal salvage jobs jobs-salvaged")]
    Salvage {
        #[command(flatten)]
        log: Folders,
        /// A new or empty folder
        copy: PathBuf,
        /// Also copies the records after a loss, although they may depend on what is lost
        #[arg(long)]
        past_gaps: bool,
    },
}

#[derive(Debug, clap::Args)]
pub(crate) struct Folders {
    /// The log's folder, which is left as it is
    dir: PathBuf,
    /// Another folder of a log whose partitions are spread over several
    #[arg(long, value_name = "DIR")]
    extra_dir: Vec<PathBuf>,
}

impl Folders {
    fn options(&self) -> LogOptions {
        let mut options = LogOptions::default();
        options.extra_dirs.clone_from(&self.extra_dir);
        options
    }
}

impl Wal {
    pub(super) fn run(self, out: &mut Out) -> Result<()> {
        match self {
            Self::Info(log) => info(&log.dir, &log.options(), out),
            Self::Verify(log) => {
                let verified =
                    progress::wait("Verifying", || inspect::verify(&log.dir, &log.options()))?;
                writeln!(out, "ok: {} in {}", records(&verified.records), size(verified.bytes))?;
                if let Some(entries) = verified.snapshot_entries {
                    writeln!(out, "The snapshot has {}.", count(entries, "entry"))?;
                }
                if verified.torn_tail {
                    writeln!(
                        out,
                        "A crash left part of an unsynced write, which opening discards."
                    )?;
                }
                Ok(())
            }
            Self::Salvage { log, copy, past_gaps } => {
                let after_loss = if past_gaps { AfterLoss::Continue } else { AfterLoss::Stop };
                report(
                    &progress::wait("Salvaging", || {
                        inspect::salvage(&log.dir, copy, after_loss, &log.options())
                    })?,
                    out,
                )
            }
        }
    }
}

fn info(dir: &Path, options: &LogOptions, out: &mut Out) -> Result<()> {
    let info = inspect::info(dir, options)?;
    let kind = if info.is_repository { "Repository" } else { "Log" };
    writeln!(out, "{kind}, format {}", info.format_version)?;
    writeln!(out, "On record as durable: {}", records(&(info.first_sequence..info.synced_below)))?;
    if let Some(snapshot) = info.snapshot {
        let (entries, bytes) = (count(snapshot.entries, "entry"), size(snapshot.bytes));
        writeln!(
            out,
            "Snapshot: {entries} in {bytes}, covering the records below {}",
            snapshot.resume_from
        )?;
        writeln!(out, "Codec: {}", printable(&snapshot.encoding.to_string()))?;
    }
    let mut table = Table::new(&["segment", "first record", "size"]).numeric([1, 2]);
    for file in info.files {
        let bytes = file.bytes.map_or("missing".to_owned(), size);
        table.add(&[file.path.display().to_string(), file.first_sequence.to_string(), bytes]);
    }
    writeln!(out)?;
    Ok(table.write(out)?)
}

fn report(salvaged: &Salvaged, out: &mut Out) -> Result<()> {
    writeln!(out, "Copied {}.", count(salvaged.copied.end - salvaged.copied.start, "log record"))?;
    for lost in &salvaged.lost {
        writeln!(out, "Lost {}.", records(lost))?;
    }
    if salvaged.left_out > 0 {
        let left_out = count(salvaged.left_out, "intact record");
        writeln!(out, "Left out {left_out} after the first loss; --past-gaps copies them too.")?;
    }
    if let Some(snapshot) = &salvaged.snapshot {
        let lost = snapshot.lost.map_or("an unknown number".to_owned(), |lost| lost.to_string());
        writeln!(
            out,
            "Copied {} of the snapshot, and lost {lost}.",
            count(snapshot.copied, "entry")
        )?;
    }
    if salvaged.manifest_lost {
        writeln!(out, "The manifest is lost, so records may be missing from either end.")?;
    }
    for file in &salvaged.missing_files {
        let file = file.to_string_lossy();
        writeln!(out, "{} is missing, and may have held more records.", printable(&file))?;
    }
    if salvaged.is_complete() {
        writeln!(out, "Nothing is known to be lost.")?;
    }
    Ok(())
}

fn records(sequences: &Range<u64>) -> String {
    match sequences.end.saturating_sub(sequences.start) {
        0 => "no records".to_owned(),
        1 => format!("1 record (number {})", sequences.start),
        many => format!(
            "{} (numbers {} to {})",
            count(many, "record"),
            sequences.start,
            sequences.end - 1
        ),
    }
}
