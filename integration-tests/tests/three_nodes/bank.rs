//! Three client processes make transfers while they, and a node, are killed.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use stratal_integration_tests::servers::{Server, script};
use stratal_transactions::Database;

use crate::history::{Accounts, Transfer, replay};

const ACCOUNTS: i64 = 10;
const COMMITS_PER_PHASE: usize = 25;
const KILLS_PER_PHASE: usize = 2;

#[derive(Default)]
struct Progress {
    acknowledged: Mutex<Vec<String>>,
    kills_in_mid_commit: AtomicUsize,
    wrong_totals: AtomicUsize,
    is_over: AtomicBool,
}

impl Progress {
    fn counts(&self) -> (usize, usize) {
        (self.acknowledged.lock().unwrap().len(), self.kills_in_mid_commit.load(SeqCst))
    }

    fn await_phase(&self, phase: &str) -> Result<()> {
        let (start, (commits, kills)) = (Instant::now(), self.counts());
        while self.counts().0 < commits + COMMITS_PER_PHASE
            || self.counts().1 < kills + KILLS_PER_PHASE
        {
            ensure!(start.elapsed() < Duration::from_secs(300), "too little progress {phase}");
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    /// Starts one teller after another, and kills each somewhere in one of its commits.
    fn run_tellers(&self, url: &str, seed: u64) -> Result<()> {
        let mut random = fastrand::Rng::with_seed(seed);
        for life in (0..).take_while(|_| !self.is_over.load(SeqCst)) {
            let mut teller = Command::new(env!("CARGO_BIN_EXE_teller"));
            let mut teller =
                teller.args([url, &format!("{seed}.{life}")]).stdout(Stdio::piped()).spawn()?;
            let (mut commits_left, mut last) = (random.usize(5..25), String::new());
            let (mut began, mut last_commit_took) = (Instant::now(), Duration::ZERO);
            for line in BufReader::new(teller.stdout.take().unwrap()).lines() {
                last = line?;
                if let Some(id) = last.strip_prefix("committed ") {
                    self.acknowledged.lock().unwrap().push(id.into());
                    last_commit_took = began.elapsed();
                } else if last.starts_with("wrong total") {
                    self.wrong_totals.fetch_add(1, SeqCst);
                } else if last == "committing" {
                    (began, commits_left) = (Instant::now(), commits_left.saturating_sub(1));
                }
                if commits_left == 0 || self.is_over.load(SeqCst) {
                    std::thread::sleep(last_commit_took.mul_f64(random.f64()));
                    teller.kill()?;
                }
            }
            teller.wait()?;
            self.kills_in_mid_commit.fetch_add(usize::from(last == "committing"), SeqCst);
        }
        Ok(())
    }
}

pub(crate) fn transfers_stay_serializable() -> Result<()> {
    let (url, progress) = (Server::Cluster.new_url(), Progress::default());
    let db = Database::open(&url)?;
    let (accounts, _) = (db.table("accounts")?, db.table("ledger")?);
    db.run(|tx| (0..ACCOUNTS).try_for_each(|id| tx.put(&accounts, id.to_string(), "0 0")))?;

    std::thread::scope(|scope| {
        let (url, progress) = (&url, &progress);
        let tellers = [1, 2, 3].map(|seed| scope.spawn(move || progress.run_tellers(url, seed)));
        let phases = scope.spawn(|| {
            progress.await_phase("with all nodes up")?;
            script(&["kill", "node1"]);
            progress.await_phase("with a node down")?;
            script(&["start", "node1"]);
            progress.await_phase("after the restart")
        });
        let phases = phases.join();
        progress.is_over.store(true, SeqCst);
        tellers.into_iter().try_for_each(|tellers| tellers.join().unwrap()).and(phases.unwrap())
    })?;

    assert_eq!(progress.wrong_totals.load(SeqCst), 0, "a teller saw money appear or vanish");
    let acknowledged = progress.acknowledged.lock().unwrap().clone();
    let transfers = audit(&db, &acknowledged)?;
    assert!(db.sweep()?.versions_removed > 0);
    assert_eq!(audit(&db, &acknowledged)?, transfers);
    let (commits, kills) = progress.counts();
    println!("{transfers} transfers, {commits} acknowledged; {kills} clients killed in mid-commit");
    Ok(())
}

/// Checks the store against its ledger, and returns the number of transfers.
fn audit(db: &Database, acknowledged: &[String]) -> Result<usize> {
    let tx = db.begin_read()?;
    let read = |table| -> Result<BTreeMap<String, Vec<i64>>> {
        let entries = tx.scan(&db.table(table)?, ..)?.map(|entry| {
            let (key, value) = entry?;
            let numbers = str::from_utf8(&value)?.split(' ').map(str::parse);
            Ok((String::from_utf8(key)?, numbers.collect::<Result<_, _>>()?))
        });
        entries.collect()
    };
    let (ledger, accounts) = (read("ledger")?, read("accounts")?);
    let lost: Vec<_> = acknowledged.iter().filter(|id| !ledger.contains_key(*id)).collect();
    assert!(lost.is_empty(), "acknowledged, and lost: {lost:?}");

    let stored: Accounts =
        accounts.iter().map(|(id, state)| (id.parse().unwrap(), (state[0], state[1]))).collect();
    assert_eq!(stored.values().map(|(balance, _)| balance).sum::<i64>(), 0);
    let transfers = ledger.values().map(|numbers| Transfer::new(numbers)).collect();
    let opening = (0..ACCOUNTS).map(|id| (id, (0, 0))).collect();
    assert_eq!(replay(opening, transfers), Some(stored), "no serial order explains the ledger");
    Ok(ledger.len())
}
