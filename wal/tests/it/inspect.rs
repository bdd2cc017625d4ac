use stratal_vfs::Vfs;
use stratal_vfs::sim::{Rot, SimDisk};
use stratal_wal::inspect::{AfterLoss, info, salvage, verify};
use stratal_wal::{Encoding, Error, LogOptions, Repository, Update};

use crate::support::*;

#[test]
fn info_and_verify_describe_an_open_repository_without_changing_it() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    repository.update([create(1, "a"), create(2, "b")], false).unwrap();
    repository.checkpoint().unwrap();
    repository.update([create(3, "c")], true).unwrap();
    let before = contents(&disk);

    let found = info(DIR, &on(&disk)).unwrap();
    assert!(found.is_repository);
    assert_eq!((found.format_version, found.first_sequence, found.synced_below), (1, 3, 4));
    assert_eq!(Vec::from_iter(found.files.into_iter().map(|it| it.path)), segment_files(&disk));
    let snapshot = found.snapshot.unwrap();
    assert_eq!((snapshot.entries, snapshot.resume_from), (2, 3));
    assert_eq!(snapshot.encoding, Encoding::new("note", 1));

    let found = verify(DIR, &on(&disk)).unwrap();
    assert_eq!((found.records, found.snapshot_entries, found.torn_tail), (3..4, Some(2), false));
    assert_eq!(contents(&disk), before);
}

#[test]
fn info_shows_a_missing_file_and_refuses_a_folder_without_a_log() {
    let disk = SimDisk::new(0);
    fill(&open_log(small_segments(&disk)), 20);
    disk.rot(&segment_files(&disk)[1], Rot::Remove).unwrap();
    let files = info(DIR, &on(&disk)).unwrap().files;
    assert_eq!(Vec::from_iter(files.iter().map(|it| it.bytes.is_some())), [true, false, true]);

    assert!(matches!(info("nothing", &on(&disk)), Err(Error::Missing { .. })));
    assert!(matches!(verify("nothing", &on(&disk)), Err(Error::Missing { .. })));
    let salvaged = salvage("nothing", "copy", AfterLoss::Stop, &on(&disk));
    assert!(matches!(salvaged, Err(Error::Missing { .. })));
    assert!(!disk.exists("copy".as_ref()).unwrap());
}

#[test]
fn verify_tells_of_a_torn_tail() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    fill(&log, 2);
    log.append(&record(3)).unwrap();
    overwrite(&disk, &segment_files(&disk)[0], 2 * FRAME_BYTES + 50, b"torn");
    let found = verify(DIR, &on(&disk)).unwrap();
    assert_eq!((found.records, found.torn_tail), (1..3, true));
}

#[test]
fn salvage_says_what_was_lost_and_leaves_the_original_alone() {
    let disk = SimDisk::new(0);
    fill(&open_log(on(&disk)), 10);
    overwrite(&disk, &segment_files(&disk)[0], 3 * FRAME_BYTES + 50, b"rot");
    let before = contents(&disk);

    let report = salvage(DIR, "x", AfterLoss::Stop, &on(&disk)).unwrap();
    assert_eq!((&report.copied, report.left_out), (&(1..4), 6));
    assert_eq!(report.lost.first_chunk(), Some(&[4..5; 1]));
    assert_eq!(open_log_in("x", on(&disk.after_power_loss())).unwrap().1, records(1..=3));

    let report = salvage(DIR, "y", AfterLoss::Continue, &on(&disk)).unwrap();
    assert_eq!((report.copied, report.left_out, report.lost.len()), (1..10, 0, 1));
    assert!(contents(&disk).starts_with(&before));

    for taken in ["x", DIR] {
        let refused = salvage(DIR, taken, AfterLoss::Stop, &on(&disk));
        assert!(matches!(refused, Err(Error::InvalidArgument(_))));
    }
}

#[test]
fn salvage_leaves_out_edits_of_what_may_be_lost() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    repository.update([create(1, "a")], true).unwrap();
    repository.update([Update::Update(note(1, "a, lost"))], true).unwrap();
    repository.update([Update::Update(note(1, "a, lost, more"))], true).unwrap();
    repository.update([create(2, "b")], true).unwrap();
    drop(repository);
    let file = &segment_files(&disk)[0];
    let at = disk.read(file).unwrap().windows(4).position(|bytes| bytes == b"lost").unwrap();
    overwrite(&disk, file, at as u64, b"rot");

    assert_eq!(salvage(DIR, "copy", AfterLoss::Continue, &on(&disk)).unwrap().left_out, 1);
    let copy = Repository::open("copy", NoteCodec, manual(on(&disk))).unwrap();
    assert_eq!(Held::by(&copy), Held::new(&[(1, "a"), (2, "b")], &[]));
}

#[test]
fn salvage_of_a_sound_log_is_complete_and_skips_recycled_frames() {
    let disk = SimDisk::new(0);
    let log = open_log(small_segments(&disk));
    fill(&log, 30);
    log.drop_before(28).unwrap();
    fill(&log, 5);
    let report = salvage(DIR, "copy", AfterLoss::Stop, &on(&disk)).unwrap();
    assert!(report.is_complete(), "{report:?}");
    assert_eq!(open_log_in("copy", on(&disk)).unwrap().1, records(28..=35));
}

#[test]
fn salvage_knows_a_repository_by_its_log_alone() {
    let disk = SimDisk::new(0);
    open_notes(&disk).update([create(1, "a")], true).unwrap();
    for file in ["wal/manifest", "wal/snapshot"] {
        disk.rot(file, Rot::Remove).unwrap();
    }
    assert!(!salvage(DIR, "copy", AfterLoss::Stop, &on(&disk)).unwrap().is_complete());
    let copy = Repository::open("copy", NoteCodec, manual(on(&disk))).unwrap();
    assert_eq!(Held::by(&copy), Held::new(&[(1, "a")], &[]));
}

#[test]
fn salvage_without_an_extra_folder_is_not_complete() {
    let disk = SimDisk::new(0);
    let spread =
        |disk: &SimDisk| LogOptions { partitions: 2, extra_dirs: vec!["b".into()], ..on(disk) };
    let log = open_log(spread(&disk));
    fill(&log, 2);
    let crashed = disk.after_process_crash();

    // Nothing in the log's own folder tells of the second record.
    let report = salvage(DIR, "x", AfterLoss::Stop, &on(&crashed)).unwrap();
    assert_eq!((&report.copied, report.lost.len()), (&(1..2), 0));
    assert!(!report.is_complete());
    assert!(
        matches!(&*report.missing_files, [it] if it.ends_with("00000000000000000001-2of2.log"))
    );

    let report = salvage(DIR, "y", AfterLoss::Stop, &spread(&crashed)).unwrap();
    assert!(report.is_complete() && report.copied == (1..3), "{report:?}");
}
