//! Each kind of index, as records change.

use std::collections::BTreeMap;

use super::shop::*;
use super::{Site, assert_fails};
use crate::{
    Aggregate, Element, Error, Index, IndexChange, IndexMaintainer, IndexSpace, RecordContext,
    RecordStore, ReindexOptions, Result, ScanOptions, ScanType, SchemaBuilder, Tuple, TupleRange,
};

pub(super) fn with_aggregates(schema: SchemaBuilder) -> SchemaBuilder {
    let indexes = [
        Index::count("count").clear_when_zero(),
        Index::count_not_null("scored", "score"),
        Index::sum("sum", "score"),
        Index::min_ever("min", "score"),
        Index::max_ever("max", "score"),
    ];
    indexes
        .into_iter()
        .fold(schema, |schema, index| schema.index("User", index.group_by("account")))
}

pub(super) fn entries(
    store: &RecordStore,
    index: &str,
    scan: ScanType,
) -> Result<Vec<(Tuple, Tuple)>> {
    let options = ScanOptions::default();
    let short =
        store.read(|tx| tx.scan_index(index, scan, &TupleRange::all(), &options)?.page())?;
    let long =
        store.long_scan_index(index, scan, TupleRange::all(), options.scanned_record_limit(2));
    assert_eq!(long.collect::<Result<Vec<_>>>()?, short.items);
    Ok(short.items.into_iter().map(|entry| (entry.key, entry.value)).collect())
}

pub(super) fn aggregates_follow_each_group(site: &Site<'_>) -> Result<()> {
    use Aggregate::{Count, Max, Min, Sum};

    let store = site.open(with_aggregates(indexed()))?;
    let of = |group: Tuple| {
        let asked = [(Count, "count"), (Count, "scored"), (Sum, "sum"), (Min, "min"), (Max, "max")];
        let read = |(function, index)| store.aggregate(function, index, &group);
        asked.into_iter().map(read).collect::<Result<Tuple>>()
    };
    store.save_all(&[
        user(1, 1, 0),
        user(1, 2, None),
        user(1, 3, -4),
        user(1, 4, 9),
        user(2, 1, 20),
    ])?;
    assert_eq!(of(1.into())?, (4, 3, 5, -4, 9).into());
    assert_eq!(of(().into())?, (5, 4, 25, -4, 20).into());
    assert_eq!(of(3.into())?, (0, 0, 0, Element::Null, Element::Null).into());

    store.save_all(&[user(1, 2, 1), user(1, 4, None)])?;
    store.run(|tx| tx.delete::<User>((1, 3)).and_then(|_| tx.delete::<User>((2, 1))))?;
    assert_eq!(of(1.into())?, (3, 2, 1, -4, 9).into());
    assert_eq!(entries(&store, "count", ScanType::ByGroup)?, [(1.into(), 3.into())]);
    assert_eq!(
        entries(&store, "sum", ScanType::ByGroup)?,
        [(1.into(), 1.into()), (2.into(), 0.into())]
    );
    assert_eq!(store.aggregate(Min, "by_score", ())?, 0.into());
    assert_eq!(store.aggregate(Max, "by_score", ())?, 1.into());
    assert_fails!(store.aggregate(Sum, "count", ()), Error::InvalidArgument(_));
    assert_fails!(entries(&store, "sum", ScanType::ByValue), Error::InvalidArgument(_));

    store.reindex("max", &ReindexOptions::unthrottled())?;
    assert_eq!(store.aggregate(Max, "max", ())?, 1.into());
    assert_consistent(&store)
}

pub(super) fn writers_to_one_total_do_not_conflict(site: &Site<'_>) -> Result<()> {
    let store = site.open(with_aggregates(unindexed()))?;
    let open = [site.db.begin()?, site.db.begin()?, site.db.begin()?];
    for (transaction, id) in open.iter().zip(1..) {
        store.within(transaction)?.save(&user(1, id, id as i32))?;
    }
    open.into_iter().rev().try_for_each(|transaction| transaction.commit().map(drop))?;
    assert_eq!(store.aggregate(Aggregate::Sum, "sum", 1)?, 6.into());
    assert_consistent(&store)
}

pub(super) fn a_unique_index_refuses_duplicates(site: &Site<'_>) -> Result<()> {
    let store = site.open(indexed())?;
    let named = |id, email: &str| User { email: Some(email.into()), ..user(1, id, None) };
    store.save_all(&[named(1, "a"), named(2, "a\0"), user(1, 3, None), user(1, 4, None)])?;
    store.save(&User { score: Some(1), ..named(1, "a") })?;
    assert_fails!(store.save(&named(3, "a")), Error::UniqueViolation { .. });
    store.save_all(&[named(1, "b"), named(3, "a")])?;

    let racers = [site.db.begin()?, site.db.begin()?];
    for (transaction, id) in racers.iter().zip(5..) {
        store.within(transaction)?.save(&named(id, "c"))?;
    }
    let [first, second] = racers.map(|transaction| transaction.commit());
    assert!(first.is_ok() && second.is_err_and(|error| error.is_retryable()));
    assert_consistent(&store)
}

pub(super) fn ranks_equal_a_sorted_list(site: &Site<'_>) -> Result<()> {
    let rank = |name| Index::rank(name, "score").group_by("account");
    let store = site
        .open(unindexed().index("User", rank("dense")).index("User", rank("ties").count_ties()))?;
    let (mut random, mut model) = (fastrand::Rng::with_seed(3), BTreeMap::new());
    for round in 0..4 {
        let mut change = || (random.u64(..50), (random.u8(..4) >= round).then(|| random.i32(..70)));
        let changes: Vec<_> = (0..25).map(|_| change()).collect();
        store.run(|tx| {
            tx.save(&user(2, 0, i32::from(round)))?;
            changes.iter().try_for_each(|&(id, score)| match score {
                Some(score) => tx.save(&user(1, id, score)).map(drop),
                None => tx.delete::<User>((1, id)).map(drop),
            })
        })?;
        model.extend(changes);
        let mut scores: Vec<i32> = model.values().flatten().copied().collect();
        scores.sort_unstable();
        let in_order = scores.clone();
        for index in ["ties", "dense"] {
            store.read(|tx| {
                for score in (0..71).step_by(7) {
                    let below = scores.partition_point(|&other| other < score);
                    assert_eq!(tx.rank_of(index, 1, score)?, below as u64);
                    let at = scores.get(score as usize / 3).map(|&found| Tuple::from(found));
                    assert_eq!(tx.score_at(index, 1, score as u64 / 3)?, at);
                }
                let (range, all) = (TupleRange::between(1, 2, 6), ScanOptions::default());
                let found = tx.scan_index(index, ScanType::ByRank, &range, &all)?.page()?.items;
                let is_in = |score: &&i32| (2..6).contains(&scores.partition_point(|s| s < *score));
                let expected = in_order.iter().filter(is_in).map(|&score| Tuple::from((1, score)));
                assert_eq!(
                    Vec::from_iter(found.into_iter().map(|e| e.key)),
                    Vec::from_iter(expected)
                );
                Ok(())
            })?;
            scores.dedup();
        }
    }
    assert_consistent(&store)
}

/// Counts the records that hold each key under `("used", key)`, and moves a key that none holds any
/// more to `("free", key)`.
pub(super) struct References;

impl IndexMaintainer for References {
    fn update(&self, space: &IndexSpace<'_>, change: &IndexChange<'_>) -> Result<()> {
        let added = change.new_keys.iter().map(|key| (key, 1));
        for (key, delta) in added.chain(change.old_keys.iter().map(|key| (key, -1))) {
            let [used, free] = ["used", "free"].map(|range| Tuple::from((range, key[0].clone())));
            let count = space.get(&used)?.and_then(|count| count[0].as_i64()).unwrap_or(0) + delta;
            let (from, to) = if count == 0 { (used, free) } else { (free, used) };
            space.delete(from)?;
            space.put(to, count)?;
        }
        Ok(())
    }
}

pub(super) fn a_custom_index_counts_references_across_types(site: &Site<'_>) -> Result<()> {
    let schema =
        unindexed().shared_index(["File", "City"], Index::custom("refs", "count", "content"));
    let builder = site.builder(schema.build()?);
    let store = builder.clone().maintainer("count", References).open(site.db)?;
    let holding = |number, byte| File { content: vec![byte], ..file("b", number) };
    let entry = |range, byte: u8, count| (Tuple::from((range, vec![byte])), Tuple::from(count));
    store.save_all(&[holding(1, 1), holding(2, 1), holding(3, 2)])?;
    store.save(&City { place: None, content: vec![1] })?;
    let all = [entry("used", 1, 3), entry("used", 2, 1)];
    for _ in 0..2 {
        assert_eq!(entries(&store, "refs", ScanType::ByGroup)?, all);
        assert_eq!(
            store.reindex("refs", &ReindexOptions { limit: 1, ..ReindexOptions::default() })?,
            4
        );
    }
    assert_eq!(entries(&store, "refs", ScanType::ByGroup)?, all);

    store.delete_range::<File>(&TupleRange::all())?;
    assert_eq!(
        entries(&store, "refs", ScanType::ByGroup)?,
        [entry("free", 2, 0), entry("used", 1, 1)]
    );
    assert_fails!(builder.open(site.db)?.save(&holding(1, 1)), Error::InvalidArgument(_));
    Ok(())
}
