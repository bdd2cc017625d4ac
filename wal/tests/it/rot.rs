//! Damage to data at rest gives the right answer or an error that names the file.

use std::fmt::Debug;
use std::path::Path;

use stratal_vfs::sim::{Rot, SimDisk};
use stratal_vfs::{DirLock, Vfs};
use stratal_wal::inspect::{AfterLoss, salvage, verify};
use stratal_wal::{Error, LogOptions, Repository, Result};

use crate::support::*;

/// Calls `check` with a copy of `disk` for each way to damage each file.
fn for_each_rot(disk: &SimDisk, mut check: impl FnMut(&SimDisk, &Path, Rot)) {
    for file in disk.files().iter().filter(|file| !file.ends_with(DirLock::FILE_NAME)) {
        for rot in Rot::ALL {
            for _ in 0..if rot == Rot::Remove { 1 } else { 12 } {
                let damaged = disk.after_process_crash();
                if damaged.rot(file, rot).unwrap() {
                    check(&damaged, file, rot);
                }
            }
        }
    }
}

#[track_caller]
fn assert_names<T: Debug>(outcome: Result<T>, damaged: &Path, rot: Rot) {
    match (&outcome, rot) {
        (Err(Error::Missing { file }), Rot::Remove) | (Err(Error::Corrupt { file, .. }), _)
            if file == damaged => {}
        _ => panic!("{rot:?} in {damaged:?} gave {outcome:?}"),
    }
}

#[test]
fn any_damage_to_a_closed_log_is_reported_and_can_be_salvaged() {
    for partitions in [1, 3] {
        let disk = SimDisk::new(1);
        let log = open_log(LogOptions { partitions, ..small_segments(&disk) });
        fill(&log, 30);
        log.close().unwrap();

        for_each_rot(&disk, |disk, file, rot| {
            let before = contents(disk);
            match replay(on(disk)) {
                // Only the zeros past a segment's last frame were hit.
                Ok(found) => return assert_eq!(found, records(1..=30), "{rot:?} in {file:?}"),
                failed => assert_names(failed, file, rot),
            }
            assert_names(verify(DIR, &on(disk)), file, rot);
            assert!(before == contents(disk), "a failed opening changed the files");

            let report = salvage(DIR, "copy", AfterLoss::Continue, &on(disk)).unwrap();
            assert!(!report.is_complete() || rot == Rot::SwapBlocks);
            let is_kept = |sequence: &u64| !report.lost.iter().any(|lost| lost.contains(sequence));
            let kept: Vec<_> = (1..).zip((1..=30).filter(is_kept).map(record)).collect();
            assert_eq!(open_log_in("copy", on(disk)).unwrap().1, kept, "{rot:?} in {file:?}");
        });
    }
}

#[test]
fn any_damage_to_a_closed_repository_is_reported_and_can_be_salvaged() {
    let disk = SimDisk::new(2);
    let repository = try_open_notes(small_segments(&disk)).unwrap();
    for id in 0..40 {
        repository.update([create(id, "text".repeat(20))], true).unwrap();
        if id == 20 {
            repository.checkpoint().unwrap();
        }
    }
    let expected = Held::by(&repository);
    drop(repository);

    for_each_rot(&disk, |disk, file, rot| {
        match try_open_notes(on(disk)) {
            Ok(found) => return assert_eq!(Held::by(&found), expected, "{rot:?} in {file:?}"),
            failed => assert_names(failed, file, rot),
        }
        assert_names(verify(DIR, &on(disk)), file, rot);

        let report = salvage(DIR, "copy", AfterLoss::Continue, &on(disk)).unwrap();
        let copy = Held::by(&Repository::open("copy", NoteCodec, manual(on(disk))).unwrap());
        assert!(copy.notes.iter().all(|(id, text)| expected.notes[id] == *text));
        let saved = report.snapshot.unwrap().copied + report.copied.clone().count() as u64;
        assert_eq!(copy.notes.len() as u64, saved, "{rot:?} in {file:?}: {report:?}");
        assert!(copy == expected || !report.is_complete());
    });
}

#[test]
fn after_a_crash_only_damage_to_the_last_sync_passes_for_a_torn_tail() {
    let disk = SimDisk::new(3);
    let log = open_log(on(&disk));
    fill(&log, 10);
    for frame in 0..10 {
        for offset in [0, 9, 31, 40, FRAME_BYTES - 1] {
            let crashed = disk.after_process_crash();
            let (file, at) = (&segment_files(&crashed)[0], frame * FRAME_BYTES + offset);
            overwrite(&crashed, file, at, &[!crashed.read(file).unwrap()[at as usize]]);
            match replay(on(&crashed)) {
                Ok(found) => assert_eq!((frame, found), (9, records(1..=9))),
                Err(Error::Corrupt { file: named, offset }) => {
                    assert_eq!((&named, offset), (file, frame * FRAME_BYTES));
                }
                Err(other) => panic!("{other}"),
            }
        }
    }
}

#[test]
fn a_segment_of_another_log_is_not_taken_for_ours() {
    let disk = SimDisk::new(4);
    for dir in [DIR, "other"] {
        fill(&open_log_in(dir, on(&disk)).unwrap().0, 3);
    }
    let [other, ours] = &segment_files(&disk)[..] else { panic!("each log has one segment") };
    disk.rename(other, ours).unwrap();
    assert_names(replay(on(&disk)), ours, Rot::SwapBlocks);
}

#[test]
fn a_snapshot_is_not_taken_for_a_segment() {
    let disk = SimDisk::new(5);
    open_notes(&disk).update([create(1, "a"), create(2, "b")], true).unwrap();
    let segment = &segment_files(&disk)[0];
    overwrite(&disk, segment, 0, &disk.read("wal/snapshot".as_ref()).unwrap());
    assert_names(try_open_notes(on(&disk)), segment, Rot::SwapBlocks);
    assert!(salvage(DIR, "copy", AfterLoss::Continue, &on(&disk)).unwrap().copied.is_empty());
}

#[test]
fn a_stray_segment_that_begins_within_a_batch_is_refused() {
    let disk = SimDisk::new(0);
    open_log(on(&disk)).append_batch([1, 2].map(record)).unwrap();
    let stray = Path::new("wal/00000000000000000002-1of1.log");
    disk.create(stray).unwrap();
    assert!(matches!(replay(on(&disk)), Err(Error::Corrupt { file, .. }) if file == stray));

    disk.remove_file(stray).unwrap();
    assert_eq!(replay(on(&disk)).unwrap(), records(1..=2));
}

#[test]
fn a_stray_segment_in_a_log_that_was_not_closed_costs_no_records() {
    let running = SimDisk::new(0);
    let log = open_log(on(&running));
    log.append_batch([1, 2].map(record)).unwrap();
    let (disk, stray) = (running.after_process_crash(), "wal/00000000000000000002-1of1.log");
    disk.create(stray.as_ref()).unwrap();
    assert!(matches!(replay(on(&disk)), Err(Error::Corrupt { .. })));

    disk.remove_file(stray.as_ref()).unwrap();
    assert_eq!(replay(on(&disk)).unwrap(), records(1..=2));
}

#[test]
fn a_copy_of_a_frame_in_the_torn_tail_is_cut_off() {
    let running = SimDisk::new(0);
    let log = open_log(on(&running));
    log.append(&record(1)).unwrap();
    let frame_bytes = log.written_bytes();
    let (disk, path) =
        (running.after_process_crash(), Path::new("wal/00000000000000000001-1of1.log"));
    let frame = &disk.read(path).unwrap()[..frame_bytes as usize];
    disk.open_writable(path).unwrap().write_all_at(frame, frame_bytes).unwrap();

    open_log(on(&disk)).append(&record(2)).unwrap();
    assert_eq!(replay(on(&disk)).unwrap(), records(1..=2));
}
