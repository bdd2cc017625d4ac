//! The commit table: what became of the transaction with each start timestamp.
//!
//! ```text
//! row                     column  contents
//! i64 start timestamp     t       i64 commit timestamp, or -1 for an abort     (big-endian)
//! "horizon"               t       i64 below which no transaction may go on
//! ```
//!
//! An entry is created once and never changes, so it can be cached. Its absence cannot.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;

use super::Coordinator;
use crate::kvs::{self, CellRead, LATEST, RowOutcome, RowUpdate};
use crate::{Error, Result, Timestamp};

pub(super) const COLUMN: &[u8] = b"t";
pub(super) const ABORTED: Timestamp = -1;
const HORIZON_ROW: &[u8] = b"horizon";
const CACHED_OUTCOMES: usize = 1 << 18;
const LONGEST_POLL: Duration = Duration::from_millis(50);
/// How long a conditional write that fails without an answer is repeated.
const PERSISTENCE: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub(super) struct Outcomes(Cache<Timestamp, Timestamp>);

impl Default for Outcomes {
    fn default() -> Self {
        Self(Cache::new(CACHED_OUTCOMES))
    }
}

impl Coordinator {
    /// The outcome of each of `starts`, which are decided if they are not yet.
    ///
    /// It fails if a sweep has passed `asker`, which vouches for all that was read before the call.
    pub(super) fn outcomes(
        &self,
        asker: Timestamp,
        starts: impl Iterator<Item = Timestamp>,
    ) -> Result<BTreeMap<Timestamp, Timestamp>> {
        let mut outcomes: BTreeMap<_, _> = starts.map(|start| (start, None)).collect();
        outcomes.iter_mut().for_each(|(start, outcome)| *outcome = self.outcomes.0.get(start));
        let unknown = outcomes.iter_mut().filter(|(_, outcome)| outcome.is_none());
        let unknown: Vec<_> = unknown.map(|(start, slot)| (start.to_be_bytes(), slot)).collect();

        let rows = unknown.iter().map(|(row, _)| &row[..]).chain([HORIZON_ROW]);
        let mut found = self.read_control(rows)?;
        if found.pop().flatten().is_some_and(|horizon| asker < horizon) {
            return Err(Error::TooOld);
        }
        for ((row, slot), outcome) in unknown.into_iter().zip(found) {
            let start = Timestamp::from_be_bytes(row);
            let outcome = outcome.map_or_else(|| self.resolve(start, asker), Ok)?;
            self.outcomes.0.insert(start, outcome);
            *slot = Some(outcome);
        }
        Ok(outcomes.into_iter().filter_map(|(start, outcome)| Some((start, outcome?))).collect())
    }

    /// Creates the entry of `start` unless there is one, and returns whichever stands.
    pub(super) fn decide(&self, start: Timestamp, proposal: Timestamp) -> kvs::Result<Timestamp> {
        let row = start.to_be_bytes();
        let outcome = persist(|| {
            if self.swap_control(&row, None, proposal)? {
                return Ok(proposal);
            }
            let unseen = || kvs::Error::backend("a commit entry exists and cannot be read yet");
            self.read_control([&row[..]])?[0].ok_or_else(unseen)
        })?;
        self.outcomes.0.insert(start, outcome);
        Ok(outcome)
    }

    pub(super) fn horizon(&self) -> kvs::Result<Option<Timestamp>> {
        Ok(self.read_control([HORIZON_ROW])?[0])
    }

    pub(super) fn raise_horizon(&self, horizon: Timestamp) -> kvs::Result<()> {
        persist(|| {
            loop {
                let current = self.horizon()?;
                if current >= Some(horizon) || self.swap_control(HORIZON_ROW, current, horizon)? {
                    return Ok(());
                }
            }
        })
    }

    /// Waits for an older writer for as long as it shows signs of life, and aborts a younger one
    /// at once. So nobody waits in a circle, and the oldest transaction always gets through.
    fn resolve(&self, start: Timestamp, asker: Timestamp) -> Result<Timestamp> {
        let outcome = if start < asker { self.wait_for(start)? } else { None };
        Ok(outcome.map_or_else(|| self.decide(start, ABORTED), Ok)?)
    }

    fn wait_for(&self, start: Timestamp) -> kvs::Result<Option<Timestamp>> {
        let (mut pause, mut lease) = (Duration::from_micros(500), None);
        let mut deadline = Instant::now() + self.patience;
        loop {
            std::thread::sleep(pause.min(self.patience));
            pause = (pause * 2).min(LONGEST_POLL);
            if let Some(outcome) = self.read_control([&start.to_be_bytes()[..]])?[0] {
                return Ok(Some(outcome));
            }
            let is_overdue = Instant::now() >= deadline;
            if is_overdue || pause == LONGEST_POLL {
                let renewed = self.lease_of(start)?;
                if renewed > lease {
                    (lease, deadline) = (renewed, Instant::now() + self.patience);
                } else if is_overdue {
                    return Ok(None);
                }
            }
        }
    }

    fn read_control<'r>(
        &self,
        rows: impl IntoIterator<Item = &'r [u8]>,
    ) -> kvs::Result<Vec<Option<Timestamp>>> {
        let read = |row| CellRead { row, column: COLUMN, bound: LATEST };
        let reads: Vec<_> = rows.into_iter().map(read).collect();
        let mut found = vec![Ok(None); reads.len()];
        let visit = &mut |at: usize, _, contents: &[u8]| found[at] = number(contents).map(Some);
        self.backend.read_cells(&self.control, &reads, visit)?;
        found.into_iter().collect()
    }

    /// Tells whether the row held `old`, and so now holds `new`.
    fn swap_control(&self, row: &[u8], old: Option<i64>, new: i64) -> kvs::Result<bool> {
        let (old, new) = (old.map(i64::to_be_bytes), new.to_be_bytes());
        let expected = vec![(COLUMN, old.as_ref().map(|old| &old[..]))];
        let update = RowUpdate { row, expected, writes: vec![(COLUMN, Some(&new))] };
        Ok(self.backend.update_rows(&self.control, &[update])? == [RowOutcome::Applied])
    }
}

pub(super) fn number(bytes: &[u8]) -> kvs::Result<i64> {
    let damaged = |_| kvs::Error::Corrupt {
        file: "a table of the transaction protocol".into(),
        detail: format!("{} is not a number", bytes.escape_ascii()),
    };
    bytes.try_into().map(i64::from_be_bytes).map_err(damaged)
}

/// Repeats a call that is safe to repeat while its failures may pass.
pub(super) fn persist<T>(mut call: impl FnMut() -> kvs::Result<T>) -> kvs::Result<T> {
    let (started, mut pause) = (Instant::now(), Duration::from_micros(100));
    loop {
        match call() {
            Err(kvs::Error::Backend(_) | kvs::Error::InsufficientConsistency(_))
                if started.elapsed() < PERSISTENCE => {}
            outcome => return outcome,
        }
        std::thread::sleep(pause.mul_f64(fastrand::f64()));
        pause = (pause * 2).min(Duration::from_secs(1));
    }
}
