//! What the conformance suite leaves out.

mod copy;
#[cfg(feature = "embedded")]
mod folder;
mod retry;

use std::sync::Arc;

use stratal_transactions::kvs::{MemoryStore, TableRouter};
use stratal_transactions::{Database, DatabaseOptions, Error, Isolation, conformance};

/// A router offers no exclusive commits.
fn shared(store: &MemoryStore) -> stratal_transactions::Result<Database> {
    Database::new(Arc::new(TableRouter::new(Arc::new(store.clone()))))
}

#[test]
fn the_suite_passes_in_memory() {
    conformance::run(&Database::in_memory());
}

#[test]
fn reads_are_right_while_the_cache_overflows() -> stratal_transactions::Result<()> {
    let options = DatabaseOptions { cache_bytes: 1 << 20, ..DatabaseOptions::default() };
    let db = Database::with_options(Arc::new(MemoryStore::new()), options)?;
    let (table, keys) = (db.table("t")?, Vec::from_iter((0..30_000u32).map(u32::to_be_bytes)));
    db.run(|tx| keys.iter().try_for_each(|key| tx.put(&table, key, key.repeat(8))))?;
    let (tx, mut found) = (db.begin_read()?, 0);
    for keys in keys.chunks(100).flat_map(|keys| [keys; 2]) {
        tx.reader(Isolation::Snapshot).get_many(
            &table,
            keys.iter().map(|key| &key[..]),
            |at, value| {
                found += usize::from(value == keys[at].repeat(8));
            },
        )?;
    }
    assert_eq!(found, 2 * keys.len());
    Ok(())
}

#[test]
fn a_store_refuses_the_other_protocol_and_a_second_owner() {
    let (exclusive, other) = (MemoryStore::new(), MemoryStore::new());
    let _open = (Database::new(Arc::new(exclusive.clone())).unwrap(), shared(&other).unwrap());
    assert!(matches!(shared(&exclusive), Err(Error::Unsupported(_))));
    assert!(matches!(Database::new(Arc::new(other)), Err(Error::Unsupported(_))));
    assert!(matches!(Database::new(Arc::new(exclusive)), Err(Error::Storage(_))));
}

#[test]
fn a_table_belongs_to_one_database_and_has_one_kind() {
    let (db, other) = (Database::in_memory(), Database::in_memory());
    let table = db.table("t").unwrap();
    assert!(matches!(other.read(|tx| tx.get(&table, "k")), Err(Error::InvalidArgument(_))));
    assert!(matches!(db.table_with_merges("t"), Err(Error::InvalidArgument(_))));
    assert!(matches!(db.table("_transactions"), Err(Error::InvalidArgument(_))));
}

#[test]
fn an_unknown_url_is_refused_without_its_password() {
    let message = Database::open("mysql://me:secret@localhost/db").unwrap_err().to_string();
    assert!(message.contains("mysql") && !message.contains("secret"), "{message}");
}
