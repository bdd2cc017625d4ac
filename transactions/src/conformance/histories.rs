//! Random transactions on several threads, replayed one at a time on a map.

use std::collections::BTreeMap;

use crate::merge::counter;
use crate::{Database, Result, Table, Timestamp, Transaction};

const THREADS: u64 = 4;
const TRANSACTIONS_EACH: usize = 150;

/// What a transaction did, with what it saw.
#[derive(Debug)]
enum Event {
    Got(u8, Option<i128>),
    Scanned { from: u8, reverse: bool, limit: usize, seen: Vec<(u8, i128)> },
    Set(u8, Option<i128>),
    Added(u8, i128),
}

/// Writers take effect at their timestamp, and readers just after the commit that they saw.
type Place = (Timestamp, bool);

pub(super) fn concurrent_histories_are_serializable(db: &Database, table: &Table) -> Result<()> {
    let histories: Result<Vec<_>> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..THREADS).map(|seed| scope.spawn(move || client(db, table, seed))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a client panicked")).collect()
    });
    let mut committed: Vec<_> = histories?.into_iter().flatten().collect();
    assert!(
        committed.len() >= TRANSACTIONS_EACH / 2,
        "only {} transactions committed",
        committed.len()
    );
    committed.sort_by_key(|&(place, _)| place);

    let mut model = BTreeMap::new();
    for (place, event) in
        committed.iter().flat_map(|(place, events)| events.iter().map(move |e| (place, e)))
    {
        match *event {
            Event::Got(key, value) => {
                assert_eq!(model.get(&key).copied(), value, "{event:?} at {place:?}")
            }
            Event::Scanned { from, reverse, limit, ref seen } => {
                let mut expected: Vec<_> =
                    model.range(from..).map(|(&key, &value)| (key, value)).collect();
                if reverse {
                    expected.reverse();
                }
                expected.truncate(limit);
                assert_eq!(&expected, seen, "{event:?} at {place:?}");
            }
            Event::Set(key, Some(value)) => drop(model.insert(key, value)),
            Event::Set(key, None) => drop(model.remove(&key)),
            Event::Added(key, delta) => *model.entry(key).or_default() += delta,
        }
    }
    assert_eq!(scan(&db.begin_read(), table, 0, false, usize::MAX)?, Vec::from_iter(model));
    Ok(())
}

fn client(db: &Database, table: &Table, seed: u64) -> Result<Vec<(Place, Vec<Event>)>> {
    let (mut random, mut committed) = (fastrand::Rng::with_seed(seed), Vec::new());
    for _ in 0..TRANSACTIONS_EACH {
        let tx = db.begin();
        let events = (0..random.usize(1..6))
            .map(|_| act(&tx, table, &mut random))
            .collect::<Result<Vec<_>>>()?;
        let only_read = tx.size_bytes() == 0;
        match tx.commit() {
            Err(error) if error.is_retryable() => {}
            outcome => committed.push(((outcome?, only_read), events)),
        }
    }
    Ok(committed)
}

fn act(tx: &Transaction, table: &Table, random: &mut fastrand::Rng) -> Result<Event> {
    std::thread::yield_now();
    let (key, number) = (random.u8(..24), random.i128(..) >> 64);
    Ok(match random.u8(..6) {
        0 | 1 => {
            Event::Got(key, tx.get(table, [key])?.map(|value| counter(Some(&value))).transpose()?)
        }
        2 => {
            let (reverse, limit) = (random.bool(), random.usize(1..4));
            Event::Scanned {
                from: key,
                reverse,
                limit,
                seen: scan(tx, table, key, reverse, limit)?,
            }
        }
        3 => tx.put(table, [key], number.to_le_bytes()).map(|()| Event::Set(key, Some(number)))?,
        4 => tx.delete(table, [key]).map(|()| Event::Set(key, None))?,
        _ => tx.add(table, [key], number).map(|()| Event::Added(key, number))?,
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
    cursor
        .take(limit)
        .map(|entry| entry.and_then(|(key, value)| Ok((key[0], counter(Some(&value))?))))
        .collect()
}
