//! The records, and the ways in which they are written.

use std::ops::Range;
use std::thread;
use std::time::{Duration, Instant};

use harness::Result;

pub const RECORD_BYTES: usize = 128;
pub const BODY_BYTES: usize = RECORD_BYTES - size_of::<u64>();
const DISTINCT_BODIES: usize = 4096;

/// An id, then a random body.
pub type Record = [u8; RECORD_BYTES];

pub fn id_of(record: &[u8]) -> u64 {
    u64::from_le_bytes(*record.first_chunk().expect("a record starts with its id"))
}

/// Random bodies, which the ids take in turn.
pub struct Bodies(Vec<[u8; BODY_BYTES]>);

impl Bodies {
    pub fn new(seed: u64) -> Self {
        let mut bodies = vec![[0; BODY_BYTES]; DISTINCT_BODIES];
        fastrand::Rng::with_seed(seed).fill(bodies.as_flattened_mut());
        Self(bodies)
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }

    pub fn body(&self, id: u64) -> &[u8; BODY_BYTES] {
        &self.0[id as usize % DISTINCT_BODIES]
    }

    pub fn record(&self, id: u64) -> Record {
        let mut record = [0; RECORD_BYTES];
        let (head, body) = record.split_at_mut(size_of::<u64>());
        head.copy_from_slice(&id.to_le_bytes());
        body.copy_from_slice(self.body(id));
        record
    }
}

/// Sums up the records that came back, in any order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub count: u64,
    pub digest: u64,
}

impl Tally {
    pub fn add(&mut self, id: u64, body: &[u8]) {
        self.count += 1;
        self.digest += id * u64::from(body[body.len() - 1]);
    }
}

#[derive(Clone, Copy)]
pub struct Workload {
    pub writers: usize,
    /// For each writer.
    pub batches: usize,
    pub batch_records: usize,
    pub durable: bool,
    /// Whether writing is what is measured, rather than reopening.
    pub timed: bool,
}

impl Workload {
    pub fn records(&self) -> usize {
        self.writers * self.batches * self.batch_records
    }

    /// Times the writers. Each gets a function from `start`, and calls it with each batch's ids.
    pub fn run<W>(&self, start: impl Fn(usize) -> W + Sync) -> Result<Duration>
    where
        W: FnMut(Range<u64>) -> Result<()>,
    {
        let write_all = |writer: usize| {
            let mut write = start(writer);
            (writer * self.batches..(writer + 1) * self.batches).try_for_each(|batch| {
                let first_id = 1 + (batch * self.batch_records) as u64;
                write(first_id..first_id + self.batch_records as u64)
            })
        };
        let started = Instant::now();
        thread::scope(|scope| {
            let spawn = |writer| scope.spawn(move || write_all(writer));
            let others = Vec::from_iter((1..self.writers).map(spawn));
            write_all(0)?;
            others.into_iter().try_for_each(|writer| writer.join().expect("no writer panics"))
        })?;
        Ok(started.elapsed())
    }
}
