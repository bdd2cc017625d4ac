use std::io::{Cursor, Write};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, UNIX_EPOCH};

use stratal_hollow_producer::*;

use crate::fixture::*;

fn describe(event: &Event) -> String {
    match event {
        Event::Started { stage, .. } => format!("+{stage:?}"),
        Event::Completed { stage, error, .. } => format!("-{stage:?}{}", error.map_or("", |_| "!")),
        Event::BlobStaged { id, .. } => format!("staged:{id}"),
        Event::BlobPublished { id, .. } => format!("published:{id}"),
        event => format!("{event:?}").split(' ').next().unwrap().to_owned(),
    }
}

#[test]
fn listeners_hear_every_stage_in_order() -> Result<()> {
    let (store, log) = (MemoryStore::new(), Log::default());
    let heard = log.clone();
    let producer = builder(&store).listener(move |event| heard.push(describe(event))).build()?;
    assert_eq!(publish_ids(&producer, [1])?, Outcome::Published(Version(1)));
    assert_eq!(
        log.take().join(" "),
        "Initialized NewChain +Cycle +Populate -Populate +Staging staged:header-1 staged:snapshot-1 -Staging \
         +IntegrityCheck -IntegrityCheck +Validation Validated -Validation +Publish published:header-1 \
         published:snapshot-1 -Publish +Announcement -Announcement Committed -Cycle"
    );
    assert_eq!(publish_ids(&producer, [1])?, Outcome::Unchanged(Some(Version(1))));
    assert_eq!(log.take().join(" "), "+Cycle +Populate -Populate NoChange -Cycle");
    assert_fails!(
        producer.run_cycle(|_| Err(Error::other("no source"))),
        Error::Other(_),
        "no source"
    );
    assert_eq!(log.take().join(" "), "+Cycle +Populate -Populate! -Cycle!");
    assert!(producer.set_primary(false)?);
    assert_eq!(publish_ids(&producer, [2])?, Outcome::NotPrimary(Some(Version(1))));
    producer.restore(Version(9))?;
    assert_eq!(log.take().join(" "), "Skipped +Restore Restored -Restore");

    let metrics = producer.metrics();
    assert_eq!(
        (metrics.cycles_succeeded, metrics.cycles_failed, metrics.blobs_published),
        (2, 1, 2)
    );
    assert_eq!(
        metrics.bytes_published as usize,
        read(&*store, "header-1").len() + read(&*store, "snapshot-1").len()
    );
    assert_eq!(metrics.types["Movie"].records, 1);
    Ok(())
}

#[test]
fn a_change_of_listeners_takes_effect_from_the_next_cycle() -> Result<()> {
    let (producer, log) = (builder(&MemoryStore::new()).build()?, Log::default());
    let (heard, mut listener) = (log.clone(), None);
    producer.run_cycle(|_| {
        listener = Some(producer.add_listener(move |event| heard.push(describe(event))));
        Ok(())
    })?;
    assert!(log.take().is_empty());
    producer.run_cycle(|_| {
        assert!(producer.remove_listener(listener.unwrap()));
        Ok(())
    })?;
    assert_eq!(log.take().last().unwrap(), "-Cycle");
    publish_ids(&producer, [1])?;
    assert!(log.take().is_empty() && !producer.remove_listener(listener.unwrap()));
    Ok(())
}

#[test]
fn a_veto_at_any_event_before_the_announcement_leaves_no_trace() -> Result<()> {
    let store = MemoryStore::new();
    let producer = builder(&store).build()?;
    publish_ids(&producer, [1, 2])?;
    let before = names(&*store);
    for events_allowed in 0.. {
        let left = Mutex::new(events_allowed);
        let listener = producer.add_vetoing_listener(move |_| {
            let mut left = left.lock().unwrap();
            *left -= 1;
            if *left < 0 { Err("stop".into()) } else { Ok(()) }
        });
        let result = publish_ids(&producer, [2, 3]);
        producer.remove_listener(listener);
        if result.is_ok() {
            assert!(events_allowed > 15);
            break;
        }
        assert_fails!(result, Error::Vetoed(_), "stop");
        assert_eq!((names(&*store), store.announced()?), (before.clone(), Some(Version(1))));
    }
    assert_eq!(ids(&*consumer(&store).build()?.refresh()?), [2, 3]);
    Ok(())
}

#[test]
fn a_failed_or_panicking_cycle_frees_its_ordinals_and_tags() -> Result<()> {
    let producer = builder(&MemoryStore::new()).build()?;
    publish_ids(&producer, [1])?;
    let panicking = std::panic::AssertUnwindSafe(|| {
        producer.run_cycle(|cycle| {
            cycle.edit_header_tags(|tags| tags.set("lost", 1));
            assert_eq!(cycle.add(&movie(7, "lost"))?, 1);
            assert_fails!(publish_ids(&producer, [8]), Error::Busy(_), "middle of a cycle");
            std::panic::resume_unwind(Box::new(()))
        })
    });
    assert!(std::panic::catch_unwind(panicking).is_err_and(|payload| payload.is::<()>()));
    producer.run_cycle(|cycle| {
        cycle.edit_header_tags(|tags| tags.set("kept", 1));
        cycle.add(&movie(9, "kept")).map(|ordinal| assert_eq!(ordinal, 1))
    })?;
    publish_ids(&producer, [3])?;
    let state = producer.state().unwrap();
    assert_eq!(
        ["lost", "kept", HeaderTags::COUNTER].map(|tag| state.header_tags().get(tag)),
        [None, Some("1"), Some("3")]
    );
    Ok(())
}

#[test]
fn threads_that_add_the_same_records_get_the_same_ordinals() -> Result<()> {
    let producer = builder(&MemoryStore::new()).build()?;
    for range in [0..2000, 1000..3000] {
        producer.run_cycle(|cycle| {
            let add = || {
                range
                    .clone()
                    .map(|id| cycle.add(&movie(id, &(id % 50).to_string())).unwrap())
                    .collect::<Vec<_>>()
            };
            let ordinals = std::thread::scope(|scope| {
                [(); 4].map(|()| scope.spawn(add)).map(|thread| thread.join().unwrap())
            });
            assert!(ordinals.iter().all(|own| *own == ordinals[0]));
            Ok(())
        })?;
        let state = producer.state().unwrap();
        assert_eq!((ids(&state), state.records("String")?.len()), (range.collect(), 50));
    }
    Ok(())
}

#[test]
fn contradictory_settings_are_refused() {
    let with = || builder(&MemoryStore::new());
    assert_fails!(Producer::builder().with_type::<Movie>().build(), Error::Usage(_), "publisher");
    assert_fails!(
        Producer::builder().publisher(MemoryStore::new()).build(),
        Error::Schema(_),
        "empty"
    );
    assert_fails!(
        with().stager(Flipping(0)).staging_folder("x").build(),
        Error::Usage(_),
        "either a stager"
    );
    assert_fails!(
        with().stager(Flipping(0)).compressor(Inverting).build(),
        Error::Usage(_),
        "either a stager"
    );
    assert_fails!(
        with().resharding(true).integrity_check(false).build(),
        Error::Usage(_),
        "integrity"
    );
    assert_fails!(with().optional_part("a/b", ["Movie"]).build(), Error::Usage(_), "part name");
    assert_fails!(with().optional_part("a", ["Film"]).build(), Error::Schema(_), "no type Film");
    assert_fails!(
        with().model(Model::new().with_type::<Movie>().with_shards("Movie", 3)).build(),
        Error::Schema(_),
        "power of two"
    );
    assert_fails!(open_store("gs://bucket"), Error::Usage(_), "gs://");
}

/// Damages the byte this far from the end of each delta.
struct Flipping(usize);

struct Held(Vec<u8>);

impl Stager for Flipping {
    fn stage(&self, id: &BlobId, write: WriteBlob) -> Result<Box<dyn StagedBlob>> {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        if matches!(id.kind, BlobKind::Delta { .. }) {
            *bytes.iter_mut().nth_back(self.0).unwrap() ^= 1;
        }
        Ok(Box::new(Held(bytes)))
    }
}

impl StagedBlob for Held {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn open(&self) -> Result<BlobReader> {
        Ok(Box::new(Cursor::new(self.0.clone())))
    }
}

#[test]
fn the_integrity_check_finds_a_changed_value_without_a_checksum() -> Result<()> {
    let store = MemoryStore::new();
    // The delta ends in the new movie's word and two empty heaps.
    let producer = builder(&store).checksums(false).stager(Flipping(2)).build()?;
    publish_ids(&producer, [1])?;
    assert_fails!(
        publish_ids(&producer, [1, 2]),
        Error::Integrity { .. },
        "records of type Movie differ"
    );
    assert_eq!(names(&*store), ["header-1", "snapshot-1"]);
    Ok(())
}

struct Inverting;

impl Compressor for Inverting {
    fn compress(&self, output: &mut dyn Write, write: WriteBlob) -> std::io::Result<()> {
        let mut bytes = Vec::new();
        write(&mut bytes)?;
        output.write_all(&Vec::from_iter(bytes.iter().map(|byte| !byte)))
    }

    fn decompress(&self, input: BlobReader) -> BlobReader {
        Box::new(Cursor::new(Vec::from_iter(
            std::io::Read::bytes(input).map(|byte| !byte.unwrap()),
        )))
    }
}

fn compressed_blobs_round_trip<C: Compressor + 'static>(compressor: fn() -> C) -> Result<()> {
    let (store, staging) = (MemoryStore::new(), tempfile::tempdir()?);
    for id in 1..3 {
        publish_ids(
            &builder(&store).compressor(compressor()).staging_folder(staging.path()).build()?,
            [id],
        )?;
    }
    assert_eq!(std::fs::read_dir(staging.path())?.count(), 0);
    assert!(names(&*store).contains(&"delta-1-2".into()));
    assert_eq!(ids(&*consumer(&store).compressor(compressor()).build()?.refresh()?), [2]);
    assert_fails!(consumer(&store).build()?.refresh(), Error::Corrupt { .. }, "compressed?");
    Ok(())
}

#[test]
fn a_compressor_wraps_every_blob() -> Result<()> {
    #[cfg(feature = "gzip")]
    compressed_blobs_round_trip(|| Gzip)?;
    compressed_blobs_round_trip(|| Inverting)
}

#[test]
fn default_versions_are_the_time_and_always_rise() -> Result<()> {
    let clock = || UNIX_EPOCH + Duration::from_millis(1_700_000_000_045);
    let producer =
        Producer::builder().store(MemoryStore::new()).with_type::<Movie>().clock(clock).build()?;
    assert_eq!(publish_ids(&producer, [1])?.version(), Some(Version(20231114221320045)));
    assert_eq!(publish_ids(&producer, [2])?.version(), Some(Version(20231114221320046)));

    let stuck = builder(&MemoryStore::new()).version_minter(|_| Version(5)).build()?;
    publish_ids(&stuck, [1])?;
    assert_fails!(publish_ids(&stuck, [2]), Error::Usage(_), "not above 5");
    Ok(())
}

#[test]
fn fifty_cycles_keeping_three_snapshots_leave_few_files_that_all_load() -> Result<()> {
    let store = MemoryStore::new();
    let keep = KeepSnapshots(NonZeroUsize::new(3).unwrap());
    let producer = builder(&store).states_between_snapshots(2).cleaner(keep).build()?;
    for cycle in 1..=50 {
        publish_ids(&producer, [cycle])?;
        assert!(store.list()?.len() <= 3 + 9 * 3);
    }
    let versions = inspect::versions(&*store)?;
    let snapshots: Vec<_> =
        versions.iter().filter(|info| info.snapshot).map(|info| info.version.0).collect();
    assert_eq!((snapshots, versions.len()), (vec![43, 46, 49], 8));
    for info in versions {
        assert!(info.loadable && info.announced == (info.version.0 == 50));
        assert_eq!(
            ids(&*inspect::load(store.clone(), Some(info.version))?),
            [info.version.0 as i32]
        );
    }
    Ok(())
}

#[test]
fn a_background_snapshot_does_not_hold_up_its_cycle() -> Result<()> {
    let (store, (release, released)) = (MemoryStore::new(), mpsc::channel::<()>());
    let released = Mutex::new(released);
    let producer = builder(&store).background_snapshots(true).listener(move |event| {
        if matches!(event, Event::BlobPublished { id, .. } if id.to_string() == "snapshot-2") {
            released.lock().unwrap().recv().unwrap();
        }
    });
    let producer = producer.build()?;
    publish_ids(&producer, [1])?;
    assert!(
        names(&*store).contains(&"snapshot-1".into()),
        "nothing else leads to the first version"
    );
    publish_ids(&producer, [2])?;
    release.send(()).unwrap();
    drop(producer);
    assert!(names(&*store).contains(&"snapshot-2".into()));
    Ok(())
}

#[test]
fn after_a_failed_announcement_consumers_see_only_what_was_announced() -> Result<()> {
    for took_effect in [false, true] {
        let store = MemoryStore::new();
        let flaky = Arc::new(Flaky { store: store.clone(), fail_with_effect: None.into() });
        let (producer, log) = (builder(&store).announcer(flaky.clone()).build()?, Log::default());
        let seen = log.clone();
        let consumer = consumer(&store).double_snapshots(false).build()?;
        publish_ids(&producer, [1])?;
        consumer.refresh()?;
        consumer.add_listener(move |event| {
            if let RefreshEvent::BlobApplied { id, .. } = event {
                seen.push(id);
            }
        });
        *flaky.fail_with_effect.lock().unwrap() = Some(took_effect);
        assert_fails!(publish_ids(&producer, [2]), Error::AnnouncementUnknown { .. }, "version 2");
        assert!(
            names(&*store).contains(&"delta-1-2".into()),
            "nothing goes while the outcome is unknown"
        );
        publish_ids(&producer, [3])?;
        assert_eq!(ids(&*consumer.refresh()?), [3]);
        assert_eq!(
            log.take().join(" "),
            if took_effect { "delta-1-2 delta-2-3" } else { "delta-1-3" }
        );
        assert_eq!(names(&*store).contains(&"delta-1-2".into()), took_effect);
    }
    Ok(())
}

#[test]
fn a_producer_that_is_overtaken_stops_until_it_restores() -> Result<()> {
    let store = MemoryStore::new();
    let (old, new) = (builder(&store).build()?, builder(&store).build()?);
    publish_ids(&old, [1])?;
    let raced = old.run_cycle(|cycle| {
        publish_ids(&new, [2])?;
        cycle.add(&movie(7, "late")).map(drop)
    });
    assert_fails!(raced, Error::Busy(_), "taken version 2");
    assert_fails!(publish_ids(&old, [3]), Error::Deposed(_), "another producer");
    assert_eq!(ids(&*old.restore(Version(i64::MAX))?), [2]);
    publish_ids(&old, [3])?;
    assert_eq!(ids(&*consumer(&store).build()?.refresh()?), [3]);
    Ok(())
}

#[test]
fn a_folder_has_one_producer_until_it_steps_down() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = FolderStore::new(folder.path().join("new"));
    let (first, second) = (builder(&store).build()?, builder(&store).build()?);
    assert!(!folder.path().join("new").exists());
    publish_ids(&first, [1])?;
    assert_fails!(publish_ids(&second, [2]), Error::Busy(_), "another producer");
    let stepping_down = first.run_cycle(|cycle| {
        first.set_primary(false).and_then(|_| cycle.add(&movie(9, "")).map(drop))
    });
    assert_fails!(stepping_down, Error::Deposed(_), "mid-cycle");
    publish_ids(&second, [2])?;
    assert!(second.set_primary(false)? && first.set_primary(true)?);
    publish_ids(&first, [3])?;
    assert_eq!(
        names(&*store).iter().filter(|name| name.starts_with("delta")).collect::<Vec<_>>(),
        ["delta-1-2", "delta-2-3"]
    );
    Ok(())
}

#[test]
fn blobs_that_were_never_meant_to_be_announced_are_left_alone() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let store = FolderStore::new(folder.path());
    publish_ids(&counting().publisher(store.clone()).with_type::<Movie>().build()?, [1])?;
    publish_ids(&builder(&store).build()?, [2])?;
    assert_eq!(names(&*store), ["header-1", "snapshot-1", "header-2", "snapshot-2"]);
    Ok(())
}

#[test]
fn restoring_an_earlier_version_rolls_the_dataset_back() -> Result<()> {
    let store = MemoryStore::new();
    let (producer, consumer) =
        (builder(&store).build()?, consumer(&store).double_snapshots(false).build()?);
    (1..4).try_for_each(|id| publish_ids(&producer, [id]).map(drop))?;
    consumer.refresh()?;
    producer.restore(Version(1))?;
    assert_eq!(publish_ids(&producer, [1])?, Outcome::Published(Version(4)));
    assert_eq!(ids(&*consumer.refresh()?), [1]);
    Ok(())
}
