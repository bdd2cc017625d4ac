//! Crashes and failing calls on the simulated disk.

use fastrand::Rng;
use stratal_kvs_api::{Availability, Error, KeyValueService, MemoryStore, Result, WriteBatch};
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore};
use stratal_vfs::sim::{Effect, Fault, Operation, Quota, SimDisk, SyncSite};

use crate::script::{Judge, Script, Step};
use crate::support::{DIR, assert_fails, digest, fill, open, read_only, table, tiny, versions};

/// Crashes a store again and again, also while it recovers, and judges each state that it opens in.
fn survive_crashes(seed: u64, crashes: usize, skipped: Option<SyncSite>) -> Result<()> {
    let (mut disk, mut random) = (SimDisk::new(seed), Rng::with_seed(seed));
    let (mut script, mut judge) = (Script::new(seed)?, Judge::starting_from(&MemoryStore::new())?);
    let mut power_was_lost = false;
    for crash in 0..=crashes {
        skipped.inspect(|&site| disk.skip_syncs_at(site));
        let doom = Fault::crash().with_effect(Effect::ALL[random.usize(..3)]);
        let doom = match random.u8(..4) {
            0 => doom.on(Operation::SyncDir).after(random.u64(..8)),
            _ => doom.after(random.u64(..80)),
        };
        let crashes_in_recovery = crash < crashes && random.u8(..4) == 0;
        if crashes_in_recovery {
            disk.inject(doom.clone());
        }
        let options = EmbeddedOptions { memory_budget_bytes: 8 << 10, ..tiny(&disk) };
        match EmbeddedStore::open(DIR, options) {
            Err(error) if disk.failures() == 0 => return Err(error),
            Err(_) => {}
            Ok(store) if crashes_in_recovery => drop(store),
            Ok(store) => {
                if !judge.accepts(digest(&store)?, power_was_lost) {
                    return Err(Error::backend(format!("wrong contents after crash {crash}")));
                }
                (judge, power_was_lost) = (Judge::starting_from(&store)?, false);
                disk.inject(doom);
                while disk.failures() == 0 {
                    let step = script.next_step()?;
                    let outcome = step.apply(&store, &disk);
                    judge.note(&step, outcome.is_ok())?;
                    outcome
                        .or_else(|error| if disk.failures() > 0 { Ok(()) } else { Err(error) })?;
                }
            }
        }
        let loses_power = random.u8(..3) > 0;
        power_was_lost |= loses_power;
        disk = if loses_power { disk.after_power_loss() } else { disk.after_process_crash() };
    }
    Ok(())
}

fn survive_with_seeds(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        survive_crashes(seed, 25, None).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn the_first_three_thousand_crashes_keep_a_prefix_with_all_that_was_durable() {
    survive_with_seeds(0..120);
}

#[test]
fn three_thousand_more_crashes_keep_a_prefix_with_all_that_was_durable() {
    survive_with_seeds(120..240);
}

/// Kills a new store at one call. It must open after a power loss, and what an opening without
/// one has shown must outlive a later one.
fn survive_early_crash(seed: u64, skipped: Option<SyncSite>) -> Result<()> {
    let disk = SimDisk::new(seed);
    skipped.inspect(|&site| disk.skip_syncs_at(site));
    disk.inject(Fault::crash().on(Operation::SyncDir).after(seed % 12));
    let _cut_short = open(tiny(&disk)).and_then(|store| fill(&store, 0..30, 1, 200));
    EmbeddedStore::open(DIR, tiny(&disk.after_power_loss()))?;

    let disk = disk.after_process_crash();
    skipped.inspect(|&site| disk.skip_syncs_at(site));
    let reopened = EmbeddedStore::open(DIR, tiny(&disk))?;
    let later = EmbeddedStore::open(DIR, tiny(&disk.after_power_loss()))?;
    if digest(&later)? != digest(&reopened)? {
        return Err(Error::backend("what an opening showed was lost"));
    }
    Ok(())
}

#[test]
fn crashes_while_a_store_is_created_leave_one_that_opens() -> Result<()> {
    (0..240).try_for_each(|seed| survive_early_crash(seed, None))
}

#[test]
fn leaving_out_any_needed_sync_of_the_engine_is_noticed() -> Result<()> {
    let disk = SimDisk::new(0);
    for _ in 0..2 {
        let store = open(tiny(&disk))?;
        fill(&store, 0..50, 1, 10)?;
        store.compact(&table(), false)?;
        Step::Ingest(table(), vec![1]).apply(&store, &disk)?;
    }
    let mut sites = disk.sync_sites();
    sites.retain(|site| site.location.file().contains("embedded/src"));
    assert!(sites.len() >= 8, "{sites:?}");
    sites.retain(|&site| (0..240).all(|seed| survive_early_crash(seed, Some(site)).is_ok()));
    sites.retain(|&site| (0..150).all(|seed| survive_crashes(seed, 4, Some(site)).is_ok()));
    // Opening syncs the store's folder after reading the manifest and after ending a creation.
    // The log, opened next, happens to sync that folder too, so these two cannot be missed.
    let is_repeated = |site: &SyncSite| site.is_dir && site.location.file().ends_with("open.rs");
    assert!(sites.len() == 2 && sites.iter().all(is_repeated), "unnoticed: {sites:#?}");
    Ok(())
}

/// Opens, runs the steps until one fails, and closes.
fn run_until_failure(disk: &SimDisk, steps: &[Step]) -> Result<Judge> {
    let mut judge = Judge::starting_from(&MemoryStore::new())?;
    let Ok(store) = EmbeddedStore::open(DIR, tiny(disk)) else { return Ok(judge) };
    for step in steps {
        let succeeded = step.apply(&store, disk).is_ok();
        judge.note(step, succeeded)?;
        if !succeeded {
            assert!(judge.accepts(digest(&store)?, false), "reads go on after a failure");
            break;
        }
    }
    Ok(judge)
}

#[test]
fn failing_each_call_of_a_short_workload_loses_nothing_acknowledged() -> Result<()> {
    let (mut script, name) = (Script::new(7)?, "t.first".parse()?);
    let mut steps = (0..14).map(|_| script.next_step()).collect::<Result<Vec<_>>>()?;
    steps.extend([
        Step::Ingest(name, vec![1]),
        script.next_step()?,
        Step::Compact("t.first".parse()?),
    ]);
    steps.push(script.next_step()?);
    let healthy = SimDisk::new(0);
    run_until_failure(&healthy, &steps)?;
    assert!(healthy.calls() > 200, "only {} calls", healthy.calls());

    for (call, effect) in (0..healthy.calls()).flat_map(|call| Effect::ALL.map(|each| (call, each)))
    {
        let disk = SimDisk::new(call);
        disk.inject(Fault::once().after(call).with_effect(effect));
        let judge = run_until_failure(&disk, &steps)?;
        assert_eq!(disk.failures(), 1, "call {call} was never made");
        let found = digest(&EmbeddedStore::open(DIR, tiny(&disk.after_power_loss()))?)?;
        assert!(judge.accepts(found, true), "power loss after call {call}, {effect:?}");

        // What an opening has shown must stay, though a failed sync may have left it undurable.
        let reopened = EmbeddedStore::open(DIR, tiny(&disk))?;
        let found = digest(&reopened)?;
        assert!(judge.accepts(found, false), "reopening after call {call}, {effect:?}");
        let later = EmbeddedStore::open(DIR, tiny(&disk.after_power_loss()))?;
        assert_eq!(digest(&later)?, found, "call {call}, {effect:?}");
    }
    Ok(())
}

#[test]
fn a_full_disk_stops_writes_but_not_reads_and_loses_nothing() -> Result<()> {
    for quota in (20..60).flat_map(|size| [Quota::AtWrite(size << 10), Quota::AtSync(size << 10)]) {
        let disk = SimDisk::new(0);
        let store = open(EmbeddedOptions { background_threads: 2, ..tiny(&disk) })?;
        disk.set_quota(quota);
        let put = |row| fill(&store, [row], 1, 500).and_then(|()| store.write(&WriteBatch::new()));
        let written = (0..).take_while(|&row| put(row).is_ok()).count();
        assert_fails!(put(1000), Error::Backend(_));
        assert!(versions(&store)?.len() >= written);
        assert_eq!(store.availability(), Availability::Terminal);
        assert!(store.close().is_err());

        let store = open(tiny(&disk.after_power_loss()))?;
        assert!((written..=written + 1).contains(&versions(&store)?.len()), "{quota:?}");
        fill(&store, [1000], 1, 500)?;
    }
    Ok(())
}

#[test]
fn a_failed_background_flush_surfaces_on_the_next_write() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(EmbeddedOptions { background_threads: 2, ..tiny(&disk) })?;
    fill(&store, 0..5, 1, 10)?;
    disk.inject(Fault::once().on(Operation::Create).in_path("tables/"));
    assert!(store.flush().is_err());
    assert_fails!(fill(&store, [9], 1, 10), Error::Backend(why) if why.to_string().contains(".rf"));
    assert_eq!(versions(&store)?.len(), 5);
    drop(store);
    assert_eq!(versions(&open(tiny(&disk.after_power_loss()))?)?.len(), 5);
    Ok(())
}

#[test]
fn deleted_data_stays_gone_after_a_kill() -> Result<()> {
    use stratal_kvs_api::{KeyValueServiceExt, RangeRequest};
    let deletes: [fn(&EmbeddedStore) -> Result<()>; 3] = [
        |store| store.truncate_table(&table()),
        |store| store.delete_range(&table(), &RangeRequest::forward("", "")?),
        |store| store.drop_table(&table()).and_then(|()| store.create_table(&table(), b"")),
    ];
    for delete in deletes {
        let disk = SimDisk::new(0);
        let store = open(tiny(&disk))?;
        fill(&store, 0..105, 1, 10)?;
        delete(&store)?;
        fill(&store, [200], 1, 10)?;
        let killed = disk.after_process_crash();
        assert_eq!(versions(&EmbeddedStore::open(DIR, read_only(&killed))?)?, [(200, 1)]);
        assert_eq!(versions(&open(tiny(&killed))?)?, [(200, 1)]);
    }
    Ok(())
}
