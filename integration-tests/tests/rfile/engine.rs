//! The embedded engine's tables are RFiles, so Accumulo must be able to read them.

use std::fs;
use std::ops::Bound;

use anyhow::Result;
use fastrand::Rng;
use stratal_kvs_api::{Cell, KeyValueServiceExt};
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore, ExportOptions};
use stratal_rfile::KeyRef;

use crate::oracle::{Oracle, Query, View, assert_same};

const ROWS: usize = 2000;

fn row(number: usize) -> String {
    format!("row {number:05}")
}

#[test]
fn accumulo_scans_and_seeks_a_table_file_and_an_export() -> Result<()> {
    let (dir, random) = (tempfile::tempdir()?, &mut Rng::with_seed(0));
    let (folder, export) = (dir.path().join("store"), dir.path().join("export.rf"));
    let store = EmbeddedStore::open(&folder, EmbeddedOptions::default())?;
    let table = "shop.orders".parse()?;
    store.create_table(&table, b"")?;
    for (column, timestamp) in [("state", 10), ("state", 20), ("total", 20)] {
        let cells = (0..ROWS).map(|number| Ok((Cell::new(row(number), column)?, row(!number))));
        store.put(&table, cells.collect::<Result<Vec<_>>>()?, timestamp)?;
    }
    store.flush()?;
    store.export(&table, &export, &ExportOptions::default())?;
    drop(store);

    let tables = fs::read_dir(folder.join("tables"))?.map(|entry| Ok(entry?.path()));
    let mut oracle = Oracle::start()?;
    for files in [tables.collect::<Result<_>>()?, vec![export]] {
        let view = View { files, labels: Some(Vec::new()), is_cached: true };
        oracle.open(&view)?;
        let mut compare = |query: Query| -> Result<usize> {
            let theirs = oracle.scan(&query)?;
            assert_same(&query.answer(&view)?, &theirs, &format!("{query:?} on {view:?}"));
            Ok(theirs.len())
        };
        assert_eq!(compare(Query::ALL)?, 3 * ROWS);
        for _ in 0..20 {
            let first = random.usize(..ROWS - 50);
            let [start, end] = [first, first + 50].map(|at| KeyRef::new(&row(at), "", "").to_key());
            let range = (Bound::Included(start), Bound::Excluded(end));
            assert_eq!(compare(Query { range, ..Query::ALL })?, 3 * 50);
        }
    }
    Ok(())
}
