use stratal_vfs::sim::{Fault, Operation, SimDisk};
use stratal_wal::{Error, LogOptions};

use crate::support::*;

#[test]
fn a_small_log_takes_little_disk() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    assert_eq!(disk.used_bytes(), 44);
    fill(&log, 1);
    assert!(disk.used_bytes() < 5000);
    log.close().unwrap();
    assert_eq!(disk.used_bytes(), 56 + FRAME_BYTES);
}

#[test]
fn the_byte_count_matches_the_files() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    fill(&log, 5);
    log.append(&[0; 100_000]).unwrap();
    let counted = log.written_bytes();
    log.close().unwrap();
    let files = contents(&disk).into_iter().filter(|(_, path)| segment_files(&disk).contains(path));
    assert_eq!(files.map(|(bytes, _)| bytes.len() as u64).sum::<u64>(), counted);
    assert_eq!(open_log(on(&disk)).written_bytes(), counted);
}

#[test]
fn a_cleanly_closed_log_reopens_without_a_write() {
    let disk = SimDisk::new(0);
    fill(&open_log(small_segments(&disk)), 20);
    for operation in [Operation::Write, Operation::Create, Operation::Rename, Operation::Remove] {
        disk.inject(Fault::lasting().on(operation));
    }
    assert_eq!(replay(on(&disk)).unwrap(), records(1..=20));
    assert_eq!(disk.failures(), 0);
}

#[test]
fn dropped_segments_are_reused_and_given_back_at_closing() {
    let disk = SimDisk::new(0);
    let log = open_log(small_segments(&disk));
    fill(&log, 40);
    disk.inject(Fault::lasting().on(Operation::Create).in_path(".log"));
    for _ in 0..50 {
        log.drop_before(log.next_sequence() - 3).unwrap();
        fill(&log, 10);
        assert!(segment_files(&disk).len() <= 6);
    }
    assert_eq!(replay(on(&disk.after_power_loss())).unwrap(), records(528..=540));

    log.drop_before(541).and_then(|()| log.close()).unwrap();
    assert_eq!(disk.used_bytes(), 44);
    assert_eq!(open_log(on(&disk)).next_sequence(), 541);
}

#[test]
fn a_drop_cannot_pass_the_end_or_go_back() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    fill(&log, 5);
    assert!(matches!(log.drop_before(7), Err(Error::InvalidArgument(_))));
    log.drop_before(4).and_then(|()| log.drop_before(2)).unwrap();
    assert_eq!(replay(on(&disk.after_power_loss())).unwrap(), records(4..=5));
}

#[test]
fn a_caller_that_never_waits_leaves_at_most_64_segments_unsynced() {
    let disk = SimDisk::new(0);
    let log = open_log(LogOptions { segment_bytes: 1, ..on(&disk) });
    let tickets = Vec::from_iter((1..=100).map(|sequence| log.append(&record(sequence)).unwrap()));
    assert_eq!(tickets.iter().filter(|ticket| ticket.is_durable()).count(), 65);
}
