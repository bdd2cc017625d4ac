//! The simulated disk does all the harm that its model allows, and no more.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use stratal_vfs::sim::{Effect, Fault, Operation, Quota, Rot, SimDisk};
use stratal_vfs::{AtomicFile, File, Vfs};

fn path() -> &'static Path {
    Path::new("file")
}

fn disk_with(content: &[u8]) -> io::Result<(SimDisk, Arc<dyn File>)> {
    let disk = SimDisk::new(7);
    let file = disk.create(path())?;
    file.write_all_at(content, 0)?;
    file.sync()?;
    disk.sync_dir(Path::new("."))?;
    Ok((disk, file))
}

fn outcomes<T: Ord>(disk: &SimDisk, look: impl Fn(SimDisk) -> T) -> BTreeSet<T> {
    (0..400).map(|_| look(disk.after_power_loss())).collect()
}

fn contents(disk: &SimDisk) -> BTreeSet<Vec<u8>> {
    outcomes(disk, |disk| disk.read(path()).unwrap())
}

#[test]
fn an_unsynced_sector_meets_every_fate_and_synced_bytes_none() -> io::Result<()> {
    let (disk, file) = disk_with(&[1; 512])?;
    file.write_all_at(&[2; 412], 100)?;
    file.write_all_at(&[1; 50], 0)?;
    let fates = outcomes(&disk, |disk| {
        let bytes = disk.read(path()).unwrap();
        assert_eq!(bytes[..100], [1; 100]);
        match &bytes[100..] {
            rest if rest == [2; 412] => "kept",
            rest if rest == [1; 412] => "lost",
            rest if rest == [0; 412] => "zeroed",
            rest if rest.iter().rev().is_sorted() => "cut",
            _ => "garbled",
        }
    });
    assert_eq!(fates, ["cut", "garbled", "kept", "lost", "zeroed"].into());
    Ok(())
}

#[test]
fn a_length_survives_apart_from_its_content() -> io::Result<()> {
    let (disk, file) = disk_with(b"ab")?;
    file.write_all_at(b"cd", 2)?;
    let found = contents(&disk.after_process_crash());
    for expected in [&b"ab"[..], b"abc", b"abcd", b"ab\0\0"] {
        assert!(found.contains(expected), "{expected:?}");
    }
    assert!(found.iter().all(|bytes| bytes.starts_with(b"ab")));
    assert_eq!(disk.after_process_crash().read(path())?, b"abcd");
    Ok(())
}

#[test]
fn each_unsynced_change_of_name_survives_or_not() -> io::Result<()> {
    let (disk, _) = disk_with(b"")?;
    disk.rename(path(), Path::new("moved"))?;
    disk.create(Path::new("new"))?.sync()?;
    let names = |disk: SimDisk| {
        disk.list(Path::new("/")).unwrap().join(" ".as_ref()).into_string().unwrap()
    };
    assert_eq!(
        outcomes(&disk, names),
        ["file", "file new", "moved", "moved new"].map(String::from).into()
    );

    disk.sync_dir(Path::new("."))?;
    disk.remove_file(Path::new("new"))?;
    assert_eq!(outcomes(&disk, names), ["moved", "moved new"].map(String::from).into());
    Ok(())
}

#[test]
fn a_failed_sync_loses_its_bytes_until_they_are_written_again() -> io::Result<()> {
    let (disk, file) = disk_with(b"old")?;
    file.write_all_at(b"new", 0)?;
    disk.inject(Fault::once().on(Operation::Sync));
    assert!(file.sync().is_err());
    file.sync()?;
    assert_eq!(disk.read(path())?, b"new");
    assert!(contents(&disk).contains(&b"old"[..]));

    file.write_all_at(b"new", 0)?;
    file.sync()?;
    assert_eq!(contents(&disk), [b"new".to_vec()].into());
    Ok(())
}

#[test]
fn a_fault_strikes_where_and_as_ordered() -> io::Result<()> {
    for (effect, sizes) in Effect::ALL.into_iter().zip([1..=1, 2..=1000, 1001..=1001]) {
        let (disk, file) = disk_with(b"")?;
        disk.inject(Fault::lasting().in_path("other"));
        disk.inject(Fault::lasting().on(Operation::Write).after(1).with_effect(effect));
        file.write_all_at(b"a", 0)?;
        assert!(file.write_all_at(&[1; 1000], 1).is_err());
        assert!(sizes.contains(&file.size()?), "{effect:?}");
        assert!(file.set_size(0).is_err());
        assert_eq!(disk.failures(), 2);
        disk.heal();
        file.set_size(0)?;
    }
    Ok(())
}

#[test]
fn a_quota_fills_the_disk_at_a_write_or_a_sync() -> io::Result<()> {
    let (disk, file) = disk_with(b"ab")?;
    disk.set_quota(Quota::AtWrite(3));
    assert_eq!(file.write_all_at(b"cd", 2).unwrap_err().kind(), ErrorKind::StorageFull);
    assert_eq!(disk.read(path())?, b"abc");

    disk.set_quota(Quota::AtSync(3));
    file.write_all_at(b"d", 3)?;
    assert_eq!(file.sync().unwrap_err().kind(), ErrorKind::StorageFull);
    Ok(())
}

#[test]
fn short_reads_still_add_up() -> io::Result<()> {
    let (disk, file) = disk_with(&[5; 4000])?;
    disk.shorten_reads();
    assert!(file.read_at(&mut [0; 4000], 0)? < 4000);
    assert_eq!(disk.read(path())?, [5; 4000]);
    Ok(())
}

#[test]
fn rot_changes_synced_files_for_good() -> io::Result<()> {
    let original: Vec<_> = (0..2000).map(|index| (index % 251) as u8).collect();
    for rot in Rot::ALL {
        let (disk, _) = disk_with(&original)?;
        assert!(disk.rot(path(), rot)?);
        let rotten = disk.read(path()).ok();
        assert_ne!(rotten.as_ref(), Some(&original), "{rot:?}");
        assert_eq!(outcomes(&disk, |disk| disk.read(path()).ok()), [rotten].into(), "{rot:?}");
    }
    Ok(())
}

#[test]
fn a_seed_repeats_its_outcomes() -> io::Result<()> {
    let run = || {
        let (disk, file) = disk_with(b"")?;
        file.write_all_at(&[9; 3000], 0)?;
        Ok::<_, io::Error>(contents(&disk))
    };
    assert_eq!(run()?, run()?);
    Ok(())
}

#[test]
fn folders_and_atomic_files_need_every_sync_that_they_make() -> io::Result<()> {
    let is_durable = |disk: &SimDisk| {
        // As left by a process that died before it could sync.
        disk.create_dir(Path::new("a"))?;
        let paths = ["a/replaced/file", "a/new/file"].map(Path::new);
        for (path, replace) in paths.into_iter().zip([true, false]) {
            disk.create_dir_all(path.parent().unwrap())?;
            let mut file = AtomicFile::create(&disk.shared(), path)?;
            file.write_all(b"content")?;
            if replace {
                file.commit()?;
            } else {
                file.commit_new()?;
            }
        }
        let intact = |disk: SimDisk| {
            paths.iter().all(|path| disk.read(path).is_ok_and(|bytes| bytes == b"content"))
        };
        Ok::<_, io::Error>(outcomes(disk, intact) == [true].into())
    };
    let disk = SimDisk::new(0);
    assert!(is_durable(&disk)?);
    assert_eq!(disk.sync_sites().len(), 6);
    for site in disk.sync_sites() {
        let disk = SimDisk::new(0);
        disk.skip_syncs_at(site);
        assert!(!is_durable(&disk)?, "nothing depends on {site}");
    }
    Ok(())
}
