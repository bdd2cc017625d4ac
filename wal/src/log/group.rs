//! Group commit: one waiter syncs for all.
//!
//! Writers that wait for each record come back as soon as a sync frees them. If the first one back
//! synced at once, the rest would miss that round and groups would stay half full. So a round starts
//! when as many wait as did in the last one, or when they stop coming. A lone writer never waits.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::Result;

/// The longest wait for the next writer, however slow the disk.
const MAX_PATIENCE: Duration = Duration::from_millis(1);

// These are std's locks because its `notify_all` wakes everyone with one system call.
#[derive(Debug)]
pub(super) struct GroupCommit {
    /// Records below this are durable. Changes only as a round ends.
    synced: AtomicU64,
    state: Mutex<State>,
    round_ended: Condvar,
}

#[derive(Debug)]
struct State {
    in_round: bool,
    /// Callers of `exclusively` that wait. They go first, or busy writers could starve them.
    urgent: usize,
    /// The sequence number that each waiter needs, in order of arrival.
    waiting: Vec<u64>,
    /// How many were waiting when the last round ended.
    expected: usize,
    /// How long one more writer is worth waiting for.
    patience: Duration,
    /// When to stop waiting for one.
    deadline: Instant,
}

impl GroupCommit {
    pub(super) fn new(synced: u64) -> Self {
        let state = State {
            in_round: false,
            urgent: 0,
            waiting: Vec::new(),
            expected: 0,
            patience: Duration::ZERO,
            deadline: Instant::now(),
        };
        Self {
            synced: AtomicU64::new(synced),
            state: Mutex::new(state),
            round_ended: Condvar::new(),
        }
    }

    pub(super) fn synced(&self) -> u64 {
        self.synced.load(Ordering::Acquire)
    }

    /// Returns once `sequence` is durable, calling `sync` if this thread has to lead a round.
    pub(super) fn wait(&self, sequence: u64, sync: impl FnOnce() -> Result<u64>) -> Result<()> {
        let mut state = self.lock();
        if sequence < self.synced() {
            return Ok(());
        }
        state.waiting.push(sequence);
        let now = Instant::now();
        if now < state.deadline {
            state.deadline = now + state.patience;
        }
        while sequence >= self.synced() {
            let free = !state.in_round && state.urgent == 0;
            let time_left = state.deadline.saturating_duration_since(Instant::now());
            if free && (state.waiting.len() >= state.expected || time_left.is_zero()) {
                return self.lead(state, sync);
            }
            // One timer is enough, and the first to arrive keeps it.
            state = if free && state.waiting.first() == Some(&sequence) {
                self.round_ended
                    .wait_timeout(state, time_left)
                    .unwrap_or_else(PoisonError::into_inner)
                    .0
            } else {
                self.round_ended.wait(state).unwrap_or_else(PoisonError::into_inner)
            };
        }
        Ok(())
    }

    /// Runs `sync` as the next round, whether or not anything awaits it.
    pub(super) fn exclusively(&self, sync: impl FnOnce() -> Result<u64>) -> Result<()> {
        let mut state = self.lock();
        state.urgent += 1;
        state = self
            .round_ended
            .wait_while(state, |state| state.in_round)
            .unwrap_or_else(PoisonError::into_inner);
        state.urgent -= 1;
        self.lead(state, sync)
    }

    /// `sync` returns the sequence number below which it made records durable.
    fn lead(
        &self,
        mut state: MutexGuard<'_, State>,
        sync: impl FnOnce() -> Result<u64>,
    ) -> Result<()> {
        state.in_round = true;
        drop(state);
        let started = Instant::now();
        let outcome = sync();
        let ended = Instant::now();

        let mut state = self.lock();
        state.in_round = false;
        state.patience = MAX_PATIENCE.min((ended - started) / 2);
        state.deadline = ended + state.patience;
        if let Ok(synced) = outcome {
            self.synced.store(synced, Ordering::Release);
            state.expected = state.waiting.len();
            state.waiting.retain(|&sequence| sequence >= synced);
        } else {
            // Each waiter now leads in turn, and learns that the log has stopped.
            state.expected = 0;
            state.waiting.clear();
        }
        drop(state);
        self.round_ended.notify_all();
        outcome.map(drop)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
