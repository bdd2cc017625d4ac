use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use stratal_hollow_producer::{State, Version, inspect, open_store};

use crate::output::{Out, Table, printable_lines};
use crate::progress;

const EXAMPLES: &str = "\
Examples:
  stratal hollow dump blobs --type flights | head
  stratal hollow versions blobs
  stratal hollow diff blobs --summary";

/// Reads Netflix Hollow blobs, whether Stratal or Java wrote them
#[derive(Debug, clap::Subcommand)]
#[command(after_help = EXAMPLES)]
pub(crate) enum Hollow {
    /// Prints each record as a line of JSON, with references followed
    #[command(after_help = "Example:\n  stratal hollow dump blobs --type flights | head")]
    Dump {
        #[command(flatten)]
        state: Published,
        /// Prints only the records of this type
        #[arg(long = "type", value_name = "NAME")]
        type_name: Option<String>,
        /// Prints each record's ordinal, and references as ordinals
        #[arg(long)]
        ordinals: bool,
    },
    /// Prints the schemas, as text that Hollow's schema parser takes
    #[command(after_help = "Example:\n  stratal hollow schema blobs")]
    Schema(Published),
    /// Lists the versions, and the blobs that lead to each
    #[command(after_help = "Example:\n  stratal hollow versions blobs")]
    Versions {
        /// A folder, or an s3:// URL
        blobs: PathBuf,
    },
    Diff(Diff),
}

#[derive(Debug, clap::Args)]
pub(crate) struct Published {
    /// A folder, or an s3:// URL
    blobs: PathBuf,
    /// The version to read [default: the announced one]
    #[arg(long, value_name = "V")]
    version: Option<Version>,
}

/// Prints each record that differs between two versions as a line of JSON
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stratal hollow diff blobs --type flights --summary")]
pub(crate) struct Diff {
    /// A folder, or an s3:// URL
    blobs: PathBuf,
    /// The older version [default: the one before the newer]
    from: Option<Version>,
    /// The newer version [default: the announced one]
    to: Option<Version>,
    /// Compares only the records of this type
    #[arg(long = "type", value_name = "NAME")]
    type_name: Option<String>,
    /// Prints only how many records of each type differ
    #[arg(long)]
    summary: bool,
}

impl Hollow {
    pub(super) fn run(self, out: &mut Out) -> Result<()> {
        match self {
            Self::Dump { state, type_name, ordinals } => {
                let dump = if ordinals { inspect::dump_ordinals } else { inspect::dump };
                dump(&*load(&state.blobs, state.version)?, type_name.as_deref(), out)?;
            }
            Self::Schema(state) => {
                let text = inspect::schema_text(&*load(&state.blobs, state.version)?);
                write!(out, "{}", printable_lines(&text))?;
            }
            Self::Versions { blobs } => versions(&blobs)?.write(out)?,
            Self::Diff(command) => command.run(out)?,
        }
        Ok(())
    }
}

impl Diff {
    fn run(self, out: &mut Out) -> Result<()> {
        let new = load(&self.blobs, self.to)?;
        let from = self.from.map_or_else(|| version_before(&self.blobs, new.version()), Ok)?;
        let (old, type_name) = (load(&self.blobs, Some(from))?, self.type_name.as_deref());
        if !self.summary {
            return Ok(inspect::diff(&old, &new, type_name, out).map(drop)?);
        }
        let mut table = Table::new(&["type", "added", "removed", "updated"]).numeric(1..4);
        for of in inspect::diff(&old, &new, type_name, io::sink())? {
            let [added, removed, updated] =
                [of.added, of.removed, of.updated].map(|count| count.to_string());
            table.add(&[of.type_name, added, removed, updated]);
        }
        Ok(table.write(out)?)
    }
}

fn load(blobs: &Path, version: Option<Version>) -> Result<Arc<State>> {
    let store = open_store(blobs)?;
    Ok(progress::wait("Loading", || inspect::load(store, version))?)
}

fn version_before(blobs: &Path, version: Version) -> Result<Version> {
    let versions = inspect::versions(&*open_store(blobs)?)?;
    let before =
        versions.iter().find(|info| info.version == version).and_then(|info| info.delta_from);
    before.with_context(|| {
        format!("no delta leads to version {version}; name the version to compare it with")
    })
}

fn versions(blobs: &Path) -> Result<Table> {
    let versions = inspect::versions(&*open_store(blobs)?)?;
    ensure!(!versions.is_empty(), "there are no blobs at {}", blobs.display());
    let mut table = Table::new(&["version", "snapshot", "delta from", "reverse delta to", "state"]);
    for info in versions {
        let shown = |version: Option<Version>| {
            version.map(|version| version.to_string()).unwrap_or_default()
        };
        let states =
            [info.announced.then_some("announced"), (!info.loadable).then_some("cannot be loaded")];
        table.add(&[
            info.version.to_string().as_str(),
            if info.snapshot { "yes" } else { "" },
            &shown(info.delta_from),
            &shown(info.reverse_delta_to),
            &states.into_iter().flatten().collect::<Vec<_>>().join(", but "),
        ]);
    }
    Ok(table)
}
