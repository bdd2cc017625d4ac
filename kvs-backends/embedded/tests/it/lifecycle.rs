//! Opening, locking and closing.

use stratal_kvs_api::{Error, KeyValueService, KeyValueServiceExt, Result};
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore, OpenMode};
use stratal_vfs::sim::{Fault, Operation, SimDisk};

use crate::support::{DIR, assert_fails, everything, fill, open, read_only, table, tiny, versions};

#[test]
fn asking_about_a_missing_store_leaves_no_trace() -> Result<(), Box<dyn std::error::Error>> {
    let parent = tempfile::tempdir()?;
    for mode in [OpenMode::MustExist, OpenMode::ReadOnly] {
        for dir in [parent.path(), &parent.path().join("absent")] {
            let options = EmbeddedOptions { mode, ..EmbeddedOptions::default() };
            assert_fails!(EmbeddedStore::open(dir, options), Error::StoreNotFound(_));
        }
    }
    assert_eq!(std::fs::read_dir(&parent)?.count(), 0);
    Ok(())
}

#[test]
fn a_folder_has_one_writer_and_may_move() -> Result<(), Box<dyn std::error::Error>> {
    let parent = tempfile::tempdir()?;
    let (before, after) = (parent.path().join("before"), parent.path().join("after"));
    let store = EmbeddedStore::open(&before, EmbeddedOptions::default())?;
    assert_fails!(EmbeddedStore::open(&before, EmbeddedOptions::default()), Error::InUse(_));
    store.create_table(&table(), b"")?;
    fill(&store, [1], 5, 10)?;
    drop(store);
    std::fs::rename(before, &after)?;
    assert_eq!(versions(&EmbeddedStore::open(after, EmbeddedOptions::default())?)?, [(1, 5)]);
    Ok(())
}

#[test]
fn a_clean_close_leaves_nothing_to_replay_and_ends_every_handle() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(tiny(&disk))?;
    fill(&store, 0..3, 9, 10)?;
    store.clone().close()?;
    assert_fails!(store.scan(&table(), &everything()), Error::Closed);
    assert_fails!(fill(&store, [1], 1, 1), Error::Closed);
    store.close()?;

    let statistics = open(tiny(&disk))?.statistics()?;
    assert_eq!((statistics.memtable_bytes, statistics.open_files), (0, 0));
    assert_eq!((statistics.tables[&table()].versions, statistics.highest_timestamp), (3, 9));
    Ok(())
}

#[test]
fn short_lived_writers_do_not_pile_up_runs() -> Result<()> {
    let disk = SimDisk::new(0);
    for number in 0..100 {
        fill(&open(tiny(&disk))?, [number], 1, 10)?;
    }
    let held = &open(tiny(&disk))?.statistics()?.tables[&table()];
    assert!(held.versions == 100 && held.runs < 12, "{held:?}");
    Ok(())
}

#[test]
fn a_read_only_handle_sees_the_log_keeps_its_state_and_changes_nothing() -> Result<()> {
    let disk = SimDisk::new(0);
    let writer = open(tiny(&disk))?;
    fill(&writer, 0..95, 1, 10)?;
    let reader = EmbeddedStore::open(DIR, read_only(&disk))?;
    assert!(reader.statistics()?.memtable_bytes > 0 && reader.capabilities().read_only);
    writer.truncate_table(&table())?;

    use Operation::*;
    for operation in [Create, Write, Sync, SyncDir, Rename, Remove, Lock] {
        disk.inject(Fault::lasting().on(operation));
    }
    assert_eq!(versions(&reader)?.len(), 95);
    assert_fails!(fill(&reader, [1], 1, 1), Error::ReadOnly);
    assert_fails!(reader.drop_table(&table()), Error::ReadOnly);
    assert_fails!(reader.settle(), Error::ReadOnly);
    reader.close()?;
    assert_eq!(versions(&EmbeddedStore::open(DIR, read_only(&disk))?)?, []);
    assert_eq!(disk.failures(), 0);
    Ok(())
}

#[test]
fn a_read_only_handle_that_cannot_hold_all_files_may_be_told_to_retry() -> Result<()> {
    let disk = SimDisk::new(0);
    let writer = open(tiny(&disk))?;
    fill(&writer, 0..200, 1, 30)?;
    let reader =
        EmbeddedStore::open(DIR, EmbeddedOptions { max_open_files: 1, ..read_only(&disk) })?;
    writer.compact(&table(), false)?;
    assert_fails!(versions(&reader), error if error.is_retryable());
    Ok(())
}

#[test]
fn bad_options_are_refused_before_the_disk_is_touched() {
    let disk = SimDisk::new(0);
    for options in [
        EmbeddedOptions { memory_budget_bytes: 1, ..tiny(&disk) },
        EmbeddedOptions { max_open_files: 0, ..tiny(&disk) },
        EmbeddedOptions { block_size_bytes: 0, ..tiny(&disk) },
    ] {
        assert_fails!(open(options), Error::InvalidArgument(_));
    }
    assert_eq!(disk.calls(), 0);
}
