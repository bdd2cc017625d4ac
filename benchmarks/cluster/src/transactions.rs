//! Transactions that read two keys and write both, from one or more processes.

use std::io::stdin;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use harness::{Peer, Result};
use stratal_integration_tests::servers::Server;
use stratal_kvs_api::Traced;
use stratal_transactions::{Database, Table};

/// Makes the program a client process of this store.
pub const CLIENT_URL: &str = "STRATAL_BENCHMARK_CLIENT";

const ACCOUNTS: u32 = 10_000;

fn transfer(db: &Database, accounts: &Table) -> Result<()> {
    let [from, to] = [(); 2].map(|()| fastrand::u32(..ACCOUNTS).to_be_bytes());
    Ok(db.run(|tx| {
        [(from, -1), (to, 1)].into_iter().try_for_each(|(account, change)| {
            tx.put(accounts, account, (tx.counter(accounts, account)? + change).to_le_bytes())
        })
    })?)
}

/// For each line of input, makes transfers for that many milliseconds and prints how many.
pub fn client(url: &str) -> Result<()> {
    let db = Database::open(url)?;
    let accounts = db.table("accounts")?;
    for line in stdin().lines() {
        let (end, mut count) = (Instant::now() + Duration::from_millis(line?.parse()?), 0);
        while Instant::now() < end {
            transfer(&db, &accounts)?;
            count += 1;
        }
        println!("{count}");
    }
    Ok(())
}

pub fn report(scale: f64) -> Result<()> {
    println!("| Backend | Round trips | 1 process | 2 processes | 4 processes | Timestamps/s |");
    println!("|---|---|---|---|---|---|");
    let span = Duration::from_secs_f64(3.0 * scale);
    for (name, server) in [("PostgreSQL", Server::Postgres), ("Cassandra", Server::Cluster)] {
        let url = server.new_url();
        let db = Database::open(&url)?;
        let accounts = db.table("accounts")?;
        db.run(|tx| (0..ACCOUNTS).try_for_each(|id| tx.put(&accounts, id.to_be_bytes(), [0; 16])))?;

        let mut command = Command::new(std::env::current_exe()?);
        let clients = (0..4).map(|_| Peer::start(command.env(CLIENT_URL, &url)));
        let mut clients = clients.collect::<Result<Vec<_>>>()?;
        rate(&mut clients, span)?;
        print!("| {name} | {:.1} ", round_trips(&db)?);
        for processes in [1, 2, 4] {
            print!("| {:.0} ", rate(&mut clients[..processes], span)?);
        }
        println!("| {:.0} |", timestamps(&db, span / 3)?);

        let tx = db.begin_read()?;
        let balances =
            tx.scan(&accounts, ..)?.map(|entry| Ok(i128::from_le_bytes(entry?.1[..].try_into()?)));
        ensure!(balances.sum::<Result<i128>>()? == 0, "the total has changed");
    }
    println!();
    Ok(())
}

fn rate(clients: &mut [Peer], span: Duration) -> Result<f64> {
    let (request, start) = (&span.as_millis().to_string(), Instant::now());
    let count: Result<i64> = std::thread::scope(|scope| {
        let asked =
            clients.iter_mut().map(|client| scope.spawn(|| client.ask_numbers::<1>(request)));
        asked
            .collect::<Vec<_>>()
            .into_iter()
            .map(|reply| Ok(reply.join().expect("no panic")?[0]))
            .sum()
    });
    Ok(count? as f64 / start.elapsed().as_secs_f64())
}

/// Calls to the backend in a transfer. Each is one wait for the server.
fn round_trips(db: &Database) -> Result<f64> {
    const TRANSFERS: u32 = 20;
    let traced = Traced::new(db.backend().clone());
    let db = Database::new(Arc::new(traced.clone()))?;
    let accounts = db.table("accounts")?;
    let calls = || traced.counts().values().map(|count| count.calls).sum::<u64>();
    let before = calls();
    (0..TRANSFERS).try_for_each(|_| transfer(&db, &accounts))?;
    Ok((calls() - before) as f64 / f64::from(TRANSFERS))
}

/// Increments of the counter in a second, one after another.
fn timestamps(db: &Database, span: Duration) -> Result<f64> {
    let (start, mut count) = (Instant::now(), 0);
    while start.elapsed() < span {
        db.begin()?;
        count += 1;
    }
    Ok(f64::from(count) / start.elapsed().as_secs_f64())
}
