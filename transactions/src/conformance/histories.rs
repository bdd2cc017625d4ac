//! Random transactions on several threads, replayed one at a time on a map.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::add;
use crate::merge::counter;
use crate::{Database, Result, Table, Timestamp, Transaction};

const THREADS: u64 = 4;
const TRANSACTIONS_EACH: usize = 100;

/// What a transaction did, with what it saw.
#[derive(Debug)]
enum Event {
    Got(u8, Option<i128>),
    Scanned { from: u8, reverse: bool, limit: usize, seen: Vec<(u8, i128)> },
    Set(u8, Option<i128>),
    Added(u8, i128),
}

/// One transaction, as far as it got.
#[derive(Debug)]
pub(crate) struct Attempt {
    pub(crate) start: Timestamp,
    /// Absent unless it wrote something and committed.
    pub(crate) commit: Option<Timestamp>,
    events: Vec<Event>,
}

pub(super) fn concurrent_histories_are_serializable(db: &Database, table: &Table) -> Result<()> {
    let client = |seed| {
        let (mut random, mut attempts) = (Rng::with_seed(seed), Vec::new());
        for _ in 0..TRANSACTIONS_EACH {
            match attempt(db, table, 24, &mut random, &mut attempts) {
                Err(error) if error.is_retryable() => {}
                outcome => outcome?,
            }
        }
        Ok(attempts)
    };
    let histories: Result<Vec<_>> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|seed| scope.spawn(move || client(seed))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a client panicked")).collect()
    });
    let attempts: Vec<_> = histories?.into_iter().flatten().collect();
    let committed = attempts.iter().filter(|attempt| attempt.commit.is_some()).count();
    assert!(committed >= TRANSACTIONS_EACH / 4, "only {committed} transactions committed");
    check(db, table, attempts)
}

/// Runs one random transaction over so many keys, and notes it in `attempts` even if it fails.
pub(crate) fn attempt(
    db: &Database,
    table: &Table,
    keys: u8,
    random: &mut Rng,
    attempts: &mut Vec<Attempt>,
) -> Result<()> {
    let tx = db.begin()?;
    let attempt = Attempt { start: tx.start_timestamp(), commit: None, events: Vec::new() };
    let attempt = attempts.push_mut(attempt);
    for _ in 0..random.usize(1..6) {
        attempt.events.push(act(&tx, table, random.u8(..keys), random)?);
    }
    if tx.size_bytes() > 0 {
        attempt.commit = Some(tx.commit()?);
    }
    Ok(())
}

/// A commit must have seen the state just before it, and any other attempt the state at its start.
pub(crate) fn check(db: &Database, table: &Table, mut attempts: Vec<Attempt>) -> Result<()> {
    attempts.sort_by_key(|attempt| attempt.commit.map_or((attempt.start, true), |at| (at, false)));
    let mut model = BTreeMap::new();
    for attempt in &attempts {
        let mut state = model.clone();
        for event in &attempt.events {
            assert!(replay(event, &mut state), "{event:?} in {attempt:?} on {model:?}");
        }
        if attempt.commit.is_some() {
            model = state;
        }
    }
    assert_eq!(scan(&db.begin_read()?, table, 0, false, usize::MAX)?, Vec::from_iter(model));
    Ok(())
}

/// Applies a write, or tells whether a read was right.
fn replay(event: &Event, state: &mut BTreeMap<u8, i128>) -> bool {
    match *event {
        Event::Got(key, value) => return state.get(&key).copied() == value,
        Event::Scanned { from, reverse, limit, ref seen } => {
            let mut expected: Vec<_> = state.range(from..).map(|(&k, &v)| (k, v)).collect();
            if reverse {
                expected.reverse();
            }
            return expected.iter().take(limit).eq(seen);
        }
        Event::Set(key, Some(value)) => drop(state.insert(key, value)),
        Event::Set(key, None) => drop(state.remove(&key)),
        Event::Added(key, delta) => *state.entry(key).or_default() += delta,
    }
    true
}

fn act(tx: &Transaction, table: &Table, key: u8, random: &mut Rng) -> Result<Event> {
    std::thread::yield_now();
    let number = i128::from(random.i32(..));
    Ok(match random.u8(..7) {
        0 | 1 => {
            Event::Got(key, tx.get(table, [key])?.map(|value| counter(Some(&value))).transpose()?)
        }
        2 => {
            let (reverse, limit) = (random.bool(), random.usize(1..4));
            let seen = scan(tx, table, key, reverse, limit)?;
            Event::Scanned { from: key, reverse, limit, seen }
        }
        3 => tx.put(table, [key], number.to_le_bytes()).map(|()| Event::Set(key, Some(number)))?,
        4 => tx.delete(table, [key]).map(|()| Event::Set(key, None))?,
        _ => add(tx, table, [key], number).map(|()| Event::Added(key, number))?,
    })
}

fn scan(
    tx: &Transaction,
    table: &Table,
    from: u8,
    reverse: bool,
    limit: usize,
) -> Result<Vec<(u8, i128)>> {
    let cursor = if reverse { tx.scan_reverse(table, [from]..) } else { tx.scan(table, [from]..) }?;
    let entries = cursor.take(limit);
    entries
        .map(|entry| entry.and_then(|(key, value)| Ok((key[0], counter(Some(&value))?))))
        .collect()
}
