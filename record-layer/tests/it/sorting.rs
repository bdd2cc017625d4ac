use rstest::rstest;
use stratal_record_layer::Result;
use stratal_record_layer::prelude::*;

use crate::{Item, item, items};

#[rstest]
fn a_sort_gives_one_order_in_any_memory(
    #[values(1, 4000, usize::MAX)] memory_bytes: usize,
    #[values(7, 5000)] limit: usize,
) -> Result<()> {
    let (store, mut random) = (items(), fastrand::Rng::with_seed(1));
    let names = ["", "a", "a\0", "a\0b", "ab", "é"];
    let mut all: Vec<_> =
        (0..1500).map(|id| item(id, names[random.usize(..names.len())])).collect();
    store.save_all(&all)?;
    all.sort_by(|a, b| b.name.cmp(&a.name).then(a.id.cmp(&b.id)));

    let query = Query::new().order_by_desc("name").order_by("id").sort_memory_bytes(memory_bytes);
    let found: Vec<Item> = store.list(query.skip(3).limit(limit))?;
    assert!(found.iter().eq(all.iter().skip(3).take(limit)));
    Ok(())
}

#[test]
fn zeros_are_equal_and_nan_sorts_last() -> Result<()> {
    let prices = [None, Some(f64::NEG_INFINITY), Some(0.0), Some(-0.0), Some(1.0), Some(-f64::NAN)];
    let schema = || Schema::builder().record::<Item>("id");
    for schema in [schema(), schema().index("Item", Index::value("by_price", "price"))] {
        let store = RecordStore::open("memory:", schema.build()?)?;
        store.save_all(&Vec::from_iter(
            (0..).zip(prices).map(|(id, price)| Item { price, ..item(id, "") }),
        ))?;
        let ids = |query: Query| {
            store.list::<Item>(query).map(|all| Vec::from_iter(all.iter().map(|i| i.id)))
        };
        assert_eq!(ids(Query::new().order_by("price"))?, [0, 1, 2, 3, 4, 5]);
        assert_eq!(ids(field("price").eq(0).into())?, [2, 3]);
    }
    Ok(())
}
