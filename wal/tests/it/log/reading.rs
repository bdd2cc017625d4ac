use std::thread;

use stratal_vfs::sim::{Fault, Operation, SimDisk};
use stratal_wal::{Error, LogOptions, Reader, Result};

use crate::support::*;

fn rest(reader: &mut Reader) -> Result<Replayed> {
    let mut found = Vec::new();
    while let Some((sequence, record)) = reader.next_record()? {
        found.push((sequence, record.to_vec()));
    }
    Ok(found)
}

#[test]
fn reading_starts_at_any_record_even_within_a_batch() {
    let disk = SimDisk::new(0);
    let log = open_log(LogOptions { partitions: 2, ..small_segments(&disk) });
    for first in (1..=40).step_by(4) {
        log.append_batch((first..first + 4).map(record)).unwrap();
    }
    disk.shorten_reads();
    for from in 1..=42 {
        assert_eq!(rest(&mut log.read_from(from).unwrap()).unwrap(), records(from..=40));
    }
}

#[test]
fn a_failed_read_is_an_error_and_can_be_repeated() {
    let disk = SimDisk::new(0);
    let log = open_log(small_segments(&disk));
    fill(&log, 30);
    for call in 0.. {
        let mut reader = log.read_from(1).unwrap();
        disk.inject(Fault::once().after(call));
        let Err(error) = rest(&mut reader) else { return assert!(call > 10) };
        assert!(matches!(error, Error::Io(_)));
        let next = reader.next_sequence();
        assert_eq!(rest(&mut reader).unwrap(), records(next..=30));
    }
}

#[test]
fn reading_writes_nothing() {
    let disk = SimDisk::new(0);
    fill(&open_log(on(&disk)), 3);
    for operation in [Operation::Write, Operation::Create, Operation::Lock, Operation::SyncDir] {
        disk.inject(Fault::lasting().on(operation));
    }
    assert_eq!(rest(&mut Reader::open(DIR, on(&disk)).unwrap()).unwrap(), records(1..=3));
}

#[test]
fn a_reader_that_is_overtaken_says_so() {
    let disk = SimDisk::new(0);
    let log = open_log(small_segments(&disk));
    fill(&log, 30);
    let mut reader = log.read_from(1).unwrap();
    reader.next_record().unwrap();
    log.drop_before(25).unwrap();
    fill(&log, 30);
    assert!(matches!(rest(&mut reader), Err(Error::Dropped { first: 25, .. })));
    assert!(matches!(log.read_from(24), Err(Error::Dropped { requested: 24, first: 25 })));
}

#[test]
fn a_reader_beside_appends_and_drops_never_sees_damage_or_too_little() {
    let disk = SimDisk::new(0);
    let log = open_log(LogOptions { partitions: 2, ..small_segments(&disk) });
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for _ in 0..300 {
                fill(&log, 10);
                log.drop_before(log.next_sequence().saturating_sub(25)).unwrap();
            }
        });
        while !writer.is_finished() {
            let (from, end) = (log.first_sequence(), log.next_sequence());
            match log.read_from(from).and_then(|mut reader| rest(&mut reader)) {
                Ok(found) => {
                    assert_eq!(found, records(from..end.max(from + found.len() as u64)));
                }
                Err(error) => assert!(matches!(error, Error::Dropped { .. }), "{error}"),
            }
        }
    });
}

#[test]
fn resuming_drops_what_is_earlier_and_never_reuses_a_number() {
    let disk = SimDisk::new(0);
    fill(&open_log(small_segments(&disk)), 20);
    let from = |sequence| LogOptions { resume_from: Some(sequence), ..on(&disk) };
    assert_eq!(replay(from(12)).unwrap(), records(12..=20));
    assert!(matches!(replay(from(11)), Err(Error::Dropped { requested: 11, first: 12 })));
    fill(&open_log(from(50)), 1);
    assert_eq!(replay(on(&disk)).unwrap(), records([50]));
    assert!(matches!(open_log_in("absent", from(1)), Err(Error::Missing { .. })));
}
