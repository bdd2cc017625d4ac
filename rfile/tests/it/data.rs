//! Seeded random entries and files.

use fastrand::Rng;
use stratal_rfile::{Codec, Container, Key, Reader, Result, Writer, WriterOptions};

pub(crate) type Entry = (Key, Vec<u8>);

pub(crate) fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// Draws from few values, so that keys collide, share prefixes and meet the extremes.
pub(crate) fn random_key(random: &mut Rng) -> Key {
    let mut row =
        pick(random, &["", "r", "a rather long prefix that rows share/"]).as_bytes().to_vec();
    row.extend((0..random.usize(..3)).map(|_| pick(random, &[0, 1, 0x7f, 0x80, 0xff])));
    Key {
        row,
        family: pick(random, &["", "f", "fam", "family"]).into(),
        qualifier: pick(random, &["", "q", "qual1", "qual2"]).into(),
        visibility: pick(random, &["", "", "", "A", "A&B", "A|B"]).into(),
        timestamp: pick(random, &[i64::MIN, -1, 0, 7, 1 << 40, (1 << 40) + 1, i64::MAX - 1]),
        deleted: random.u8(..8) == 0,
    }
}

pub(crate) fn sorted_entries(random: &mut Rng, count: usize) -> Vec<Entry> {
    let mut entries: Vec<Entry> = (0..count)
        .map(|number| (random_key(random), number.to_string().repeat(random.usize(..4)).into()))
        .collect();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries
}

pub(crate) fn random_options(random: &mut Rng) -> WriterOptions {
    WriterOptions {
        codec: pick(random, &[Codec::None, Codec::Lz4, Codec::Snappy]),
        block_size_bytes: pick(random, &[1, 100, 1000, 100_000]),
        index_block_size_bytes: pick(random, &[1, 200, 100_000]),
        restart_interval: pick(random, &[1, 3, 16, u32::MAX]),
        filter_bits_per_column: pick(random, &[0, 10]),
        container: pick(random, &[Container::V1, Container::V3]),
        ..WriterOptions::default()
    }
}

pub(crate) fn file_of(entries: &[Entry], options: WriterOptions) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, options)?;
    writer.start_default_group()?;
    writer.append_all(entries.iter().map(|(key, value)| (key.as_ref(), value)))?;
    writer.finish()?;
    Ok(bytes)
}

/// Everything in a file, group by group.
pub(crate) fn stored_entries(reader: &Reader) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for group in reader.groups() {
        let mut cursor = group.cursor();
        cursor.seek_first()?;
        while cursor.is_valid() {
            entries.push((cursor.key().to_key(), cursor.value().to_vec()));
            cursor.advance()?;
        }
    }
    Ok(entries)
}

/// The locality groups of [`grouped_file_of`].
pub(crate) const NAMED_GROUPS: [(&str, &[&str]); 2] = [("one", &["fam"]), ("two", &["", "unused"])];

pub(crate) fn grouped_file_of(entries: &[Entry], options: WriterOptions) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, options)?;
    let mut rest: Vec<_> = entries.iter().map(|(key, value)| (key.as_ref(), value)).collect();
    for (name, families) in NAMED_GROUPS {
        writer.start_group(name, families)?;
        writer.append_all(
            rest.extract_if(.., |(key, _)| families.iter().any(|f| f.as_bytes() == key.family)),
        )?;
    }
    writer.start_default_group()?;
    writer.append_all(rest)?;
    writer.finish()?;
    Ok(bytes)
}
