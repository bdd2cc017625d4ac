use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::report::Report;
use crate::{Comparison, Row};

#[derive(Debug, Parser)]
#[command(about = "Measures Stratal beside its peers")]
pub(crate) struct Arguments {
    /// Changes all generated input
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Multiplies the amount of work
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Writes one JSON object a row
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Measures only these rows, named with or without the suite's prefix
    #[arg(long, value_name = "ROW", value_delimiter = ',')]
    only: Vec<String>,
    /// Rounds after the warm-up
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) rounds: u32,
}

impl Arguments {
    pub(crate) fn wants(&self, row: &Row) -> bool {
        let short_name = row.name.split_once('.').map_or(row.name, |(_, rest)| rest);
        self.only.is_empty() || self.only.iter().any(|name| name == row.name || name == short_name)
    }
}

/// One run of a suite: its arguments, and the results so far.
#[derive(Debug)]
pub struct Suite {
    pub(crate) arguments: Arguments,
    pub(crate) report: Report,
}

impl Suite {
    /// Reads the command line, and exits with a message if it is wrong.
    pub fn from_args() -> Self {
        Self::new(Arguments::parse())
    }

    pub(crate) fn new(arguments: Arguments) -> Self {
        Self { arguments, report: Report::default() }
    }

    /// The seed of all generated input.
    pub fn seed(&self) -> u64 {
        self.arguments.seed
    }

    /// The factor on the amount of work.
    pub fn scale(&self) -> f64 {
        self.arguments.scale
    }

    /// `count` times the scale, and at least 1.
    pub fn scaled(&self, count: usize) -> usize {
        ((count as f64 * self.scale()).round() as usize).max(1)
    }

    /// Whether any of `rows` is asked for. Use it to skip costly preparation.
    pub fn wants(&self, rows: &[Row]) -> bool {
        rows.iter().any(|row| self.arguments.wants(row))
    }

    /// Starts a comparison, each round of which measures all of `rows`.
    pub fn compare(&mut self, rows: &[Row]) -> Comparison<'_> {
        Comparison::new(self, rows)
    }

    /// Prints the table and writes the JSON file. A missed target is shown, and is no error.
    pub fn finish(self) -> Result<()> {
        ensure!(!self.report.is_empty(), "no row is named {}", self.arguments.only.join(" or "));
        print!("{}", self.report.table());
        if let Some(path) = &self.arguments.json {
            std::fs::write(path, self.report.json_lines())
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }
}
