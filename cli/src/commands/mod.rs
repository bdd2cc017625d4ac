//! The subcommands, a file each.

mod backup;
mod check;
mod copy;
mod delete;
mod hollow;
mod import;
mod index;
mod info;
mod publish;
mod query;
mod rfile;
mod sweep;
mod unsubscribe;
mod wal;

use std::io::Write;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::output;

const EXAMPLES: &str = "\
Examples:
  stratal import db flights.csv --key time_hour,carrier,flight --index origin,dest
  stratal query db flights --where \"origin = 'JFK' AND dest = 'LAX'\" --limit 10
  stratal publish db blobs
  stratal hollow dump blobs --type flights

`stratal COMMAND --help` has examples of each.";

/// Stores, queries and publishes records, and looks into logs, RFiles and Hollow blobs
#[derive(Debug, Parser)]
#[command(name = "stratal", version, after_help = EXAMPLES, max_term_width = 100)]
pub(crate) enum Command {
    Import(Box<import::Import>),
    Query(query::Query),
    Delete(delete::Delete),
    #[command(subcommand)]
    Index(index::Index),
    Publish(publish::Publish),
    Unsubscribe(unsubscribe::Unsubscribe),
    Info(info::Info),
    Check(check::Check),
    Backup(backup::Backup),
    Copy(copy::Copy),
    Sweep(sweep::Sweep),
    #[command(subcommand)]
    Hollow(hollow::Hollow),
    #[command(subcommand)]
    Rfile(rfile::Rfile),
    #[command(subcommand)]
    Wal(wal::Wal),
    /// Prints a script that completes these commands in a shell
    #[command(after_help = "Example:\n  source <(stratal completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        output::with_stdout(|out| match self {
            Self::Import(command) => command.run(),
            Self::Query(command) => command.run(out),
            Self::Delete(command) => command.run(),
            Self::Index(command) => command.run(out),
            Self::Publish(command) => command.run(),
            Self::Unsubscribe(command) => command.run(),
            Self::Info(command) => command.run(out),
            Self::Check(command) => command.run(out),
            Self::Backup(command) => command.run(),
            Self::Copy(command) => command.run(),
            Self::Sweep(command) => command.run(),
            Self::Hollow(command) => command.run(out),
            Self::Rfile(command) => command.run(out),
            Self::Wal(command) => command.run(out),
            Self::Completions { shell } => {
                // The generator panics if it cannot write, as into a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "stratal", &mut script);
                Ok(out.write_all(&script)?)
            }
        })
    }
}
