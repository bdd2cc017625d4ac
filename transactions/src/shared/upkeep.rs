//! The threads that renew leases and sweep.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::Coordinator;
use super::leases::Renewals;
use crate::{Result, kvs};

const BEATS_PER_PATIENCE: u32 = 4;
/// A sweep reads everything, so it rests this many times as long as it worked.
const REST_PER_WORK: u32 = 20;
const CROWDING_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Stops the threads when it is dropped.
#[derive(Debug)]
pub(crate) struct Upkeep {
    signal: Arc<Signal>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

#[derive(Debug, Default)]
struct Signal {
    is_stopped: Mutex<bool>,
    changed: Condvar,
}

impl Signal {
    /// Sleeps, and tells whether to go on.
    fn pause(&self, time: Duration) -> bool {
        let mut is_stopped = self.is_stopped.lock();
        self.changed.wait_while_for(&mut is_stopped, |is_stopped| !*is_stopped, time);
        !*is_stopped
    }
}

impl Upkeep {
    pub(crate) fn start(
        coordinator: &Arc<Coordinator>,
        sweep_interval: Option<Duration>,
    ) -> Result<Self> {
        let upkeep = Self { signal: Arc::default(), threads: Mutex::default() };
        if !coordinator.patience.is_zero() {
            upkeep.spawn("stratal-leases", coordinator, renew)?;
        }
        if let Some(interval) = sweep_interval {
            upkeep.spawn("stratal-sweep", coordinator, move |of, signal| {
                sweep(of, signal, interval)
            })?;
        }
        Ok(upkeep)
    }

    pub(crate) fn stop(&self) {
        *self.signal.is_stopped.lock() = true;
        self.signal.changed.notify_all();
        self.threads.lock().drain(..).for_each(|thread| drop(thread.join()));
    }

    fn spawn(
        &self,
        name: &str,
        coordinator: &Arc<Coordinator>,
        work: impl FnOnce(&Coordinator, &Signal) + Send + 'static,
    ) -> Result<()> {
        let (coordinator, signal) = (coordinator.clone(), self.signal.clone());
        let thread = std::thread::Builder::new().name(name.into());
        let thread = thread.spawn(move || work(&coordinator, &signal));
        self.threads.lock().push(thread.map_err(kvs::Error::backend)?);
        Ok(())
    }
}

impl Drop for Upkeep {
    fn drop(&mut self) {
        self.stop();
    }
}

fn renew(coordinator: &Coordinator, signal: &Signal) {
    let mut renewals = Renewals::default();
    while signal.pause(coordinator.patience / BEATS_PER_PATIENCE) {
        if let Err(error) = coordinator.renew_leases(&mut renewals) {
            tracing::warn!(%error, "long transactions may be aborted: their leases were not renewed");
        }
    }
}

/// Sweeps everything after a rest in which no other process has. Tables with merges are small, and
/// slow their readers down sooner, so they are also swept whenever a reader has felt that.
fn sweep(coordinator: &Coordinator, signal: &Signal, interval: Duration) {
    let (mut rest, mut last_claim, pause) = (interval, None, &|time| signal.pause(time));
    loop {
        let due = Instant::now() + rest.mul_f64(1.0 + fastrand::f64() / 4.0);
        while Instant::now() < due {
            if !pause(CROWDING_CHECK_INTERVAL.min(interval)) {
                return;
            }
            if coordinator.is_crowded.swap(false, Ordering::Relaxed) {
                warn(coordinator.sweep_tables(|table| table.has_merges, pause));
            }
        }
        let started = Instant::now();
        warn(
            coordinator
                .claim_sweep(&mut last_claim)
                .and_then(|is_ours| is_ours.then(|| coordinator.sweep(pause)).transpose()),
        );
        rest = interval.max(started.elapsed() * REST_PER_WORK);
    }
}

fn warn<T>(outcome: Result<T>) {
    if let Err(error) = outcome {
        tracing::warn!(%error, "old versions were not swept");
    }
}
