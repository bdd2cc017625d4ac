//! Transactions and index builds on a disk that loses power.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use fastrand::Rng;
use stratal_kvs_embedded::{EmbeddedOptions, EmbeddedStore};
use stratal_record_layer::prelude::*;
use stratal_record_layer::transactions::Error as TransactionError;
use stratal_record_layer::*;
use stratal_vfs::sim::{Fault, Operation, SimDisk};

const ACCOUNTS: u64 = 40;
const OPENING_BALANCE: i64 = 100;

#[derive(Clone, PartialEq, prost::Message, Describe)]
struct Account {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(sint64, tag = 2)]
    balance: i64,
    #[prost(uint32, tag = 3)]
    branch: u32,
    /// How many transfers it has paid.
    #[prost(uint64, tag = 4)]
    paid: u64,
}

fn database(disk: &SimDisk) -> Result<Database> {
    let (vfs, memory_budget_bytes) = (disk.shared(), 64 << 10);
    let options =
        EmbeddedOptions { vfs, memory_budget_bytes, background_threads: 0, ..Default::default() };
    Ok(Database::new(Arc::new(EmbeddedStore::open("/bank", options)?))?)
}

/// Counts each key, which is wrong if it hears of a record twice or never.
struct Counting;

impl IndexMaintainer for Counting {
    fn update(
        &self,
        space: &IndexSpace<'_>,
        change: &IndexChange<'_>,
    ) -> stratal_record_layer::Result<()> {
        let added = change.new_keys.iter().map(|key| (key, 1));
        added.chain(change.old_keys.iter().map(|key| (key, -1))).try_for_each(|(key, delta)| {
            match space.get(key)?.and_then(|count| count[0].as_i64()).unwrap_or(0) + delta {
                0 => space.delete(key),
                count => space.put(key, count),
            }
        })
    }
}

fn bank(disk: &SimDisk, index: &Index) -> Result<RecordStore> {
    let schema =
        Schema::builder().record::<Account>("id").index("Account", index.clone()).build()?;
    Ok(RecordStore::builder()
        .schema(schema)
        .maintainer("counting", Counting)
        .open(&database(disk)?)?)
}

fn open_accounts(store: &RecordStore) -> Result<()> {
    let account = |id| Account { id, balance: OPENING_BALANCE, branch: id as u32 % 3, paid: 0 };
    Ok(store.save_all(&(0..ACCOUNTS).map(account).collect::<Vec<_>>())?)
}

/// Moves some money. An account that it empties is closed, and one that is closed opens again.
fn transfer(store: &RecordStore, random: &mut Rng) -> stratal_record_layer::Result<()> {
    let (from, step, wanted) =
        (random.u64(..ACCOUNTS), random.u64(1..ACCOUNTS), random.i64(1..150));
    store.run(|tx| {
        let load =
            |id| tx.load(id).map(|found| found.unwrap_or(Account { id, ..Account::default() }));
        let (payer, payee) = (load(from)?, load((from + step) % ACCOUNTS)?);
        let amount = wanted.min(payer.balance);
        let is_closing = amount == payer.balance;
        let paid = payee.paid + if is_closing { payer.paid + 1 } else { 0 };
        tx.save(&Account { balance: payee.balance + amount, paid, ..payee })?;
        match is_closing {
            true => tx.delete::<Account>(from).map(drop),
            false => tx
                .save(&Account { balance: payer.balance - amount, paid: payer.paid + 1, ..payer })
                .map(drop),
        }
    })
}

#[test]
fn a_bank_keeps_its_total_and_every_acknowledged_transfer() -> Result<()> {
    const TELLERS: u64 = 3;
    let (index, mut crashes) = (Index::sum("total", "balance"), 0);
    for seed in 0..60 {
        let (mut random, mut disk) = (Rng::with_seed(seed), SimDisk::new(seed));
        open_accounts(&bank(&disk, &index)?)?;
        let (mut least, mut most) = (0, 0);
        for _ in 0..6 {
            let store = bank(&disk, &index)?;
            let accounts = store.list::<Account>(Query::new())?;
            let total = ACCOUNTS as i64 * OPENING_BALANCE;
            assert_eq!(
                accounts.iter().map(|account| account.balance).sum::<i64>(),
                total,
                "seed {seed}"
            );
            assert_eq!(store.aggregate(Aggregate::Sum, "total", ())?, total.into(), "seed {seed}");
            let transfers = accounts.iter().map(|account| account.paid).sum::<u64>();
            assert!(
                (least..=most).contains(&transfers),
                "seed {seed}: {transfers} of {least} to {most}"
            );

            disk.inject(Fault::crash().after(random.u64(..150)));
            let teller = |mut random: Rng| {
                let outcomes = (0..500).map(|_| transfer(&store, &mut random));
                outcomes
                    .filter(|done| !done.as_ref().is_err_and(Error::is_retryable))
                    .take_while(|done| done.is_ok())
                    .count()
            };
            let acknowledged: usize = std::thread::scope(|scope| {
                let tellers = Vec::from_iter(
                    (0..TELLERS)
                        .map(|_| random.fork())
                        .map(|random| scope.spawn(|| teller(random))),
                );
                tellers.into_iter().map(|teller| teller.join().unwrap()).sum()
            });
            crashes += u32::from(disk.failures() > 0);
            (least, most) =
                (transfers + acknowledged as u64, transfers + acknowledged as u64 + TELLERS);
            disk = disk.after_power_loss();
        }
    }
    assert_eq!(crashes, 360);
    Ok(())
}

#[test]
fn each_kind_of_index_built_through_writes_and_crashes_equals_a_fresh_build() -> Result<()> {
    let kinds = [
        (Index::value("i", "balance").covering("paid"), ScanType::ByValue),
        (Index::value("i", ["balance", "id"]).unique(), ScanType::ByValue),
        (Index::count("i").group_by("balance").clear_when_zero(), ScanType::ByGroup),
        (Index::count_not_null("i", "paid").group_by("branch"), ScanType::ByGroup),
        (Index::sum("i", "balance").group_by("branch"), ScanType::ByGroup),
        // No id outside the first and last is ever saved, so these have no history to differ by.
        (Index::min_ever("i", "id"), ScanType::ByGroup),
        (Index::max_ever("i", "id"), ScanType::ByGroup),
        (Index::rank("i", "balance"), ScanType::ByValue),
        (Index::rank("i", "balance").group_by("branch").count_ties(), ScanType::ByValue),
        (Index::custom("i", "counting", "balance"), ScanType::ByGroup),
    ];
    let options = ReindexOptions {
        limit: 3,
        records_per_second: None,
        max_retries: u32::MAX,
        ..Default::default()
    };
    for (index, scan_type) in &kinds {
        let mut interrupted = 0;
        for seed in 0..8 {
            let (mut random, mut disk) = (Rng::with_seed(seed), SimDisk::new(seed));
            let store = bank(&disk, index)?;
            store.disable_index("i")?;
            open_accounts(&store)?;
            drop(store);
            // Later crashes come later, or a flush that each of them cuts short would never end.
            for most_calls in (70..).step_by(10) {
                let store = bank(&disk, index)?;
                disk.inject(Fault::crash().after(random.u64(..most_calls)));
                if build_beside_writers(&store, &disk, &options, &mut random) {
                    break;
                }
                assert!(most_calls < 2000, "seed {seed}: {index:?} makes no progress");
                interrupted += 1;
                disk = disk.after_power_loss();
            }
            let store = bank(&disk.after_power_loss(), index)?;
            store.save_all(&[0, ACCOUNTS - 1].map(|id| Account {
                id,
                paid: u64::MAX,
                ..Account::default()
            }))?;
            let contents = || -> Result<_> {
                let entries = store.long_scan_index(
                    "i",
                    *scan_type,
                    TupleRange::all(),
                    ScanOptions::default(),
                );
                let entries =
                    entries.collect::<stratal_record_layer::Result<Vec<_>>>()?.into_iter();
                // A group whose records are all gone stays, at zero.
                let entries = entries.filter(|entry| {
                    entry.value != 0.into() || entry.key.is_empty() || entry.record.is_some()
                });
                let ranks = (0..500)
                    .step_by(25)
                    .map(|score| store.read(|tx| tx.rank_of("i", (), score)).ok());
                Ok((Vec::from_iter(entries), Vec::from_iter(ranks)))
            };
            let online = contents()?;
            assert!(
                !online.0.is_empty() && store.check()?.is_consistent(),
                "seed {seed}: {index:?}"
            );
            store.reindex("i", &ReindexOptions::unthrottled())?;
            assert_eq!(online, contents()?, "seed {seed}: {index:?}");
        }
        assert!(interrupted >= 4, "{index:?} met only {interrupted} crashes");
    }
    Ok(())
}

/// Tells whether the build got to its end before the crash.
fn build_beside_writers(
    store: &RecordStore,
    disk: &SimDisk,
    options: &ReindexOptions,
    random: &mut Rng,
) -> bool {
    let is_over = AtomicBool::new(false);
    // Threads may not get a turn in so short a build, so some writes also go between its steps.
    let (between, writer) = (std::sync::Mutex::new(random.fork()), store.clone());
    let on_progress = move |_| drop(transfer(&writer, &mut between.lock().unwrap()));
    let progress_interval = std::time::Duration::ZERO;
    let options = ReindexOptions {
        progress_interval,
        on_progress: Some(Arc::new(on_progress)),
        ..options.clone()
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for _ in (0..10).take_while(|_| !is_over.load(Ordering::Relaxed)) {
                drop(transfer(store, random));
            }
        });
        let built = store.build_index("i", &options);
        is_over.store(true, Ordering::Relaxed);
        assert!(built.is_ok() || disk.failures() > 0, "{built:?}");
        built.is_ok()
    })
}

#[test]
fn a_failed_sync_ends_commits_and_is_never_read() -> Result<()> {
    let disk = SimDisk::new(0);
    let db = database(&disk)?;
    let table = db.table("t")?;
    let put = |value| db.run(|tx| tx.put(&table, "k", value));
    put("durable")?;
    disk.inject(Fault::once().on(Operation::Sync));
    assert!(matches!(put("unknown"), Err(TransactionError::OutcomeUnknown(_))));
    assert!(matches!(put("refused"), Err(TransactionError::Stopped(_))));
    assert_eq!(db.begin_read()?.get(&table, "k")?.as_deref(), Some(&b"durable"[..]));
    Ok(())
}
