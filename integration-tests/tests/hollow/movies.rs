//! The data model of `jvm/hollow`'s `Movies`, and random data for it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fastrand::Rng;
use stratal_hollow_producer::Hollow;

#[derive(Clone, Copy, Hollow)]
pub(crate) enum Genre {
    Drama,
    ScienceFiction,
}

#[derive(Hollow, PartialEq, Eq, PartialOrd, Ord)]
#[hollow(primary_key("id"))]
pub(crate) struct Actor {
    id: i32,
    name: String,
}

#[derive(Hollow)]
#[hollow(primary_key("id", "title"))]
pub(crate) struct Movie {
    id: i64,
    title: String,
    release_year: Option<i32>,
    #[hollow(inline)]
    note: Option<String>,
    #[hollow(type_name = "Country")]
    country: String,
    score: f64,
    ratio: f32,
    colour: bool,
    poster: Option<Vec<u8>>,
    released: SystemTime,
    genre: Genre,
    cast: Vec<Actor>,
    stars: BTreeSet<Actor>,
    tags: BTreeSet<String>,
    votes: BTreeMap<String, i32>,
    grids: BTreeSet<Vec<i64>>,
}

fn text(random: &mut Rng) -> String {
    (0..random.usize(..4))
        .map(|_| ['a', 'b', '"', '\0', 'é', '語', '😀'][random.usize(..7)])
        .collect()
}

fn several<T, C: FromIterator<T>>(random: &mut Rng, mut item: impl FnMut(&mut Rng) -> T) -> C {
    let most = if random.u8(..10) == 0 { 30 } else { 4 };
    (0..random.usize(..most)).map(|_| item(random)).collect()
}

fn actor(random: &mut Rng) -> Actor {
    let id = random.i32(-50..50);
    Actor { id, name: format!("actor {id}") }
}

/// The movie with that id, whose key stays the same in each revision.
pub(crate) fn movie(id: i64, revision: u64) -> Movie {
    let random = &mut Rng::with_seed(id as u64 * 1000 + revision);
    Movie {
        id,
        title: text(&mut Rng::with_seed(id as u64)),
        release_year: random.bool().then(|| random.i32(1900..2030)),
        note: random.bool().then(|| text(random)),
        country: text(random),
        score: f64::from(random.i16(..)) / 8.0,
        ratio: f32::from(random.i8(..)) / 4.0,
        colour: random.bool(),
        poster: random.bool().then(|| several(random, |random| random.u8(..))),
        released: UNIX_EPOCH + Duration::from_millis(random.u64(..1 << 41)),
        genre: if random.bool() { Genre::Drama } else { Genre::ScienceFiction },
        cast: several(random, actor),
        stars: several(random, actor),
        tags: several(random, text),
        votes: several(random, |random| {
            (text(random), random.i32(i32::MIN + 1..) >> random.u32(..32))
        }),
        grids: several(random, |random| {
            several(random, |random| random.i64(i64::MIN + 1..) >> random.u32(..64))
        }),
    }
}
