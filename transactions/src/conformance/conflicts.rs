//! Which pairs of transactions may both commit.

use super::{add, seed};
use crate::{Database, Error, Isolation, KeyRange, Result, Table, Transaction};

type Read = fn(&Transaction, &Table) -> Result<()>;

/// Each public way to read the key `m` serializably.
const READ_FORMS: [Read; 9] = [
    |tx, table| tx.get(table, "m").map(drop),
    |tx, table| tx.counter(table, "m").map(drop),
    |tx, table| tx.reader(Isolation::Serializable).get_with(table, "m", |_| ()).map(drop),
    |tx, table| tx.reader(Isolation::Serializable).get_many(table, [&b"l"[..], b"m"], |_, _| ()),
    |tx, table| tx.scan(table, ..)?.try_for_each(|entry| entry.map(drop)),
    |tx, table| tx.scan(table, KeyRange::prefix("m"))?.advance().map(drop),
    |tx, table| tx.scan_reverse(table, ..="m")?.advance().map(drop),
    |tx, table| tx.delete_range(table, "l".."n").map(drop),
    // A cursor that is never dropped cannot tell how far it got.
    |tx, table| tx.scan(table, "m"..).map(std::mem::forget),
];

/// Whether a transaction that does `read` and writes elsewhere loses to `rival`.
fn loses(
    db: &Database,
    table: &Table,
    read: impl Fn(&Transaction, &Table) -> Result<()>,
    rival: Read,
) -> Result<bool> {
    let tx = db.begin()?;
    read(&tx, table)?;
    add(&tx, table, "~", 1)?;
    db.run(|tx| rival(tx, table))?;
    match tx.commit() {
        Err(error) if error.is_retryable() => Ok(true),
        outcome => outcome.map(|_| false),
    }
}

pub(super) fn the_first_of_two_writers_wins(db: &Database, table: &Table) -> Result<()> {
    assert!(loses(
        db,
        table,
        |tx, table| tx.put(table, "a", "late"),
        |tx, table| tx.put(table, "a", "first")
    )?);
    assert_eq!(db.begin()?.get(table, "a")?.as_deref(), Some(&b"first"[..]));
    assert_eq!(db.begin()?.counter(table, "~")?, 0);
    assert!(loses(
        db,
        table,
        |tx, table| tx.delete(table, "a"),
        |tx, table| tx.delete(table, "a")
    )?);
    assert!(!loses(
        db,
        table,
        |tx, table| tx.put(table, "a", ""),
        |tx, table| tx.put(table, "b", "")
    )?);
    Ok(())
}

pub(super) fn write_skew_fails_through_every_read_form(db: &Database, table: &Table) -> Result<()> {
    for (form, read) in READ_FORMS.into_iter().enumerate() {
        db.run(|tx| add(tx, table, "m", 1))?;
        assert!(loses(db, table, read, |tx, table| tx.delete(table, "m"))?, "form {form}");
    }
    Ok(())
}

pub(super) fn a_phantom_fails_through_every_read_form(db: &Database, table: &Table) -> Result<()> {
    for (form, read) in READ_FORMS.into_iter().enumerate() {
        db.run(|tx| tx.delete(table, "m"))?;
        assert!(loses(db, table, read, |tx, table| add(tx, table, "m", 1))?, "form {form}");
    }
    Ok(())
}

pub(super) fn a_value_that_changed_and_changed_back_conflicts(
    db: &Database,
    table: &Table,
) -> Result<()> {
    db.run(|tx| tx.put(table, "x", "A"))?;
    let read_then_change = |tx: &Transaction, table: &Table| {
        tx.get(table, "x")?;
        db.run(|tx| tx.put(table, "x", "B"))
    };
    assert!(loses(db, table, read_then_change, |tx, table| tx.put(table, "x", "A"))?);
    Ok(())
}

pub(super) fn only_the_consumed_part_of_a_range_conflicts(
    db: &Database,
    table: &Table,
) -> Result<()> {
    seed(db, table, &["c", "m", "x"])?;
    let first: Read = |tx, table| tx.scan(table, "b".."y")?.advance().map(drop);
    let last: Read = |tx, table| tx.scan_reverse(table, "b".."y")?.advance().map(drop);
    let unread: Read = |tx, table| tx.scan(table, ..).map(drop);
    assert!(!loses(db, table, unread, |tx, table| tx.put(table, "c", ""))?);
    assert!(!loses(db, table, first, |tx, table| tx.put(table, "a", ""))?);
    assert!(!loses(db, table, first, |tx, table| tx.put(table, "c\0", ""))?);
    assert!(loses(db, table, first, |tx, table| tx.put(table, "c", ""))?);
    assert!(loses(db, table, first, |tx, table| tx.put(table, "b", ""))?);
    assert!(!loses(db, table, last, |tx, table| tx.put(table, "y", ""))?);
    assert!(!loses(db, table, last, |tx, table| tx.put(table, "w", ""))?);
    assert!(loses(db, table, last, |tx, table| tx.put(table, "x", ""))?);
    assert!(loses(db, table, last, |tx, table| tx.put(table, "xx", ""))?);
    Ok(())
}

pub(super) fn snapshot_reads_do_not_conflict(db: &Database, table: &Table) -> Result<()> {
    let read: Read = |tx, table| {
        let reader = tx.reader(Isolation::Snapshot);
        reader.get(table, "m")?;
        reader.scan(table, .., false)?.try_for_each(|entry| entry.map(drop))
    };
    assert!(!loses(db, table, read, |tx, table| tx.put(table, "m", ""))?);
    Ok(())
}

pub(super) fn merges_do_not_conflict(db: &Database, table: &Table) -> Result<()> {
    if !table.has_merges {
        let refused = db.run(|tx| tx.add(table, "sum", 1));
        assert!(matches!(refused, Err(Error::InvalidArgument(_))), "{refused:?}");
        return Ok(());
    }
    let merges = |delta, word| {
        move |tx: &Transaction, table: &Table| {
            tx.add(table, "sum", delta)?;
            tx.put_min(table, "min", word)?;
            tx.put_max(table, "max", word)
        }
    };
    let open = [(5, "b"), (-7, "c"), (i128::from(u64::MAX), "a")].map(|(delta, word)| {
        let tx = db.begin()?;
        merges(delta, word)(&tx, table).map(|()| tx)
    });
    open.into_iter().try_for_each(|tx| tx?.commit().map(drop))?;
    let tx = db.begin_read()?;
    assert_eq!(tx.counter(table, "sum")?, i128::from(u64::MAX) - 2);
    assert_eq!(
        [tx.get(table, "min")?, tx.get(table, "max")?],
        [Some(b"a".into()), Some(b"c".into())]
    );
    Ok(())
}
