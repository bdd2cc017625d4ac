use fastrand::Rng;
use stratal_wal::{Log, LogOptions};

use super::{Failure, Model, require};
use crate::support::{DIR, open_log_in};

/// Each count is of records from the very first, so it is also the last one's sequence number.
#[derive(Default)]
pub(super) struct LogModel {
    /// All that may be in the log, each with whether a batch ends there.
    records: Vec<(Vec<u8>, bool)>,
    written: u64,
    durable: u64,
    /// How many are certainly dropped, and how many may be.
    dropped: u64,
    maybe_dropped: u64,
    /// How many the caller keeps elsewhere, as an engine does after a flush.
    flushed: u64,
}

impl LogModel {
    fn open(&mut self, options: LogOptions) -> Result<Log, Failure> {
        let resume_from = (self.flushed > 0).then_some(self.flushed.max(self.maybe_dropped) + 1);
        self.maybe_dropped = self.maybe_dropped.max(self.flushed);
        let (log, found) = open_log_in(DIR, LogOptions { resume_from, ..options })?;
        let (dropped, end) = (log.first_sequence() - 1, log.next_sequence() - 1);

        let allowed_drops = self.dropped.max(self.flushed)..=self.maybe_dropped;
        require(allowed_drops.contains(&dropped), || format!("{dropped} records are dropped"))?;
        let allowed_ends = self.written.max(dropped)..=self.records.len() as u64;
        require(allowed_ends.contains(&end), || format!("it ends at {end}: {allowed_ends:?}"))?;
        self.records.truncate(end as usize);
        let expected = &self.records[dropped as usize..];
        require(expected.last().is_none_or(|last| last.1), || "part of a batch came back".into())?;
        let expected = (dropped + 1..).zip(expected.iter().map(|(bytes, _)| bytes));
        let same = expected.eq(found.iter().map(|(sequence, bytes)| (*sequence, bytes)));
        require(same, || "other records came back".into())?;

        (self.written, self.durable, self.dropped, self.maybe_dropped) =
            (end, end, dropped, dropped);
        Ok(log)
    }

    fn append(&mut self, log: &Log, rng: &mut Rng) -> Result<(), Failure> {
        let mut batch = vec![Vec::new(); rng.usize(1..4)];
        for record in &mut batch {
            *record = vec![0; [0, rng.usize(..40), rng.usize(..700)][rng.usize(..3)]];
            rng.fill(record);
        }
        let ends = (1..=batch.len()).map(|count| count == batch.len());
        self.records.extend(batch.iter().cloned().zip(ends));
        let ticket = log.append_batch(&batch)?;
        self.written = self.records.len() as u64;
        require(ticket.sequence() == self.written, || format!("it numbered {ticket:?}"))?;
        if rng.u8(..3) == 0 {
            ticket.wait()?;
            self.durable = self.written;
        }
        Ok(())
    }

    fn drop_some(&mut self, log: &Log, rng: &mut Rng) -> Result<(), Failure> {
        let count = self.written.min(rng.u64(self.dropped..self.written + 4));
        self.maybe_dropped = self.maybe_dropped.max(count);
        log.drop_before(count + 1)?;
        (self.dropped, self.durable) = (count, self.written);
        Ok(())
    }
}

impl Model for LogModel {
    fn live(&mut self, options: LogOptions, rng: &mut Rng, steps: u32) -> Result<(), Failure> {
        let mut log = self.open(options.clone())?;
        for _ in 0..steps {
            match rng.u8(..24) {
                0..3 => self.drop_some(&log, rng)?,
                3 => self.flushed = rng.u64(self.flushed..=self.written),
                4 => {
                    log.close()?;
                    self.durable = self.written;
                    log = self.open(options.clone())?;
                }
                _ => self.append(&log, rng)?,
            }
        }
        Ok(())
    }

    fn lose_power(&mut self) {
        self.written = self.durable;
    }
}
