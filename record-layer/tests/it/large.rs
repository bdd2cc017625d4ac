//! Inputs on which a step that is quadratic would not end.

use stratal_record_layer::Result;
use stratal_record_layer::prelude::*;

use crate::{Item, item};

fn indexed(index: Index) -> Result<RecordStore> {
    RecordStore::open(
        "memory:",
        Schema::builder().record::<Item>("id").index("Item", index).build()?,
    )
}

#[test]
fn a_record_with_many_entries_comes_once_in_both_directions() -> Result<()> {
    let store = indexed(Index::value("by_tag", Key::each("tags")))?;
    let tagged = |id| Item { tags: (0..20_000).map(|n| format!("t{n}")).collect(), ..item(id, "") };
    store.save_all(&[1, 2, 3, 4].map(tagged))?;
    for (reverse, expected) in [(false, [1, 3, 4]), (true, [4, 3, 1])] {
        let query = Query::from(field("tags").any().ge("t1").and(field("id").ne(2)));
        let found = store.list::<Item>(query.options(ScanOptions::default().reverse(reverse)))?;
        assert_eq!(Vec::from_iter(found.iter().map(|item| item.id)), expected);
    }
    Ok(())
}

#[test]
fn many_ties_of_a_rank_index_are_deleted_at_once() -> Result<()> {
    let store = indexed(Index::rank("by_name", "name"))?;
    store.save_all(&Vec::from_iter((0..10_000).map(|id| item(id, "same"))))?;
    assert_eq!(store.delete_by_query::<Item>(field("id").gt(0))?, 9_999);
    assert!(store.check()?.is_consistent());
    Ok(())
}
