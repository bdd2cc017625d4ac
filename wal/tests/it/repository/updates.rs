use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;

use stratal_vfs::Vfs;
use stratal_vfs::sim::{Effect, Fault, Operation, SimDisk};
use stratal_wal::{Error, LogOptions, Update};

use crate::support::*;

fn swap_out(id: u32, location: &str) -> Update<Note> {
    Update::SwapOut { id, location: location.into() }
}

fn swap_in(id: u32, text: &str, location: &str) -> Update<Note> {
    Update::SwapIn { record: note(id, text), location: location.into() }
}

#[test]
fn a_new_folder_recovers_as_empty_and_takes_little_disk() {
    let disk = SimDisk::new(0);
    assert!(open_notes(&disk).is_empty());
    assert_eq!(Held::on(&disk), Held::default());
    assert!(disk.used_bytes() < 200);
}

#[test]
fn every_update_type_recovers_with_a_checkpoint_at_any_point() {
    let batches = [
        vec![create(1, "a"), create(2, "b"), create(3, "c"), create(4, "d"), create(5, "e")],
        vec![Update::Update(note(1, "a2")), Update::Delete(2), swap_out(3, "x"), swap_out(4, "x")],
        vec![create(1, "replaced"), Update::Update(note(6, "inserted")), Update::Delete(99)],
        vec![swap_in(3, "back", "x"), swap_out(5, "y"), swap_out(98, "z")],
        vec![Update::SwapFileRenamed { from: "y".into(), to: "w".into() }],
        vec![Update::SwapFileDeleted("z".into())],
    ];
    let expected = Held::new(&[(1, "replaced"), (3, "back"), (6, "inserted")], &["w"]);
    let counts = [5, 2, 3, 3, 3, 3];
    for checkpoints in 0..1 << batches.len() {
        let disk = SimDisk::new(checkpoints);
        let repository = open_notes(&disk);
        for (index, batch) in batches.iter().enumerate() {
            repository.update(batch.clone(), false).unwrap();
            if checkpoints >> index & 1 == 1 {
                assert_eq!(repository.checkpoint().unwrap(), counts[index]);
            }
        }
        assert_eq!(Held::by(&repository), expected);
        assert_eq!(Held::on(&disk.after_process_crash()), expected);
    }
}

#[test]
fn swap_locations_stay_right_across_restarts_and_checkpoints() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    repository.update([swap_out(1, "in the snapshot")], false).unwrap();
    repository.checkpoint().unwrap();
    let batch = [swap_in(1, "back", "in the snapshot"), swap_out(2, "in the log")];
    repository.update(batch, false).unwrap();
    drop(repository);
    for _ in 0..3 {
        let repository = open_notes(&disk);
        assert_eq!(Held::by(&repository), Held::new(&[(1, "back")], &["in the log"]));
        assert_eq!(repository.checkpoint().unwrap(), 1);
    }
}

#[test]
fn a_cut_batch_takes_its_deletes_and_swaps_with_it() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    repository.update([create(1, "a"), create(2, "b")], false).unwrap();
    repository.update([Update::Delete(1), swap_out(2, "x"), create(3, "c")], false).unwrap();
    let crashed = disk.after_process_crash();
    let file = crashed.open_writable(&segment_files(&crashed)[0]).unwrap();
    file.set_size(file.size().unwrap() - 1).unwrap();
    assert_eq!(Held::on(&crashed), Held::new(&[(1, "a"), (2, "b")], &[]));
}

#[test]
fn a_bad_batch_fails_alone_and_writes_nothing() {
    let disk = SimDisk::new(0);
    let repository = try_open_notes(LogOptions { max_batch_bytes: 100, ..on(&disk) }).unwrap();
    let calls = disk.calls();
    let with = |bad| repository.update([create(1, "a"), create(2, "b"), bad], true);
    for same_id in [create(1, "again"), Update::Delete(1), swap_out(1, "x"), swap_in(1, "", "x")] {
        assert!(matches!(with(same_id), Err(Error::DuplicateId { first: 0, second: 2 })));
    }
    assert!(matches!(with(create(3, NoteCodec::REFUSED_TEXT)), Err(Error::Encode(_))));
    assert!(matches!(with(create(3, "x".repeat(100))), Err(Error::TooLarge { .. })));
    catch_unwind(AssertUnwindSafe(|| with(create(3, NoteCodec::PANICKING_TEXT)))).unwrap_err();
    repository.update([], true).unwrap();
    assert_eq!((disk.calls(), repository.len()), (calls, 0));

    repository.update([create(4, "d")], true).unwrap();
    assert_eq!(Held::on(&disk.after_power_loss()), Held::new(&[(4, "d")], &[]));
}

#[test]
fn after_a_disk_error_all_updates_fail_and_memory_is_unchanged() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    repository.update([create(1, "a")], true).unwrap();
    disk.inject(Fault::once().on(Operation::Write).with_effect(Effect::Partial));
    for id in 2..5 {
        assert!(matches!(repository.update([create(id, "b")], false), Err(Error::Stopped { .. })));
    }
    let (expected, before) = (Held::new(&[(1, "a")], &[]), contents(&disk));
    assert_eq!(Held::by(&repository), expected);
    assert!(matches!(repository.shutdown(), Err(Error::Stopped { .. })));
    assert_eq!(contents(&disk), before);
    assert_eq!(Held::on(&disk), expected);
}

#[test]
fn huge_batches_from_two_threads_recover_with_small_ones_after_them() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    let write = |first: u32| {
        let huge = (first..first + 600).map(|id| create(id, "x".repeat(10_000)));
        repository.update(huge, false).unwrap();
        repository.update([Update::Delete(first)], false).unwrap();
    };
    thread::scope(|scope| {
        scope.spawn(|| write(0));
        write(1000);
    });
    assert_eq!(repository.len(), 1198);
    assert!(Held::on(&disk.after_process_crash()) == Held::by(&repository));
}

#[test]
fn writers_of_one_id_leave_log_and_memory_in_the_same_order() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    thread::scope(|scope| {
        for writer in 1..=8 {
            let repository = &repository;
            scope.spawn(move || {
                for count in 0..200 {
                    let shared = Update::Update(note(0, "x".repeat(count + writer as usize)));
                    repository
                        .update([shared, create(writer * 1000 + count as u32, "")], false)
                        .unwrap();
                }
            });
        }
    });
    assert_eq!(repository.len(), 1601);
    assert_eq!(Held::on(&disk.after_process_crash()), Held::by(&repository));
}

#[test]
fn lent_records_stay_as_they_were() {
    let repository = open_notes(&SimDisk::new(0));
    repository.update((0..2000).map(|id| create(id, "old")), false).unwrap();
    let (one, all) = (repository.get(&7).unwrap(), repository.records());
    let change = |id| if id % 3 == 0 { create(id, "new") } else { Update::Delete(id) };
    repository.update((0..2000).map(change), false).unwrap();

    assert_eq!((&*one.text, repository.get(&7), all.len()), ("old", None, 2000));
    assert!(all.iter().all(|note| note.text == "old"));
    let expected = (0..2000).step_by(3).map(|id| (id, "new".into()));
    assert_eq!(Held::by(&repository).notes, expected.collect());
}

#[test]
fn dropping_and_awaiting_both_make_updates_durable() {
    let disk = SimDisk::new(0);
    open_notes(&disk).update([create(1, "a")], false).unwrap();
    assert!((0..20).all(|_| Held::on(&disk.after_power_loss()).notes.len() == 1));

    let repository = open_notes(&disk);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let clone = repository.clone();
    let task = runtime.spawn(async move { clone.update_async([create(2, "b")]).await });
    runtime.block_on(task).unwrap().unwrap();
    assert!((0..20).all(|_| Held::on(&disk.after_power_loss()).notes.len() == 2));
}

#[test]
fn a_log_and_a_repository_refuse_each_other() {
    let disk = SimDisk::new(0);
    drop(open_notes(&disk));
    assert!(matches!(replay(on(&disk)), Err(Error::InvalidArgument(_))));
    let disk = SimDisk::new(0);
    fill(&open_log(on(&disk)), 1);
    assert!(matches!(try_open_notes(on(&disk)), Err(Error::InvalidArgument(_))));
}
