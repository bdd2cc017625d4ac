//! A writer in another process, on the real file system.

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, thread};

use stratal_wal::{Error, Log, LogOptions, Reader, Repository, RepositoryOptions, Update};

use crate::support::{Held, NoteCodec, note, open_log_in, record};

/// A test that finds this set is the child, and writes to that folder until it is killed.
const CHILD_DIR: &str = "STRATAL_WAL_TEST_CHILD_DIR";

struct Writer {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Writer {
    /// Runs the current test again, as the child.
    fn start(dir: &Path) -> Self {
        let mut process = Command::new(env::current_exe().unwrap())
            .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
            .env(CHILD_DIR, dir)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { lines: BufReader::new(process.stdout.take().unwrap()).lines(), process }
    }

    fn acknowledge(number: u64) {
        println!("acknowledged {number}");
    }

    fn acknowledged(&mut self) -> impl Iterator<Item = u64> {
        self.lines
            .by_ref()
            .filter_map(|line| line.ok()?.split_once("acknowledged ")?.1.parse().ok())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[test]
fn kill_9_loses_no_acknowledged_update() {
    const NOTES: u64 = 20;
    let open = |dir: &Path| {
        let log = LogOptions { segment_bytes: 20_000, ..LogOptions::default() };
        let options =
            RepositoryOptions { log, checkpoint_after_bytes: Some(50_000), listener: None };
        Repository::open(dir, NoteCodec, options)
    };
    // Batch `n` puts `n` in note 0 and in one other.
    let batch = |n: u64| [0, 1 + n % NOTES].map(|id| note(id as u32, n.to_string()));
    let last_batch = |held: &Held| held.notes.get(&0).map_or(0, |text| text.parse().unwrap());

    if let Some(dir) = env::var_os(CHILD_DIR) {
        let repository = open(dir.as_ref()).unwrap();
        for n in last_batch(&Held::by(&repository)) + 1.. {
            repository.update(batch(n).map(Update::Update), n % 500 == 0).unwrap();
            Writer::acknowledge(n);
        }
    }

    let dir = tempfile::tempdir().unwrap();
    for round in 0..20 {
        let mut writer = Writer::start(dir.path());
        let seen = writer.acknowledged().nth(round * 97).expect("the writer runs");
        assert!(matches!(open(dir.path()), Err(Error::Locked { .. })));
        writer.process.kill().unwrap();
        // The kill may cut the last line short.
        let acknowledged = writer.acknowledged().fold(seen, u64::max);
        drop(writer);

        // Every other writer has to recover for itself.
        if round % 2 == 1 {
            let found = Held::by(&open(dir.path()).unwrap());
            let last = last_batch(&found);
            assert!(last >= acknowledged, "round {round}: {last} of {acknowledged} survived");
            let expected = (last.saturating_sub(NOTES) + 1..=last).flat_map(batch);
            assert_eq!(found.notes, expected.map(|note| (note.id, note.text)).collect());
        }
    }
}

#[test]
fn a_reader_follows_a_writer_in_another_process() {
    let options = LogOptions { segment_bytes: 20_000, ..LogOptions::default() };
    if let Some(dir) = env::var_os(CHILD_DIR) {
        let log: Log = open_log_in(dir, options.clone()).unwrap().0;
        for first in (1..).step_by(2) {
            let ticket = log.append_batch([record(first), record(first + 1)]).unwrap();
            if first % 200 == 1 {
                ticket.wait().unwrap();
            }
            Writer::acknowledge(ticket.sequence());
        }
    }

    let dir = tempfile::tempdir().unwrap();
    let mut writer = Writer::start(dir.path());
    let mut next = 1;
    for _ in 0..100 {
        let acknowledged = writer.acknowledged().nth(50).expect("the writer runs");
        let rest = LogOptions { resume_from: Some(next), ..options.clone() };
        let mut reader = Reader::open(&dir, rest).unwrap();
        while let Some(found) = reader.next_record().unwrap() {
            assert_eq!(found, (next, &*record(next)));
            next += 1;
        }
        assert!(next > acknowledged && next % 2 == 1, "it read up to {next} of {acknowledged}");
    }
}
