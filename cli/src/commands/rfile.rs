use std::fs::File;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use stratal_rfile::json::{self, Encoding, JsonWriteOptions};
use stratal_rfile::{Codec, Reader, ReaderOptions, WriterOptions};

use crate::input::{Source, Text};
use crate::output::{Out, count, printable_lines, say, size};
use crate::progress;

const EXAMPLES: &str = "\
Examples:
  stratal rfile dump part.rf | head
  stratal rfile write entries.jsonl part.rf --sort --codec zstd
  stratal rfile dump old.rf --hex | stratal rfile write - new.rf --hex";

/// Reads and writes Accumulo RFiles
#[derive(Debug, clap::Subcommand)]
#[command(after_help = EXAMPLES)]
pub(crate) enum Rfile {
    /// Prints every entry as a line of JSON, delete markers included
    #[command(after_help = "Example:\n  stratal rfile dump part.rf | head")]
    Dump {
        /// The RFile
        file: PathBuf,
        /// Prints byte strings as hexadecimal
        #[arg(long)]
        hex: bool,
    },
    Write(WriteFiles),
    /// Describes a file's format, locality groups and key range
    #[command(after_help = "Example:\n  stratal rfile info part.rf")]
    Info {
        /// The RFile
        file: PathBuf,
    },
    /// Reads a whole file, and checks its checksums, order and index
    #[command(after_help = "Example:\n  stratal rfile verify part.rf")]
    Verify {
        /// The RFile
        file: PathBuf,
    },
}

/// Writes lines of JSON, as `dump` prints them, to files that Accumulo can bulk-import
#[derive(Debug, clap::Args)]
#[command(after_help = r#"Example:
  echo '{"row":"r","family":"f","qualifier":"q","timestamp":1,"value":"v"}' |
    stratal rfile write - part.rf"#)]
pub(crate) struct WriteFiles {
    /// The entries, gzipped or not; `-` is standard input
    #[arg(value_name = "IN.jsonl")]
    input: PathBuf,
    /// The file to write
    #[arg(value_name = "OUT.rf")]
    output: PathBuf,
    /// Reads byte strings and split rows as hexadecimal
    #[arg(long)]
    hex: bool,
    /// none, gz, snappy, lz4, zstd or bzip2
    #[arg(long, value_name = "NAME", default_value_t = WriterOptions::default().codec)]
    codec: Codec,
    /// Takes entries in any order, however many
    #[arg(long)]
    sort: bool,
    /// Rows, one a line, after each of which a new file starts; implies --sort
    #[arg(long, value_name = "FILE")]
    splits: Option<PathBuf>,
}

impl Rfile {
    pub(super) fn run(self, out: &mut Out) -> Result<()> {
        let open = |file: PathBuf| Reader::open(file, &ReaderOptions::default());
        match self {
            Self::Dump { file, hex } => _ = json::dump(&open(file)?, encoding(hex), out)?,
            Self::Write(command) => command.run(out)?,
            Self::Info { file } => {
                writeln!(out, "{}", printable_lines(open(file)?.info()?.to_string().trim_end()))?
            }
            Self::Verify { file } => {
                let reader = open(file.clone())?;
                let progress = progress::bytes("Verifying", file.metadata()?.len());
                let verified =
                    reader.verify_with_progress(move |done| progress.set_position(done))?;
                let (entries, blocks) =
                    (count(verified.entries, "entry"), count(verified.data_blocks, "block"));
                writeln!(out, "ok: {entries} in {blocks}")?;
                if !verified.has_checksums {
                    say!(
                        "The file has no checksums, so damage that leaves it well formed goes unnoticed."
                    );
                }
            }
        }
        Ok(())
    }
}

impl WriteFiles {
    fn run(self, out: &mut Out) -> Result<()> {
        let splits = self
            .splits
            .as_deref()
            .map(|path| read_splits(path, self.hex).with_context(|| path.display().to_string()));
        let options = JsonWriteOptions {
            encoding: encoding(self.hex),
            sort: self.sort,
            splits: splits.transpose()?.unwrap_or_default(),
            writer: WriterOptions { codec: self.codec, ..WriterOptions::default() },
        };
        let source = Source::open(&self.input).with_context(|| self.input.display().to_string())?;
        let progress = progress::bytes("Writing", source.len_bytes());
        let files = json::write(
            io::BufReader::with_capacity(1 << 18, progress.wrap_read(source.reader())),
            &self.output,
            options,
        )?;
        drop(progress);
        ensure!(
            !files.is_empty(),
            "{} has no entries, so no file is written",
            self.input.display()
        );
        for file in files {
            let path = file.path.display();
            writeln!(out, "{path}: {}, {}", count(file.entries, "entry"), size(file.size_bytes))?;
        }
        Ok(())
    }
}

fn encoding(hex: bool) -> Encoding {
    if hex { Encoding::Hex } else { Encoding::Text }
}

fn read_splits(path: &Path, hex: bool) -> Result<Vec<Vec<u8>>> {
    let mut splits = Vec::new();
    Text::new(File::open(path)?, encoding_rs::UTF_8).for_each_line(|line, row| {
        splits.push(if hex {
            hex::decode(row).with_context(|| format!("line {line}"))?
        } else {
            row.into()
        });
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(splits)
}
