//! Copies of a whole store.

use stratal_kvs_api::{Error, KeyValueService, Result};
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore, OpenMode};
use stratal_vfs::sim::{Fault, Rot, SimDisk};

use crate::script::Script;
use crate::support::{DIR, assert_fails, digest, fill, open, read_only, tiny, versions};

#[test]
fn a_backup_is_a_durable_store_of_its_own() -> Result<()> {
    for seed in 0..20 {
        let (disk, mut script) = (SimDisk::new(seed), Script::new(seed)?);
        let writer = open(tiny(&disk))?;
        (0..60).try_for_each(|_| script.next_step()?.apply(&writer, &disk))?;
        let reader = EmbeddedStore::open(DIR, read_only(&disk))?;
        let source = if seed % 2 == 0 { &writer } else { &reader };
        let mut progress = (0, 0);
        let bytes = source.backup("/copy", |done, total| progress = (done, total))?;
        assert_eq!(progress.0, progress.1);

        let copy = EmbeddedStore::open("/copy", tiny(&disk.after_power_loss()))?;
        assert_eq!(digest(&copy)?, digest(&writer)?, "seed {seed}");
        assert_eq!(copy.verify(|_, _| {})?.bytes, bytes);
        assert_eq!(copy.statistics()?.highest_timestamp, writer.statistics()?.highest_timestamp);
        fill(&copy, 0..100, 1, 10)?;
        assert_eq!(versions(&copy)?.len(), 100);
    }
    Ok(())
}

#[test]
fn a_failed_backup_harms_nothing_and_never_opens_as_a_part() -> Result<()> {
    for call in 0.. {
        let disk = SimDisk::new(call);
        let store = open(tiny(&disk))?;
        fill(&store, 0..35, 1, 20)?;
        disk.inject(Fault::once().in_path("/copy").after(call));
        let outcome = store.backup("/copy", |_, _| {});
        let options =
            EmbeddedOptions { mode: OpenMode::MustExist, ..tiny(&disk.after_power_loss()) };
        match EmbeddedStore::open("/copy", options) {
            Ok(copy) => assert_eq!(digest(&copy)?, digest(&store)?),
            Err(error) => assert!(outcome.is_err(), "{error}"),
        }
        store.close()?;
        if disk.failures() == 0 {
            assert!(call > 10);
            break;
        }
    }
    Ok(())
}

#[test]
fn a_backup_refuses_a_used_folder_and_a_damaged_source() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(tiny(&disk))?;
    fill(&store, 0..100, 1, 200)?;
    assert_fails!(store.backup(DIR, |_, _| {}), Error::InvalidArgument(_));
    let file = disk.files().into_iter().rfind(|file| file.to_string_lossy().ends_with(".rf"));
    disk.rot(file.expect("a table file"), Rot::ZeroBlock).map_err(Error::backend)?;
    for _ in 0..2 {
        assert_fails!(store.backup("/copy", |_, _| {}), Error::Corrupt { .. });
    }
    Ok(())
}
