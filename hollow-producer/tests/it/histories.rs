//! Random histories of all kinds of cycle, judged by a plain map.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use stratal_hollow_producer::*;

use crate::fixture::*;

#[derive(Clone, Debug, Hollow, PartialEq)]
pub(crate) struct Studio {
    name: Option<String>,
}

#[derive(Clone, Debug, Hollow, PartialEq)]
#[hollow(primary_key("id"))]
pub(crate) struct Film {
    id: i32,
    #[hollow(inline)]
    views: Option<i64>,
    #[hollow(inline)]
    note: Option<String>,
    studio: Option<Studio>,
    cast: Vec<String>,
    tags: BTreeSet<i32>,
    votes: BTreeMap<String, bool>,
}

pub(crate) fn random_film(random: &mut Rng, id: i32) -> Film {
    let word = |random: &mut Rng| {
        ["", "a", "bb", "é語😀", "long enough"][random.usize(..5)].repeat(random.usize(1..3))
    };
    Film {
        id,
        views: random.bool().then(|| random.i64(i64::MIN + 1..) >> random.u32(..64)),
        note: random.bool().then(|| word(random)),
        studio: random.bool().then(|| Studio { name: random.bool().then(|| word(random)) }),
        cast: (0..random.usize(..4)).map(|_| word(random)).collect(),
        tags: (0..random.usize(..9)).map(|_| random.i32(-99..99)).collect(),
        votes: (0..random.usize(..3)).map(|_| (word(random), random.bool())).collect(),
    }
}

fn owned(view: FilmView) -> Film {
    Film {
        id: view.id().unwrap(),
        views: view.views(),
        note: view.note().map(|note| note.to_string()),
        studio: view
            .studio()
            .map(|studio| Studio { name: studio.name().map(|name| name.to_string()) }),
        cast: view.cast().unwrap().iter().map(|name| name.to_string()).collect(),
        tags: view.tags().unwrap().iter().collect(),
        votes: view.votes().unwrap().iter().map(|(name, vote)| (name.to_string(), vote)).collect(),
    }
}

type Films = BTreeMap<i32, Film>;

/// Checks the records, and the indexes that the state has inherited.
fn assert_holds(state: &State, expected: &Films) -> Result<()> {
    let films = state.typed::<Film>()?;
    assert_eq!(films.len(), expected.len());
    let mut views: Vec<_> = films.records().column("views")?.map(Value::as_long).collect();
    let mut expected_views: Vec<_> = expected.values().map(|film| film.views).collect();
    views.sort_unstable();
    expected_views.sort_unstable();
    assert_eq!(views, expected_views);
    let by_id = films.primary_key_index()?;
    for id in 0..IDS {
        assert_eq!(by_id.find(&[id.into()])?.map(owned).as_ref(), expected.get(&id));
    }
    let (by_studio, by_vote) =
        (films.hash_index(&["studio.name"])?, films.hash_index(&["votes.key", "votes.value"])?);
    let first_by_studio = films.unique_index(&["studio.name"])?;
    let found =
        |views: Vec<FilmView>| BTreeSet::from_iter(views.into_iter().filter_map(FilmView::id));
    let having = |wanted: &dyn Fn(&Film) -> bool| {
        expected.values().filter(|film| wanted(film)).map(|film| film.id).collect()
    };
    for name in [None, Some("a"), Some("é語😀")] {
        let all = by_studio.find(&[name.into()])?;
        assert_eq!(
            first_by_studio.find(&[name.into()])?.map(FilmView::id),
            all.first().map(|film| film.id())
        );
        assert_eq!(
            found(all),
            having(&|film| film.studio.as_ref().and_then(|studio| studio.name.as_deref()) == name)
        );
        let voted = having(&|film| name.is_some_and(|name| film.votes.get(name) == Some(&true)));
        assert_eq!(found(by_vote.find(&[name.into(), true.into()])?), voted);
    }
    Ok(())
}

const IDS: i32 = 120;

fn run_history(seed: u64) -> Result<()> {
    let (store, random) = (MemoryStore::new(), &mut Rng::with_seed(seed));
    let (shard_bytes, reshard) = ([40, 300, 1 << 20][random.usize(..3)], random.bool());
    let new_producer = || {
        let builder =
            counting().store(store.clone()).with_type::<Film>().states_between_snapshots(5);
        builder.target_shard_bytes(shard_bytes).resharding(reshard).build()
    };
    let (mut producer, consumer) =
        (new_producer()?, consumer(&store).double_snapshots(false).build()?);
    let (mut films, mut history) = (Films::new(), BTreeMap::new());
    for _ in 0..25 {
        let (count, deleting) = ([1, 5, 5, 150][random.usize(..4)], random.u8(..10));
        let mut change = |random: &mut Rng| {
            let id = random.i32(0..IDS);
            let film = (random.u8(..10) >= deleting).then(|| random_film(random, id));
            films.remove(&id);
            films.extend(film.clone().map(|film| (id, film)));
            (id, film)
        };
        let outcome = match random.u8(..7) {
            0 => producer
                .run_compaction_cycle(Compaction { min_hole_bytes: 0, min_hole_percent: 5.0 })?,
            1..4 => producer.run_incremental_cycle(|changes| {
                (0..count).try_for_each(|_| match change(random) {
                    (_, Some(film)) => changes.add_or_modify(&film),
                    (id, None) => changes.delete_key("Film", &[id.into()]),
                })
            })?,
            _ => {
                (0..count).for_each(|_| drop(change(random)));
                publish(&producer, &Vec::from_iter(films.values().cloned()))?
            }
        };
        let Some(version) = outcome.version() else { continue };
        let state = consumer.refresh()?;
        assert_holds(&state, &films)?;
        // No kind of cycle leaves a record that a full one would not have.
        let fresh = counting().store(MemoryStore::new()).with_type::<Film>().build()?;
        publish(&fresh, &Vec::from_iter(films.values().cloned()))?;
        for of in state.types() {
            let count =
                fresh.metrics().types.get(of.schema().name()).map_or(0, |metrics| metrics.records);
            assert_eq!(of.len(), count, "seed {seed}: {of:?}");
        }
        history.insert(version, films.clone());
        if random.u8(..6) == 0 {
            producer = new_producer()?;
        }
    }
    history
        .iter()
        .rev()
        .try_for_each(|(&version, films)| assert_holds(&*consumer.pin(version)?, films))
}

#[test]
fn random_histories_equal_the_model_both_ways_with_indexes_kept_current() -> Result<()> {
    (0..12).try_for_each(run_history)
}

#[test]
fn compaction_gives_the_memory_back() -> Result<()> {
    let producer = builder(&MemoryStore::new()).build()?;
    publish_ids(&producer, 0..20_000)?;
    publish_ids(&producer, 19_900..20_000)?;
    let (before, compaction) = (
        producer.state().unwrap().heap_bytes(),
        Compaction { min_hole_bytes: 1000, min_hole_percent: 50.0 },
    );
    let mut cycles = 0;
    while let Outcome::Published(_) = producer.run_compaction_cycle(compaction)? {
        cycles += 1;
    }
    publish_ids(&producer, 19_901..20_000)?;
    let state = producer.state().unwrap();
    assert!(
        (1..=2).contains(&cycles)
            && state.heap_bytes() < before / 10
            && ids(&state) == Vec::from_iter(19_901..20_000)
    );
    Ok(())
}
