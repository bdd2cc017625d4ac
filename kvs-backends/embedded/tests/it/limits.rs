//! What stays bounded: memory, open files, the log and the disk.

use stratal_kvs_api::{KeyValueService, KeyValueServiceExt, Result, TableRef, WriteBatch};
use stratal_kvs_embedded::{EmbeddedOptions, Statistics};
use stratal_vfs::sim::SimDisk;

use crate::support::{everything, fill, open, shuffled, small, table, tiny, versions};

fn memory(statistics: &Statistics) -> u64 {
    statistics.memtable_bytes + statistics.index_bytes + statistics.cache_bytes
}

#[test]
fn writing_and_scanning_ten_times_the_budget_stays_within_it() -> Result<()> {
    let options =
        EmbeddedOptions { background_threads: 2, max_open_files: 5, ..small(&SimDisk::new(0)) };
    let budget = options.memory_budget_bytes as u64;
    let store = open(options)?;
    for rows in shuffled(3000).chunks(500) {
        for rows in rows.chunks(10) {
            fill(&store, rows.iter().copied(), 1, 1000)?;
            assert!(store.statistics()?.memtable_bytes < budget / 2);
        }
        store.settle()?;
        versions(&store)?;
        let statistics = store.statistics()?;
        assert!(memory(&statistics) <= budget && statistics.open_files <= 5, "{statistics:?}");
        assert!(statistics.cache_bytes > budget / 2, "{statistics:?}");
    }
    assert!(store.statistics()?.file_bytes() > 10 * budget);
    Ok(())
}

#[test]
fn an_idle_table_beside_a_busy_one_does_not_hold_the_log() -> Result<()> {
    let (disk, idle) = (SimDisk::new(0), "idle".parse()?);
    let store = open(tiny(&disk))?;
    store.create_table(&idle, b"")?;
    let mut batch = WriteBatch::new();
    batch.table(&idle).put(b"r", b"c", b"once")?;
    store.write(&batch)?;
    for _ in 0..500 {
        fill(&store, 0..10, 1, 100)?;
        assert!(disk.used_bytes() < 50_000, "{} bytes", disk.used_bytes());
    }
    Ok(())
}

#[test]
fn thousands_of_dropped_and_truncated_tables_give_their_space_back() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(small(&disk))?;
    for round in 0..20 {
        let names = (0..100).map(|number| TableRef::new("", &format!("t{round}-{number}")));
        let names = names.collect::<Result<Vec<_>>>()?;
        store.create_tables(&Vec::from_iter(names.iter().map(|name| (name, &b""[..]))))?;
        let mut batch = WriteBatch::new();
        names.iter().try_for_each(|name| batch.table(name).put(b"r", b"c", b"value"))?;
        store.write(&batch)?;
        fill(&store, 0..10, 1, 10)?;
        store.flush()?;
        assert_eq!(store.statistics()?.tables.values().map(|held| held.files).sum::<usize>(), 101);
        store.drop_tables(&Vec::from_iter(&names))?;
        store.truncate_table(&table())?;
        assert!(disk.files().iter().all(|file| !file.to_string_lossy().ends_with(".rf")));
    }
    store.close()?;
    assert!(disk.used_bytes() < 1000, "{} bytes", disk.used_bytes());
    Ok(())
}

#[test]
fn a_cursor_keeps_its_files_until_it_is_dropped() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(EmbeddedOptions { max_open_files: 1, ..tiny(&disk) })?;
    fill(&store, 0..200, 1, 50)?;
    let mut cursor = store.scan(&table(), &everything())?;
    store.drop_table(&table())?;
    for _ in 0..200 {
        assert!(cursor.advance()?);
    }
    drop(cursor);
    assert!(disk.files().iter().all(|file| !file.to_string_lossy().ends_with(".rf")));
    Ok(())
}
