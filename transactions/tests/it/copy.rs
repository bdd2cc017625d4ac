use std::sync::Arc;

use stratal_transactions::kvs::MemoryStore;
use stratal_transactions::{Database, Error, Result};

use crate::shared;

fn source() -> Result<Database> {
    let db = Database::in_memory();
    let (plain, totals) = (db.table("a.plain")?, db.table_with_merges("totals")?);
    db.table("empty")?;
    for number in 0..100u32 {
        db.run(|tx| {
            tx.put(&plain, number.to_be_bytes(), vec![number as u8; number as usize * 1000])?;
            tx.add(&totals, "sum", number.into())
        })?;
    }
    Ok(db)
}

#[test]
fn one_snapshot_moves_between_the_protocols_and_back() -> Result<()> {
    let (first, second, third) = (source()?, shared(&MemoryStore::new())?, Database::in_memory());
    let totals = first.table_with_merges("totals")?;
    let copied = first.copy_to(&second, |_| first.run(|tx| tx.add(&totals, "sum", 1)).unwrap())?;
    assert_eq!((copied.keys_copied, copied.keys_verified), (101, 101));
    assert_eq!(second.copy_to(&third, |_| ())?, copied);

    let tx = third.begin_read()?;
    assert_eq!(third.table_names()?, ["a.plain", "empty", "totals"]);
    assert_eq!(tx.counter(&third.table_with_merges("totals")?, "sum")?, 4950);
    assert_eq!(tx.get(&third.table("a.plain")?, [0; 4])?, Some(Vec::new()));
    assert!(tx.start_timestamp() > 100);
    Ok(())
}

#[test]
fn a_target_with_a_table_is_refused() -> Result<()> {
    let target = Database::in_memory();
    target.table("other")?;
    assert!(matches!(source()?.copy_to(&target, |_| ()), Err(Error::InvalidArgument(_))));
    assert_eq!(target.table_names()?, ["other"]);
    Ok(())
}

#[test]
fn a_source_with_a_table_that_would_be_left_behind_is_refused() -> Result<()> {
    let source = source()?;
    source.backend().create_tables(&[(&"raw".parse()?, b"")])?;
    let message = source.copy_to(&Database::in_memory(), |_| ()).unwrap_err().to_string();
    assert!(message.contains("raw"), "{message}");
    Ok(())
}

#[test]
fn an_interrupted_copy_does_not_open() -> Result<()> {
    let (source, store) = (source()?, MemoryStore::new());
    let open = || Database::new(Arc::new(store.clone()));
    let target = open()?;
    let interrupted = source.copy_to(&target, |_| source.backend().close().unwrap());
    drop(target);
    assert!(interrupted.is_err() && matches!(open(), Err(Error::UnfinishedCopy)));
    Ok(())
}
