//! The commit table: what became of the transaction with each start timestamp.
//!
//! ```text
//! row                     column  contents
//! i64 start timestamp     t       i64 commit timestamp, or -1 for an abort     (big-endian)
//! "horizon"               t       i64 below which no transaction may go on
//! "sweeps"                t       i64 count of the background sweeps begun
//! ```
//!
//! An entry is created once and never changes, so it can be cached. Its absence cannot.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;

use super::Coordinator;
use crate::kvs::{self, CellRead, LATEST, RowOutcome, RowUpdate};
use crate::{Error, Result, Timestamp};

pub(super) const COLUMN: &[u8] = b"t";
pub(super) const ABORTED: Timestamp = -1;
const HORIZON_ROW: &[u8] = b"horizon";
const SWEEPS_ROW: &[u8] = b"sweeps";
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

/// A writer whose entry has not been found.
struct Pending {
    start: Timestamp,
    lease: Option<i64>,
    alive_at: Instant,
}

impl Pending {
    fn is_dead(
        &mut self,
        leases: &BTreeMap<Timestamp, i64>,
        at: Instant,
        patience: Duration,
    ) -> bool {
        let lease = leases.get(&self.start).copied();
        if lease > self.lease {
            (self.lease, self.alive_at) = (lease, Instant::now());
            return false;
        }
        at >= self.alive_at + patience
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
        let (mut outcomes, mut pending) = (BTreeMap::new(), Vec::new());
        for start in BTreeSet::from_iter(starts) {
            match self.outcomes.0.get(&start) {
                Some(outcome) => drop(outcomes.insert(start, outcome)),
                None => pending.push(Pending { start, lease: None, alive_at: Instant::now() }),
            }
        }
        if self.look_up(&mut pending, &mut outcomes)?.is_some_and(|horizon| asker < horizon) {
            return Err(Error::TooOld);
        }
        // A younger writer is aborted at once, and an older one when it shows no sign of life. So
        // nobody waits in a circle, and the oldest transaction always gets through.
        for younger in pending.extract_if(.., |writer| writer.start > asker) {
            outcomes.insert(younger.start, self.decide(younger.start, ABORTED)?);
        }
        let mut pause = Duration::from_micros(500);
        while !pending.is_empty() {
            std::thread::sleep(pause.min(self.patience));
            pause = (pause * 2).min(LONGEST_POLL);
            self.look_up(&mut pending, &mut outcomes)?;
            if pause >= LONGEST_POLL.min(self.patience) && !pending.is_empty() {
                // A lease was standing still at least until it was asked for.
                let (asked_at, leases) = (Instant::now(), self.all_leases()?);
                for dead in pending.extract_if(.., |w| w.is_dead(&leases, asked_at, self.patience))
                {
                    outcomes.insert(dead.start, self.decide(dead.start, ABORTED)?);
                }
            }
        }
        Ok(outcomes)
    }

    /// Moves those that have an entry from `pending` to `outcomes`, and returns the horizon.
    fn look_up(
        &self,
        pending: &mut Vec<Pending>,
        outcomes: &mut BTreeMap<Timestamp, Timestamp>,
    ) -> kvs::Result<Option<Timestamp>> {
        let rows: Vec<_> = pending.iter().map(|writer| writer.start.to_be_bytes()).collect();
        let rows = rows.iter().map(|row| &row[..]).chain([HORIZON_ROW]);
        let mut found = self.read_control(rows)?.into_iter();
        pending.retain(|writer| {
            let Some(outcome) = found.next().flatten() else { return true };
            self.outcomes.0.insert(writer.start, outcome);
            outcomes.insert(writer.start, outcome);
            false
        });
        Ok(found.next().flatten())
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

    /// Takes the turn to sweep, unless someone else has since this process last asked.
    pub(super) fn claim_sweep(&self, last_seen: &mut Option<i64>) -> Result<bool> {
        let next = last_seen.unwrap_or(0) + 1;
        let is_ours = self.swap_control(SWEEPS_ROW, *last_seen, next)?;
        *last_seen = if is_ours { Some(next) } else { self.read_control([SWEEPS_ROW])?[0] };
        Ok(is_ours)
    }

    fn horizon(&self) -> kvs::Result<Option<Timestamp>> {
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
