//! Files that Accumulo wrote, each with a list of what it holds.

use std::fs::{self, File};
use std::io::read_to_string;
use std::path::{Path, PathBuf};

use anyhow::Result;
use flate2::read::GzDecoder;
use stratal_integration_tests::shared;
use stratal_rfile::json::{self, Encoding, JsonWriteOptions};
use stratal_rfile::{BlockCache, Group, Key, Reader, ReaderOptions, WriterOptions};

fn vectors() -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for folder in ["vectors/rfile", "vectors/rfile/upstream"] {
        for entry in fs::read_dir(shared(folder))? {
            paths.push(entry?.path());
        }
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rf"));
    assert!(paths.len() >= 24, "only {} vectors were found", paths.len());
    Ok(paths)
}

fn expected_dump(vector: &Path) -> Result<String> {
    Ok(read_to_string(GzDecoder::new(File::open(vector.with_extension("jsonl.gz"))?))?)
}

fn dump(path: &Path) -> Result<String> {
    let mut lines = Vec::new();
    json::dump(&Reader::open(path, &ReaderOptions::default())?, Encoding::Hex, &mut lines)?;
    Ok(String::from_utf8(lines)?)
}

#[test]
fn every_vector_dumps_as_expected_and_verifies() -> Result<()> {
    for vector in vectors()? {
        let expected = expected_dump(&vector)?;
        assert!(dump(&vector)? == expected, "{vector:?} dumps differently");

        let reader = Reader::open(&vector, &ReaderOptions::default())?;
        let entries = expected.lines().count() as u64;
        assert_eq!(reader.verify()?.entries, entries, "{vector:?}");
        assert_eq!(reader.info()?.entries(), entries, "{vector:?}");
    }
    Ok(())
}

#[test]
fn every_dump_is_written_back_the_same_with_the_same_codec() -> Result<()> {
    for vector in vectors()? {
        let (dir, expected) = (tempfile::tempdir()?, expected_dump(&vector)?);
        let codec = Reader::open(&vector, &ReaderOptions::default())?.codec();
        let writer = WriterOptions { codec, ..Default::default() };
        let options = JsonWriteOptions { encoding: Encoding::Hex, writer, ..Default::default() };
        let files = json::write(expected.as_bytes(), dir.path().join("copy.rf"), options)?;
        let found = files.iter().map(|file| dump(&file.path)).collect::<Result<String>>()?;
        assert!(found == expected, "{vector:?} is written back differently");
    }
    Ok(())
}

/// Cached blocks gain restart points, so they take another path than uncached ones.
#[test]
fn every_vector_is_sought_and_read_backwards_with_and_without_a_cache() -> Result<()> {
    for vector in vectors()? {
        for cache in [None, Some(BlockCache::new(64 << 20))] {
            let reader = Reader::open(&vector, &ReaderOptions { cache, ..Default::default() })?;
            for group in reader.groups() {
                check_moves(group, &vector)?;
            }
        }
    }
    Ok(())
}

fn check_moves(group: &Group, vector: &Path) -> Result<()> {
    let mut cursor = group.cursor();
    let mut entries: Vec<(Key, Vec<u8>)> = Vec::new();
    cursor.seek_first()?;
    while cursor.is_valid() {
        entries.push((cursor.key().to_key(), cursor.value().to_vec()));
        cursor.advance()?;
    }
    assert_eq!(group.first_key(), entries.first().map(|(key, _)| key.as_ref()), "{vector:?}");
    assert_eq!(group.last_key(), entries.last().map(|(key, _)| key.as_ref()), "{vector:?}");

    cursor.seek_last()?;
    for (key, value) in entries.iter().rev() {
        assert!(cursor.is_valid(), "{vector:?} ends before {key}");
        assert_eq!((cursor.key(), cursor.value()), (key.as_ref(), &**value), "{vector:?}");
        cursor.retreat()?;
    }
    assert!(!cursor.is_valid(), "{vector:?}");

    for (key, _) in entries.iter().step_by(entries.len() / 100 + 1) {
        let (_, first_value) = &entries[entries.partition_point(|(other, _)| other < key)];
        assert!(cursor.seek(key.as_ref())?, "{vector:?} lacks {key}");
        assert_eq!((cursor.key(), cursor.value()), (key.as_ref(), &**first_value), "{vector:?}");
    }
    Ok(())
}
