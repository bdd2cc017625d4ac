//! What one transaction sees.

use std::collections::BTreeMap;

use super::{keys, seed, text};
use crate::{Database, Error, Isolation, KeyRange, MAX_KEY_BYTES, Result, Table};

pub(super) fn an_empty_value_is_a_value(db: &Database, table: &Table) -> Result<()> {
    db.run(|tx| tx.put(table, "a", ""))?;
    assert_eq!(db.begin()?.get(table, "a")?, Some(Vec::new()));
    assert_eq!(keys(&db.begin()?, table)?, ["a"]);
    db.run(|tx| tx.delete(table, "a"))?;
    assert_eq!(db.begin()?.get(table, "a")?, None);
    assert_eq!(keys(&db.begin()?, table)?, [""; 0]);
    Ok(())
}

pub(super) fn a_snapshot_holds_still(db: &Database, table: &Table) -> Result<()> {
    seed(db, table, &["a", "b"])?;
    let (reader, uncommitted) = (db.begin_read()?, db.begin()?);
    uncommitted.put(table, "dirty", "")?;
    for round in 0..20 {
        db.run(|tx| {
            tx.put(table, "a", round.to_string())?;
            tx.put(table, "c", "")?;
            tx.delete(table, "b")
        })?;
    }
    drop(uncommitted);
    db.backend().compact(&table.name, true)?;
    // In turns, so that neither can leave its answer in a cache for the other.
    for _ in 0..2 {
        assert_eq!(reader.get(table, "a")?.map(text).as_deref(), Some("a"));
        assert_eq!(db.begin_read()?.get(table, "a")?.map(text).as_deref(), Some("19"));
    }
    assert_eq!(keys(&reader, table)?, ["a", "b"]);
    assert_eq!(keys(&db.begin_read()?, table)?, ["a", "c"]);
    Ok(())
}

pub(super) fn every_read_form_sees_own_writes(db: &Database, table: &Table) -> Result<()> {
    let (mut random, mut model) =
        (fastrand::Rng::with_seed(1), BTreeMap::<Vec<u8>, Vec<u8>>::new());
    let all_keys: Vec<_> =
        (0..12).flat_map(|first| [vec![first], vec![first, 0], vec![first, 0xff]]).collect();
    let counter = |value: Option<&Vec<u8>>| crate::merge::counter(value.map(|value| &value[..]));
    for _ in 0..30 {
        let tx = db.begin()?;
        for _ in 0..20 {
            let [key, other] =
                [(); 2].map(|()| random.choice(&all_keys).expect("there are keys").clone());
            let (number, old) = (random.i128(-2..=2), model.get(&key));
            let bytes = number.to_le_bytes().to_vec();
            let (done, new) = match random.u8(..if table.has_merges { 7 } else { 3 }) {
                0 => (tx.put(table, &key, &bytes), Some(bytes)),
                1 => (tx.delete(table, &key), None),
                6 => (
                    tx.add(table, &key, number),
                    Some((counter(old)? + number).to_le_bytes().to_vec()),
                ),
                3 => {
                    let total = Some(counter(old)? + number).filter(|&total| total != 0);
                    (
                        tx.add_or_clear(table, &key, number),
                        total.map(|total| total.to_le_bytes().to_vec()),
                    )
                }
                4 => (
                    tx.put_min(table, &key, &bytes),
                    old.into_iter().chain([&bytes]).min().cloned(),
                ),
                5 => (
                    tx.put_max(table, &key, &bytes),
                    old.into_iter().chain([&bytes]).max().cloned(),
                ),
                _ => (
                    tx.delete_range(table, &key..=&key).map(|n| assert_eq!(n == 1, old.is_some())),
                    None,
                ),
            };
            done?;
            match new {
                Some(value) => model.insert(key.clone(), value),
                None => model.remove(&key),
            };

            assert_eq!(tx.get(table, &other)?.as_ref(), model.get(&other));
            assert_eq!(tx.counter(table, &other)?, counter(model.get(&other))?);
            let range = KeyRange::from(&key..&other);
            let mut expected: Vec<_> =
                model.clone().into_iter().filter(|(key, _)| range.contains(key)).collect();
            assert_eq!(tx.scan(table, range.clone())?.collect::<Result<Vec<_>>>()?, expected);
            expected.reverse();
            assert_eq!(tx.scan_reverse(table, range)?.collect::<Result<Vec<_>>>()?, expected);
        }
        let mut found = Vec::new();
        tx.reader(Isolation::Snapshot).get_many(
            table,
            all_keys.iter().map(Vec::as_slice),
            |at, value| {
                found.push((all_keys[at].clone(), value.to_vec()));
            },
        )?;
        found.sort();
        assert_eq!(found, Vec::from_iter(model.clone()));
        tx.commit()?;
    }
    Ok(())
}

pub(super) fn a_cursor_does_not_see_later_writes(db: &Database, table: &Table) -> Result<()> {
    seed(db, table, &["a", "c"])?;
    let tx = db.begin()?;
    tx.put(table, "b", "b")?;
    let mut seen = Vec::new();
    for entry in tx.scan(table, ..)? {
        let (key, value) = entry?;
        tx.put(table, [&key[..], b"+"].concat(), "")?;
        tx.put(table, "b", "changed")?;
        tx.delete(table, "c")?;
        seen.push(text(value));
    }
    assert_eq!(seen, ["a", "b", "c"]);
    assert_eq!(keys(&tx, table)?, ["a", "a+", "b", "b+", "c+"]);
    Ok(())
}

pub(super) fn a_failed_step_is_undone(db: &Database, table: &Table) -> Result<()> {
    seed(db, table, &["a"])?;
    db.run(|tx| {
        tx.put(table, "b", "kept")?;
        let size_bytes = tx.size_bytes();
        let failed = tx.atomically(|| {
            tx.delete(table, "a")?;
            tx.put(table, "b", "undone")?;
            tx.put(table, "c", "undone")?;
            tx.put(table, "", "an empty key")
        });
        assert!(matches!(failed, Err(Error::InvalidArgument(_))), "{failed:?}");
        assert_eq!(tx.size_bytes(), size_bytes);
        Ok(())
    })?;
    assert_eq!(keys(&db.begin()?, table)?, ["a", "b"]);
    assert_eq!(db.begin()?.get(table, "b")?.map(text).as_deref(), Some("kept"));
    Ok(())
}

pub(super) fn a_read_only_transaction_refuses_writes(db: &Database, table: &Table) -> Result<()> {
    let tx = db.begin_read()?;
    for outcome in [tx.put(table, "a", ""), tx.delete(table, "a"), tx.add(table, "a", 1)] {
        assert!(matches!(outcome, Err(Error::ReadOnly)), "{outcome:?}");
    }
    Ok(())
}

pub(super) fn sizes_up_to_the_limits_work(db: &Database, table: &Table) -> Result<()> {
    let (longest, too_long, large) =
        ([0xff; MAX_KEY_BYTES], [0xff; MAX_KEY_BYTES + 1], vec![7; 2 << 20]);
    db.run(|tx| tx.put(table, longest, &large))?;
    let tx = db.begin()?;
    assert!(tx.get(table, longest)? == Some(large));
    assert_eq!(tx.scan(table, KeyRange::prefix([0xff]))?.count(), 1);
    assert_eq!(tx.scan_reverse(table, ..=longest)?.count(), 1);
    assert_eq!(tx.get(table, too_long)?, None);
    assert!(matches!(tx.put(table, too_long, ""), Err(Error::TooLarge { .. })));
    Ok(())
}
