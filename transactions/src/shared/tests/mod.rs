mod network;

use std::time::Duration;

use fastrand::Rng;

use self::network::Network;
use super::Coordinator;
use super::outcomes::ABORTED;
use crate::conformance::histories;
use crate::kvs::{KeyValueService, LATEST, NameRange, Scan, Versions};
use crate::protocol::Protocol;
use crate::{Database, DatabaseOptions, Error, Result, Table};

const HASTY: DatabaseOptions = DatabaseOptions {
    read_only: false,
    cache_bytes: 0,
    patience: Duration::ZERO,
    sweep_interval: None,
};

fn process(network: &std::sync::Arc<Network>, client: usize, options: DatabaseOptions) -> Database {
    Database::with_options(network.connect(client), options).unwrap()
}

fn coordinator(db: &Database) -> &Coordinator {
    let Protocol::Shared(coordinator, _) = &db.core.protocol else { panic!("it is exclusive") };
    coordinator
}

fn stored_versions(network: &Network, table: &Table) -> usize {
    let scan = Scan::new(NameRange::ALL, LATEST).versions(Versions::All);
    let mut cursor = network.store.scan(&table.name, &scan).unwrap();
    std::iter::from_fn(|| cursor.advance().unwrap().then_some(())).count()
}

#[test]
fn the_conformance_suite_passes() {
    crate::conformance::run(&process(&Network::new(0), 0, DatabaseOptions::default()));
}

#[test]
fn interleavings_with_timeouts_deaths_and_sweeps_are_serializable() -> Result<()> {
    const WRITERS: usize = 3;
    let (mut committed, mut unknown, mut too_old) = (0, 0, 0);
    for seed in 0..600 {
        let network = Network::new(seed);
        let open = |client| {
            let db = process(&network, client, HASTY);
            db.open_table("t", seed % 2 == 0).map(|table| (db, table))
        };
        let clients = (0..=WRITERS).map(open).collect::<Result<Vec<_>>>()?;
        let results = network.run(clients.len(), |client| {
            let (db, table) = &clients[client];
            let (mut random, mut attempts) = (Rng::with_seed(seed * 8 + client as u64), Vec::new());
            let errors: Vec<_> = (0..8)
                .filter_map(|_| match client {
                    WRITERS => db.sweep().err().map(|error| (0, error)),
                    _ => {
                        let outcome = histories::attempt(db, table, 4, &mut random, &mut attempts);
                        outcome.err().map(|error| (attempts.len(), error))
                    }
                })
                .collect();
            (attempts, errors)
        });

        let (judge, table) = open(WRITERS + 1)?;
        let mut all = Vec::new();
        for (mut attempts, errors) in results {
            for (count, error) in errors.into_iter().filter(|&(count, _)| count > 0) {
                too_old += usize::from(matches!(error, Error::TooOld));
                if matches!(error, Error::OutcomeUnknown(_)) {
                    let attempt = &mut attempts[count - 1];
                    let outcome = coordinator(&judge).decide(attempt.start, ABORTED)?;
                    attempt.commit = (outcome != ABORTED).then_some(outcome);
                    unknown += 1;
                }
            }
            all.append(&mut attempts);
        }
        committed += all.iter().filter(|attempt| attempt.commit.is_some()).count();
        println!("seed {seed}");
        histories::check(&judge, &table, all)?;
    }
    assert!(committed > 1000 && unknown > 0 && too_old > 100, "{committed} {unknown} {too_old}");
    Ok(())
}

#[test]
fn an_increment_that_is_retried_through_timeouts_counts_once() -> Result<()> {
    for seed in 0..200 {
        let network = Network::new(seed);
        let clients = [0, 1].map(|client| process(&network, client, HASTY));
        let outcomes = network.run(2, |client| {
            let (db, mut counts) = (&clients[client], [0, 0]);
            let table = db.table_with_merges("t").unwrap();
            for _ in 0..6 {
                match db.begin().and_then(|tx| tx.add(&table, "n", 1).and_then(|()| tx.commit())) {
                    Ok(_) => counts[0] += 1,
                    Err(Error::OutcomeUnknown(_)) => counts[1] += 1,
                    Err(_) => {}
                }
            }
            counts
        });
        let [sure, unsure] = [0, 1].map(|kind| outcomes.iter().map(|c| c[kind]).sum::<i128>());
        let totals = [2, 3].map(|client| {
            let db = process(&network, client, HASTY);
            db.begin_read()?.counter(&db.table_with_merges("t")?, "n")
        });
        let [first, second] = totals.map(Result::unwrap);
        assert!(first == second && (sure..=sure + unsure).contains(&first), "seed {seed}");
    }
    Ok(())
}

#[test]
fn a_sweep_leaves_one_version_of_each_value() -> Result<()> {
    let network = Network::new(0);
    let db = process(&network, 0, HASTY);
    let table = db.table_with_merges("t")?;
    let loser = db.begin()?;
    loser.put(&table, "kept", "aborted")?;
    for round in 0..5000 {
        db.run(|tx| {
            tx.put(&table, "kept", round.to_string())?;
            if round % 100 == 0 { tx.add(&table, "sum", 2) } else { Ok(()) }
        })?;
    }
    assert!(loser.commit().is_err_and(|error| error.is_retryable()));
    db.run(|tx| tx.put(&table, "gone", ""))?;
    db.run(|tx| tx.delete(&table, "gone"))?;

    let swept = db.sweep()?;
    assert_eq!(stored_versions(&network, &table), 2);
    assert_eq!(swept.versions_examined - swept.versions_removed, 2);
    let tx = db.begin_read()?;
    assert_eq!(tx.get(&table, "kept")?.as_deref(), Some(&b"4999"[..]));
    assert_eq!((tx.counter(&table, "sum")?, tx.get(&table, "gone")?), (100, None));
    Ok(())
}

#[test]
fn a_sweep_spares_a_reader_with_a_lease_and_fails_one_without() -> Result<()> {
    let network = Network::new(0);
    let [writer, silent, leased] = [0, 1, 2].map(|client| process(&network, client, HASTY));
    let put = |value| writer.run(|tx| tx.put(&writer.table("t")?, "k", value));
    put("first")?;
    let cut_off = silent.begin_read()?;
    put("second")?;
    let (alive, renewals) = (leased.begin_read()?, std::cell::RefCell::default());
    put("third")?;

    coordinator(&writer).sweep(&|_| {
        coordinator(&leased).renew_leases(&mut renewals.borrow_mut()).is_ok()
            && coordinator(&leased).renew_leases(&mut renewals.borrow_mut()).is_ok()
    })?;
    assert_eq!(alive.get(&leased.table("t")?, "k")?.as_deref(), Some(&b"second"[..]));
    let table = silent.table("t")?;
    assert!(matches!(cut_off.get(&table, "k"), Err(Error::TooOld)));
    assert!(matches!(cut_off.scan(&table, ..)?.advance(), Err(Error::TooOld)));
    assert_eq!(stored_versions(&network, &table), 2);
    Ok(())
}

#[test]
fn the_runner_starts_again_when_a_read_is_too_old() -> Result<()> {
    let network = Network::new(0);
    let [db, sweeper] = [0, 1].map(|client| process(&network, client, HASTY));
    let (table, mut attempts) = (db.table("t")?, 0);
    db.run(|tx| {
        attempts += 1;
        if attempts == 1 {
            sweeper.sweep()?;
        }
        tx.get(&table, "k")
    })?;
    assert_eq!(attempts, 2);
    Ok(())
}

#[test]
fn a_reader_aborts_a_dead_writer_and_waits_for_one_that_renews_its_lease() -> Result<()> {
    let network = Network::new(0);
    let writer = process(&network, 0, HASTY);
    let (table, ours) = (writer.table("t")?, coordinator(&writer));
    let write_cell = |key: &[u8]| {
        let (tx, mut batch) = (writer.begin()?, crate::kvs::WriteBatch::new());
        batch.set_timestamp(tx.start_timestamp())?;
        crate::table::write_cell(&mut batch.table(&table.name), key, Some(b"value"))?;
        network.store.write(&batch).map(|()| tx).map_err(Error::from)
    };
    let reader = process(&network, 1, HASTY);
    let read = |key| reader.begin_read()?.get(&reader.table("t")?, key);

    let dead = write_cell(b"dead")?.start_timestamp();
    assert_eq!(read("dead")?, None);
    assert_eq!(ours.decide(dead, ours.draw_timestamp()?)?, ABORTED);

    // The lease moves between any two of the reader's calls, so even no patience never runs out.
    let slow = write_cell(b"slow")?;
    let (start, commit) = (slow.start_timestamp(), ours.draw_timestamp()?);
    let (owner, mut calls) = (process(&network, 2, HASTY), 0);
    network.before_each_call_of(1, move || {
        calls += 1;
        coordinator(&owner).write_leases([(start, Some(calls))].into_iter()).unwrap();
        if calls == 30 {
            coordinator(&owner).decide(start, commit).unwrap();
        }
    });
    assert_eq!(read("slow")?.as_deref(), Some(&b"value"[..]));
    Ok(())
}

#[test]
fn a_sweep_outlasts_another_that_raises_the_horizon() -> Result<()> {
    let network = Network::new(0);
    let [db, other] = [0, 1].map(|client| process(&network, client, HASTY));
    let table = db.table("t")?;
    ["old", "new"].iter().try_for_each(|value| db.run(|tx| tx.put(&table, "k", value)))?;
    let rival = coordinator(&other);
    coordinator(&db).sweep(&|_| rival.raise_horizon(rival.draw_timestamp().unwrap()).is_ok())?;
    assert_eq!(stored_versions(&network, &table), 1);
    Ok(())
}

#[test]
fn of_the_processes_that_have_rested_one_sweeps() -> Result<()> {
    let (db, mut seen) = (process(&Network::new(0), 0, HASTY), [None; 3]);
    for _ in 0..3 {
        let claims = seen.each_mut().map(|seen| coordinator(&db).claim_sweep(seen).unwrap());
        assert_eq!(claims, [true, false, false]);
    }
    Ok(())
}

#[test]
fn threads_that_share_an_increment_get_distinct_timestamps() {
    let db = process(&Network::new(0), 0, HASTY);
    let draw = || (0..500).map(|_| coordinator(&db).draw_timestamp().unwrap()).collect::<Vec<_>>();
    let drawn = std::thread::scope(|s| [(); 4].map(|()| s.spawn(draw)).map(|t| t.join().unwrap()));
    assert!(drawn.iter().all(|each| each.is_sorted()));
    let mut all = drawn.concat();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(1..=2000));
}
