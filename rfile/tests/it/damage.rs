//! Damaged files and failing disks.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use fastrand::Rng;
use rstest::rstest;
use stratal_rfile::{
    BlockCache, Codec, ColumnHash, Container, Error, KeyRef, ReadAt, Reader, ReaderOptions, Result,
    Writer, WriterOptions,
};

use crate::data::{Entry, file_of, sorted_entries, stored_entries};

fn small_file(entries: &[Entry], codec: Codec, container: Container) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let sizes =
        WriterOptions { block_size_bytes: 30, index_block_size_bytes: 1, ..Default::default() };
    let options = WriterOptions {
        codec,
        container,
        restart_interval: 2,
        filter_bits_per_column: 10,
        ..sizes
    };
    let mut writer = Writer::new(&mut bytes, options)?;
    writer.append_all(entries.iter().map(|(key, value)| (key.as_ref(), value)))?;
    writer.set_meta_block("mine", "content")?;
    writer.finish()?;
    Ok(bytes)
}

fn short_entries() -> Vec<Entry> {
    (b'a'..b'u')
        .map(|row| (KeyRef::new(&[row], "f", "q").with_timestamp(1).to_key(), vec![row]))
        .collect()
}

#[rstest]
#[case(Codec::None, Container::V3)]
#[case(Codec::Lz4, Container::V1)]
fn any_flipped_bit_gives_an_error_or_the_right_data(
    #[case] codec: Codec,
    #[case] container: Container,
) -> Result<()> {
    let entries = short_entries();
    let intact = small_file(&entries, codec, container)?;
    assert!(Reader::from_bytes(intact.clone())?.groups()[0].index_levels() > 2);
    for bit in 0..intact.len() * 8 {
        let mut bytes = intact.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let Ok(reader) = Reader::from_bytes(bytes) else { continue };
        assert!(reader.verify().is_err(), "bit {bit} went unnoticed");

        assert_eq!(reader.first_key(), Some(entries[0].0.as_ref()), "bit {bit}");
        assert!(stored_entries(&reader).map_or(true, |found| found == entries), "bit {bit}");
        assert!(reader.meta_block("mine").map_or(true, |found| found == Some("content".into())));
        for (key, _) in &entries {
            let passes = reader.may_contain(ColumnHash::new(&key.row, &key.family, &key.qualifier));
            assert!(passes.unwrap_or(true), "bit {bit}");
        }
    }
    Ok(())
}

#[test]
fn a_file_cut_anywhere_is_refused() -> Result<()> {
    let intact = small_file(&short_entries(), Codec::Gz, Container::V3)?;
    for length in 0..intact.len() {
        assert!(matches!(Reader::from_bytes(&intact[..length]), Err(Error::NotRFile { .. })));
    }
    Ok(())
}

#[test]
fn a_zeroed_or_swapped_block_fails_the_scan_for_good() -> Result<()> {
    let options = WriterOptions { codec: Codec::None, block_size_bytes: 1, ..Default::default() };
    let intact = file_of(&short_entries(), options)?;
    let block_bytes = 22;
    let second_block = 16 + block_bytes;
    let (mut zeroed, mut swapped) = (intact.clone(), intact);
    zeroed[second_block..][..block_bytes].fill(0);
    swapped[second_block..][..2 * block_bytes].rotate_left(block_bytes);

    for bytes in [zeroed, swapped] {
        let mut scanner = Reader::new(bytes, "a.rf", &ReaderOptions::default())?.scan().start()?;
        assert!(scanner.next_entry()?.is_some());
        let message = scanner.next_entry().unwrap_err().to_string();
        assert!(
            message.starts_with("a.rf is damaged at byte 38: a block fails its checksum"),
            "{message}"
        );
        assert!(matches!(scanner.next_entry(), Err(Error::Stopped)));
    }
    Ok(())
}

/// Fails one read, after spoiling its buffer.
struct Flaky {
    bytes: Vec<u8>,
    reads_until_failure: Arc<AtomicIsize>,
}

impl ReadAt for Flaky {
    fn size(&self) -> io::Result<u64> {
        self.bytes.size()
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        if self.reads_until_failure.fetch_sub(1, Ordering::Relaxed) == 0 {
            buffer.fill(0xaa);
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.bytes.read_exact_at(buffer, offset)
    }
}

#[test]
fn a_seek_works_again_after_a_failed_read() -> Result<()> {
    let entries = short_entries();
    let bytes = small_file(&entries, Codec::Lz4, Container::V3)?;
    for failing_read in 0..4 {
        let reads_until_failure = Arc::new(AtomicIsize::new(-1));
        let source =
            Flaky { bytes: bytes.clone(), reads_until_failure: reads_until_failure.clone() };
        let options = ReaderOptions { cache: Some(BlockCache::new(1 << 20)), ..Default::default() };
        let reader = Reader::new(source, "flaky", &options)?;
        reads_until_failure.store(failing_read, Ordering::Relaxed);

        let mut cursor = reader.groups()[0].cursor();
        let mut failures = 0;
        for (key, value) in &entries {
            if let Err(error) = cursor.seek(key.as_ref()) {
                assert!(matches!(error, Error::Io { .. }) && !cursor.is_valid());
                failures += 1;
                assert!(cursor.seek(key.as_ref())?);
            }
            assert_eq!((cursor.key(), cursor.value()), (key.as_ref(), &**value));
        }
        assert_eq!(failures, 1);
        assert_eq!(stored_entries(&reader)?, entries);
    }
    Ok(())
}

#[test]
fn the_cache_keeps_its_budget_and_forgets_closed_files() -> Result<()> {
    let entries = sorted_entries(&mut Rng::with_seed(4), 5000);
    let bytes = file_of(
        &entries,
        WriterOptions { block_size_bytes: 500, codec: Codec::None, ..Default::default() },
    )?;
    let cache = BlockCache::new(10_000);
    let reader = Reader::new(
        bytes,
        "test",
        &ReaderOptions { cache: Some(cache.clone()), ..Default::default() },
    )?;

    assert_eq!(reader.scan().raw().bypass_cache().start()?.into_iter().count(), 5000);
    assert_eq!(cache.used_bytes(), 0);
    assert_eq!(stored_entries(&reader)?, entries);
    assert!((5000..=10_000).contains(&cache.used_bytes()), "{cache:?}");
    drop(reader);
    assert_eq!(cache.used_bytes(), 0);
    Ok(())
}

#[test]
fn a_block_over_the_limit_is_refused() -> Result<()> {
    let entries = [(KeyRef::new("r", "f", "q").to_key(), vec![0; 5000])];
    let options = ReaderOptions { max_block_bytes: 4096, ..Default::default() };
    let reader = Reader::new(file_of(&entries, WriterOptions::default())?, "test", &options)?;
    assert!(matches!(stored_entries(&reader), Err(Error::BlockTooLarge { limit: 4096, .. })));
    Ok(())
}
