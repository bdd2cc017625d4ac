//! The conditional writes. A backend that disclaims them must say so when they are called.

use std::collections::BTreeMap;

use super::fixture::{Subject, assert_fails, cell, grid};
use crate::{Cell, Error, KeyValueServiceExt, LATEST, Result, Value};

fn disclaimed(s: &Subject) -> bool {
    let disclaimed = !s.capabilities().check_and_set;
    if disclaimed {
        assert_fails!(s.check_and_set(&s.table, &cell("r", "c"), None, b""), Error::Unsupported(_));
    }
    disclaimed
}

fn assert_holds(s: &Subject, cell: &Cell, expected: Option<&[u8]>) -> Result<()> {
    assert_eq!(s.read(cell, LATEST)?, expected.map(|contents| Value::new(contents, 0)));
    Ok(())
}

/// Runs `racer` on four threads at once.
fn race<T: Send>(racer: impl Fn(u8) -> Result<T> + Sync) -> Result<Vec<T>> {
    let (start, racer) = (&std::sync::Barrier::new(4), &racer);
    std::thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|id| {
            scope.spawn(move || {
                start.wait();
                racer(id)
            })
        });
        threads.into_iter().map(|thread| thread.join().expect("a racer panicked")).collect()
    })
}

pub fn put_unless_exists_refuses_an_existing_cell(s: &mut Subject) -> Result<()> {
    if disclaimed(s) {
        return Ok(());
    }
    let (first, large) = (cell("a", "x"), vec![7; 1 << 20]);
    let detail = s.capabilities().detail_on_failure;
    s.put_unless_exists(&s.table, &[(&first, &large)])?;
    assert_fails!(
        s.put_unless_exists(&s.table, &[(&first, &large)]),
        Error::KeyAlreadyExists { existing, .. } if !detail || existing[..] == [first.clone()]
    );
    let batch = s.put_unless_exists(&s.table, &[(cell("a", "w"), "1"), (first.clone(), "2")]);
    assert_fails!(batch, Error::KeyAlreadyExists { .. });
    assert_holds(s, &cell("a", "w"), None)?;
    s.put_unless_exists(
        &s.table,
        &[(cell("a", "y"), "same row"), (cell("b", "x"), "same column")],
    )?;
    assert_holds(s, &first, Some(&large))
}

pub fn check_and_set_replaces_only_the_expected_value(s: &mut Subject) -> Result<()> {
    if disclaimed(s) {
        return Ok(());
    }
    let (target, neighbour, large) = (cell("r", "a"), cell("r", "b"), vec![7; 1 << 20]);
    let mut current = None;
    for next in [&b"A"[..], b"B", b"A", &large, b""] {
        s.check_and_set(&s.table, &target, current, next)?;
        current = Some(next);
        assert_holds(s, &target, current)?;
    }
    assert_eq!(s.history(&target)?, [0]);

    let detail = s.capabilities().detail_on_failure;
    for (cell, expected, held) in [
        (&target, Some(&b"A"[..]), current),
        (&target, None, current),
        (&neighbour, Some(b""), None),
    ] {
        assert_fails!(
            s.check_and_set(&s.table, cell, expected, b"wrong"),
            Error::CheckAndSet { actual, .. } if !detail || actual.as_deref() == held
        );
        assert_holds(s, cell, held)?;
    }
    s.check_and_set(&s.table, &neighbour, None, b"independent")
}

pub fn multi_check_and_set_changes_a_row_or_nothing(s: &mut Subject) -> Result<()> {
    let update = |expected: &[(&[u8], &[u8])], updates: &[(&[u8], &[u8])]| {
        s.multi_check_and_set(&s.table, b"r", expected, updates)
    };
    let created = update(&[], &[(b"a", b"1"), (b"z", b"other")]);
    if !s.capabilities().multi_check_and_set {
        assert_fails!(created, Error::Unsupported(_));
        return Ok(());
    }
    created?;
    update(&[(b"a", b"1")], &[(b"a", b"2"), (b"b", b"3")])?;

    let (detail, present) =
        (s.capabilities().detail_on_failure, BTreeMap::from([("a".into(), "2".into())]));
    for expected in [&[(&b"a"[..], &b"1"[..])][..], &[(b"a", b"2"), (b"absent", b"")], &[]] {
        assert_fails!(
            update(expected, &[(b"a", b"9"), (b"c", b"9")]),
            Error::MultiCheckAndSet { actual, .. } if !detail || *actual == present
        );
    }
    assert_fails!(update(&[(b"a", b"2")], &[]), Error::InvalidArgument(_));
    let row = [Some(&b"2"[..]), Some(b"3"), None, Some(b"other")];
    grid("r", "abcz").iter().zip(row).try_for_each(|(cell, held)| assert_holds(s, cell, held))
}

pub fn set_once_overwrites_whatever_was_there(s: &mut Subject) -> Result<()> {
    if disclaimed(s) {
        return Ok(());
    }
    let cells = grid("r", "abc");
    s.put_unless_exists(&s.table, &[(&cells[0], "staged")])?;
    s.check_and_set(&s.table, &cells[1], None, b"staged")?;
    for _ in 0..2 {
        s.set_once(&s.table, &cells.iter().map(|cell| (cell, "final")).collect::<Vec<_>>())?;
    }
    cells.iter().try_for_each(|cell| assert_holds(s, cell, Some(b"final")))
}

pub fn deleted_atomic_cells_count_as_absent(s: &mut Subject) -> Result<()> {
    if disclaimed(s) {
        return Ok(());
    }
    let cells = grid("rs", "ab");
    s.put_unless_exists(&s.table, &[(&cells[0], "old"), (&cells[3], "spared")])?;
    s.check_and_set(&s.table, &cells[2], None, b"old")?;
    for _ in 0..2 {
        s.delete_from_atomic_table(&s.table, &cells[..3])?;
    }
    cells[..3].iter().try_for_each(|cell| assert_holds(s, cell, None))?;
    assert_holds(s, &cells[3], Some(b"spared"))?;
    assert_fails!(
        s.check_and_set(&s.table, &cells[0], Some(b"old"), b""),
        Error::CheckAndSet { .. }
    );
    s.check_and_set(&s.table, &cells[0], None, b"new")?;
    s.put_unless_exists(&s.table, &[(&cells[2], "new")])
}

pub fn one_racer_wins_each_put_unless_exists(s: &mut Subject) -> Result<()> {
    if disclaimed(s) {
        return Ok(());
    }
    for cell in grid("abcdefghij", "xy") {
        let winners = race(|id| match s.put_unless_exists(&s.table, &[(&cell, [id])]) {
            Err(Error::KeyAlreadyExists { .. }) => Ok(None),
            result => result.map(|()| Some(id)),
        })?;
        let winners: Vec<u8> = winners.into_iter().flatten().collect();
        // Every racer wrote one byte, so this also says that exactly one of them won.
        assert_holds(s, &cell, Some(&winners))?;
    }
    Ok(())
}

pub fn racing_increments_all_count(s: &mut Subject) -> Result<()> {
    if disclaimed(s) {
        return Ok(());
    }
    let counter = cell("counter", "n");
    s.check_and_set(&s.table, &counter, None, &[0])?;
    race(|_| {
        let mut done = 0;
        while done < 25 {
            let seen = s.read(&counter, LATEST)?.expect("the counter exists").contents;
            match s.check_and_set(&s.table, &counter, Some(&seen), &[seen[0] + 1]) {
                Err(Error::CheckAndSet { .. }) => {}
                result => done += result.map(|()| 1)?,
            }
        }
        Ok(())
    })?;
    assert_holds(s, &counter, Some(&[100]))
}
