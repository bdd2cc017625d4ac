use stratal_transactions::kvs::{self, LATEST, NameRange, Scan, Versions};
use stratal_transactions::{Access, Database, Error, Result, conformance};

#[test]
fn the_suite_passes_in_a_folder() {
    conformance::run(&Database::open(tempfile::tempdir().unwrap().path()).unwrap());
}

#[test]
fn timestamps_rise_across_restarts_even_when_all_data_is_gone() -> Result<()> {
    let (folder, mut last) = (tempfile::tempdir().unwrap(), 0);
    for _ in 0..3 {
        let db = Database::open(&folder)?;
        let table = db.table("t")?;
        for is_put in [true, false] {
            let tx = db.begin()?;
            if is_put { tx.put(&table, "k", "") } else { tx.delete(&table, "k") }?;
            let commit = tx.commit()?;
            assert!(std::mem::replace(&mut last, commit) < commit);
        }
        db.backend().compact(&"t".parse()?, true)?;
    }
    Ok(())
}

#[test]
fn old_versions_go_once_their_last_reader_has() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let db = Database::open(&folder)?;
    let (table, name) = (db.table("t")?, "t".parse()?);
    let versions = || {
        db.backend().compact(&name, true)?;
        let scan = Scan::new(NameRange::ALL, LATEST).versions(Versions::All);
        let mut cursor = db.backend().scan(&name, &scan)?;
        Result::<_>::Ok(std::iter::from_fn(|| cursor.advance().unwrap().then_some(())).count())
    };
    let put = |round: u8| {
        db.run(|tx| ["kept", "gone"].iter().try_for_each(|key| tx.put(&table, key, [round])))
    };
    (0..20).try_for_each(put)?;
    let reader = db.begin_read()?;
    put(20)?;
    db.run(|tx| tx.delete(&table, "gone"))?;

    assert_eq!(versions()?, 5);
    assert_eq!(reader.get(&table, "gone")?, Some(vec![19]));
    drop(reader);
    assert_eq!(versions()?, 1);
    Ok(())
}

#[test]
fn a_reader_opens_beside_the_owner_and_creates_nothing() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    for access in [Access::ReadOnly, Access::Existing] {
        let missing = Database::open_with(&path, access);
        assert!(
            matches!(missing, Err(Error::Storage(kvs::Error::StoreNotFound(_)))) && !path.exists()
        );
    }
    let owner = Database::open(&path)?;
    let table = owner.table("t")?;
    owner.run(|tx| tx.put(&table, "k", "v"))?;

    let reader = Database::open_with(&path, Access::ReadOnly)?;
    let table = reader.table("t")?;
    assert_eq!(reader.begin()?.get(&table, "k")?, Some(b"v".into()));
    assert!(matches!(reader.run(|tx| tx.delete(&table, "k")), Err(Error::ReadOnly)));
    Ok(())
}
