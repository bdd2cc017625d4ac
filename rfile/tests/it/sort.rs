//! The sorting writer.

use std::fs;

use fastrand::Rng;
use stratal_rfile::{Error, KeyRef, Reader, ReaderOptions, Result, SortOptions, SortingWriter};

use crate::data::{Entry, NAMED_GROUPS, pick, random_key, random_options};

#[test]
fn any_input_becomes_one_sorted_file_for_each_tablet_with_entries() -> Result<()> {
    for seed in 0..25 {
        let random = &mut Rng::with_seed(seed);
        let dir = tempfile::tempdir().unwrap();
        let splits: Vec<_> =
            (0..pick(random, &[0, 1, 6])).map(|_| random_key(random).row).collect();
        let groups = NAMED_GROUPS
            .map(|(name, families)| (name.into(), families.iter().map(|&f| f.into()).collect()));
        let options = SortOptions {
            memory_bytes: pick(random, &[3000, 20_000, 1 << 30]),
            groups: groups.into(),
            splits: splits.clone(),
            writer: random_options(random),
            ..SortOptions::default()
        };
        let mut entries: Vec<Entry> = (0..pick(random, &[0, 1, 1500, 1500]))
            .map(|number: u32| (random_key(random), number.to_be_bytes().into()))
            .collect();
        let mut writer = SortingWriter::create(dir.path().join("out.rf"), options)?;
        entries.iter().try_for_each(|(key, value)| writer.append(key.as_ref(), value))?;
        let files = writer.finish()?;

        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let tablet = |entry: &Entry| splits.iter().filter(|split| **split < entry.0.row).count();
        let tablets: Vec<_> = entries.chunk_by(|a, b| tablet(a) == tablet(b)).collect();
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), tablets.len(), "seed {seed}");
        assert_eq!(files.len(), tablets.len(), "seed {seed}");
        for (file, expected) in files.iter().zip(tablets) {
            let reader = Reader::open(&file.path, &ReaderOptions::default())?;
            reader.verify()?;
            assert_eq!(reader.groups().len(), 3);
            let found = reader.scan().raw().start()?.into_iter().collect::<Result<Vec<_>>>()?;
            assert_eq!(found, expected, "seed {seed}");
        }
    }
    Ok(())
}

#[test]
fn what_cannot_be_written_is_refused_before_sorting() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let options = SortOptions { splits: vec!["m".into()], ..SortOptions::default() };
    let create = |name| SortingWriter::create(dir.path().join(name), options.clone());
    fs::write(dir.path().join("taken-00001.rf"), "").unwrap();
    assert!(matches!(create("taken.rf"), Err(Error::AlreadyExists { .. })));
    assert!(matches!(create("out.txt"), Err(Error::BadFileName { .. })));
    assert!(matches!(create("missing/out.rf"), Err(Error::Io { .. })));

    let mut writer = create("out.rf")?;
    let key = KeyRef::new("r", "f", "q");
    assert!(writer.append(key.with_visibility("A&"), b"").unwrap_err().is_refusal());
    assert!(writer.append(KeyRef::first_in_row(""), b"").unwrap_err().is_refusal());
    writer.append(key, b"")?;
    assert_eq!(writer.finish()?[0].entries, 1);
    Ok(())
}

#[test]
fn a_failure_takes_back_the_files_written_before_it() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let options = SortOptions { splits: vec!["m".into()], ..SortOptions::default() };
    let mut writer = SortingWriter::create(dir.path().join("out.rf"), options)?;
    ["a", "z"].into_iter().try_for_each(|row| writer.append(KeyRef::new(row, "f", "q"), b""))?;
    fs::write(dir.path().join("out-00001.rf"), "another's").unwrap();

    assert!(matches!(writer.finish(), Err(Error::AlreadyExists { .. })));
    assert!(!dir.path().join("out-00000.rf").exists());
    assert_eq!(fs::read(dir.path().join("out-00001.rf")).unwrap(), b"another's");
    Ok(())
}
