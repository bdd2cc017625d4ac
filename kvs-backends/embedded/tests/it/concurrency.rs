//! Readers, backups and other processes beside a writer.

use std::thread;

use stratal_kvs_api::{KeyValueService, KeyValueServiceExt, NameRange, Result, WriteBatch};
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore};
use stratal_vfs::sim::SimDisk;

use crate::support::{DIR, fill, open, read_only, row, table, tiny, versions};

const ROWS: u32 = 10;

/// Runs `look` again and again while each of many batches replaces all rows with a newer version.
fn beside_a_writer(look: impl Fn(&EmbeddedStore, &SimDisk, usize) -> Result<()>) -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(EmbeddedOptions { background_threads: 3, ..tiny(&disk) })?;
    fill(&store, 0..ROWS, 0, 10)?;
    thread::scope(|scope| {
        let writer = scope.spawn(|| -> Result<()> {
            for timestamp in 1..600 {
                let mut batch = WriteBatch::new();
                let mut cells = batch.table(&table());
                cells.delete_rows(NameRange::ALL)?;
                (0..ROWS)
                    .try_for_each(|number| cells.put_at(&row(number), b"c", timestamp, b"v"))?;
                store.write(&batch)?;
            }
            Ok(())
        });
        for round in (0..).take_while(|&round| round == 0 || !writer.is_finished()) {
            look(&store, &disk, round)?;
        }
        writer.join().expect("the writer does not panic")
    })
}

fn assert_whole_batch(store: &EmbeddedStore) -> Result<()> {
    let found = versions(store)?;
    assert_eq!(found, Vec::from_iter((0..ROWS).map(|number| (number, found[0].1))));
    Ok(())
}

#[test]
fn a_read_only_opening_is_consistent_or_retryable() -> Result<()> {
    beside_a_writer(|_, disk, _| match EmbeddedStore::open(DIR, read_only(disk)) {
        Ok(store) => assert_whole_batch(&store).and_then(|()| store.verify(|_, _| {}).map(drop)),
        Err(error) if error.is_retryable() => Ok(()),
        Err(error) => Err(error),
    })
}

#[test]
fn a_backup_is_consistent() -> Result<()> {
    beside_a_writer(|store, disk, round| {
        let dir = format!("/backup-{round}");
        store.backup(&dir, |_, _| {})?;
        assert_whole_batch(&EmbeddedStore::open(dir, read_only(disk))?)
    })
}

#[test]
fn a_kill_with_flushes_queued_recovers_and_takes_writes() -> Result<()> {
    beside_a_writer(|_, disk, _| {
        let store = open(tiny(&disk.after_process_crash()))?;
        assert_whole_batch(&store)?;
        fill(&store, 100..200, 1, 10)
    })
}

#[test]
fn point_reads_never_miss_a_cell_or_go_back_in_time() -> Result<()> {
    let (cell, last) = (stratal_kvs_api::Cell::new(row(3), "c")?, std::cell::Cell::new(0));
    beside_a_writer(|store, _, _| {
        let found = store.get_cell(&table(), cell.below(i64::MAX))?.expect("it is never absent");
        assert!(last.replace(found.timestamp) <= found.timestamp);
        Ok(())
    })
}

#[test]
fn closing_ends_writers_and_keeps_what_they_were_promised() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(EmbeddedOptions { background_threads: 2, ..tiny(&disk) })?;
    let written = thread::scope(|scope| {
        let writer = scope
            .spawn(|| (0..).take_while(|&number| fill(&store, [number], 1, 500).is_ok()).count());
        while store.statistics()?.flushes < 20 {
            thread::yield_now();
        }
        store.close().map(|()| writer.join().expect("the writer does not panic"))
    })?;
    assert_eq!(versions(&open(tiny(&disk.after_power_loss()))?)?.len(), written);
    Ok(())
}
