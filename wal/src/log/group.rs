//! Group commit: one waiter syncs for all.
//!
//! Writers that wait for each record come back as soon as a sync frees them. If the first one back
//! synced at once, the rest would miss that round and groups would stay half full. So a round starts
//! when as many wait as did in the last one, or when they stop coming. A lone writer never waits.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{mem, thread};

use parking_lot::{Mutex, MutexGuard};

use crate::Result;

/// The longest wait for the next writer, however slow the disk.
const MAX_PATIENCE: Duration = Duration::from_micros(200);

/// Waking a thread can take half as long as a fast disk's sync. So while syncs are shorter than this,
/// a small group waits by yielding the processor instead of sleeping.
const MAX_YIELDING_TIME: Duration = Duration::from_micros(400);
const MAX_YIELDING_GROUP: usize = 16;

/// If other work kept the processor after a yield, waiters sleep for this many times as long.
const YIELD_PAUSE_FACTOR: u32 = 20;

#[derive(Debug)]
pub(super) struct GroupCommit {
    /// Records below this are durable. Changes only as a round ends.
    synced: AtomicU64,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    in_round: bool,
    /// Is set when the current or next round ends. One system call then wakes all who sleep on it.
    round_end: Arc<OnceLock<()>>,
    /// Callers of `exclusively` that wait. They go first, or busy writers could starve them.
    urgent: usize,
    /// The sequence number that each waiter needs, in order of arrival.
    waiting: Vec<u64>,
    /// How many were waiting when the last round ended, and how long it took.
    expected: usize,
    last_round: Duration,
    /// When to stop waiting for one more writer.
    deadline: Instant,
    no_yielding_until: Instant,
}

impl State {
    fn extend_deadline(&mut self, now: Instant) {
        self.deadline = now + MAX_PATIENCE.min(self.last_round / 2);
    }

    fn should_yield(&self, now: Instant) -> bool {
        self.last_round < MAX_YIELDING_TIME
            && self.expected.max(self.waiting.len()) <= MAX_YIELDING_GROUP
            && now >= self.no_yielding_until
    }
}

impl GroupCommit {
    pub(super) fn new(synced: u64) -> Self {
        let state = State {
            in_round: false,
            round_end: Arc::default(),
            urgent: 0,
            waiting: Vec::new(),
            expected: 0,
            last_round: Duration::ZERO,
            deadline: Instant::now(),
            no_yielding_until: Instant::now(),
        };
        Self { synced: AtomicU64::new(synced), state: Mutex::new(state) }
    }

    pub(super) fn synced(&self) -> u64 {
        self.synced.load(Ordering::Acquire)
    }

    /// Returns once `sequence` is durable, calling `sync` if this thread has to lead a round.
    pub(super) fn wait(&self, sequence: u64, sync: impl FnOnce() -> Result<u64>) -> Result<()> {
        let mut has_joined = false;
        while sequence >= self.synced() {
            let mut state = self.state.lock();
            if sequence < self.synced() {
                break;
            }
            let now = Instant::now();
            if !mem::replace(&mut has_joined, true) {
                state.waiting.push(sequence);
                if now < state.deadline {
                    state.extend_deadline(now);
                }
            }
            let is_free = !state.in_round && state.urgent == 0;
            if is_free && (state.waiting.len() >= state.expected || now >= state.deadline) {
                return self.lead(state, sync);
            } else if is_free && state.waiting.first() == Some(&sequence) {
                // The first to arrive watches the deadline, which is too near for a timer.
                drop(state);
                thread::yield_now();
            } else {
                self.await_round(state);
            }
        }
        Ok(())
    }

    /// Runs `sync` as the next round, whether or not anything awaits it.
    pub(super) fn exclusively(&self, sync: impl FnOnce() -> Result<u64>) -> Result<()> {
        let mut state = self.state.lock();
        state.urgent += 1;
        while state.in_round {
            self.await_round(state);
            state = self.state.lock();
        }
        state.urgent -= 1;
        self.lead(state, sync)
    }

    fn await_round(&self, state: MutexGuard<'_, State>) {
        let (round_end, started) = (Arc::clone(&state.round_end), Instant::now());
        let should_yield = state.should_yield(started);
        drop(state);
        if should_yield {
            while round_end.get().is_none() && started.elapsed() < MAX_YIELDING_TIME {
                thread::yield_now();
            }
            let took = started.elapsed();
            if took > 2 * MAX_YIELDING_TIME {
                self.state.lock().no_yielding_until = started + took * YIELD_PAUSE_FACTOR;
            }
        }
        round_end.wait();
    }

    /// `sync` returns the sequence number below which it made records durable.
    fn lead(
        &self,
        mut state: MutexGuard<'_, State>,
        sync: impl FnOnce() -> Result<u64>,
    ) -> Result<()> {
        state.in_round = true;
        let started = Instant::now();
        let outcome = MutexGuard::unlocked(&mut state, sync);
        let ended = Instant::now();

        state.in_round = false;
        state.last_round = ended - started;
        state.extend_deadline(ended);
        if let Ok(synced) = outcome {
            self.synced.store(synced, Ordering::Release);
            state.expected = state.waiting.len();
            state.waiting.retain(|&sequence| sequence >= synced);
        } else {
            // Each waiter now leads in turn, and learns whether the log has stopped.
            state.expected = 0;
            state.waiting.clear();
        }
        let round_end = mem::take(&mut state.round_end);
        drop(state);
        round_end.get_or_init(|| ());
        outcome.map(drop)
    }
}
