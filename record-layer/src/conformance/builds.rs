//! Building indexes over existing records.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;

use super::indexes::with_aggregates;
use super::shop::*;
use super::{Site, assert_fails};
use crate::{
    Aggregate, Error, Index, IndexState, Query, RecordContext, RecordStore, ReindexOptions, Result,
    Verdict, field,
};

fn state(store: &RecordStore, index: &str) -> Result<IndexState> {
    store.read(|tx| tx.index_state(index))
}

fn save_users(store: &RecordStore, count: u64) -> Result<()> {
    store.save_all(&(0..count).map(|id| user(id as i64 % 3, id, id as i32)).collect::<Vec<_>>())
}

pub(super) fn a_new_index_is_write_only_until_built(site: &Site<'_>) -> Result<()> {
    save_users(&site.open(unindexed())?, 250)?;
    let store = site.open(with_aggregates(indexed()))?;
    let query = Query::from(field("score").lt(5));
    let uses_index =
        || Result::<_>::Ok(store.read(|tx| tx.of::<User>()?.plan(&query))?.indexes().count() > 0);
    assert_eq!(state(&store, "by_score")?, IndexState::WriteOnly);
    assert_eq!(state(&store, "by_path")?, IndexState::Readable);
    assert_fails!(store.aggregate(Aggregate::Sum, "sum", ()), Error::IndexNotReadable { .. });
    store.save(&user(9, 0, -1))?;
    assert_eq!((uses_index()?, store.count::<User>(&query)?), (false, 6));

    let reports = Arc::new(Mutex::new(Vec::new()));
    let sink = reports.clone();
    let on_progress =
        move |at: crate::BuildProgress| sink.lock().push((at.records_done, at.records_total));
    let options = ReindexOptions { on_progress: Some(Arc::new(on_progress)), ..Default::default() };
    assert_eq!(store.build_index("by_score", &options)?, 251);
    assert_eq!((reports.lock().first().copied(), uses_index()?), (Some((0, 251)), true));
    assert_eq!(
        (reports.lock().last().copied(), store.count::<User>(&query)?),
        (Some((251, 251)), 6)
    );

    store.disable_index("by_score")?;
    assert_eq!((state(&store, "by_score")?, uses_index()?), (IndexState::Disabled, false));
    store.delete::<User>((9, 0))?;
    assert_eq!(store.reindex("by_score", &options)?, 250);
    assert_consistent(&store)
}

pub(super) fn a_unique_index_over_duplicates_stays_unreadable(site: &Site<'_>) -> Result<()> {
    save_users(&site.open(unindexed())?, 250)?;
    let store = site.open(unindexed().index("User", Index::value("one", "score").unique()))?;
    store.save(&user(9, 0, 7))?;
    assert_fails!(
        store.build_index("one", &ReindexOptions::default()),
        Error::UniqueViolation { .. }
    );
    assert_eq!(state(&store, "one")?, IndexState::WriteOnly);
    store.delete::<User>((1, 7))?;
    store.build_index("one", &ReindexOptions::default())?;
    assert_fails!(store.save(&user(1, 7, 7)), Error::UniqueViolation { .. });
    assert_consistent(&store)
}

pub(super) fn indexes_built_beside_writers_agree_with_the_records(site: &Site<'_>) -> Result<()> {
    let store =
        site.open(with_aggregates(unindexed()).index("User", Index::value("value", "score")))?;
    save_users(&store, 60)?;
    let (is_done, commits) = (AtomicBool::new(false), AtomicU64::new(0));
    let write = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        while !is_done.load(Ordering::Relaxed) {
            let (id, score) = (random.u64(..80), random.i32(-20..100));
            let changed = match score {
                ..0 => store.delete::<User>((id % 3, id)).map(drop),
                _ => store.save(&user(id as i64 % 3, id, score)).map(drop),
            };
            commits.fetch_add(changed.is_ok().into(), Ordering::Relaxed);
            changed.or_else(|error| if error.is_retryable() { Ok(()) } else { Err(error) })?;
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        Ok(())
    };
    let options = ReindexOptions { limit: 7, records_per_second: Some(2000), ..Default::default() };
    std::thread::scope(|scope| {
        let writers = [1, 2].map(|seed| scope.spawn(move || write(seed)));
        let mut indexes = store.schema().indexes().iter();
        let built = indexes.try_for_each(|index| store.reindex(index.name(), &options).map(drop));
        is_done.store(true, Ordering::Relaxed);
        writers
            .into_iter()
            .try_for_each(|writer| writer.join().expect("a writer panicked"))
            .and(built)
    })?;
    assert!(commits.into_inner() > 0, "nothing was written during the builds");
    let check = store.check()?;
    assert!(check.indexes.iter().all(|index| index.verdict == Verdict::Agrees), "{check:?}");
    Ok(())
}
