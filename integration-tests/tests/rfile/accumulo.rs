//! Accumulo's scanner and ours must agree on every file, whichever of the two wrote it.

use std::fs;
use std::ops::Bound;
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use stratal_rfile::{Codec, Key, KeyRef, Reader, ReaderOptions, WriterOptions};

use crate::data::{Entry, grouped_file_of, pick, random_key, random_options, sorted_entries};
use crate::oracle::{Oracle, Query, View, assert_same};

/// The other two need Hadoop's native library, which Maven does not have.
pub(crate) const CODECS: [Codec; 4] = [Codec::None, Codec::Gz, Codec::Snappy, Codec::Lz4];

/// Accumulo promises no order among equal keys, so here they have equal values.
pub(crate) fn random_entries(random: &mut Rng, count: usize) -> Vec<Entry> {
    let with_value = |(key, _): Entry| {
        let value = key.to_string().repeat(key.qualifier.len() % 3).into();
        (key, value)
    };
    sorted_entries(random, count).into_iter().map(with_value).collect()
}

fn random_query(random: &mut Rng, view: &View) -> Query {
    // Accumulo's ranges cannot start or end between a marker and the entry that it equals.
    let mut ends = [(); 2].map(|()| Key { deleted: false, ..random_key(random) });
    ends.sort();
    let is_point = ends[0] == ends[1];
    let [start, end] = ends.map(|key| match random.u8(..5) {
        0 => Bound::Unbounded,
        1 | 2 if !is_point => Bound::Excluded(key),
        _ => Bound::Included(key),
    });
    let mut query = Query { range: (start, end), ..Query::ALL };
    if view.labels.is_some() {
        for _ in 0..pick(random, &[0, 0, 1, 3]) {
            let family = pick(random, &["", "f", "fam", "unused", "absent"]);
            query.columns.push((family, pick(random, &[None, None, Some(""), Some("qual1")])));
        }
        query.max_versions = pick(random, &[None, None, Some(1), Some(2)]);
    }
    query
}

/// Returns how many entries were compared.
fn compare_random_scans(oracle: &mut Oracle, random: &mut Rng, mut view: View) -> Result<usize> {
    let mut compared = 0;
    for labels in [None, Some(vec![]), Some(vec!["A"]), Some(vec!["A", "B"])] {
        view = View { labels, is_cached: random.bool(), ..view };
        oracle.open(&view)?;
        for query in [Query::ALL].into_iter().chain((0..8).map(|_| random_query(random, &view))) {
            let ours = query.answer(&view)?;
            assert_same(&ours, &oracle.scan(&query)?, &format!("{query:?} on {view:?}"));
            compared += ours.len();
        }
    }
    Ok(compared)
}

fn write_random_file(random: &mut Rng, path: &Path, codec: Codec) -> Result<()> {
    let options = WriterOptions { codec, ..random_options(random) };
    Ok(fs::write(path, grouped_file_of(&random_entries(random, 1200), options)?)?)
}

#[test]
fn accumulo_scans_and_seeks_our_files_as_we_do() -> Result<()> {
    let (dir, mut oracle) = (tempfile::tempdir()?, Oracle::start()?);
    for (seed, codec) in (0..12).zip(CODECS.into_iter().cycle()) {
        let random = &mut Rng::with_seed(seed);
        let names = (0..random.usize(1..4)).map(|file| format!("seed-{seed}-{file}.rf"));
        let files: Vec<_> = names.map(|name| dir.path().join(name)).collect();
        files.iter().try_for_each(|file| write_random_file(random, file, codec))?;
        assert!(compare_random_scans(&mut oracle, random, View { files, ..View::default() })? > 0);
    }
    Ok(())
}

#[test]
fn we_scan_and_seek_its_files_as_it_does() -> Result<()> {
    let (dir, mut oracle) = (tempfile::tempdir()?, Oracle::start()?);
    for (seed, codec) in (0..8).zip(CODECS.into_iter().cycle()) {
        let random = &mut Rng::with_seed(seed);
        let [ours, theirs] = ["ours", "theirs"].map(|by| dir.path().join(format!("{by}{seed}.rf")));
        write_random_file(random, &ours, Codec::None)?;
        let original = View { files: vec![ours], ..View::default() };
        oracle.open(&original)?;
        let properties = [
            format!("table.file.compress.type={codec}"),
            format!("table.file.compress.blocksize={}", pick(random, &[1, 300, 100_000])),
            format!("table.file.compress.blocksize.index={}", pick(random, &[1, 100_000])),
            format!("table.bloom.enabled={}", random.bool()),
        ];
        oracle.copy(&theirs, &properties)?;

        let reader = Reader::open(&theirs, &ReaderOptions::default())?;
        assert_eq!((reader.codec(), reader.verify()?.has_checksums), (codec, false));
        let copy = View { files: vec![theirs], ..View::default() };
        assert_eq!(Query::ALL.answer(&copy)?, Query::ALL.answer(&original)?);
        assert!(compare_random_scans(&mut oracle, random, copy)? > 0);
    }
    Ok(())
}

/// Hadoop decodes Snappy and LZ4 in buffers of fixed size, which such values would overflow.
#[test]
fn accumulo_reads_large_values_that_do_not_compress() -> Result<()> {
    let (dir, mut oracle) = (tempfile::tempdir()?, Oracle::start()?);
    let random = &mut Rng::with_seed(0);
    let entries = [("a", 65_536), ("b", 262_144), ("c", 700_000)].map(|(row, bytes)| {
        (KeyRef::new(row, "f", "q").to_key(), (0..bytes).map(|_| random.u8(..)).collect())
    });
    for codec in CODECS {
        let file = dir.path().join(format!("{codec}.rf"));
        let options = WriterOptions { codec, ..Default::default() };
        fs::write(&file, grouped_file_of(&entries, options)?)?;
        let view = View { files: vec![file], ..View::default() };
        oracle.open(&view)?;
        let theirs = oracle.scan(&Query::ALL)?;
        assert!(theirs.len() == entries.len() && theirs == Query::ALL.answer(&view)?, "{codec}");
    }
    Ok(())
}
