//! A scratch folder in which the command runs.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

pub(crate) struct Shell(TempDir);

impl Shell {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A shell whose store `db` has the type `t`, imported from `csv` with the key `id`.
    pub(crate) fn with_table(csv: impl AsRef<[u8]>) -> Self {
        let shell = Self::new();
        shell.write("t.csv", csv).ok("import db t.csv --key id");
        shell
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    /// The command with `arguments`, which are split as a shell splits them.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stratal"));
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.0);
        command
    }

    fn run(&self, arguments: &str, input: &[u8], succeeds: bool) -> (String, String) {
        let mut command = self.command(arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let Output { status, stdout, stderr } = child.wait_with_output().unwrap();
        let (stdout, stderr) =
            (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        let is_expected =
            if succeeds { status.success() } else { matches!(status.code(), Some(1 | 2)) };
        assert!(is_expected, "stratal {arguments}: {status}\n{stdout}{stderr}");
        (stdout, stderr)
    }

    /// The standard output of a run that must succeed.
    pub(crate) fn ok(&self, arguments: &str) -> String {
        self.piped(b"", arguments)
    }

    pub(crate) fn piped(&self, input: &[u8], arguments: &str) -> String {
        self.run(arguments, input, true).0
    }

    /// The standard error of a run that must succeed.
    pub(crate) fn says(&self, arguments: &str) -> String {
        self.run(arguments, b"", true).1
    }

    /// Asserts that a run fails with a message that has all of `parts`.
    #[track_caller]
    pub(crate) fn fails(&self, arguments: &str, parts: &[&str]) {
        assert_has(&self.run(arguments, b"", false).1, parts);
    }

    /// The records of `db`'s type `t`, as JSON Lines.
    pub(crate) fn records(&self) -> String {
        self.ok("query db t --format jsonl")
    }
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

/// Joins lines as the command prints them.
pub(crate) fn lines(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}
