use std::sync::Barrier;
use std::thread;

use stratal_vfs::Vfs;
use stratal_vfs::sim::{Fault, Operation, SimDisk};
use stratal_wal::{Error, Log, LogOptions};

use crate::support::*;

#[test]
fn records_of_any_size_come_back() {
    let dir = tempfile::tempdir().unwrap();
    let sizes = [0, 1, 4096, (64 << 10) - 1, 64 << 10, (256 << 10) + 1, 20 << 20, 0];
    let expected = Vec::from_iter((1..).zip(sizes.map(|size| vec![size as u8 | 1; size])));
    let (log, _) = open_log_in(&dir, LogOptions::default()).unwrap();
    for (sequence, record) in &expected {
        assert_eq!(log.append(record).unwrap().sequence(), *sequence);
    }
    drop(log);
    assert!(open_log_in(&dir, LogOptions::default()).unwrap().1 == expected);
}

#[test]
fn a_large_record_is_whole_or_absent_after_power_loss() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    let large = vec![7; 70_000];
    log.append(&large).unwrap();
    let outcomes = Vec::from_iter((0..60).map(|_| replay(on(&disk.after_power_loss())).unwrap()));
    let whole = outcomes.iter().filter(|found| **found == [(1, large.clone())]).count();
    let absent = outcomes.iter().filter(|found| found.is_empty()).count();
    assert!(whole > 0 && absent > 0 && whole + absent == outcomes.len());
}

#[test]
fn an_oversized_record_or_batch_is_refused_and_changes_nothing() {
    let disk = SimDisk::new(0);
    let log = open_log(LogOptions { max_batch_bytes: 104, ..on(&disk) });
    for refused in
        [log.append(&[0; 101]), log.append(&[0; 1 << 17]), log.append_batch([[0; 49]; 2])]
    {
        assert!(matches!(refused, Err(Error::TooLarge { limit: 104, .. })));
    }
    assert!(log.append_batch(std::iter::repeat("endless")).is_err());
    fill(&log, 1);
    assert_eq!(replay(on(&disk.after_power_loss())).unwrap(), records([1]));
}

#[test]
fn an_empty_batch_writes_nothing() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    let calls = disk.calls();
    log.append_batch([""; 0]).unwrap().wait().unwrap();
    assert_eq!((disk.calls(), log.next_sequence()), (calls, 1));
}

#[test]
fn one_sync_serves_all_earlier_tickets() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    fill(&log, 1);
    let tickets = Vec::from_iter((2..=9).map(|sequence| log.append(&record(sequence)).unwrap()));
    assert!(!tickets.iter().any(|ticket| ticket.is_durable()));

    disk.inject(Fault::lasting().on(Operation::Sync).after(1));
    thread::scope(|scope| {
        for ticket in &tickets {
            scope.spawn(|| ticket.wait().unwrap());
        }
    });
    assert!(tickets.iter().all(|ticket| ticket.is_durable()));
    assert_eq!(replay(on(&disk.after_power_loss())).unwrap(), records(1..=9));
}

#[test]
fn a_durable_append_takes_one_write_and_one_sync() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    fill(&log, 2);
    let (calls, bytes) = (disk.calls(), disk.used_bytes());
    fill(&log, 10);
    assert_eq!((disk.calls() - calls, disk.used_bytes()), (20, bytes));
}

#[test]
fn many_threads_lose_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let options = LogOptions { segment_bytes: 4000, ..LogOptions::default() };
    let (log, _) = open_log_in(&dir, options.clone()).unwrap();
    let start = Barrier::new(16);
    let write = |writer: u8| {
        start.wait();
        Vec::from_iter((0..40).map(|count| {
            let ticket = log.append(&[writer, count]).unwrap();
            ticket.wait().unwrap();
            (ticket.sequence(), vec![writer, count])
        }))
    };
    let mut expected: Replayed = thread::scope(|scope| {
        let writers = Vec::from_iter((0..16).map(|writer| scope.spawn(move || write(writer))));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    expected.sort();
    drop(log);
    assert_eq!(open_log_in(&dir, options).unwrap().1, expected);
}

#[test]
fn tasks_await_one_sync() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    fill(&log, 1);
    disk.inject(Fault::lasting().on(Operation::Sync).after(1));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let tasks = Vec::from_iter((2..=50).map(|sequence| {
        let ticket = log.append(&record(sequence)).unwrap();
        runtime.spawn(async move { ticket.durable().await })
    }));
    tasks.into_iter().for_each(|task| runtime.block_on(task).unwrap().unwrap());
    assert_eq!(replay(on(&disk.after_power_loss())).unwrap(), records(1..=50));

    let failing = log.append(b"late").unwrap();
    assert!(matches!(runtime.block_on(failing.durable()), Err(Error::Stopped { .. })));
}

#[test]
fn closing_syncs_and_ends_all_clones() {
    let disk = SimDisk::new(0);
    let log = open_log(on(&disk));
    let (clone, ticket) = (log.clone(), log.append(&record(1)).unwrap());
    assert!(matches!(replay(on(&disk)), Err(Error::Locked { .. })));
    log.close().unwrap();
    assert!(ticket.is_durable());
    assert!(matches!(clone.append(b"late"), Err(Error::Closed)));
    assert_eq!(replay(on(&disk)).unwrap(), records([1]));
}

#[test]
fn bad_options_and_places_are_refused() {
    let disk = SimDisk::new(0);
    for options in [
        LogOptions { segment_bytes: 0, ..on(&disk) },
        LogOptions { partitions: 0, ..on(&disk) },
        LogOptions { partitions: 257, ..on(&disk) },
        LogOptions { resume_from: Some(u64::MAX), ..on(&disk) },
    ] {
        assert!(matches!(replay(options), Err(Error::InvalidArgument(_))));
    }
    disk.create(DIR.as_ref()).unwrap();
    assert_eq!(replay(on(&disk)).unwrap_err().to_string(), "wal is not a folder");
}

#[test]
fn the_replay_function_can_fail_the_opening() {
    let disk = SimDisk::new(0);
    fill(&open_log(on(&disk)), 2);
    let refuse = |_, _: &[u8]| Err::<(), Box<dyn std::error::Error>>("mine".into());
    assert_eq!(Log::open(DIR, on(&disk), refuse).unwrap_err().to_string(), "mine");
    assert_eq!(replay(on(&disk)).unwrap(), records(1..=2));
}
