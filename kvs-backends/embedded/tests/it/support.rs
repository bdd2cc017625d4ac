//! Stores on the simulated disk.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use stratal_kvs_api::{
    KeyValueService, KeyValueServiceExt, LATEST, NameRange, Result, Scan, TableRef, Timestamp,
    Versions, WriteBatch,
};
use stratal_kvs_embedded::{Codec, EmbeddedOptions, EmbeddedStore, OpenMode};
use stratal_vfs::sim::SimDisk;

pub(crate) const DIR: &str = "/db";

/// Options under which a few writes cause flushes and merges, in the same order for the same seed.
pub(crate) fn tiny(disk: &SimDisk) -> EmbeddedOptions {
    EmbeddedOptions {
        memory_budget_bytes: 16 << 10,
        background_threads: 0,
        block_size_bytes: 256,
        file_size_bytes: 1 << 10,
        vfs: disk.shared(),
        ..EmbeddedOptions::default()
    }
}

pub(crate) fn random_options(random: &mut Rng, disk: &SimDisk) -> EmbeddedOptions {
    EmbeddedOptions {
        memory_budget_bytes: [4 << 10, 16 << 10, 128 << 10, 8 << 20][random.usize(..4)],
        max_open_files: [1, 3, 512][random.usize(..3)],
        codec: [Codec::None, Codec::Lz4, Codec::Snappy][random.usize(..3)],
        block_size_bytes: [1, 100, 4096][random.usize(..3)],
        file_size_bytes: [200, 2000, 1 << 20][random.usize(..3)],
        ..tiny(disk)
    }
}

pub(crate) fn read_only(disk: &SimDisk) -> EmbeddedOptions {
    EmbeddedOptions { mode: OpenMode::ReadOnly, ..tiny(disk) }
}

/// Options for tests that weigh files: these hold far more data than framing.
pub(crate) fn small(disk: &SimDisk) -> EmbeddedOptions {
    EmbeddedOptions {
        memory_budget_bytes: 256 << 10,
        block_size_bytes: 2 << 10,
        file_size_bytes: 64 << 10,
        ..tiny(disk)
    }
}

pub(crate) fn table() -> TableRef {
    "main".parse().expect("a valid name")
}

/// Opens the store, and makes sure that it has [`table`].
pub(crate) fn open(options: EmbeddedOptions) -> Result<EmbeddedStore> {
    let store = EmbeddedStore::open(DIR, options)?;
    store.create_table(&table(), b"")?;
    Ok(store)
}

pub(crate) fn row(number: u32) -> [u8; 4] {
    number.to_be_bytes()
}

/// Every number below `count`, in no order.
pub(crate) fn shuffled(count: u32) -> Vec<u32> {
    let mut numbers: Vec<_> = (0..count).collect();
    Rng::with_seed(0).shuffle(&mut numbers);
    numbers
}

/// Puts `value_bytes` incompressible bytes into each row of [`table`], in unsynced batches.
pub(crate) fn fill(
    store: &EmbeddedStore,
    rows: impl IntoIterator<Item = u32>,
    timestamp: Timestamp,
    value_bytes: usize,
) -> Result<()> {
    let mut value = vec![0; value_bytes];
    for numbers in Vec::from_iter(rows).chunks(10) {
        let mut batch = WriteBatch::new();
        for &number in numbers {
            Rng::with_seed(u64::from(number) << 32 | timestamp as u64).fill(&mut value);
            batch.table(&table()).put_at(&row(number), b"c", timestamp, &value)?;
        }
        let _unsynced = store.append(&batch)?;
    }
    Ok(())
}

/// The row and timestamp of every version in [`table`].
pub(crate) fn versions(store: &EmbeddedStore) -> Result<Vec<(u32, Timestamp)>> {
    let (mut cursor, mut found) = (store.scan(&table(), &everything())?, Vec::new());
    while let Some(entry) = cursor.next()? {
        found.push((u32::from_be_bytes(entry.row.try_into().expect("a number")), entry.timestamp));
    }
    Ok(found)
}

pub(crate) fn everything() -> Scan<'static> {
    Scan::new(NameRange::ALL, LATEST).versions(Versions::All)
}

/// A hash of every table and version: stores are equal if these are.
pub(crate) fn digest(store: &dyn KeyValueService) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    for (name, metadata) in store.tables()? {
        (&name, metadata).hash(&mut hasher);
        let mut cursor = store.scan(&name, &everything())?;
        while let Some(entry) = cursor.next()? {
            (entry.row, entry.column, entry.timestamp, entry.value).hash(&mut hasher);
        }
    }
    Ok(hasher.finish())
}

macro_rules! assert_fails {
    ($result:expr, $error:pat $(if $guard:expr)?) => {
        match $result {
            Err($error) $(if $guard)? => {}
            other => panic!("expected {}, got {:?}", stringify!($error), other.map(drop)),
        }
    };
}
pub(crate) use assert_fails;
