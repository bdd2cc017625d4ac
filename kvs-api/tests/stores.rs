//! The stores and wrappers of this crate, under the conformance suite and beyond it.

use std::sync::Arc;

use stratal_kvs_api::conformance::Fixture;
use stratal_kvs_api::*;

fn memory() -> Arc<dyn KeyValueService> {
    Arc::new(MemoryStore::new())
}

mod memory_store {
    use super::*;
    conformance_tests!(Fixture::volatile(MemoryStore::new()));
}

mod traced_router {
    use super::*;

    fn split() -> Result<Traced> {
        let router = TableRouter::new(memory())
            .route_table("random_histories_equal_the_memory_store.second".parse()?, memory())
            .route_table("multi_put_reaches_every_table.other".parse()?, memory())
            .route_namespace("", memory());
        Ok(Traced::new(Arc::new(router)))
    }

    conformance_tests!(Fixture::volatile(split()?));
}

#[test]
fn wrappers_show_their_direct_delegates_and_combine_their_status() -> Result<()> {
    let (main, side) = (memory(), memory());
    let router = TableRouter::new(main.clone())
        .route_namespace("a", side.clone())
        .route_namespace("b", side.clone());
    assert_eq!(router.get_delegates().len(), 2);
    assert!(router.claim_exclusive()?.is_none());
    let traced = Traced::new(Arc::new(router));
    assert_eq!(traced.get_delegates().len(), 1);
    assert!(main.get_delegates().is_empty());

    side.close()?;
    assert!(main.is_valid() && !traced.is_valid());
    traced.close()?;
    assert!(matches!(main.tables(), Err(Error::Closed)));
    Ok(())
}

#[test]
fn calls_and_their_items_are_counted() -> Result<()> {
    let (store, table) = (Traced::new(memory()), "t".parse()?);
    let cells = [Cell::new("a", "c")?, Cell::new("b", "c")?];
    store.create_table(&table, b"")?;
    store.put(&table, cells.iter().map(|cell| (cell, "v")), 1)?;
    store.claim_exclusive()?.expect("passed through").append(&WriteBatch::new())?.wait()?;
    let counts = store.counts();
    assert_eq!((counts["write"].calls, counts["write"].items, counts["append"].calls), (1, 2, 1));
    Ok(())
}

#[test]
fn the_memory_store_forgets_what_the_horizon_has_passed() -> Result<()> {
    let (store, table, cell) = (MemoryStore::new(), "t".parse()?, Cell::new("r", "c")?);
    let exclusive = store.claim_exclusive()?.expect("offered");
    exclusive.create_retained_table(&table, b"")?;
    for timestamp in 1..=100 {
        exclusive.advance_horizon(timestamp);
        store.put(&table, [(&cell, "v")], timestamp)?;
    }
    assert_eq!(store.get_all_timestamps(&table, [&cell], LATEST)?[&cell], [99, 100].into());
    Ok(())
}
