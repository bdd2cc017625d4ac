//! Writes, scans and seeks the flights table as an RFile, beside Accumulo.

mod cells;

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use harness::{Peer, Result, Round, Row, Suite, jvm, scratch};
use stratal_rfile::{
    BlockCache, Codec, KeyRange, Reader, ReaderOptions, Scanner, Writer, WriterOptions,
};

use crate::cells::Cells;

const WRITE: Row = Row::rate("rfile.write", "cells/s").target(3.0);
const SCAN: Row = Row::rate("rfile.scan", "cells/s").target(5.0);
const SEEK: Row = Row::rate("rfile.seek", "rows/s").target(5.0);
const SEEK_CACHED: Row = Row::rate("rfile.seek-cached", "rows/s").target(3.0);
const BYTES: Row = Row::cost("rfile.bytes", "bytes").target(0.9);

/// One of the two seek rows: its cache, and the rows to read, also as a file for the peer.
struct Seeks {
    row: Row,
    cache_bytes: usize,
    rows: Vec<String>,
    list: String,
}

fn main() -> Result<()> {
    let mut suite = Suite::from_args();
    let cells = Cells::load(suite.scale())?;
    let dir = scratch()?;
    let path = |name: &str| dir.path().join(name).display().to_string();
    let (our_file, their_file) = (path("ours.rf"), path("theirs.rf"));

    let mut random = fastrand::Rng::with_seed(suite.seed());
    let whole_file = (256 << 20).max(suite.scaled(256 << 20));
    let seeks =
        [(SEEK, 0, 1000), (SEEK_CACHED, whole_file, 100_000)].map(|(row, cache_bytes, count)| {
            let rows = (0..count).map(|_| cells.random_row(&mut random).to_owned()).collect();
            Seeks { row, cache_bytes, rows, list: path(&format!("rows-{count}")) }
        });
    seeks.iter().try_for_each(|seeks| fs::write(&seeks.list, seeks.rows.join("\n")))?;

    let heap = format!("-Xmx{}m", 1024 + suite.scaled(2048));
    let options = [&*heap, &heap.replace("Xmx", "Xms"), "-XX:+UseParallelGC"];
    let mut java =
        Peer::start(&mut jvm::command_with("accumulo", &options, "stratal.accumulo.Bench"))?;
    write(&cells, &our_file, Codec::Lz4)?;
    let accumulo = format!("Accumulo {}", java.ask(&format!("load\t{our_file}"))?);

    for codec in [Codec::None, Codec::Gz, Codec::Snappy] {
        suite
            .compare(&[WRITE, SCAN, SEEK, SEEK_CACHED, BYTES])
            .variant(codec.name())
            .ours(|round| run_ours(round, &cells, &seeks, &our_file, codec))
            .peer(&accumulo, |round| {
                run_accumulo(round, &mut java, &cells, &seeks, &their_file, codec)
            })
            .run()?;
    }
    suite.finish()
}

fn run_ours(
    round: &mut Round,
    cells: &Cells,
    seeks: &[Seeks],
    file: &str,
    codec: Codec,
) -> Result<()> {
    remove_if_present(file)?;
    round.time(WRITE, cells.len(), || write(cells, file, codec))?;
    round.record(BYTES, fs::metadata(file)?.len() as f64);
    if round.wants(SCAN) {
        let digest = round.time(SCAN, cells.len(), || {
            fold(0, &mut Reader::open(file, &ReaderOptions::default())?.scan().start()?)
        })?;
        round.answer("scan", digest);
    }
    for Seeks { row, cache_bytes, rows, .. } in seeks {
        if round.wants(*row) {
            let cache = (*cache_bytes > 0).then(|| BlockCache::new(*cache_bytes));
            let reader = Reader::open(file, &ReaderOptions { cache, ..Default::default() })?;
            let mut scanner = reader.scan().start()?;
            if *cache_bytes > 0 {
                read_rows(&mut scanner, rows)?;
            }
            let digest = round.time(*row, rows.len(), || read_rows(&mut scanner, rows))?;
            round.answer(&format!("{} seeks", rows.len()), digest);
        }
    }
    Ok(())
}

fn run_accumulo(
    round: &mut Round,
    java: &mut Peer,
    cells: &Cells,
    seeks: &[Seeks],
    file: &str,
    codec: Codec,
) -> Result<()> {
    let mut time = |round: &mut Round, row, count, request: String| -> Result<i64> {
        let [nanos, digest] = java.ask_numbers(&request)?;
        round.record_time(row, count, Duration::from_nanos(nanos as u64));
        Ok(digest)
    };
    remove_if_present(file)?;
    time(round, WRITE, cells.len(), format!("write\t{file}\t{codec}"))?;
    round.record(BYTES, fs::metadata(file)?.len() as f64);
    if round.wants(SCAN) {
        let digest = time(round, SCAN, cells.len(), format!("scan\t{file}"))?;
        round.answer("scan", digest);
    }
    for Seeks { row, cache_bytes, rows, list } in seeks {
        if round.wants(*row) {
            let digest =
                time(round, *row, rows.len(), format!("seek\t{file}\t{list}\t{cache_bytes}"))?;
            round.answer(&format!("{} seeks", rows.len()), digest);
        }
    }
    Ok(())
}

fn remove_if_present(file: &str) -> Result<()> {
    if Path::new(file).exists() {
        fs::remove_file(file)?;
    }
    Ok(())
}

fn write(cells: &Cells, file: &str, codec: Codec) -> Result<()> {
    let mut writer =
        Writer::new(File::create(file)?, WriterOptions { codec, ..Default::default() })?;
    writer.append_all(cells.iter())?;
    writer.finish()?;
    Ok(())
}

fn read_rows(scanner: &mut Scanner, rows: &[String]) -> Result<i64> {
    rows.iter().try_fold(0, |digest, row| {
        scanner.seek(KeyRange::row(row))?;
        fold(digest, scanner)
    })
}

/// The digest that the Java side computes too.
fn fold(mut digest: i64, scanner: &mut Scanner) -> Result<i64> {
    while let Some((key, value)) = scanner.next_entry()? {
        let key_bytes =
            key.row.len() + key.family.len() + key.qualifier.len() + key.visibility.len();
        let cell = key_bytes + value.len() + usize::from(*value.first().unwrap_or(&0));
        digest = digest.wrapping_mul(31).wrapping_add(cell as i64);
    }
    Ok(digest)
}
