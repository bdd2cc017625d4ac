//! The embedded store beside RocksDB and fjall. docs/benchmarks/kv.md describes the rows.

mod data;
mod stores;
mod worker;

use std::cell::{RefCell, RefMut};
use std::process::Command;
use std::time::Duration;

use harness::{Peer, Result, Round, Row, Suite};
use tempfile::TempDir;

const LOAD: Row = Row::rate("kv.load", "cells/s").target(3.0);
const DURABLE: Row = Row::rate("kv.durable", "batches/s").target(2.0);
const GET: Row = Row::rate("kv.get", "cells/s").target(2.0);
const MISS: Row = Row::rate("kv.miss", "cells/s").target(1.0);
const MULTI_GET: Row = Row::rate("kv.multi-get", "cells/s").target(2.0);
const RANGE: Row = Row::rate("kv.range", "ranges/s").target(3.0);
const SCAN: Row = Row::rate("kv.scan", "cells/s").target(3.0);
const VERSIONS: Row = Row::rate("kv.versions", "calls/s").target(2.0);
const MIXED: Row = Row::rate("kv.mixed", "cells/s").target(2.0);
const MIXED_P99: Row = Row::cost("kv.mixed-p99", "µs").target(1.0);
const BYTES: Row = Row::cost("kv.bytes", "MB").target(0.95);
const MEMORY: Row = Row::cost("kv.memory", "MiB").target(0.9);

const READS: [(Row, &str); 5] =
    [(GET, "get"), (MISS, "miss"), (MULTI_GET, "multi-get"), (RANGE, "range"), (SCAN, "scan")];

/// A store in a process of its own, which is started again for each load.
struct Side {
    name: &'static str,
    kind: &'static str,
    settings: [String; 2],
    /// The process ends before its folder goes.
    running: RefCell<Option<(Peer, TempDir)>>,
}

impl Side {
    fn new(name: &'static str, kind: &'static str, suite: &Suite) -> Self {
        let settings = [suite.seed().to_string(), suite.scale().to_string()];
        Self { name, kind, settings, running: RefCell::new(None) }
    }

    fn start(&self) -> Result<()> {
        self.running.take();
        let dir = harness::scratch()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["worker", self.kind]).arg(dir.path()).args(&self.settings);
        self.running.replace(Some((Peer::start(&mut command)?, dir)));
        Ok(())
    }

    /// Starts afresh with loaded data, unless the side is running.
    fn prepare(&self, load: &str) -> Result<()> {
        if self.running.borrow().is_none() {
            self.start()?;
            self.ask(load)?;
            self.ask("reopen")?;
        }
        Ok(())
    }

    fn ask(&self, task: &str) -> Result<[i64; 4]> {
        let running = self.running.borrow_mut();
        RefMut::map(running, |running| &mut running.as_mut().expect("started").0).ask_numbers(task)
    }

    /// Returns the 99th percentile in nanoseconds, if the task has one.
    fn time(&self, round: &mut Round, row: Row, task: &str) -> Result<i64> {
        let [count, nanos, digest, p99] = self.ask(task)?;
        round.record_time(row, count as usize, Duration::from_nanos(nanos as u64));
        round.answer(task, digest);
        Ok(p99)
    }
}

/// The first side is ours.
fn compare(
    suite: &mut Suite,
    rows: &[Row],
    variant: Option<&str>,
    sides: &[Side],
    turn: impl Fn(&Side, &mut Round) -> Result<()>,
) -> Result<()> {
    let mut comparison = suite.compare(rows).ours(|round| turn(&sides[0], round));
    for side in &sides[1..] {
        let turn = |round: &mut Round| turn(side, round);
        comparison = match side.kind {
            "lmdb" => comparison.beside(side.name, turn),
            _ => comparison.peer(side.name, turn),
        };
    }
    variant.into_iter().fold(comparison, |comparison, name| comparison.variant(name)).run()
}

fn main() -> Result<()> {
    if let [_, mode, kind, dir, seed, scale] = &std::env::args().collect::<Vec<_>>()[..]
        && mode == "worker"
    {
        return worker::serve(kind, dir, seed.parse()?, scale.parse()?);
    }
    let mut suite = Suite::from_args();
    let with_ceiling = [
        ("Stratal", "stratal"),
        ("RocksDB 11.8.1", "rocksdb"),
        ("RocksDB 11.8.1, timestamps", "rocksdb-timestamps"),
        ("fjall 3.1.13", "fjall"),
        ("LMDB", "lmdb"),
    ]
    .map(|(name, kind)| Side::new(name, kind, &suite));
    let sides = &with_ceiling[..with_ceiling.len() - 1];
    let stop_all = || with_ceiling.iter().for_each(|side| drop(side.running.take()));

    compare(&mut suite, &[DURABLE], None, sides, |side, round| {
        side.start()?;
        side.time(round, DURABLE, "durable")?;
        side.running.take();
        Ok(())
    })?;
    compare(&mut suite, &[LOAD, BYTES], None, sides, |side, round| {
        side.start()?;
        side.time(round, LOAD, "load")?;
        round.record(BYTES, side.ask("reopen")?[0] as f64 / 1e6);
        Ok(())
    })?;
    let rows = [GET, MISS, MULTI_GET, RANGE, SCAN, MEMORY];
    compare(&mut suite, &rows, None, &with_ceiling, |side, round| {
        side.prepare(if side.kind == "lmdb" { "load-in-bulk" } else { "load" })?;
        for (row, task) in READS {
            // The peak is that of the load and all the reads.
            if round.wants(row) || round.wants(MEMORY) {
                side.time(round, row, task)?;
            }
        }
        round.record(MEMORY, side.ask("memory")?[0] as f64 / f64::from(1 << 20));
        Ok(())
    })?;
    compare(&mut suite, &[MIXED, MIXED_P99], None, sides, |side, round| {
        side.prepare("load")?;
        let p99_nanos = side.time(round, MIXED, "mixed")?;
        round.record(MIXED_P99, p99_nanos as f64 / 1e3);
        Ok(())
    })?;
    stop_all();
    for (variant, task) in [("gets", "versions-get"), ("ranges", "versions-range")] {
        compare(&mut suite, &[VERSIONS], Some(variant), sides, |side, round| {
            side.prepare("load-versions")?;
            side.time(round, VERSIONS, task).map(drop)
        })?;
    }
    stop_all();
    suite.finish()
}
