//! Crashes among concurrent writers and automatic checkpoints. Any interleaving must pass.

use std::thread;

use stratal_vfs::sim::{Fault, Operation, SimDisk};
use stratal_wal::{LogOptions, Repository, RepositoryOptions, Update};

use crate::support::{DIR, Held, NoteCodec, note, small_segments};

const WRITERS: u32 = 4;

#[test]
fn concurrent_forced_updates_survive_a_crash_or_a_failed_sync() {
    for seed in 0..120 {
        let disk = SimDisk::new(seed);
        let log = LogOptions { partitions: 1 + seed as u32 % 3, ..small_segments(&disk) };
        let options = RepositoryOptions { log, checkpoint_after_bytes: Some(1500), listener: None };
        let repository = Repository::open(DIR, NoteCodec, options).unwrap();
        disk.inject(match seed % 2 {
            0 => Fault::crash().after(seed * 3),
            _ => Fault::once().on(Operation::Sync).in_path(".log").after(seed / 2),
        });

        // Each writer lengthens two notes together until it fails, and counts its successes.
        let acknowledged: Vec<usize> = thread::scope(|scope| {
            let repository = &repository;
            let write = move |writer, length| {
                let longer = |id| Update::Update(note(id, "x".repeat(length)));
                repository.update([longer(writer), longer(writer + WRITERS)], true).is_ok()
            };
            let run = move |writer| (1..).take_while(|&length| write(writer, length)).count();
            let writers = Vec::from_iter((0..WRITERS).map(|id| scope.spawn(move || run(id))));
            writers.into_iter().map(|writer| writer.join().unwrap()).collect()
        });

        let found = Held::on(&disk.after_power_loss()).notes;
        let length = |id| found.get(&id).map_or(0, String::len);
        for (writer, count) in (0..).zip(acknowledged) {
            assert!((count..=count + 1).contains(&length(writer)), "seed {seed}");
            assert_eq!(length(writer), length(writer + WRITERS), "seed {seed}");
        }
    }
}
