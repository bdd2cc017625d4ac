//! Accumulo's own reader and writer, in a JVM that `Oracle.java` drives.

use std::io::{BufRead, BufReader, Write};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Result, ensure};
use stratal_integration_tests::jvm;
use stratal_rfile::{Authorizations, Key, KeyRange, KeyRef, Reader, ReaderOptions, Scan, Scanner};

/// Some files, and who reads them.
#[derive(Clone, Debug, Default)]
pub(crate) struct View {
    pub files: Vec<PathBuf>,
    /// `None` shows the entries as they are stored.
    pub labels: Option<Vec<&'static str>>,
    pub is_cached: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Query {
    pub range: (Bound<Key>, Bound<Key>),
    pub columns: Vec<(&'static str, Option<&'static str>)>,
    pub max_versions: Option<usize>,
}

impl Query {
    pub(crate) const ALL: Self = Self {
        range: (Bound::Unbounded, Bound::Unbounded),
        columns: Vec::new(),
        max_versions: None,
    };

    /// What our scanner finds.
    pub(crate) fn answer(&self, view: &View) -> Result<Vec<String>> {
        let readers = view.files.iter().map(|file| Reader::open(file, &ReaderOptions::default()));
        let [start, end] = [&self.range.0, &self.range.1].map(|at| at.as_ref().map(Key::as_ref));
        let scan = Scan::new(readers.collect::<Result<Vec<_>, _>>()?);
        let mut scan = scan.range(KeyRange::keys((start, end))?);
        for column in &self.columns {
            scan = match column {
                (family, Some(qualifier)) => scan.fetch_column(family, qualifier),
                (family, None) => scan.fetch_family(family),
            };
        }
        scan = match &view.labels {
            Some(labels) => scan.authorizations(Authorizations::new(labels)),
            None => scan.raw(),
        };
        lines(self.max_versions.into_iter().fold(scan, Scan::max_versions).start()?)
    }
}

pub(crate) struct Oracle {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Oracle {
    pub(crate) fn start() -> Result<Self> {
        let options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
        let mut java = jvm::command_with("accumulo", &options, "stratal.accumulo.Oracle");
        let mut process = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(process.stdout.take().expect("piped above"));
        Ok(Self { process, replies })
    }

    pub(crate) fn open(&mut self, view: &View) -> Result<()> {
        let caching = if view.is_cached { "cached" } else { "uncached" };
        let labels = view.labels.as_ref().map_or("raw".into(), |labels| {
            labels.iter().map(hex::encode).collect::<Vec<_>>().join(",")
        });
        let files = view.files.iter().map(|file| file.display().to_string());
        self.ask(["open".into(), caching.into(), labels].into_iter().chain(files)).map(drop)
    }

    pub(crate) fn scan(&mut self, query: &Query) -> Result<Vec<String>> {
        let [start, end] = [&query.range.0, &query.range.1].map(|bound| match bound {
            Bound::Included(key) => format!("[{}", key_text(key.as_ref())),
            Bound::Excluded(key) => format!("({}", key_text(key.as_ref())),
            Bound::Unbounded => "-".into(),
        });
        let columns = query.columns.iter().map(|(family, qualifier)| {
            [family].into_iter().chain(qualifier).map(hex::encode).collect::<Vec<_>>().join(":")
        });
        let versions = query.max_versions.unwrap_or(0).to_string();
        self.ask(["scan".into(), start, end, versions].into_iter().chain(columns))
    }

    /// Has Accumulo write the open view to `file`, with table properties given as `name=value`.
    pub(crate) fn copy(&mut self, file: &Path, properties: &[String]) -> Result<()> {
        let request = ["copy".into(), file.display().to_string()];
        self.ask(request.into_iter().chain(properties.to_vec())).map(drop)
    }

    fn ask(&mut self, words: impl Iterator<Item = String>) -> Result<Vec<String>> {
        let request = words.collect::<Vec<_>>().join("\t");
        writeln!(self.process.stdin.as_mut().expect("piped at the start"), "{request}")?;
        let mut answer = Vec::new();
        loop {
            let mut line = String::new();
            ensure!(self.replies.read_line(&mut line)? > 0, "Accumulo failed on `{request}`");
            match line.trim_end() {
                "" => return Ok(answer),
                line => answer.push(line.into()),
            }
        }
    }
}

impl Drop for Oracle {
    fn drop(&mut self) {
        // Waiting closes the JVM's input first, which tells it to exit.
        let _ = self.process.wait();
    }
}

/// A scanner's entries in the form of `Lines.java`.
fn lines(mut scanner: Scanner) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    while let Some((key, value)) = scanner.next_entry()? {
        lines.push(format!("{}:{}", key_text(key), hex::encode(value)));
    }
    Ok(lines)
}

fn key_text(key: KeyRef<'_>) -> String {
    let fields = [key.row, key.family, key.qualifier, key.visibility].map(hex::encode);
    format!("{}:{}:{}", fields.join(":"), key.timestamp, key.deleted)
}

/// Shows only the first difference, since the answers are long.
#[track_caller]
pub(crate) fn assert_same(ours: &[String], theirs: &[String], context: &str) {
    let at = ours.iter().zip(theirs).take_while(|(ours, theirs)| ours == theirs).count();
    assert_eq!(ours.get(at), theirs.get(at), "entry {at}, ours and Accumulo's, of {context}");
}
