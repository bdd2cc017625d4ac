//! Edits a real store's manifest and mends its checksum. Opening and reading must not panic or hang.
//!
//! The input is a list of four-byte edits: a position, a kind and a byte.

#![no_main]

use std::error::Error;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use stratal_kvs_api::{Cell, KeyValueService, KeyValueServiceExt, LATEST, NameRange, Scan};
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore, OpenMode};
use stratal_vfs::Vfs;
use stratal_vfs::sim::SimDisk;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const MANIFEST: &str = "/db/store.manifest";

static DISK: LazyLock<SimDisk> = LazyLock::new(|| sound_store().expect("a healthy disk"));

fn open(disk: &SimDisk, mode: OpenMode) -> Result<EmbeddedStore> {
    let (vfs, background_threads, file_size_bytes, block_size_bytes) = (disk.shared(), 0, 1, 1);
    let options = EmbeddedOptions {
        mode,
        vfs,
        background_threads,
        file_size_bytes,
        block_size_bytes,
        ..<_>::default()
    };
    Ok(EmbeddedStore::open("/db", options)?)
}

/// Two runs, with several files, a marker and a tombstone.
fn sound_store() -> Result<SimDisk> {
    let disk = SimDisk::new(0);
    let (store, table) = (open(&disk, OpenMode::CreateIfMissing)?, "t".parse()?);
    store.create_table(&table, b"metadata")?;
    for row in ["a", "b", "c", "d"] {
        store.put(&table, [(Cell::new(row, "c")?, "value")], 1)?;
    }
    store.flush()?;
    store.delete(&table, [(Cell::new("a", "c")?, 1)])?;
    store.delete_rows(&table, ["b"])?;
    store.close()?;
    Ok(disk)
}

fn edit(disk: &SimDisk, edits: &[[u8; 4]]) -> Result {
    let mut bytes = disk.read(MANIFEST.as_ref())?;
    bytes.truncate(bytes.len() - size_of::<u32>());
    for &[low, high, kind, byte] in edits {
        let at = usize::from(u16::from_le_bytes([low, high])) % (bytes.len() + 1);
        let end = bytes.len().min(at + [1, 1, 0, 8][usize::from(kind % 4)]);
        bytes.splice(at..end, vec![byte; [1, 0, 1, 8][usize::from(kind % 4)]]);
    }
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    disk.remove_file(MANIFEST.as_ref())?;
    Ok(disk.create(MANIFEST.as_ref())?.write_all_at(&bytes, 0)?)
}

fn read_everything(disk: &SimDisk) -> Result {
    let store = open(disk, OpenMode::ReadOnly)?;
    for table in store.statistics()?.tables.keys() {
        store.get_cell(table, Cell::new("c", "c")?.below(LATEST))?;
        for reverse in [false, true] {
            let mut cursor =
                store.scan(table, &Scan::new(NameRange::ALL, LATEST).reverse(reverse))?;
            while cursor.next()?.is_some() {}
        }
    }
    Ok(store.verify(|_, _| {}).map(drop)?)
}

fuzz_target!(|input: &[u8]| {
    let (disk, edits) = (DISK.after_process_crash(), input.as_chunks().0);
    edit(&disk, edits).expect("a healthy disk");
    let outcome = read_everything(&disk);
    assert!(outcome.is_ok() || !edits.is_empty(), "{outcome:?}");
});
