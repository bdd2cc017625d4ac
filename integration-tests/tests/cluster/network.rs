//! Servers that do not answer, and answers that are lost on the way.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use anyhow::Result;
use rstest::rstest;
use stratal_integration_tests::servers::Server::Postgres;
use stratal_kvs_api::{Availability, Cell, KeyValueServiceExt, LATEST};

use crate::connecting::refusal;
use crate::{new_table, open};

#[rstest]
fn a_server_that_is_down_or_silent_is_given_up_on(
    #[values("postgres", "cassandra")] scheme: &str,
) -> Result<()> {
    let silent = TcpListener::bind("127.0.0.1:0")?;
    let address = silent.local_addr()?;
    let url = format!("{scheme}://ann:secret@{address}/shop?timeout=1");
    let start = format!("cannot connect to {scheme}://ann@{address}/shop: ");
    assert!(refusal(&url).starts_with(&start));
    drop(silent);
    let message = refusal(&url);
    assert!(message.starts_with(&start), "{message}");
    Ok(())
}

#[derive(Default)]
struct Faults {
    /// Cuts the connection in place of the next answer that reports a commit.
    lose_next_commit: AtomicBool,
    is_down: AtomicBool,
}

/// Relays to PostgreSQL, and returns the URL that leads through it.
fn relay(faults: Arc<Faults>) -> Result<String> {
    let url = Postgres.url("tests");
    let server = url.split(['@', '/']).nth(3).unwrap().to_owned();
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = url.replace(&server, &listener.local_addr()?.to_string());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut server = TcpStream::connect(&server).unwrap();
            let mut ends = (client.try_clone().unwrap(), server.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut ends.0, &mut ends.1));
            let faults = faults.clone();
            std::thread::spawn(move || {
                let mut buffer = [0; 8192];
                while let Ok(length @ 1..) = server.read(&mut buffer) {
                    let commits = buffer[..length].windows(6).any(|tag| tag == b"COMMIT");
                    if faults.is_down.load(SeqCst)
                        || commits && faults.lose_next_commit.swap(false, SeqCst)
                        || client.write_all(&buffer[..length]).is_err()
                    {
                        break;
                    }
                }
                client.shutdown(Shutdown::Both).and(server.shutdown(Shutdown::Both))
            });
        }
    });
    Ok(url)
}

#[test]
fn a_conditional_write_whose_answer_is_lost_is_never_called_refused() -> Result<()> {
    let ((_, table), faults) = (new_table(Postgres, "lost_answer")?, Arc::<Faults>::default());
    let (store, cell) = (open(&relay(faults.clone())?)?, Cell::new("r", "c")?);
    faults.lose_next_commit.store(true, SeqCst);
    let message = store.check_and_set(&table, &cell, None, b"mine").unwrap_err().to_string();
    assert!(message.contains("unknown outcome"), "{message}");
    assert_eq!(store.get_cell(&table, cell.below(LATEST))?.unwrap().contents, "mine");
    Ok(())
}

#[test]
fn an_increment_whose_commit_is_applied_but_unanswered_counts_once() -> Result<()> {
    let faults = Arc::<Faults>::default();
    let db = stratal_transactions::Database::open(relay(faults.clone())?)?;
    let table = db.table("increments")?;
    let before = db.begin()?.counter(&table, "n")?;
    db.run(|tx| {
        faults.lose_next_commit.store(true, SeqCst);
        tx.put(&table, "n", (tx.counter(&table, "n")? + 1).to_le_bytes())
    })?;
    assert!(!faults.lose_next_commit.load(SeqCst), "no answer was lost");
    assert_eq!(db.begin()?.counter(&table, "n")?, before + 1);
    Ok(())
}

#[test]
fn the_pool_reconnects_after_an_outage() -> Result<()> {
    let ((_, table), faults) = (new_table(Postgres, "outage")?, Arc::<Faults>::default());
    let (store, cell) = (open(&(relay(faults.clone())? + "&timeout=5"))?, Cell::new("r", "c")?);
    faults.is_down.store(true, SeqCst);
    assert_eq!(store.availability(), Availability::NoQuorumAvailable);
    assert!(store.put(&table, [(&cell, "v")], 1).is_err());
    faults.is_down.store(false, SeqCst);
    store.put(&table, [(&cell, "v")], 1)?;
    assert_eq!(store.availability(), Availability::AllAvailable);
    Ok(())
}
