//! The change feed.

use super::shop::*;
use super::{Site, assert_fails};
use crate::{Change, Error, RecordContext, RecordStore, Result, ScanOptions, Tuple, field};

fn changes(store: &RecordStore, subscription: &str) -> Result<Vec<Change>> {
    store.read(|tx| tx.changes(subscription, &ScanOptions::default())?.collect())
}

fn keys(changes: &[Change]) -> Result<Vec<Tuple>> {
    changes.iter().map(Change::primary_key).collect()
}

pub(super) fn every_change_is_kept_until_acknowledged(site: &Site<'_>) -> Result<()> {
    let store = site.open(indexed())?;
    store.save_all(&[user(1, 1, 1), user(1, 2, 2)])?;
    assert!(store.subscribe("a")? && store.subscribe("b")? && !store.subscribe("a")?);
    assert_eq!(changes(&store, "a")?, []);

    store.save_all(&[user(1, 1, 1), user(1, 3, 3)])?;
    store.delete_by_query::<User>(field("score").eq(2))?;
    let first = changes(&store, "a")?;
    assert_eq!(keys(&first)?, [(1, 3).into(), (1, 2).into()]);
    let is_there = |change| store.read(|tx| Ok(tx.load_changed(change)?.is_some()));
    assert_eq!((is_there(&first[0])?, is_there(&first[1])?), (true, false));

    store.run(|tx| tx.delete_all())?;
    store.acknowledge("a", &first, b"note")?;
    assert_eq!(keys(&changes(&store, "a")?)?, [(1, 1).into(), (1, 3).into()]);
    assert_eq!(store.read(|tx| tx.subscription_note("a"))?.as_deref(), Some(&b"note"[..]));
    assert_eq!(changes(&store, "b")?.len(), 4);

    assert!(store.unsubscribe("b")? && !store.unsubscribe("b")?);
    assert_fails!(changes(&store, "b"), Error::Unknown { .. });
    store.subscribe("b")?;
    assert_eq!(changes(&store, "b")?, []);
    Ok(())
}

pub(super) fn a_late_committer_is_not_skipped(site: &Site<'_>) -> Result<()> {
    let store = site.open(unindexed())?;
    let unaware = site.db.begin()?;
    store.within(&unaware)?.save(&user(1, 0, 0))?;
    store.subscribe("a")?;
    assert!(unaware.commit().is_err_and(|error| error.is_retryable()));

    let late = site.db.begin()?;
    store.within(&late)?.save(&user(1, 1, 1))?;
    store.save(&user(1, 2, 2))?;
    let seen = changes(&store, "a")?;
    late.commit()?;
    store.acknowledge("a", &seen, b"")?;
    assert_eq!(
        (keys(&seen)?, keys(&changes(&store, "a")?)?),
        (vec![(1, 2).into()], vec![(1, 1).into()])
    );
    Ok(())
}
