//! `kill -9` of a producer on the real file system.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use stratal_hollow_producer::{Consumer, FolderStore, Hollow, KeepSnapshots, Producer, Version};

/// Set in the copy of this test that gets killed.
const FOLDER: &str = "STRATAL_TEST_HOLLOW_FOLDER";

#[derive(Hollow)]
struct Item {
    number: i64,
}

/// Version `v` holds the numbers from `v` to `v + 999`.
fn produce_until_killed(folder: &Path) -> Result<()> {
    let producer = Producer::builder()
        .store(FolderStore::new(folder))
        .with_type::<Item>()
        .version_minter(|highest| Version(highest.map_or(1, |version| version.0 + 1)))
        .states_between_snapshots(2)
        .cleaner(KeepSnapshots(20.try_into()?))
        .build()?;
    loop {
        let outcome = producer.run_cycle(|cycle| {
            (cycle.version().0..)
                .take(1000)
                .try_for_each(|number| cycle.add(&Item { number }).map(drop))
        })?;
        println!("\nannounced {}", outcome.version().expect("each cycle has changes"));
    }
}

#[test]
fn a_killed_producer_leaves_a_store_that_loads_and_goes_on() -> Result<()> {
    if let Some(folder) = std::env::var_os(FOLDER) {
        return produce_until_killed(folder.as_ref());
    }
    let (folder, mut random) = (tempfile::tempdir()?, fastrand::Rng::with_seed(1));
    let consumer = || {
        Consumer::builder().store(FolderStore::new(folder.path())).require_checksums(true).build()
    };
    let following = consumer()?;
    for _ in 0..40 {
        let mut child = Command::new(std::env::current_exe()?)
            .args(["--nocapture", "a_killed_producer_leaves"])
            .env(FOLDER, folder.path())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines =
            BufReader::new(child.stdout.take().expect("it is piped")).lines().map_while(Result::ok);
        let mut versions =
            lines.filter_map(|line| line.strip_prefix("announced ")?.parse::<Version>().ok());
        let first = versions.next().expect("a new producer carries on");
        std::thread::sleep(Duration::from_micros(random.u64(..30_000)));
        child.kill()?;
        child.wait()?;
        let acknowledged = versions.max().unwrap_or(first).max(first);

        for state in [consumer()?.refresh()?, following.refresh()?] {
            let mut numbers: Vec<_> =
                state.typed::<Item>()?.iter().filter_map(ItemView::number).collect();
            numbers.sort_unstable();
            assert!(
                state.version() >= acknowledged
                    && numbers.into_iter().eq((state.version().0..).take(1000))
            );
        }
    }
    Ok(())
}
