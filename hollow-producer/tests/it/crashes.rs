//! A producer that dies or meets a failing disk at every step.

use std::num::NonZeroUsize;
use std::sync::Arc;

use stratal_hollow_producer::*;
use stratal_vfs::sim::{Effect, Fault, SimDisk};

use crate::fixture::*;

const CYCLES: i32 = 3;

fn store(disk: &SimDisk) -> Arc<FolderStore> {
    FolderStore::with_vfs(disk.shared(), "/data/blobs")
}

fn producer(disk: &SimDisk) -> Producer {
    let keep = KeepSnapshots(NonZeroUsize::MIN);
    builder(&store(disk))
        .states_between_snapshots(1)
        .optional_part("text", ["String"])
        .cleaner(keep)
        .build()
        .unwrap()
}

/// Returns the last cycle that succeeded before the first that failed.
fn workload(producer: &Producer) -> i32 {
    (1..=CYCLES).take_while(|&cycle| publish_ids(producer, 0..=cycle).is_ok()).count() as i32
}

fn verify(disk: &SimDisk, acknowledged: i32, survivor: Option<Producer>) -> Result<()> {
    let store = store(disk);
    let consumer = consumer(&store)
        .optional_part("text")
        .double_snapshots(false)
        .require_checksums(true)
        .build()?;
    let announced = store.announced()?;
    let cycle = match announced {
        Some(_) => ids(&*consumer.refresh()?).len() as i32 - 1,
        None => 0,
    };
    if cycle != acknowledged && cycle != acknowledged + 1 {
        return Err(Error::other(format!(
            "cycle {acknowledged} was acknowledged, and {cycle} is announced"
        )));
    }
    let version = publish_ids(&survivor.unwrap_or_else(|| producer(disk)), [9])?.version().unwrap();
    assert_eq!(dump(&*consumer.refresh()?, "Movie"), [r#"{"id":9,"title":"movie 9"}"#]);
    // Java would follow a delta to a version that was never announced.
    let strays = store.list()?.into_iter().filter(|id| {
        id.from() == announced && announced.is_some() && id.version > announced.unwrap()
    });
    assert!(strays.into_iter().all(|id| id.version == version));
    Ok(())
}

fn calls() -> u64 {
    let disk = SimDisk::new(0);
    assert_eq!(workload(&producer(&disk)), CYCLES);
    disk.calls()
}

fn crash_everywhere(prepare: impl Fn(&SimDisk)) -> Result<()> {
    for call in 0..=calls() {
        let disk = SimDisk::new(call);
        prepare(&disk);
        disk.inject(Fault::crash().after(call));
        let acknowledged = workload(&producer(&disk));
        verify(&disk.after_process_crash(), acknowledged, None)?;
        (0..2).try_for_each(|_| verify(&disk.after_power_loss(), acknowledged, None))?;
    }
    Ok(())
}

#[test]
fn after_a_crash_at_any_step_consumers_load_and_a_new_producer_carries_on() -> Result<()> {
    crash_everywhere(|_| {})
}

#[test]
fn after_one_failed_call_the_same_producer_carries_on() -> Result<()> {
    for call in 0..calls() {
        for effect in Effect::ALL {
            let disk = SimDisk::new(call);
            disk.inject(Fault::once().after(call).with_effect(effect));
            let producer = producer(&disk);
            let acknowledged = workload(&producer);
            disk.heal();
            verify(&disk, acknowledged, Some(producer))?;
        }
    }
    Ok(())
}

#[test]
fn the_crash_test_notices_when_blobs_are_not_synced() {
    let disk = SimDisk::new(0);
    workload(&producer(&disk));
    // Each folder sync but the last is covered by a later one, so only the files' are tried.
    let sites: Vec<_> = disk.sync_sites().into_iter().filter(|site| !site.is_dir).collect();
    assert!(!sites.is_empty());
    for site in sites {
        assert!(crash_everywhere(|disk| disk.skip_syncs_at(site)).is_err(), "{site:?}");
    }
}
