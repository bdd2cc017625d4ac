//! `kill -9` and Ctrl-C during an import. Whenever they come, the store opens, its indexes agree
//! with its records, and the same command finishes the job.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::folder::{Folder, IMPORT_FLIGHTS};

#[test]
fn an_import_is_killed_at_moments_spread_over_its_run() {
    const ROWS: usize = 30_000;
    let folder = Folder::with_flights(ROWS);
    let start = Instant::now();
    folder.run(IMPORT_FLIGHTS);
    let (whole_run, mut random) = (start.elapsed(), fastrand::Rng::with_seed(2));
    for step in 0..24 {
        let (start, delay) =
            (Instant::now(), whole_run.mul_f64((f64::from(step) + random.f64()) / 24.0));
        interrupt(&folder, if step % 4 == 0 { "-INT" } else { "-KILL" }, || {
            start.elapsed() >= delay
        });
        finish(&folder, ROWS);
    }
}

#[test]
fn the_whole_import_is_killed_while_it_saves_and_while_it_publishes() {
    const ROWS: usize = 336_776;
    let folder = Folder::with_flights(ROWS);
    let saved = || {
        let printed = folder.command("query db flights --count --limit 1").output().unwrap().stdout;
        printed == b"1\n"
    };
    let kept = interrupt(&folder, "-KILL", saved);
    assert!(kept > 0, "a reader saw a record that the kill took back");
    finish(&folder, ROWS);

    assert_eq!(interrupt(&folder, "-KILL", || folder.path("blobs").exists()), ROWS as u64);
    finish(&folder, ROWS);
}

/// Starts an import afresh and signals it once `is_time`. Checks what is left, and counts it.
fn interrupt(folder: &Folder, signal: &str, is_time: impl Fn() -> bool) -> u64 {
    for made in ["db", "blobs"].map(|name| folder.path(name)).iter().filter(|path| path.exists()) {
        fs::remove_dir_all(made).unwrap();
    }
    let mut import = folder.command(IMPORT_FLIGHTS).stderr(Stdio::null()).spawn().unwrap();
    while import.try_wait().unwrap().is_none() {
        if is_time() {
            // Until it is waited for, the id stays the child's own.
            let kill = format!("kill {signal} {}", import.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            break;
        }
        thread::sleep(Duration::from_micros(200));
    }
    import.wait().unwrap();

    let check = folder.command("check db").output().unwrap();
    let message = String::from_utf8_lossy(&check.stderr);
    if message.contains("there is no store") {
        return 0;
    }
    assert!(check.status.success(), "{message}");
    let query = folder.command("query db flights --count").output().unwrap();
    if String::from_utf8_lossy(&query.stderr).contains("holds no records") {
        return 0;
    }
    let records = folder.count("flights", "year = 2013");
    for by_index in ["origin >= ''", "tailnum >= ''", "dep_delay IS NULL OR dep_delay > -1000"] {
        assert_eq!(folder.count("flights", by_index), records, "{by_index}");
    }
    records
}

fn finish(folder: &Folder, rows: usize) {
    folder.run(IMPORT_FLIGHTS);
    folder.run("check db");
    assert_eq!(folder.count_published("flights"), rows);
}
