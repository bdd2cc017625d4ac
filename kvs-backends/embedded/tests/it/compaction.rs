//! What merges cost, and what they give back.

use stratal_kvs_api::{
    Cell, ExclusiveCommit, KeyValueService, KeyValueServiceExt, RangeRequest, Result, WriteBatch,
};
use stratal_kvs_embedded::EmbeddedStore;
use stratal_vfs::sim::SimDisk;

use crate::support::{fill, open, row, shuffled, small, table, tiny, versions};

fn retain(store: &EmbeddedStore) -> Result<Box<dyn ExclusiveCommit>> {
    let owner = store.claim_exclusive()?.expect("the store offers it");
    owner.create_retained_table(&table(), b"").map(|()| owner)
}

#[test]
fn settled_files_take_under_one_and_a_half_times_a_full_compaction() -> Result<()> {
    const ROWS: u32 = 1500;
    type Change = fn(&EmbeddedStore, u32) -> Result<()>;
    let changes: [(&str, Change); 6] = [
        ("overwrite", |store, count| fill(store, 0..count, 1, 200)),
        ("shrink", |store, count| fill(store, 0..count, 1, 1)),
        ("delete versions", |store, count| {
            let cells = (0..count).map(|number| (Cell::new(row(number), "c").expect("valid"), 1));
            store.delete(&table(), cells)
        }),
        ("delete rows", |store, count| store.delete_rows(&table(), (0..count).map(row))),
        ("delete a range", |store, count| {
            store.delete_range(&table(), &RangeRequest::forward("", row(count))?)
        }),
        ("expire", |store, count| {
            fill(store, 0..count, 2, 0)?;
            retain(store).map(|owner| owner.advance_horizon(3))
        }),
    ];
    for (name, change) in changes {
        for percent in [20, 40, 90] {
            let store = open(small(&SimDisk::new(0)))?;
            fill(&store, 0..ROWS, 1, 200)?;
            store.compact(&table(), false)?;
            change(&store, ROWS * percent / 100)?;
            store.settle()?;
            let settled = store.statistics()?.file_bytes();
            store.compact(&table(), false)?;
            let least = store.statistics()?.file_bytes();
            assert!(2 * settled < 3 * least, "{name} {percent}%: {settled} against {least}");
        }
    }
    Ok(())
}

#[test]
fn write_amplification_grows_logarithmically() -> Result<()> {
    let amplification = |rows| -> Result<f64> {
        let store = open(tiny(&SimDisk::new(0)))?;
        fill(&store, shuffled(rows), 1, 200)?;
        store.settle()?;
        let statistics = store.statistics()?;
        assert_eq!(statistics.flushes, u64::from(rows) / 10);
        Ok(statistics.merged_bytes as f64 / statistics.flushed_bytes as f64)
    };
    // Each rewrite of a byte makes its run at least three times as large, but for the last.
    for (rows, flushes) in [(300, 30_f64), (2700, 270.0)] {
        let found = amplification(rows)?;
        assert!(found <= flushes.log(3.0), "{found} rewrites over {flushes} flushes");
    }
    Ok(())
}

#[test]
fn rows_that_come_in_order_are_not_rewritten() -> Result<()> {
    let store = open(small(&SimDisk::new(0)))?;
    fill(&store, 0..3000, 1, 200)?;
    store.settle()?;
    let statistics = store.statistics()?;
    assert!(statistics.merges > 0 && statistics.merged_bytes < statistics.flushed_bytes / 20);
    assert_eq!(versions(&store)?.len(), 3000);
    Ok(())
}

#[test]
fn the_horizon_keeps_the_newest_version_below_it_and_frees_the_rest_once_it_moves() -> Result<()> {
    let store = open(small(&SimDisk::new(0)))?;
    let owner = retain(&store)?;
    (1..=9).try_for_each(|timestamp| fill(&store, [1], timestamp, 500))?;
    owner.advance_horizon(3);
    store.settle()?;
    assert_eq!(versions(&store)?, Vec::from_iter((2..=9).rev().map(|timestamp| (1, timestamp))));
    owner.advance_horizon(10);
    store.settle()?;
    assert_eq!(versions(&store)?, [(1, 9)]);
    Ok(())
}

#[test]
fn a_deletion_stays_while_any_layer_holds_an_older_version() -> Result<()> {
    // Each order of arrival, with enough flushes after it for runs to be merged without the oldest.
    for timestamps in [[1, 2], [2, 1]] {
        let store = open(small(&SimDisk::new(0)))?;
        let owner = retain(&store)?;
        fill(&store, 100..400, 1, 200)?;
        for timestamp in timestamps {
            fill(&store, [1], timestamp, if timestamp == 2 { 0 } else { 10 })?;
            store.compact(&table(), false)?;
        }
        owner.advance_horizon(5);
        for number in 10..30 {
            fill(&store, [number], 5, 10)?;
            fill(&store, [1], 5, 0)?;
            store.flush()?;
            assert_ne!(versions(&store)?.iter().find(|found| found.1 < 5), Some(&(1, 1)));
        }
        owner.advance_horizon(6);
        store.compact(&table(), false)?;
        assert_eq!(versions(&store)?[0], (10, 5));
    }
    Ok(())
}

#[test]
fn a_flush_keeps_a_deletion_whose_older_version_arrived_later() -> Result<()> {
    let store = open(small(&SimDisk::new(0)))?;
    let owner = retain(&store)?;
    fill(&store, [1], 2, 0)?;
    // A backup freezes the memtable, which nothing flushes yet.
    store.backup("/copy", |_, _| {})?;
    let mut batch = WriteBatch::new();
    batch.table(&table()).put_at(&row(1), b"c", 1, b"old")?;
    store.write(&batch)?;
    owner.advance_horizon(5);
    store.flush()?;
    assert_eq!(versions(&store)?, [(1, 2), (1, 1)]);
    Ok(())
}
