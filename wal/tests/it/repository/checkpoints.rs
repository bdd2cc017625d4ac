use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread;

use stratal_vfs::sim::{Fault, Operation, SimDisk};
use stratal_wal::inspect::{info, verify};
use stratal_wal::{
    Codec, CodecError, Encoding, Error, LogOptions, Repository, RepositoryOptions, SyncListener,
    Update,
};

use crate::support::*;

fn automatic(disk: &SimDisk, after_bytes: u64) -> RepositoryOptions {
    RepositoryOptions { checkpoint_after_bytes: Some(after_bytes), ..manual(small_segments(disk)) }
}

#[test]
fn shutdown_checkpoints_and_ends_all_clones() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    repository.update([create(1, "a")], false).unwrap();
    let clone = repository.clone();
    repository.shutdown().unwrap();
    assert!(matches!(clone.update([create(2, "b")], false), Err(Error::Closed)));
    assert!(matches!(clone.checkpoint(), Err(Error::Closed)));
    assert_eq!(segment_files(&disk).len(), 0);
    assert_eq!(open_notes(&disk).update([create(2, "b")], false).unwrap().sequence(), 2);
}

#[test]
fn failed_checkpoints_leave_the_earlier_state_and_no_litter() {
    let disk = SimDisk::new(0);
    let repository = open_notes(&disk);
    repository.update([create(0, "old")], false).unwrap();
    repository.checkpoint().unwrap();
    for (id, operation) in (1..).zip([Operation::Write, Operation::Sync, Operation::Rename]) {
        repository.update([create(id, "new")], true).unwrap();
        let files = disk.files();
        disk.inject(Fault::lasting().on(operation));
        assert!((0..3).all(|_| matches!(repository.checkpoint(), Err(Error::Io(_)))));
        disk.heal();
        assert_eq!(disk.files(), files);
        assert_eq!(Held::on(&disk.after_power_loss()), Held::by(&repository));
    }
    assert_eq!(repository.checkpoint().unwrap(), 4);
}

#[test]
fn a_failed_automatic_checkpoint_fails_no_update() {
    let disk = SimDisk::new(0);
    let repository = Repository::open(DIR, NoteCodec, automatic(&disk, 500)).unwrap();
    disk.inject(Fault::lasting().on(Operation::Rename).in_path("snapshot"));
    let update = |count: u32| repository.update([create(0, count.to_string())], true).map(drop);
    (0..100).try_for_each(update).unwrap();
    assert!(disk.failures() > 0);
    assert_eq!(Held::on(&disk.after_power_loss()), Held::new(&[(0, "99")], &[]));

    disk.heal();
    (100..200).try_for_each(update).unwrap();
    assert!(info(DIR, &on(&disk)).unwrap().first_sequence > 100);
}

#[test]
fn a_limit_of_zero_is_refused() {
    let refused = Repository::open(DIR, NoteCodec, automatic(&SimDisk::new(0), 0));
    assert!(matches!(refused, Err(Error::InvalidArgument(_))));
}

#[test]
fn rewriting_100_records_a_million_times_stays_bounded_by_default() {
    let disk = SimDisk::new(0);
    let options = RepositoryOptions { log: on(&disk), ..RepositoryOptions::default() };
    let repository = Repository::open(DIR, NoteCodec, options).unwrap();
    // Unbounded, these would take 400 MB.
    let text = "x".repeat(400);
    for _ in 0..10_000 {
        repository.update((0..100).map(|id| create(id, &text)), false).unwrap();
        assert!(disk.used_bytes() < 200 << 20);
    }
    drop(repository);
    assert!(verify(DIR, &on(&disk)).unwrap().bytes < 100 << 20);
    assert_eq!(Held::on(&disk).notes.len(), 100);
}

#[test]
fn many_short_lives_keep_the_log_bounded_too() {
    let disk = SimDisk::new(0);
    for _ in 0..200 {
        let repository = Repository::open(DIR, NoteCodec, automatic(&disk, 1000)).unwrap();
        repository.update([create(1, "x".repeat(100))], false).unwrap();
    }
    assert!(disk.used_bytes() < 5000, "{}", disk.used_bytes());
}

#[test]
fn growth_alone_takes_no_checkpoint_and_deleting_gives_the_space_back() {
    let disk = SimDisk::new(0);
    let repository = Repository::open(DIR, NoteCodec, automatic(&disk, 1000)).unwrap();
    for id in 0..200 {
        repository.update([create(id, "x".repeat(500))], false).unwrap();
    }
    assert_eq!(info(DIR, &on(&disk)).unwrap().first_sequence, 1);
    for id in 0..200 {
        repository.update([Update::Delete(id)], false).unwrap();
    }
    drop(repository);
    assert!(disk.used_bytes() < 5000, "{}", disk.used_bytes());
}

#[test]
fn records_that_grow_by_edits_take_ever_fewer_checkpoints() {
    let disk = SimDisk::new(0);
    let repository = Repository::open(DIR, NoteCodec, automatic(&disk, 1000)).unwrap();
    disk.inject(Fault::lasting().on(Operation::Rename).in_path("snapshot").after(12));
    for length in 0..500 {
        repository.update([Update::Update(note(0, "x".repeat(length * 500)))], false).unwrap();
    }
    drop(repository);
    assert_eq!(disk.failures(), 0);
    assert!(disk.used_bytes() < 4 * 250_000);
}

/// Stops a checkpoint in the middle of writing note 0, until the test lets it go on.
struct Pausing {
    paused: Sender<()>,
    resume: Mutex<Receiver<()>>,
}

impl Codec<Note> for Pausing {
    fn encoding(&self) -> Encoding {
        NoteCodec.encoding()
    }

    fn encode(&self, note: &Note, out: &mut Vec<u8>) -> Result<(), CodecError> {
        if note.id == 0 {
            self.paused.send(())?;
            self.resume.lock().unwrap().recv()?;
        }
        NoteCodec.encode(note, out)
    }

    fn decode(&self, bytes: &[u8]) -> Result<Note, CodecError> {
        NoteCodec.decode(bytes)
    }

    fn encode_id(&self, id: &u32, out: &mut Vec<u8>) -> Result<(), CodecError> {
        NoteCodec.encode_id(id, out)
    }

    fn decode_id(&self, bytes: &[u8]) -> Result<u32, CodecError> {
        NoteCodec.decode_id(bytes)
    }
}

#[test]
fn updates_go_on_during_a_checkpoint() {
    let disk = SimDisk::new(0);
    open_notes(&disk).update([create(0, "a"), create(1, "b"), create(2, "c")], false).unwrap();
    let ((paused, is_paused), (resume, resumed)) = (channel(), channel());
    let codec = Pausing { paused, resume: Mutex::new(resumed) };
    let repository = Repository::open(DIR, codec, manual(on(&disk))).unwrap();
    thread::scope(|scope| {
        let checkpoint = scope.spawn(|| repository.checkpoint());
        is_paused.recv().unwrap();
        repository.update([Update::Delete(1), Update::Delete(2), create(3, "d")], true).unwrap();
        resume.send(()).unwrap();
        assert_eq!(checkpoint.join().unwrap().unwrap(), 3);
    });
    assert_eq!(Held::on(&disk.after_power_loss()), Held::new(&[(0, "a"), (3, "d")], &[]));
}

/// Notes each call's partition and sequence number, and how many notes power loss would then leave.
struct Witness {
    disk: SimDisk,
    calls: Mutex<Vec<(Option<u32>, u64, usize)>>,
}

impl Witness {
    fn record(&self, partition: Option<u32>, sequence: u64) {
        let survivors = (0..20).map(|_| Held::on(&self.disk.after_power_loss()).notes.len());
        self.calls.lock().unwrap().push((partition, sequence, survivors.min().unwrap()));
    }
}

impl SyncListener for Witness {
    fn on_sync(&self, partition: u32, sequence: u64) {
        self.record(Some(partition), sequence);
    }

    fn on_global_sync(&self, sequence: u64) {
        self.record(None, sequence);
    }
}

#[test]
fn the_listener_hears_only_of_what_is_durable() {
    let disk = SimDisk::new(0);
    let witness = Arc::new(Witness { disk: disk.clone(), calls: Mutex::default() });
    let options = manual(LogOptions { partitions: 2, ..on(&disk) });
    let options = RepositoryOptions { listener: Some(witness.clone()), ..options };
    let repository = Repository::open(DIR, NoteCodec, options).unwrap();
    for (id, force_sync) in [(1, false), (2, true), (3, false)] {
        repository.update([create(id, "text")], force_sync).unwrap();
    }
    repository.checkpoint().and_then(|_| repository.checkpoint()).unwrap();

    disk.inject(Fault::lasting().on(Operation::Sync));
    repository.update([create(4, "text")], true).unwrap_err();
    repository.checkpoint().unwrap_err();
    assert_eq!(*witness.calls.lock().unwrap(), [(Some(1), 2, 2), (None, 3, 3), (None, 3, 3)]);
}
