//! Files that change or vanish at rest.

use stratal_kvs_api::{CellRead, Error, KeyValueService, KeyValueServiceExt, LATEST, Result};
use stratal_kvs_embedded::EmbeddedStore;
use stratal_vfs::sim::{Rot, SimDisk};
use stratal_vfs::{DirLock, Vfs};

use crate::support::{DIR, assert_fails, digest, fill, open, read_only, row, table, tiny};

/// Every point read and a full scan.
fn read_all(store: &EmbeddedStore) -> Result<(Vec<Option<i64>>, u64)> {
    let get = |number| {
        store.get_cell(&table(), CellRead { row: &row(number), column: b"c", bound: LATEST })
    };
    let newest = (0..60).map(|number| Ok(get(number)?.map(|value| value.timestamp)));
    Ok((newest.collect::<Result<_>>()?, digest(store)?))
}

#[test]
fn rot_gives_the_right_answer_or_an_error_that_names_the_file() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(tiny(&disk))?;
    fill(&store, 0..60, 1, 30)?;
    store.delete_rows(&table(), [row(7)])?;
    fill(&store, 20..25, 2, 30)?;
    let expected = read_all(&store)?;
    store.close()?;

    let mut files = disk.files();
    files.retain(|file| !file.ends_with(DirLock::FILE_NAME));
    let mut noticed = 0;
    for (file, rot) in
        files.iter().flat_map(|file| Rot::ALL.repeat(6).into_iter().map(move |rot| (file, rot)))
    {
        let disk = disk.after_power_loss();
        if !disk.rot(file, rot).map_err(Error::backend)? {
            continue;
        }
        for options in [read_only(&disk), tiny(&disk)] {
            let opened = EmbeddedStore::open(DIR, options);
            let read = opened.as_ref().map_err(Error::clone).and_then(read_all);
            let verified = opened.and_then(|store| store.verify(|_, _| {}));
            assert!(read.is_ok() || verified.is_err(), "verify misses {rot:?} in {file:?}");
            match read {
                Ok(found) => assert_eq!(found, expected, "{rot:?} in {file:?}"),
                Err(Error::Corrupt { file: named, .. }) if named.ends_with(file) => noticed += 1,
                Err(error) => panic!("{rot:?} in {file:?}: {error:?}"),
            }
        }
    }
    assert!(noticed > 300, "only {noticed}");
    Ok(())
}

#[test]
fn verify_notices_damage_behind_the_cache_and_in_the_log() -> Result<()> {
    for part in [".rf", "store.manifest", "wal/"] {
        let disk = SimDisk::new(0);
        let store = open(tiny(&disk))?;
        fill(&store, 0..60, 1, 30)?;
        store.flush()?;
        for number in 0..3 {
            store.delete_rows(&table(), [row(number)])?;
        }
        read_all(&store)?;
        let mut progress = (0, 1);
        let verified = store.verify(|done, total| progress = (done, total))?;
        assert_eq!((verified.versions, verified.logged_batches), (60, 3));
        assert_eq!(progress, (verified.bytes, verified.bytes));

        for file in disk.files().iter().filter(|file| file.to_string_lossy().contains(part)) {
            disk.rot(file, Rot::Remove).map_err(Error::backend)?;
        }
        assert_fails!(store.verify(|_, _| {}), Error::Corrupt { .. });
    }
    Ok(())
}

#[test]
fn a_manifest_of_another_version_is_refused_by_number() -> Result<()> {
    let disk = SimDisk::new(0);
    open(tiny(&disk))?.close()?;
    let body = [&b"StratalK"[..], &2_u64.to_le_bytes()].concat();
    let file = disk.open_writable("/db/store.manifest".as_ref()).map_err(Error::backend)?;
    file.set_size(0).map_err(Error::backend)?;
    file.write_all_at(&[&body[..], &crc32fast::hash(&body).to_le_bytes()].concat(), 0)
        .map_err(Error::backend)?;
    assert_fails!(open(tiny(&disk)), error if error.to_string().contains("format version 2"));
    Ok(())
}
