//! A scratch folder in which the command runs.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use flate2::read::GzDecoder;
use serde_json::Value;
use stratal_integration_tests::{shared, stratal};
use tempfile::TempDir;

pub(crate) const IMPORT_FLIGHTS: &str = "import db flights.csv --key time_hour,carrier,flight \
    --index origin,dest --index tailnum --index dep_delay --publish blobs";

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder with at most `rows` of the flights in `flights.csv`.
    pub(crate) fn with_flights(rows: usize) -> Self {
        let (folder, flights) = (Self::new(), gunzip(shared("data/flights.csv.gz")));
        let head: String = flights.split_inclusive('\n').take(rows.saturating_add(1)).collect();
        fs::write(folder.path("flights.csv"), head).unwrap();
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Makes a file or folder of `shared` appear here under `name`.
    pub(crate) fn link(&self, name: &str, shared_path: &str) -> &Self {
        std::os::unix::fs::symlink(shared(shared_path), self.path(name)).unwrap();
        self
    }

    /// The command with `arguments`, which are split as a shell splits them.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = stratal();
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.0);
        command
    }

    /// The standard output of a run that must succeed.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "stratal {arguments}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    pub(crate) fn count(&self, type_name: &str, condition: &str) -> u64 {
        let printed = self.run(&format!("query db {type_name} --count --where \"{condition}\""));
        printed.trim_end().parse().unwrap()
    }

    /// Asserts that the announced version has exactly the store's records, and counts them.
    pub(crate) fn count_published(&self, type_name: &str) -> usize {
        let sorted = |text: String| {
            let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
            lines.sort_unstable();
            lines
        };
        let stored = sorted(self.run(&format!("query db {type_name} --format jsonl")));
        let published = sorted(self.run(&format!("hollow dump blobs --type {type_name}")));
        assert_eq!(stored.iter().zip(&published).find(|(one, other)| one != other), None);
        assert_eq!(stored.len(), published.len());
        stored.len()
    }
}

pub(crate) fn gunzip(path: impl AsRef<Path>) -> String {
    let mut text = String::new();
    GzDecoder::new(File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    text
}

pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
