//! The threads that renew leases and sweep.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::Coordinator;
use super::leases::Renewals;
use crate::{Result, kvs};

const BEATS_PER_PATIENCE: u32 = 4;
/// A sweep reads everything, so it rests this many times as long as it worked.
const REST_PER_WORK: u32 = 20;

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

/// Sweeps whenever no other process has done so for a while.
fn sweep(coordinator: &Coordinator, signal: &Signal, interval: Duration) {
    let (mut rest, mut last_horizon) = (interval, None);
    while signal.pause(rest.mul_f64(1.0 + fastrand::f64() / 4.0)) {
        let started = Instant::now();
        let round = coordinator.horizon().map_err(Into::into).and_then(|horizon| {
            if last_horizon.is_none_or(|last| last == horizon) {
                coordinator.sweep(&|time| signal.pause(time))?;
                rest = interval.max(started.elapsed() * REST_PER_WORK);
            }
            last_horizon = Some(coordinator.horizon()?);
            Result::<_>::Ok(())
        });
        if let Err(error) = round {
            tracing::warn!(%error, "old versions were not swept");
        }
    }
}
