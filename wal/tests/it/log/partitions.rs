use std::path::Path;

use stratal_vfs::sim::{Fault, Operation, SimDisk};
use stratal_wal::{Error, LogOptions};

use crate::support::*;

fn spread(disk: &SimDisk, partitions: u32) -> LogOptions {
    LogOptions { partitions, extra_dirs: vec!["b".into(), "c".into()], ..on(disk) }
}

#[test]
fn partitions_take_turns_and_spread_over_the_folders() {
    let disk = SimDisk::new(0);
    let log = open_log(spread(&disk, 3));
    let used = Vec::from_iter((1..=7).map(|n| log.append(&record(n)).unwrap().partition()));
    assert_eq!(used, [0, 1, 2, 0, 1, 2, 0]);
    let files = segment_files(&disk);
    assert_eq!(Vec::from_iter(files.iter().filter_map(|it| it.iter().next())), ["b", "c", DIR]);
}

#[test]
fn reopening_with_another_count_keeps_the_data() {
    let disk = SimDisk::new(0);
    for (round, partitions) in (0..).zip([4, 1, 3, 3, 2]) {
        let (log, found) = open_log_in(DIR, spread(&disk, partitions)).unwrap();
        assert_eq!(found, records(1..=round * 5));
        fill(&log, 5);
    }
}

#[test]
fn a_batch_lost_from_one_partition_takes_all_later_ones() {
    let disk = SimDisk::new(0);
    let options = |disk| LogOptions { partitions: 2, ..on(disk) };
    let log = open_log(options(&disk));
    fill(&log, 2);
    (3..=6).for_each(|sequence| drop(log.append(&record(sequence)).unwrap()));
    let crashed = disk.after_process_crash();
    overwrite(&crashed, &segment_files(&crashed)[1], FRAME_BYTES, &[0; 32]);
    assert_eq!(replay(options(&crashed)).unwrap(), records(1..=3));
}

#[test]
fn a_forgotten_folder_is_an_error_until_it_is_empty() {
    let disk = SimDisk::new(0);
    fill(&open_log(spread(&disk, 3)), 6);
    let forgotten = replay(on(&disk));
    assert!(matches!(forgotten, Err(Error::MissingFolder { expected: 2, found: 0, .. })));

    let reordered = LogOptions { extra_dirs: vec!["c".into(), "b".into()], ..on(&disk) };
    let (log, found) = open_log_in(DIR, reordered).unwrap();
    assert_eq!(found, records(1..=6));
    log.drop_before(7).and_then(|()| log.close()).unwrap();
    assert_eq!(open_log(on(&disk)).next_sequence(), 7);
}

#[test]
fn logs_can_share_an_extra_folder() {
    let disk = SimDisk::new(0);
    let logs = [("x", 4), ("y", 5)].map(|(dir, count)| {
        let (log, _) = open_log_in(dir, spread(&disk, 3)).unwrap();
        fill(&log, count);
        log
    });
    drop(logs);
    assert_eq!(open_log_in("x", spread(&disk, 3)).unwrap().1, records(1..=4));
    assert_eq!(open_log_in("y", spread(&disk, 3)).unwrap().1, records(1..=5));
}

#[test]
fn one_failed_partition_stops_all_and_repeated_failures_leave_no_litter() {
    let disk = SimDisk::new(0);
    let mut file_counts = Vec::new();
    for _ in 0..20 {
        let log = open_log(spread(&disk, 3));
        disk.inject(Fault::lasting().on(Operation::Write).in_path("1of3"));
        assert!((0..3).all(|_| matches!(log.append(b"x"), Err(Error::Stopped { .. }))));
        drop(log);
        disk.heal();
        file_counts.push(disk.files().len());
    }
    assert_eq!(file_counts, [file_counts[0]; 20]);
    assert_eq!(replay(spread(&disk, 3)).unwrap(), []);
}

#[test]
fn a_moved_folder_opens() {
    let scratch = tempfile::tempdir().unwrap();
    let options = LogOptions { partitions: 2, segment_bytes: 500, ..LogOptions::default() };
    let [old, new] = ["old", "new place"].map(|name| Path::join(scratch.path(), name));
    fill(&open_log_in(&old, options.clone()).unwrap().0, 10);
    std::fs::rename(old, &new).unwrap();
    assert_eq!(open_log_in(new, options).unwrap().1, records(1..=10));
}
