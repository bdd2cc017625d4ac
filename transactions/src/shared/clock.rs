//! Timestamps, from the backend's counter.
//!
//! Threads that ask together share one increment. It starts after the last of them asked, and
//! nothing is kept for later, so a timestamp is above all that anyone drew before it was asked for.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Coordinator;
use crate::{Result, Timestamp};

const CLOCK_ROW: &[u8] = b"clock";

#[derive(Debug, Default)]
pub(super) struct Clock {
    next: Mutex<Round>,
    /// Held during an increment, while the next round fills.
    turn: Mutex<()>,
    last_seen: AtomicI64,
}

#[derive(Debug, Default)]
struct Round {
    askers: i64,
    /// The highest of the round's timestamps.
    answer: Arc<OnceLock<Result<Timestamp>>>,
}

impl Coordinator {
    pub(super) fn draw_timestamp(&self) -> Result<Timestamp> {
        let mut round = self.clock.next.lock();
        let (place, answer) = (round.askers, round.answer.clone());
        round.askers += 1;
        drop(round);

        let _turn = self.clock.turn.lock();
        let highest = answer.get_or_init(|| {
            let askers = std::mem::take(&mut *self.clock.next.lock()).askers;
            self.reserve_timestamps(askers)
        });
        highest.clone().map(|highest| highest - place)
    }

    /// Returns the highest of `count` new timestamps. A failed increment only wastes its numbers.
    pub(super) fn reserve_timestamps(&self, count: i64) -> Result<Timestamp> {
        let highest = super::outcomes::persist(|| {
            let last_seen = self.clock.last_seen.load(Ordering::Relaxed);
            self.backend.increase_counter(&self.control, CLOCK_ROW, count, last_seen)
        })?;
        self.clock.last_seen.store(highest, Ordering::Relaxed);
        Ok(highest)
    }
}
