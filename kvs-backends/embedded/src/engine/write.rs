//! The way of a batch into the log and the memtable.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use smallvec::SmallVec;
use stratal_kvs_api::{Durability, Result, Ticket, WriteBatch};
use stratal_vfs::DirLock;

use super::{Engine, View};
use crate::compaction::OVERDUE_RUNS;
use crate::error::from_log;

/// With this many memtables waiting for their flush writers are slowed, and stop when the next
/// one is full.
pub(super) const MAX_FROZEN_MEMTABLES: usize = 2;

/// From this many runs in a table writers are slowed, by half again for every two more.
const SLOW_RUNS: usize = OVERDUE_RUNS + 4;
pub(super) const STOP_RUNS: usize = SLOW_RUNS + 12;

/// The delay for each byte when writers are slowed the least, which allows 250 MB/s.
const LEAST_DELAY_NANOS: u64 = 4;

/// Shorter delays add up until they are worth a sleep.
const SHORTEST_SLEEP: Duration = Duration::from_micros(100);

/// What only the holder of the right to write may touch.
#[derive(Debug, Default)]
pub(crate) struct Writer {
    pub(super) lock: Option<DirLock>,
    pub(super) threads: Vec<JoinHandle<()>>,
    pub(super) owed_delay: Duration,
}

#[derive(Debug)]
struct LogTicket(stratal_wal::Ticket);

impl Durability for LogTicket {
    fn wait(&self, _: u64) -> Result<()> {
        self.0.wait().map_err(from_log)
    }

    fn is_durable(&self, _: u64) -> bool {
        self.0.is_durable()
    }
}

impl Engine {
    pub(crate) fn append(&self, batch: &WriteBatch) -> Result<Ticket> {
        self.append_locked(&mut self.writer.lock(), batch)
    }

    /// Appends the batch that `prepare` fills, with no other write between its reads and that.
    /// The ticket also covers all that it may have read.
    pub(crate) fn append_prepared<T>(
        &self,
        prepare: impl FnOnce(&mut WriteBatch) -> Result<T>,
    ) -> Result<(T, Ticket)> {
        let (mut writer, mut batch) = (self.writer.lock(), WriteBatch::new());
        let prepared = prepare(&mut batch)?;
        Ok((prepared, self.append_locked(&mut writer, &batch)?))
    }

    fn append_locked(&self, writer: &mut Writer, batch: &WriteBatch) -> Result<Ticket> {
        let log = self.writable()?;
        self.make_room(writer, batch.as_bytes().len())?;
        let view = self.view.load();
        let tables = batch.sections().map(|(name, _)| Ok(Some(view.catalog.table(name)?.id)));
        let tables = tables.collect::<Result<SmallVec<[_; 8]>>>()?;
        let ticket = if tables.is_empty() { log.ticket() } else { log.append(batch.as_bytes()) };
        let ticket = ticket.map_err(|error| self.fail(from_log(error)))?;
        let sequence = ticket.sequence();
        if !tables.is_empty() {
            let memtable = &view.memtables[0];
            let was_empty = memtable.is_empty();
            self.highest_timestamp.fetch_max(memtable.apply(sequence, batch, &tables), Relaxed);
            self.counters.logged_bytes.fetch_add(batch.as_bytes().len() as u64, Relaxed);
            if was_empty {
                self.fit_cache();
            }
        }
        Ok(Ticket::new(Arc::new(LogTicket(ticket)), sequence))
    }

    fn make_room(&self, writer: &mut Writer, bytes: usize) -> Result<()> {
        let view = self.view.load();
        let is_full = view.memtables[0].memory_bytes() >= view.memtable_bytes;
        let delay = delay_for(&view, bytes);
        drop(view);
        if is_full {
            let started = Instant::now();
            drop(self.wait_until(|view, _| {
                view.frozen().len() < MAX_FROZEN_MEMTABLES && view.most_runs < STOP_RUNS
            })?);
            self.counters.add_stall(started.elapsed());
            self.jobs.lock().last_filled = Instant::now();
            self.freeze(writer);
            return self.work_if_unaided();
        }
        writer.owed_delay += delay;
        if writer.owed_delay >= SHORTEST_SLEEP {
            self.counters.add_stall(writer.owed_delay);
            thread::sleep(std::mem::take(&mut writer.owed_delay));
        }
        Ok(())
    }

    /// The store as it is now, in layers that no later write changes.
    pub(crate) fn snapshot(&self) -> Result<View> {
        let mut writer = self.writer.lock();
        let mut view = View::clone(self.view.load().check_open()?);
        if self.log.is_some() {
            if view.memtables[0].is_empty() {
                view.memtables[0] = Arc::default();
            }
            self.freeze(&mut writer);
        }
        Ok(view)
    }

    /// Hands the memtable that takes the writes over to be flushed, unless it is empty.
    pub(super) fn freeze(&self, _: &mut Writer) {
        if self.view.load().memtables.first().is_some_and(|active| !active.is_empty()) {
            self.publish(|view| view.memtables.insert(0, Arc::default()));
        }
    }
}

fn delay_for(view: &View, bytes: usize) -> Duration {
    let for_flushes = (view.frozen().len() >= MAX_FROZEN_MEMTABLES).then_some(0);
    let for_merges = view.most_runs.min(STOP_RUNS).checked_sub(SLOW_RUNS).map(|more| more / 2);
    let nanos = for_flushes.max(for_merges).map_or(0, |level| LEAST_DELAY_NANOS << level);
    Duration::from_nanos(nanos * bytes as u64)
}
