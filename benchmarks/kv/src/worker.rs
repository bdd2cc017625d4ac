//! The process that holds one store, so that its memory can be told from the others'.
//!
//! It reads a task a line, and answers with the units of work done, the nanoseconds taken, a digest
//! of what was read and, for `mixed`, the 99th percentile in nanoseconds.

use std::path::PathBuf;
use std::time::Instant;
use std::{fs, io, thread};

use anyhow::{Context, Result, bail};
use fastrand::Rng;

use crate::data::{BATCH_CELLS, Data, Digest, Version};
use crate::stores::{self, Store};

const VERSIONS: u64 = 20;
const RANGE_ROWS: usize = 100;

/// Above every timestamp that is written.
const NEWEST: u64 = 1 << 40;

type Reply = [i64; 4];

struct Worker {
    kind: String,
    dir: PathBuf,
    data: Data,
    scale: f64,
    store: Option<Box<dyn Store>>,
    keeps_versions: bool,
    cells: u64,
    random: Rng,
    last_timestamp: u64,
}

pub fn serve(kind: &str, dir: &str, seed: u64, scale: f64) -> Result<()> {
    let mut worker = Worker {
        kind: kind.into(),
        dir: dir.into(),
        data: Data { seed },
        scale,
        store: None,
        keeps_versions: false,
        cells: 0,
        random: Rng::with_seed(seed),
        last_timestamp: 0,
    };
    for task in io::stdin().lines() {
        let [count, nanos, digest, p99] = worker.perform(&task?)?;
        println!("{count} {nanos} {digest} {p99}");
    }
    Ok(())
}

impl Worker {
    fn perform(&mut self, task: &str) -> Result<Reply> {
        let (data, cells) = (self.data, self.cells.max(1));
        let mut random = self.random.fork();
        let mut cell = move || random.u64(..cells);
        let mut random = self.random.fork();
        let mut old_bound = move || random.u64(2..=VERSIONS + 1);
        match task {
            "load" => self.load(self.scaled(5_000_000), 1, BATCH_CELLS),
            "load-in-bulk" => self.load(self.scaled(5_000_000), 1, 500_000),
            "load-versions" => self.load(self.scaled(5_000_000 / VERSIONS), VERSIONS, BATCH_CELLS),
            "durable" => self.durable(),
            "mixed" => self.mixed(),
            "get" => {
                self.repeat(100_000, 1, |store, found| store.get(&data.row(cell()), NEWEST, found))
            }
            "miss" => self.repeat(300_000, 1, |store, found| {
                store.get(&data.row(cells + cell()), NEWEST, found)
            }),
            "multi-get" => self.repeat(1_000, 100, |store, found| {
                store.multi_get(&[(); 100].map(|()| data.row(cell())), NEWEST, found)
            }),
            "range" => self.repeat(10_000, 1, |store, found| {
                store.range(&data.row(cell()), RANGE_ROWS, NEWEST, found)
            }),
            "scan" => timed(cells, |found| self.store()?.range(&[0; 8], usize::MAX, NEWEST, found)),
            "versions-get" => self.repeat(100_000, 1, |store, found| {
                store.get(&data.row(cell()), old_bound(), found)
            }),
            "versions-range" => self.repeat(1_000, 1, |store, found| {
                store.range(&data.row(cell()), RANGE_ROWS, old_bound(), found)
            }),
            "reopen" => {
                self.store = None;
                let bytes = harness::folder_bytes(&self.dir)?;
                self.open()?;
                Ok([bytes as i64, 0, 0, 0])
            }
            "memory" => Ok([peak_resident_bytes()?, 0, 0, 0]),
            _ => bail!("there is no task named {task}"),
        }
    }

    fn scaled(&self, count: u64) -> u64 {
        ((count as f64 * self.scale) as u64).max(1)
    }

    fn open(&mut self) -> Result<()> {
        self.store = Some(stores::open(&self.kind, &self.dir, self.keeps_versions)?);
        Ok(())
    }

    fn store(&self) -> Result<&dyn Store> {
        self.store.as_deref().context("nothing has been loaded")
    }

    /// A larger scale makes the store larger, and not the samples of it.
    fn sample(&self, count: u64) -> u64 {
        self.scaled(count).min(count)
    }

    fn repeat(
        &self,
        calls: u64,
        units_a_call: u64,
        mut call: impl FnMut(&dyn Store, &mut Digest) -> Result<()>,
    ) -> Result<Reply> {
        let (store, calls) = (self.store()?, self.sample(calls));
        timed(calls * units_a_call, |found| (0..calls).try_for_each(|_| call(store, found)))
    }

    fn load(&mut self, cells: u64, versions: u64, batch_cells: usize) -> Result<Reply> {
        (self.cells, self.keeps_versions, self.last_timestamp) = (cells, versions > 1, cells);
        self.open()?;
        let (store, data) = (self.store()?, self.data);
        // A lone version has the number of its batch as its timestamp, as transactions would give.
        let version = |pass, cell| {
            data.version(cell, if versions > 1 { pass } else { 1 + cell / BATCH_CELLS as u64 })
        };
        let all = (1..=versions).flat_map(|pass| (0..cells).map(move |cell| version(pass, cell)));
        timed(cells * versions, |_| {
            in_batches(all, batch_cells, |batch| store.write(batch, false))?;
            store.settle()
        })
    }

    fn durable(&mut self) -> Result<Reply> {
        self.open()?;
        let (store, batches) = (self.store()?, self.sample(2_000));
        let all = (0..batches * BATCH_CELLS as u64).map(|cell| self.data.version(cell, 1));
        timed(batches, |_| in_batches(all, BATCH_CELLS, |batch| store.write(batch, true)))
    }

    /// Each thread has a fixed amount of work, and the clock stops when both have done theirs.
    fn mixed(&mut self) -> Result<Reply> {
        let (writes, reads) = (self.sample(2_000_000), self.sample(400_000));
        let (mut for_writer, mut for_reader) = (self.random.fork(), self.random.fork());
        let first_timestamp = self.last_timestamp + 1;
        self.last_timestamp += writes;
        let (store, data, cells) = (self.store()?, self.data, self.cells);
        let (mut write_nanos, mut read_nanos) = (Vec::new(), Vec::with_capacity(reads as usize));
        let versions = (0..writes).map(|at| {
            data.version(for_writer.u64(..cells), first_timestamp + at / BATCH_CELLS as u64)
        });
        let [count, nanos, found, _] = timed(writes + reads, |hits| {
            thread::scope(|scope| {
                let writer = scope.spawn(|| {
                    in_batches(versions, BATCH_CELLS, |batch| {
                        note_time(&mut write_nanos, || store.write(batch, false))
                    })
                });
                for _ in 0..reads {
                    let (row, mut found) = (data.row(for_reader.u64(..cells)), Digest::default());
                    note_time(&mut read_nanos, || store.get(&row, NEWEST, &mut found))?;
                    hits.0 += i64::from(found.0 != 0);
                }
                writer.join().expect("the writer does not panic")
            })
        })?;
        // What this left to compact would otherwise run during the next side's turn.
        store.settle()?;
        Ok([count, nanos, found, p99(write_nanos).max(p99(read_nanos))])
    }
}

fn in_batches(
    mut versions: impl Iterator<Item = Version>,
    size: usize,
    mut write: impl FnMut(&[Version]) -> Result<()>,
) -> Result<()> {
    let mut batch = Vec::with_capacity(size);
    loop {
        batch.clear();
        batch.extend(versions.by_ref().take(size));
        if batch.is_empty() {
            return Ok(());
        }
        write(&batch)?;
    }
}

fn timed(count: u64, work: impl FnOnce(&mut Digest) -> Result<()>) -> Result<Reply> {
    let (start, mut found) = (Instant::now(), Digest::default());
    work(&mut found)?;
    Ok([count as i64, start.elapsed().as_nanos() as i64, found.0, 0])
}

fn note_time(nanos: &mut Vec<u32>, call: impl FnOnce() -> Result<()>) -> Result<()> {
    let start = Instant::now();
    call()?;
    nanos.push(start.elapsed().as_nanos().try_into().unwrap_or(u32::MAX));
    Ok(())
}

fn p99(mut nanos: Vec<u32>) -> i64 {
    let rank = nanos.len() * 99 / 100;
    (*nanos.select_nth_unstable(rank).1).into()
}

fn peak_resident_bytes() -> Result<i64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let field = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    Ok(field.context("the kernel reports no peak")?.parse::<i64>()? << 10)
}
