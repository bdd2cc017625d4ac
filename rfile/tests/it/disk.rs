//! Power loss, I/O errors, a full disk and rot, on the simulated disk.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use stratal_rfile::{
    BlockCache, Codec, Error, Reader, ReaderOptions, Result, SortOptions, SortingWriter, Writer,
    WriterOptions,
};
use stratal_vfs::sim::{Effect, Fault, Operation, Quota, Rot, SimDisk};

use crate::data::{Entry, sorted_entries, stored_entries};

const PATH: &str = "out.rf";
const SPLIT: &[u8] = b"r";

type Workload = fn(&SimDisk, &[Entry]) -> Result<()>;

fn entries() -> Vec<Entry> {
    sorted_entries(&mut Rng::with_seed(5), 200)
}

fn options(disk: &SimDisk) -> WriterOptions {
    let vfs = disk.shared();
    WriterOptions { codec: Codec::Lz4, block_size_bytes: 300, vfs, ..Default::default() }
}

fn write(disk: &SimDisk, entries: &[Entry]) -> Result<()> {
    let mut writer = Writer::create(PATH, options(disk))?;
    writer.append_all(entries.iter().map(|(key, value)| (key.as_ref(), value)))?;
    writer.finish().map(drop)
}

fn sort(disk: &SimDisk, entries: &[Entry]) -> Result<()> {
    let (splits, writer) = (vec![SPLIT.into()], options(disk));
    let options = SortOptions { memory_bytes: 5000, splits, writer, ..Default::default() };
    let mut writer = SortingWriter::create(PATH, options)?;
    entries.iter().try_for_each(|(key, value)| writer.append(key.as_ref(), value))?;
    writer.finish().map(drop)
}

fn open(disk: &SimDisk, path: impl AsRef<Path>) -> Result<Reader> {
    let cache = Some(BlockCache::new(1 << 20));
    Reader::open(path, &ReaderOptions { vfs: disk.shared(), cache, ..Default::default() })
}

/// The files that a bulk import would take.
fn rfiles(disk: &SimDisk) -> Vec<PathBuf> {
    let mut files = disk.files();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "rf"));
    files
}

/// Whether every file is whole and, if the write was acknowledged, none is missing.
fn is_sound(disk: &SimDisk, entries: &[Entry], acknowledged: bool) -> bool {
    let (low, high) = entries.split_at(entries.partition_point(|(key, _)| *key.row <= *SPLIT));
    let mut found = 0;
    for path in rfiles(disk) {
        let expected = match path.to_str() {
            Some("out-00000.rf") => low,
            Some("out-00001.rf") => high,
            _ => entries,
        };
        let stored = open(disk, path).and_then(|reader| stored_entries(&reader));
        if !stored.is_ok_and(|stored| stored == expected) {
            return false;
        }
        found += expected.len();
    }
    !acknowledged || found == entries.len()
}

#[test]
fn a_failure_or_crash_at_any_call_leaves_only_whole_files() {
    let entries = entries();
    let failures = Effect::ALL.map(|effect| Fault::once().with_effect(effect));
    for workload in [write as Workload, sort] {
        for fault in failures.iter().chain(&[Fault::crash()]) {
            for calls in 0.. {
                let disk = SimDisk::new(calls);
                disk.inject(fault.clone().after(calls));
                let outcome = workload(&disk, &entries);
                assert!(matches!(outcome, Ok(()) | Err(Error::Io { .. })), "{outcome:?}");
                for after in [disk.after_process_crash(), disk.after_power_loss()] {
                    assert!(is_sound(&after, &entries, outcome.is_ok()), "{fault:?} at {calls}");
                }
                if disk.failures() == 0 {
                    assert!(outcome.is_ok() && calls > 4);
                    break;
                }
            }
        }
    }
}

#[test]
fn a_failed_folder_sync_leaves_no_file_and_the_write_can_be_repeated() -> Result<()> {
    let entries = entries();
    let cases: [(Workload, u64); 3] = [(write, 0), (sort, 0), (sort, 1)];
    for (workload, good_syncs) in cases {
        let disk = SimDisk::new(0);
        disk.inject(Fault::once().on(Operation::SyncDir).after(good_syncs));
        assert!(matches!(workload(&disk, &entries), Err(Error::Io { .. })));
        assert_eq!(disk.files(), [] as [PathBuf; 0]);
        workload(&disk, &entries)?;
        assert!(is_sound(&disk.after_power_loss(), &entries, true));
    }
    Ok(())
}

#[test]
fn power_loss_keeps_a_finished_file_and_would_not_without_each_sync() -> Result<()> {
    let entries = entries();
    let survives = |disk: &SimDisk| -> Result<bool> {
        write(disk, &entries)?;
        Ok((0..30).all(|_| is_sound(&disk.after_power_loss(), &entries, true)))
    };
    let disk = SimDisk::new(0);
    assert!(survives(&disk)?);
    assert_eq!(disk.sync_sites().len(), 2);
    for site in disk.sync_sites() {
        let disk = SimDisk::new(0);
        disk.skip_syncs_at(site);
        assert!(!survives(&disk)?, "{site:?} is not missed");
    }
    Ok(())
}

#[test]
fn a_full_disk_is_an_error_that_leaves_nothing() {
    for workload in [write as Workload, sort] {
        for quota in [Quota::AtWrite(1000), Quota::AtSync(1000)] {
            let disk = SimDisk::new(0);
            disk.set_quota(quota);
            assert!(matches!(workload(&disk, &entries()), Err(Error::Io { .. })), "{quota:?}");
            assert_eq!(disk.files(), [] as [PathBuf; 0], "{quota:?}");
        }
    }
}

#[test]
fn rot_gives_the_right_entries_or_an_error_that_names_the_file() -> Result<()> {
    let entries = entries();
    for (seed, rot) in (0..200).zip(Rot::ALL.into_iter().cycle()) {
        let disk = SimDisk::new(seed);
        write(&disk, &entries)?;
        let has_changed = disk.rot(PATH, rot).unwrap();
        match open(&disk, PATH).and_then(|reader| stored_entries(&reader)) {
            Ok(found) => assert_eq!(found, entries, "seed {seed}"),
            Err(error) => assert!(error.to_string().contains(PATH), "seed {seed}: {error}"),
        }
        let verified = open(&disk, PATH).and_then(|reader| reader.verify());
        assert_eq!(verified.is_err(), has_changed, "seed {seed}");
    }
    Ok(())
}

#[test]
fn short_reads_do_not_end_a_scan() -> Result<()> {
    let (disk, entries) = (SimDisk::new(0), entries());
    write(&disk, &entries)?;
    disk.shorten_reads();
    assert_eq!(stored_entries(&open(&disk, PATH)?)?, entries);
    Ok(())
}
