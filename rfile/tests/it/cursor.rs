//! The cursor, judged by a sorted vector.

use fastrand::Rng;
use stratal_rfile::{
    BlockCache, Codec, ColumnHash, CursorBuffers, Group, KeyRef, Reader, ReaderOptions, Result,
    WriterOptions,
};

use crate::data::{
    Entry, file_of, pick, random_key, random_options, sorted_entries, stored_entries,
};

pub(crate) fn walk_randomly(random: &mut Rng, group: &Group, entries: &[Entry]) -> Result<()> {
    let mut cursor = group.cursor();
    let mut expected: Option<usize> = None;
    for _ in 0..400 {
        let target = match random.choice(entries) {
            Some((key, _)) if random.bool() => key.clone(),
            _ => random_key(random),
        };
        let first_not_before = entries.partition_point(|(key, _)| *key < target);
        let (is_valid, place) = match random.u8(..16) {
            0 => (cursor.seek_first()?, Some(0)),
            1 => (cursor.seek_last()?, entries.len().checked_sub(1)),
            2 => (cursor.seek(target.as_ref())?, Some(first_not_before)),
            3 => (cursor.seek_before(target.as_ref())?, first_not_before.checked_sub(1)),
            4 | 5 => {
                (cursor.seek_forward(target.as_ref())?, expected.map(|at| at.max(first_not_before)))
            }
            6..10 => (cursor.advance()?, expected.map(|at| at + 1)),
            _ => (cursor.retreat()?, expected.and_then(|at| at.checked_sub(1))),
        };
        expected = place.filter(|&at| at < entries.len());
        let found = is_valid.then(|| (cursor.key().to_key(), cursor.value().to_vec()));
        assert_eq!(found.as_ref(), expected.map(|at| &entries[at]));
        cursor.bypass_cache(random.bool());
    }
    Ok(())
}

#[test]
fn every_move_agrees_with_a_sorted_vector() -> Result<()> {
    for seed in 0..150 {
        let random = &mut Rng::with_seed(seed);
        let count = pick(random, &[0, 1, 2, 50, 1500]);
        let entries = sorted_entries(random, count);
        let cache = pick(random, &[None, Some(2000), Some(1 << 20)]).map(BlockCache::new);
        let bytes = file_of(&entries, random_options(random))?;
        let reader = Reader::new(bytes, "test", &ReaderOptions { cache, ..Default::default() })?;

        assert_eq!(stored_entries(&reader)?, entries, "seed {seed}");
        assert_eq!(reader.verify()?.entries, reader.info()?.entries());
        assert_eq!(reader.first_key(), entries.first().map(|(key, _)| key.as_ref()));
        assert_eq!(reader.last_key(), entries.last().map(|(key, _)| key.as_ref()));
        walk_randomly(random, &reader.groups()[0], &entries)?;
    }
    Ok(())
}

#[test]
fn every_codec_round_trips_large_values_the_same_on_any_number_of_threads() -> Result<()> {
    let random = &mut Rng::with_seed(1);
    let mut entries = sorted_entries(random, 300);
    entries[100].1 = std::iter::repeat_with(|| random.u8(..)).take(270_000).collect();
    entries[200].1 = b"compressible".repeat(20_000);
    for &codec in Codec::ALL {
        let options = |compression_threads| WriterOptions {
            codec,
            compression_threads,
            ..Default::default()
        };
        let bytes = file_of(&entries, options(3))?;
        assert!(bytes == file_of(&entries, options(0))?, "{codec}");
        assert!(stored_entries(&Reader::from_bytes(bytes)?)? == entries, "{codec}");
    }
    Ok(())
}

#[test]
fn the_filter_passes_all_present_columns_and_few_others() -> Result<()> {
    let row = |number: u32| number.to_be_bytes();
    let entries: Vec<Entry> =
        (0..10_000).map(|number| (KeyRef::new(&row(number), "", "q").to_key(), vec![])).collect();
    let options =
        WriterOptions { filter_bits_per_column: 10, codec: Codec::None, ..Default::default() };
    let reader = Reader::from_bytes(file_of(&entries, options)?)?;
    let passed = |qualifier| {
        let passes = |&number: &u32| {
            reader.may_contain(ColumnHash::new(&row(number), b"", qualifier)).unwrap()
        };
        (0..10_000).filter(passes).count()
    };
    assert_eq!(passed(b"q"), 10_000);
    assert!(passed(b"absent") < 200);
    Ok(())
}

fn numbered_rows(count: u32) -> Vec<Entry> {
    (0..count).map(|row| (KeyRef::new(&row.to_be_bytes(), "", "").to_key(), vec![7; 200])).collect()
}

fn one_block_each() -> WriterOptions {
    WriterOptions { codec: Codec::None, block_size_bytes: 1, ..Default::default() }
}

#[test]
fn buffers_outlive_their_file_and_show_nothing_of_it() -> Result<()> {
    let cache = BlockCache::new(1 << 20);
    let mut buffers = CursorBuffers::default();
    for number in 0..6 {
        let entries = [(KeyRef::new("r", "f", "q").to_key(), vec![number])];
        let cache_option = (number % 3 == 2).then(|| cache.clone());
        let options = ReaderOptions { cache: cache_option, ..Default::default() };
        let reader = Reader::new(file_of(&entries, one_block_each())?, "test", &options)?;
        let mut cursor = reader.groups()[0].cursor_with(buffers);
        assert!(!cursor.is_valid() && cursor.seek_first()?);
        assert_eq!(cursor.value(), [number]);
        buffers = cursor.into_buffers();
        drop(reader);
        assert_eq!(cache.used_bytes(), 0);
    }
    Ok(())
}

#[test]
fn offsets_rise_with_the_keys_and_span_the_data() -> Result<()> {
    let entries = numbered_rows(50);
    let reader = Reader::from_bytes(file_of(&entries, one_block_each())?)?;
    let keys = entries.iter().map(|(key, _)| key.as_ref()).chain([KeyRef::first_in_row("z")]);
    let offsets = keys.map(|key| reader.groups()[0].approximate_offset(key));
    let offsets = offsets.collect::<Result<Vec<_>>>()?;
    assert!(offsets.windows(2).all(|pair| (200..250).contains(&(pair[1] - pair[0]))));
    Ok(())
}

#[test]
fn a_full_cache_still_takes_the_blocks_that_are_wanted_often() -> Result<()> {
    let (entries, cache) = (numbered_rows(2000), BlockCache::new(100_000));
    let options = ReaderOptions { cache: Some(cache.clone()), ..Default::default() };
    let reader = Reader::new(file_of(&entries, one_block_each())?, "test", &options)?;
    assert_eq!(stored_entries(&reader)?, entries);

    let mut cursor = reader.groups()[0].cursor();
    let mut misses_in_rounds = |rounds: usize| -> Result<u64> {
        let before = cache.misses();
        for (key, _) in entries[1000..1016].iter().cycle().take(16 * rounds) {
            assert!(cursor.seek(key.as_ref())?);
        }
        Ok(cache.misses() - before)
    };
    assert!(misses_in_rounds(200)? > 16);
    assert_eq!(misses_in_rounds(1)?, 0);
    Ok(())
}
