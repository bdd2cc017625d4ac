//! Random work on a disk that fails and loses power, judged by a plain model.
//!
//! A run is several *lives* of one folder. Each opens it, checks what it finds, works, and dies.

mod log_model;
mod repository_model;
mod threads;

use std::collections::BTreeSet;

use fastrand::Rng;
use stratal_vfs::sim::{Effect, Fault, Quota, SimDisk, SyncSite};
use stratal_wal::{Error, LogOptions};

use self::log_model::LogModel;
use self::repository_model::RepositoryModel;

const SEEDS: u64 = 1500;
const CRASHES_PER_SEED: u64 = 4;
const _: () = assert!(2 * SEEDS * CRASHES_PER_SEED >= 10_000);

/// What must survive.
trait Model: Default {
    /// Opens the folder, checks it, and takes `steps` random steps.
    fn live(&mut self, options: LogOptions, rng: &mut Rng, steps: u32) -> Result<(), Failure>;

    /// Gives up the claim on what was written and never synced.
    fn lose_power(&mut self);
}

#[derive(Debug)]
enum Failure {
    /// Fair only while the disk fails.
    Reported(Error),
    Wrong(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Reported(error)
    }
}

fn require(holds: bool, what: impl FnOnce() -> String) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::Wrong(what())) }
}

struct Run<M> {
    model: M,
    disk: SimDisk,
    rng: Rng,
}

impl<M: Model> Run<M> {
    fn new(seed: u64, skipped: Option<SyncSite>) -> Self {
        // This fixes the log's marker.
        fastrand::seed(seed);
        let disk = SimDisk::new(seed);
        if let Some(site) = skipped {
            disk.skip_syncs_at(site);
        }
        Self { model: M::default(), disk, rng: Rng::with_seed(seed) }
    }

    fn live(&mut self, steps: u32, disk_is_sound: bool) -> Result<(), String> {
        let options = LogOptions {
            vfs: self.disk.shared(),
            segment_bytes: [300, 1500, 1 << 20][self.rng.usize(..3)],
            partitions: [1, 1, 2, 3][self.rng.usize(..4)],
            extra_dirs: vec!["other/disk".into()],
            ..LogOptions::default()
        };
        match self.model.live(options, &mut self.rng, steps) {
            Ok(()) => Ok(()),
            Err(Failure::Reported(Error::Io(_) | Error::Stopped { .. })) if !disk_is_sound => {
                Ok(())
            }
            Err(Failure::Reported(error)) => Err(error.to_string()),
            Err(Failure::Wrong(what)) => Err(what),
        }
    }

    fn restart(&mut self, power_lost: bool) {
        if power_lost {
            self.model.lose_power();
            self.disk = self.disk.after_power_loss();
        } else {
            self.disk = self.disk.after_process_crash();
        }
    }

    /// Shows that the folder opens and takes writes, and returns the syncs that were met.
    fn finish(mut self) -> Result<Vec<SyncSite>, String> {
        self.live(3, true)?;
        self.restart(true);
        self.live(0, true)?;
        Ok(self.disk.sync_sites())
    }
}

fn random_run<M: Model>(seed: u64, skipped: Option<SyncSite>) -> Result<Vec<SyncSite>, String> {
    let mut run = Run::<M>::new(seed, skipped);
    for _ in 0..CRASHES_PER_SEED {
        let (rng, disk) = (&mut run.rng, &run.disk);
        // The short spans end within recovery.
        let span = [10, 50, 150][rng.usize(..3)];
        let (calls, effect) = (rng.u64(..span), Effect::ALL[rng.usize(..3)]);
        let room = disk.used_bytes() + rng.u64(..6000);
        match rng.u8(..8) {
            0 => disk.set_quota(Quota::AtWrite(room)),
            1 => disk.set_quota(Quota::AtSync(room)),
            2 => disk.inject(Fault::lasting().after(calls / 2).in_path(".log").with_effect(effect)),
            3 => disk.inject(Fault::once().after(calls / 2).with_effect(effect)),
            4 => disk.shorten_reads(),
            _ => {}
        }
        disk.inject(Fault::crash().after(calls).with_effect(effect));
        run.live(25, false)?;
        let power_lost = run.rng.u8(..3) > 0;
        run.restart(power_lost);
    }
    run.finish()
}

/// Fails each call of two short lives in turn, in each way.
fn fail_each_call<M: Model>(skipped: Option<SyncSite>) -> Result<(), String> {
    let ways = [Fault::once, Fault::crash].into_iter().flat_map(|fault| {
        Effect::ALL.into_iter().flat_map(move |effect| {
            [false, true].map(|power_lost| (fault().with_effect(effect), power_lost))
        })
    });
    for call in 0.. {
        for (fault, power_lost) in ways.clone() {
            let mut run = Run::<M>::new(1, skipped);
            // The same work each time, on a disk that loses different things.
            run.disk = Run::<M>::new(call, skipped).disk;
            let context = format!("{fault:?} at call {call}, power lost: {power_lost}");
            run.disk.inject(fault.after(call));
            let lived = run.live(12, false).and_then(|()| run.live(6, false));
            if lived.is_ok() && run.disk.failures() == 0 {
                assert!(call > 100, "the workload has only {call} calls");
                return Ok(());
            }
            run.restart(power_lost);
            lived.and_then(|()| run.finish()).map_err(|what| format!("{context}: {what}"))?;
        }
    }
    unreachable!("the workload ends")
}

fn survive_random_crashes<M: Model>(skipped: Option<SyncSite>) -> Result<(), String> {
    (0..SEEDS).try_for_each(|seed| {
        random_run::<M>(seed, skipped).map(drop).map_err(|what| format!("seed {seed}: {what}"))
    })
}

#[test]
fn a_log_survives_random_crashes() -> Result<(), String> {
    survive_random_crashes::<LogModel>(None)
}

#[test]
fn a_repository_survives_random_crashes() -> Result<(), String> {
    survive_random_crashes::<RepositoryModel>(None)
}

#[test]
fn a_log_survives_the_failure_of_any_one_call() -> Result<(), String> {
    fail_each_call::<LogModel>(None)
}

#[test]
fn a_repository_survives_the_failure_of_any_one_call() -> Result<(), String> {
    fail_each_call::<RepositoryModel>(None)
}

#[test]
fn leaving_out_any_one_sync_fails_those_tests() {
    let runs = (0..50).map(|seed| random_run::<RepositoryModel>(seed, None).unwrap());
    let sites: BTreeSet<_> = runs.flatten().collect();
    // Two each for a new folder, the manifest, the snapshot, a commit and recovery.
    assert_eq!(sites.len(), 10, "{sites:#?}");
    for site in sites {
        let outcome = survive_random_crashes::<RepositoryModel>(Some(site))
            .and_then(|()| survive_random_crashes::<LogModel>(Some(site)))
            .and_then(|()| fail_each_call::<RepositoryModel>(Some(site)));
        assert!(outcome.is_err(), "no test misses {site}");
    }
}
