use std::io::ErrorKind;
use std::thread;

use stratal_vfs::Vfs;
use stratal_vfs::sim::{Effect, Fault, Operation, Quota, SimDisk};
use stratal_wal::{Error, LogOptions};

use crate::support::*;

#[test]
fn after_a_failed_write_or_sync_nothing_more_reaches_the_disk() {
    for operation in [Operation::Write, Operation::Sync] {
        let disk = SimDisk::new(0);
        let log = open_log(on(&disk));
        fill(&log, 3);
        let written_bytes = log.written_bytes();
        disk.inject(Fault::once().on(operation).with_effect(Effect::Partial));
        let failed = log.append(&record(4)).and_then(|ticket| ticket.wait());
        let first_cause = failed.unwrap_err().to_string();
        if operation == Operation::Write {
            assert_eq!(log.written_bytes(), written_bytes);
        }

        let calls = disk.calls();
        for later in [log.append(b"x").map(drop), log.sync(), log.drop_before(2), log.close()] {
            assert!(matches!(&later, Err(Error::Stopped { .. })));
            assert_eq!(later.unwrap_err().to_string(), first_cause);
        }
        assert_eq!(disk.calls(), calls);
        let found = replay(on(&disk.after_power_loss())).unwrap();
        assert!(found == records(1..=3) || found == records(1..=4) && operation == Operation::Sync);
    }
}

#[test]
fn a_failed_sync_fails_everyone_who_waited_for_it() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    let tickets = Vec::from_iter((1..=8).map(|sequence| log.append(&record(sequence)).unwrap()));
    disk.inject(Fault::once().on(Operation::Sync));
    thread::scope(|scope| {
        for ticket in &tickets {
            scope.spawn(|| assert!(matches!(ticket.wait(), Err(Error::Stopped { .. }))));
        }
    });
}

#[test]
fn what_is_replayed_after_a_failed_sync_is_durable() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    fill(&log, 1);
    disk.inject(Fault::once().on(Operation::Sync));
    log.append(&record(2)).unwrap().wait().unwrap_err();
    drop(log);
    let (_log, found) = open_log_in(DIR, on(&disk)).unwrap();
    assert_eq!(found, records(1..=2));
    for _ in 0..20 {
        assert_eq!(replay(on(&disk.after_power_loss())).unwrap(), found);
    }
}

#[test]
fn a_write_that_fails_partway_does_not_let_another_thread_append_after_it() {
    for seed in 0..50 {
        let disk = SimDisk::new(seed);
        let log = open_log(on(&disk));
        disk.inject(Fault::once().on(Operation::Write).after(seed).with_effect(Effect::Partial));
        let write = || (0..).map_while(|_| log.append(&[1; 40]).ok()).count();
        let count = thread::scope(|scope| {
            let other = scope.spawn(write);
            write() + other.join().unwrap()
        });
        assert_eq!(count as u64, seed);
        assert_eq!(replay(on(&disk.after_process_crash())).unwrap().len(), count);
    }
}

#[test]
fn a_full_disk_stops_the_log_and_loses_nothing() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    disk.set_quota(Quota::AtWrite(10_000));
    let append = |sequence| log.append(&record(sequence))?.wait();
    let failure = (1..).find_map(|sequence| Some((sequence, append(sequence).err()?)));
    let Some((failed, Error::Stopped { cause })) = failure else { panic!("{failure:?}") };
    assert_eq!(cause.kind(), ErrorKind::StorageFull);
    assert!(failed > 70, "zeros took the room of records");
    assert_eq!(replay(on(&disk.after_power_loss())).unwrap(), records(1..failed));
}

#[test]
fn a_cut_or_zeroed_tail_loses_only_the_last_batch() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    fill(&log, 2);
    log.append_batch([record(3), record(4)]).unwrap();
    let (start, end) = (2 * FRAME_BYTES, log.written_bytes());
    for cut in start..end {
        for zeros in [0, 1000] {
            let crashed = disk.after_process_crash();
            let file = crashed.open_writable(&segment_files(&crashed)[0]).unwrap();
            file.set_size(cut).and_then(|()| file.set_size(cut + zeros)).unwrap();

            let (log, found) = open_log_in(DIR, on(&crashed)).unwrap();
            assert_eq!(found, records(1..=2));
            fill(&log, 1);
            assert_eq!(replay(on(&crashed.after_power_loss())).unwrap(), records(1..=3));
        }
    }
}

#[test]
fn a_new_segment_that_is_empty_or_cut_in_its_header_is_a_torn_tail() {
    let disk = SimDisk::new(0);
    let log = open_log(LogOptions { segment_bytes: 1, ..on(&disk) });
    fill(&log, 1);
    log.append(&record(2)).unwrap();
    for size in [0, 5, 32] {
        let crashed = disk.after_process_crash();
        crashed.open_writable(&segment_files(&crashed)[1]).unwrap().set_size(size).unwrap();
        assert_eq!(replay(on(&crashed)).unwrap(), records([1]));
    }
}

#[test]
fn records_after_a_torn_one_never_come_back() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    fill(&log, 1);
    log.append(&record(2)).and_then(|_| log.append(b"stale")).unwrap();
    let crashed = disk.after_process_crash();
    let file = &segment_files(&crashed)[0];
    overwrite(&crashed, file, FRAME_BYTES + 50, b"torn");
    crashed.open_writable(file).unwrap().sync().unwrap();

    // The new record 2 ends just where the old record 3 began.
    let log = open_log(on(&crashed));
    log.append(&record(2)).unwrap();
    for _ in 0..50 {
        assert!(records(1..=2).starts_with(&replay(on(&crashed.after_power_loss())).unwrap()));
    }
}
