//! Ingest and export.

use stratal_kvs_api::{Cell, Error, KeyValueService, KeyValueServiceExt, Result, Versions};
use stratal_kvs_embedded::{EmbeddedStore, ExportOptions, Families, IngestOptions, WriterOptions};
use stratal_rfile::{KeyRef, Reader, ReaderOptions, Writer};
use stratal_vfs::sim::{Rot, SimDisk};

use crate::support::{assert_fails, digest, everything, fill, open, row, table, tiny};

fn on(disk: &SimDisk) -> WriterOptions {
    WriterOptions { vfs: disk.shared(), ..WriterOptions::default() }
}

fn write_file(disk: &SimDisk, path: &str, keys: &[KeyRef<'_>]) {
    let mut writer = Writer::create(path, on(disk)).expect("a new file");
    writer.append_all(keys.iter().map(|&key| (key, "new"))).expect("sorted keys");
    writer.finish().expect("a healthy disk");
}

fn lines(store: &EmbeddedStore) -> Result<Vec<String>> {
    let (mut cursor, mut lines) = (store.scan(&table(), &everything())?, Vec::new());
    while let Some(entry) = cursor.next()? {
        let [row, column, value] = [entry.row, entry.column, entry.value].map(<[u8]>::escape_ascii);
        lines.push(format!("{row} {column} {} {value}", entry.timestamp));
    }
    Ok(lines)
}

#[test]
fn an_export_is_clean_and_ingests_to_the_same_table() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(tiny(&disk))?;
    (1..=2).try_for_each(|timestamp| fill(&store, 0..100, timestamp, 20))?;
    store.delete_rows(&table(), [row(5)])?;
    store.delete(&table(), [(Cell::new(row(6), "c")?, 2)])?;
    store.add_garbage_collection_sentinel_values(&table(), [Cell::new(row(7), "c")?])?;
    let families = Families::Single("f".into());
    let options = ExportOptions { families: families.clone(), file: on(&disk), ..<_>::default() };
    assert_eq!(store.export(&table(), "/all.rf", &options)?, 198);
    assert_fails!(store.export(&table(), "/all.rf", &options), Error::InvalidArgument(_));
    let newest = ExportOptions { versions: Versions::Newest, ..options };
    assert_eq!(store.export(&table(), "/newest.rf", &newest)?, 99);

    let reading = ReaderOptions { vfs: disk.shared(), ..ReaderOptions::default() };
    let verified = Reader::open("/all.rf", &reading).and_then(|file| file.verify());
    assert_eq!(verified.map_err(Error::backend)?.entries, 198, "it holds no markers");

    let other = EmbeddedStore::open("/other", tiny(&disk))?;
    other.create_table(&table(), b"")?;
    let options = IngestOptions { families, ..IngestOptions::default() };
    assert_eq!(other.ingest(&table(), &["/all.rf", "/newest.rf"], &options)?, 198);
    assert_eq!(digest(&other)?, digest(&store)?);
    let statistics = other.statistics()?;
    assert_eq!((statistics.logged_bytes, statistics.highest_timestamp), (0, 2));
    Ok(())
}

#[test]
fn ingest_applies_the_files_markers_to_themselves_and_comes_after_earlier_writes() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(tiny(&disk))?;
    store.put(&table(), [(Cell::new("a", "f\0q")?, "old"), (Cell::new("b", "f\0q")?, "old")], 1)?;
    store.delete_rows(&table(), ["c"])?;
    let key = |row, family, timestamp| KeyRef::new(row, family, "q").with_timestamp(timestamp);
    write_file(&disk, "/one.rf", &[key("a", "f", 3), key("a", "f", 2), key("b", "f", 1)]);
    write_file(
        &disk,
        "/two.rf",
        &[key("a", "f", 2).as_delete(), key("c", "f", 1), key("c", "f-", 1)],
    );
    let options = IngestOptions { families: Families::Joined, ..IngestOptions::default() };
    store.ingest(&table(), &["/one.rf", "/two.rf"], &options)?;
    let expected = [
        r"a f\x00q 3 new",
        r"a f\x00q 1 old",
        r"b f\x00q 1 new",
        r"c f\x00q 1 new",
        r"c f-\x00q 1 new",
    ];
    assert_eq!(lines(&store)?, expected);

    let options = ExportOptions { families: Families::Joined, file: on(&disk), ..<_>::default() };
    store.export(&table(), "/back.rf", &options)?;
    let reading = ReaderOptions { vfs: disk.shared(), ..ReaderOptions::default() };
    let file = Reader::open("/back.rf", &reading).map_err(Error::backend)?;
    assert_eq!(file.last_key(), Some(key("c", "f-", 1)));
    Ok(())
}

#[test]
fn ingest_refuses_what_it_cannot_map_and_changes_nothing() -> Result<()> {
    let disk = SimDisk::new(0);
    let store = open(tiny(&disk))?;
    let (good, bad) = (KeyRef::new("a", "", "q").with_timestamp(1), KeyRef::new("b", "", "q"));
    let long = [b'x'; 1501];
    let refused = [
        (bad, "timestamp"),
        (KeyRef { family: b"f", timestamp: 1, ..bad }, "family"),
        (KeyRef { visibility: b"secret", timestamp: 1, ..bad }, "visibility"),
        (KeyRef { qualifier: b"", timestamp: 1, ..bad }, "1 to 1500 bytes"),
        (KeyRef { row: &long, timestamp: 1, ..bad }, "1 to 1500 bytes"),
    ];
    let ingest = |path: &str| store.ingest(&table(), &[path], &IngestOptions::default());
    for (number, (key, reason)) in refused.into_iter().enumerate() {
        let path = format!("/{number}.rf");
        write_file(&disk, &path, &[good, key]);
        assert_fails!(ingest(&path), Error::InvalidArgument(why) if why.contains(reason));
    }
    disk.rot("/1.rf", Rot::Cut).map_err(Error::backend)?;
    assert_fails!(ingest("/1.rf"), Error::InvalidArgument(why) if why.contains("/1.rf"));
    assert_fails!(ingest("/absent.rf"), error if error.to_string().contains("/absent.rf"));
    assert!(disk.files().iter().all(|file| !file.to_string_lossy().contains("tables/")));

    let stamped = IngestOptions { timestamp: Some(4), ..IngestOptions::default() };
    store.ingest(&table(), &["/0.rf"], &stamped)?;
    assert_eq!(lines(&store)?, ["a q 4 new", "b q 4 new"]);

    store.claim_exclusive()?.expect("it is offered").create_retained_table(&table(), b"")?;
    assert_fails!(ingest("/0.rf"), Error::InvalidArgument(why) if why.contains("transactions"));
    Ok(())
}
