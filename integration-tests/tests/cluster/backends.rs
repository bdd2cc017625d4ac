//! What the conformance suite leaves out: several clients, and the limits of real servers.

use std::collections::BTreeSet;

use anyhow::Result;
use rstest::rstest;
use stratal_integration_tests::servers::Server::{self, Cassandra, Postgres};
use stratal_kvs_api::*;

use crate::{new_table, open};

fn entries(
    store: &dyn KeyValueService,
    table: &TableRef,
    scan: Scan<'_>,
) -> Result<Vec<(Cell, Value)>> {
    let (mut cursor, mut all) = (store.scan(table, &scan)?, Vec::new());
    while let Some(entry) = cursor.next()? {
        all.push((Cell::new(entry.row, entry.column)?, Value::new(entry.value, entry.timestamp)));
    }
    Ok(all)
}

fn noise(random: &mut fastrand::Rng, length: usize) -> Vec<u8> {
    std::iter::repeat_with(|| random.u8(..)).take(length).collect()
}

/// Names that do not compress and differ only near their ends, with many versions, in small pages.
#[rstest]
fn scans_of_the_longest_names_equal_the_memory_store(
    #[values(Postgres, Cassandra)] server: Server,
) -> Result<()> {
    let ((store, table), model) = (new_table(server, "long_names")?, MemoryStore::new());
    let mut random = fastrand::Rng::with_seed(1);
    let stem = noise(&mut random, MAX_NAME_BYTES);
    let lengths = [1, 2, 1023, 1024, 1025, 1025, 1056, 1500, 1500];
    let mut names =
        lengths.map(|length| [&stem[..length - 1], &noise(&mut random, 1)].concat()).to_vec();
    names.extend([vec![0], stem[..1024].to_vec()]);
    let mut batch = WriteBatch::new();
    for _ in 0..600 {
        let [row, column] = [(); 2].map(|()| &names[random.usize(..names.len())]);
        let timestamp = random.i64(0..12);
        batch.table(&table).put_at(row, column, timestamp, &timestamp.to_be_bytes())?;
    }
    model.create_table(&table, b"")?;
    model.write(&batch).and(store.write(&batch))?;

    names.extend([vec![], vec![], vec![], vec![], vec![]]);
    for round in 0..150 {
        let [a, mut b, c, d] = [(); 4].map(|()| names[random.usize(..names.len())].clone());
        if round % 3 == 0 {
            b = [&a[..], &[0]].concat();
        }
        let scan = Scan::new(NameRange::new(&a, &b), random.i64(0..14))
            .columns(NameRange::new(&c, &d))
            .versions(if random.bool() { Versions::All } else { Versions::Newest })
            .reverse(random.bool())
            .batch_hint(Some(1));
        assert!(entries(&*store, &table, scan)? == entries(&model, &table, scan)?, "scan {round}");
        let reads = names.iter().map(|column| CellRead { row: &a, column, bound: scan.bound });
        assert!(store.get(&table, reads.clone())? == model.get(&table, reads)?, "get {round}");
    }
    Ok(())
}

#[rstest]
fn table_names_stay_text_and_never_collide(
    #[values(Postgres, Cassandra)] server: Server,
) -> Result<()> {
    let store = open(&server.url("tests"))?;
    let long = "x".repeat(MAX_TABLE_NAME_BYTES - 1);
    let names = [&format!("{long}1"), &format!("{long}2"), "a.b__c", "a__b.c", "é\"'; DROP --$$"];
    let tables = names.map(|name| name.parse::<TableRef>().unwrap());
    let cell = Cell::new("r", "c")?;
    for table in &tables {
        store.create_table(table, b"")?;
        store.put(table, [(&cell, table.as_str())], 1)?;
    }
    for table in &tables {
        assert_eq!(store.get_cell(table, cell.below(2))?, Some(Value::new(table.as_str(), 1)));
    }
    Ok(store.drop_tables(&tables.each_ref())?)
}

#[rstest]
fn a_client_follows_a_table_that_another_replaced(
    #[values(Postgres, Cassandra)] server: Server,
) -> Result<()> {
    let ((first, table), second) = (new_table(server, "replaced")?, open(&server.url("tests"))?);
    let cell = Cell::new("r", "c")?;
    first.put(&table, [(&cell, "old")], 5)?;
    second.drop_table(&table)?;
    second.create_table(&table, b"")?;
    first.put(&table, [(&cell, "new")], 1)?;
    assert_eq!(second.get_cell(&table, cell.below(LATEST))?, Some(Value::new("new", 1)));
    second.drop_table(&table)?;
    assert!(matches!(first.put(&table, [(&cell, "")], 2), Err(Error::TableNotFound(_))));
    Ok(())
}

#[rstest]
fn eight_clients_create_one_store_and_table(
    #[values(Postgres, Cassandra)] server: Server,
) -> Result<()> {
    let (url, table) = (server.new_url(), "contended".parse()?);
    std::thread::scope(|scope| {
        for client in 0..8 {
            let (url, table) = (&url, &table);
            scope.spawn(move || {
                let store = open(url).unwrap();
                store.create_table(table, b"").unwrap();
                store.put(table, [(Cell::new([client], "c").unwrap(), "")], 1).unwrap();
            });
        }
    });
    assert_eq!(open(&url)?.get_row_keys_in_range(&table, b"", b"", 99)?.len(), 8);
    Ok(())
}

#[rstest]
fn counters_give_each_number_once_and_only_rise(
    #[values(Postgres, Cassandra)] server: Server,
) -> Result<()> {
    let (_, table) = new_table(server, "counter")?;
    let highest = std::sync::atomic::AtomicI64::new(0);
    let client = || -> Result<Vec<i64>> {
        let (store, mut numbers) = (open(&server.url("tests"))?, Vec::new());
        for amount in 1..=40 {
            let before = highest.load(std::sync::atomic::Ordering::SeqCst);
            let last = store.increase_counter(&table, b"clock", amount, 0)?;
            assert!(last - amount >= before, "{amount} numbers up to {last} came after {before}");
            highest.fetch_max(last, std::sync::atomic::Ordering::SeqCst);
            numbers.extend(last - amount + 1..=last);
        }
        Ok(numbers)
    };
    let clients = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(client)).map(|c| c.join().unwrap())
    });
    let numbers: BTreeSet<_> =
        clients.into_iter().collect::<Result<Vec<_>>>()?.concat().into_iter().collect();
    assert_eq!(numbers.len(), 4 * (1..=40).sum::<usize>());
    Ok(())
}

#[rstest]
fn a_row_is_readable_after_200_000_of_its_versions_are_swept(
    #[values(Postgres, Cassandra)] server: Server,
) -> Result<()> {
    const NEWEST: i64 = 200_001;
    let (store, table) = new_table(server, "swept")?;
    let cell = Cell::new("r", "c")?;
    store.put_with_timestamps(&table, (1..=NEWEST).map(|at| (&cell, Value::new("v", at))))?;
    let newest = [(cell.clone(), Value::new("v", NEWEST))];
    for reverse in [false, true] {
        assert_eq!(
            entries(&*store, &table, Scan::new(NameRange::ALL, LATEST).reverse(reverse))?,
            newest
        );
    }
    let candidates = store.get_candidate_cells_for_sweeping(&table, SweepRequest::below(NEWEST))?;
    let old = candidates.collect::<Result<Vec<_>, _>>()?.concat().remove(0).timestamps;
    assert_eq!(old.len(), 200_000);
    store.delete(&table, old.into_iter().map(|at| (&cell, at)))?;

    assert_eq!(store.get_cell(&table, cell.below(NEWEST))?, None);
    for reverse in [false, true] {
        let scan = Scan::new(NameRange::ALL, LATEST).reverse(reverse).versions(Versions::All);
        assert_eq!(entries(&*store, &table, scan)?, newest);
    }
    Ok(store.drop_table(&table)?)
}

#[rstest]
fn wide_deletes_reach_atomic_cells_and_spare_later_puts(
    #[values(Postgres, Cassandra)] server: Server,
) -> Result<()> {
    let (store, table) = new_table(server, "wide_deletes")?;
    let (atomic, versioned) = (Cell::new("a", "c")?, Cell::new("v", "c")?);
    store.check_and_set(&table, &atomic, None, b"old")?;
    store.delete_rows(&table, ["a"])?;
    store.check_and_set(&table, &atomic, None, b"new")?;

    store.put(&table, [(&versioned, "old")], 1)?;
    let all =
        TimestampRangeDelete { timestamp: LATEST, end_inclusive: true, delete_sentinels: true };
    store.delete_all_timestamps(&table, [(&versioned, all)])?;
    store.put(&table, [(&versioned, "new")], 2)?;
    store.add_garbage_collection_sentinel_values(&table, [&versioned])?;
    assert_eq!(store.get_all_timestamps(&table, [&versioned], LATEST)?[&versioned], [-1, 2].into());
    Ok(())
}

#[test]
fn cassandra_takes_values_up_to_its_limit_and_refuses_more_before_writing() -> Result<()> {
    let (store, table) = new_table(Cassandra, "large_values")?;
    let (small, large) = (Cell::new("r", "small")?, Cell::new("r", "large")?);
    let value = noise(&mut fastrand::Rng::with_seed(1), stratal_kvs_cassandra::MAX_VALUE_BYTES + 1);
    let refused = store.put(&table, [(&small, &value[..1]), (&large, &value[..])], 1);
    assert!(matches!(refused, Err(Error::InvalidArgument(_))));
    store.put(&table, [(&large, &value[1..])], 1)?;
    let stored = entries(&*store, &table, Scan::new(NameRange::ALL, LATEST))?;
    assert!(stored == [(large, Value::new(&value[1..], 1))]);
    Ok(store.drop_table(&table)?)
}

#[rstest]
fn a_store_opens_works_and_closes_inside_a_runtime(
    #[values(Postgres, Cassandra)] server: Server,
) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
        let ((store, table), cell) = (new_table(server, "asynchronous")?, Cell::new("r", "c")?);
        // More calls than a task's budget allows without yielding.
        for timestamp in 0..200 {
            store.put(&table, [(&cell, "v")], timestamp)?;
        }
        assert_eq!(store.get_async(&table, &[cell.below(7)]).await?[&cell], Value::new("v", 6));
        store.close()?;
        assert!(matches!(store.get_async(&table, &[cell.below(7)]).await, Err(Error::Closed)));
        Ok(())
    })
}
