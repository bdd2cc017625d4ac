//! The scanner, judged by a plain model.

use std::ops::{Bound, RangeBounds};

use fastrand::Rng;
use stratal_rfile::{
    Authorizations, BlockCache, Error, Key, KeyRange, KeyRef, Reader, ReaderOptions, Result, Scan,
    WriterOptions,
};

use crate::data::{Entry, grouped_file_of, pick, random_key, random_options, sorted_entries};

#[derive(Debug)]
struct Query {
    columns: Vec<(&'static str, Option<&'static str>)>,
    authorizations: Authorizations,
    max_versions: Option<usize>,
    is_raw: bool,
    is_reverse: bool,
}

impl Query {
    fn random(random: &mut Rng) -> Self {
        let column = |random: &mut Rng| {
            (
                pick(random, &["", "f", "fam", "absent"]),
                pick(random, &[None, Some(""), Some("qual1")]),
            )
        };
        Self {
            columns: (0..pick(random, &[0, 0, 1, 3])).map(|_| column(random)).collect(),
            authorizations: Authorizations::new(["A", "B"].into_iter().filter(|_| random.bool())),
            max_versions: pick(random, &[None, Some(1), Some(2)]),
            is_raw: random.u8(..5) == 0,
            is_reverse: random.bool(),
        }
    }

    fn scan(&self, readers: &[Reader]) -> Scan {
        let scan = Scan::new(readers.to_vec());
        let scan = if self.is_reverse { scan.reverse() } else { scan };
        if self.is_raw {
            return scan.raw();
        }
        let scan = self.columns.iter().fold(scan, |scan, column| match column {
            (family, Some(qualifier)) => scan.fetch_column(family, qualifier),
            (family, None) => scan.fetch_family(family),
        });
        self.max_versions
            .into_iter()
            .fold(scan, Scan::max_versions)
            .authorizations(self.authorizations.clone())
    }

    fn answer(&self, entries: &[Entry]) -> Vec<Entry> {
        let columns = entries.chunk_by(|a, b| a.0.as_ref().same_column(&b.0.as_ref()));
        let shown = columns.filter(|versions| self.shows(&versions[0].0)).flat_map(|versions| {
            let live = versions.iter().take_while(|(key, _)| !key.deleted);
            live.take(self.max_versions.unwrap_or(usize::MAX))
        });
        let mut answer = if self.is_raw { entries.to_vec() } else { shown.cloned().collect() };
        if self.is_reverse {
            answer.reverse();
        }
        answer
    }

    fn shows(&self, key: &Key) -> bool {
        let is_fetched = |(family, qualifier): &(&str, Option<&str>)| {
            key.family == family.as_bytes()
                && qualifier.is_none_or(|q| key.qualifier == q.as_bytes())
        };
        (self.columns.is_empty() || self.columns.iter().any(is_fetched))
            && self.authorizations.can_see(&key.visibility).unwrap()
    }
}

fn bound<T: Copy>(random: &mut Rng, at: T) -> Bound<T> {
    pick(random, &[Bound::Included(at), Bound::Excluded(at), Bound::Unbounded])
}

/// A range, and the entries of `answer` that are in it.
fn random_range(random: &mut Rng, mut answer: Vec<Entry>) -> Result<(KeyRange, Vec<Entry>)> {
    let mut ends = [(); 2]
        .map(|()| random.choice(&answer).map_or_else(|| random_key(random), |e| e.0.clone()));
    ends.sort();
    let [low, high] = &ends;
    let keys = (bound(random, low.as_ref()), bound(random, high.as_ref()));
    let rows = (bound(random, &*low.row), bound(random, &*high.row));
    let (range, contains): (_, &dyn Fn(KeyRef<'_>) -> bool) = match random.u8(..5) {
        0 => (KeyRange::row(&low.row), &|key| key.row == low.row),
        1 => (KeyRange::prefix(&low.row), &|key| key.row.starts_with(&low.row)),
        2 => (KeyRange::rows::<&[u8]>(rows)?, &|key| RangeBounds::<[u8]>::contains(&rows, key.row)),
        3 => (KeyRange::keys(keys)?, &|key| keys.contains(&key)),
        _ => (KeyRange::keys(keys)?.intersect(&KeyRange::row(&high.row)), &|key| {
            keys.contains(&key) && key.row == high.row
        }),
    };
    answer.retain(|(key, _)| contains(key.as_ref()));
    Ok((range, answer))
}

#[test]
fn scans_of_several_files_agree_with_the_model() -> Result<()> {
    for seed in 0..60 {
        let random = &mut Rng::with_seed(seed);
        let (mut entries, mut readers) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(1..4) {
            let mut part = sorted_entries(random, 500);
            // Few rows, so that columns have several versions.
            part.iter_mut().for_each(|(key, _)| key.row.truncate(1));
            part.sort_by(|a, b| a.0.cmp(&b.0));
            readers.push(Reader::from_bytes(grouped_file_of(&part, random_options(random))?)?);
            entries.extend(part);
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        for _ in 0..6 {
            let query = Query::random(random);
            let mut scanner = query.scan(&readers).start()?;
            for _ in 0..4 {
                let (range, expected) = random_range(random, query.answer(&entries))?;
                scanner.seek(range.clone())?;
                for (key, value) in &expected {
                    let found = scanner.next_entry()?;
                    assert_eq!(
                        found,
                        Some((key.as_ref(), &**value)),
                        "seed {seed}: {query:?} {range:?}"
                    );
                }
                for _ in 0..2 {
                    assert_eq!(scanner.next_entry()?, None, "seed {seed}: {query:?} {range:?}");
                }
            }
        }
    }
    Ok(())
}

fn entry(key: KeyRef<'_>) -> Entry {
    (key.to_key(), Vec::new())
}

#[test]
fn a_marker_at_the_very_start_of_a_row_is_honoured() -> Result<()> {
    let entries = [KeyRef::first_in_row("r"), KeyRef::new("r", "", "")].map(entry);
    let reader = Reader::from_bytes(grouped_file_of(&entries, WriterOptions::default())?)?;
    assert_eq!(reader.scan().range(KeyRange::row("r")).start()?.next_entry()?, None);
    Ok(())
}

#[test]
fn labelled_entries_are_hidden_by_default() -> Result<()> {
    let entries = [entry(KeyRef::new("r", "f", "q").with_visibility("secret"))];
    let reader = Reader::from_bytes(grouped_file_of(&entries, WriterOptions::default())?)?;
    assert_eq!(reader.scan().start()?.into_iter().count(), 0);
    assert_eq!(reader.scan().all_visibilities().start()?.into_iter().count(), 1);
    Ok(())
}

#[test]
fn groups_without_a_fetched_family_are_not_read() -> Result<()> {
    // So many families that the default group does not list them.
    let mut entries: Vec<_> =
        (0..1100).map(|n| entry(KeyRef::new("r", &format!("{n:04}"), ""))).collect();
    entries.push(entry(KeyRef::new("r", "fam", "")));
    let cache = BlockCache::new(1 << 20);
    let options = ReaderOptions { cache: Some(cache.clone()), ..Default::default() };
    let reader =
        Reader::new(grouped_file_of(&entries, WriterOptions::default())?, "test", &options)?;
    assert_eq!(reader.default_group().unwrap().families(), None);

    for (family, blocks_read) in [("fam", 1), ("1099", 2)] {
        assert_eq!(reader.scan().fetch_family(family).start()?.into_iter().count(), 1);
        assert_eq!((cache.misses(), cache.hits()), (blocks_read, 0));
    }
    Ok(())
}

#[test]
fn contradictory_scans_are_refused() {
    let scans = [Scan::new([]).raw().fetch_family("f"), Scan::new([]).max_versions(0)];
    for scan in scans {
        assert!(matches!(scan.start(), Err(Error::InvalidArgument { .. })));
    }
    assert!(matches!(KeyRange::rows("b".."a"), Err(Error::InvalidArgument { .. })));
}
