//! The `stratal` command gives on a server what it gives on a folder.

use std::fs::File;
use std::path::Path;

use anyhow::Result;
use flate2::read::GzDecoder;
use rstest::rstest;
use stratal_integration_tests::servers::Server::{self, Cassandra, Postgres};
use stratal_integration_tests::servers::environment;
use stratal_integration_tests::{shared, stratal};

/// The lines that a run prints, sorted.
fn run(folder: &Path, arguments: &[&str]) -> Vec<String> {
    let output =
        stratal().args(arguments).envs(environment()).current_dir(folder).output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !messages.contains("secret"), "{arguments:?}: {messages}");
    let mut lines: Vec<_> =
        str::from_utf8(&output.stdout).unwrap().lines().map(Into::into).collect();
    lines.sort_unstable();
    lines
}

/// Imports, queries, deletes and publishes. Returns the counts, and the records that are published.
fn flights_job(folder: &Path, store: &str, blobs: &str) -> (Vec<String>, Vec<String>) {
    let options =
        "--key time_hour,carrier,flight --index origin,dest --index tailnum --index dep_delay";
    let import = ["import", store, "flights.csv", "--publish", blobs].into_iter();
    run(folder, &import.chain(options.split(' ')).collect::<Vec<_>>());
    let conditions = [
        "origin = 'JFK' AND dest = 'LAX'",
        "tailnum = 'N14228'",
        "dep_delay >= 120",
        "dep_delay IS NULL",
        "NOT (dep_delay > 0)",
    ];
    let counts = conditions
        .map(|filter| run(folder, &["query", store, "flights", "--count", "--where", filter]));
    run(folder, &["delete", store, "flights", "--where", "month = 12 AND day = 31"]);
    run(folder, &["publish", store, blobs]);
    let published = run(folder, &["hollow", "dump", blobs, "--type", "flights"]);
    assert!(published == run(folder, &["query", store, "flights", "--format", "jsonl"]));
    (counts.concat(), published)
}

/// It takes every 20th flight, to stay quick. `STRATAL_FLIGHTS_STEP=1` takes them all.
#[rstest]
fn the_flights_job_gives_the_same_results(
    #[values(Postgres, Cassandra)] server: Server,
) -> Result<()> {
    let step = std::env::var("STRATAL_FLIGHTS_STEP").map_or(Ok(20), |step| step.parse())?;
    let flights =
        std::io::read_to_string(GzDecoder::new(File::open(shared("data/flights.csv.gz"))?))?;
    let (header, rows) = flights.split_once('\n').unwrap();
    let rows: String = rows.split_inclusive('\n').step_by(step).collect();
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("flights.csv"), format!("{header}\n{rows}"))?;
    let on_s3 = format!("{}/flights-{}", environment()["STRATAL_S3"], fastrand::u64(..));
    let blobs = if server == Cassandra { &on_s3 } else { "server-blobs" };

    let (counts, published) = flights_job(folder.path(), &server.new_url(), blobs);
    let on_a_folder = flights_job(folder.path(), "db", "blobs");
    println!("counts {counts:?}; {} records published", published.len());
    assert_eq!(counts, on_a_folder.0);
    assert!(published == on_a_folder.1 && published.len() >= 335_000 / step);
    Ok(())
}

#[test]
fn a_store_moves_through_every_backend_and_publishing_carries_on() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, planes) = (scratch.path(), shared("data/planes.csv"));
    let planes = planes.to_str().unwrap();
    run(
        folder,
        &["import", "first", planes, "--key", "tailnum", "--index", "year", "--publish", "blobs"],
    );

    let stores = ["first".into(), Postgres.new_url(), Cassandra.new_url(), "last".into()];
    for (year, pair) in (2000..).zip(stores.windows(2)) {
        let records = |store| run(folder, &["query", store, "planes", "--format", "jsonl"]);
        let before = records(&pair[0]);
        run(folder, &["copy", &pair[0], &pair[1]]);
        assert!(records(&pair[1]) == before);
        run(folder, &["delete", &pair[1], "planes", "--where", &format!("year = {year}")]);
        run(folder, &["publish", &pair[1], "blobs"]);
        run(folder, &["check", &pair[1]]);
        let published = run(folder, &["hollow", "dump", "blobs", "--type", "planes"]);
        assert!(published.len() < before.len() && published == records(&pair[1]));
    }
    Ok(())
}
