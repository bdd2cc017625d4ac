//! No file makes the reader panic, hang or allocate past its limit.

#![no_main]

use libfuzzer_sys::fuzz_target;
use stratal_rfile::{
    Authorizations, BlockCache, Codec, ColumnHash, KeyRange, KeyRef, Reader, ReaderOptions, Result,
    Scan, Writer, WriterOptions,
};

const MAX_STEPS: usize = 300;

fuzz_target!(|input: &[u8]| {
    read(input.to_vec(), None);
    read(input.to_vec(), Some(BlockCache::new(1 << 20)));
    if let Some(file) = with_valid_checksum(input) {
        read(file, None);
    }
});

/// A checksummed file whose one data block is `block`, since no mutation would get past the CRC.
fn with_valid_checksum(block: &[u8]) -> Option<Vec<u8>> {
    const START: usize = 16;
    const BYTES_AROUND_VALUE: usize = 15;
    let value = vec![0; block.len().checked_sub(BYTES_AROUND_VALUE)?];
    let mut file = Vec::new();
    let options = WriterOptions { codec: Codec::None, ..default_options() };
    let mut writer = Writer::new(&mut file, options).unwrap();
    writer.append(KeyRef::new("z", "", "").with_timestamp(0), &value).unwrap();
    writer.finish().unwrap();

    let (stored, rest) = file[START..].split_at_mut(block.len());
    let change = crc32fast::hash(stored) ^ crc32fast::hash(block);
    stored.copy_from_slice(block);
    rest.iter_mut().zip(change.to_le_bytes()).for_each(|(byte, change)| *byte ^= change);
    Some(file)
}

/// Counting the cores reads several files, which is too slow to do for each input.
fn default_options() -> WriterOptions {
    thread_local!(static OPTIONS: WriterOptions = WriterOptions::default());
    OPTIONS.with(Clone::clone)
}

fn read(file: Vec<u8>, cache: Option<BlockCache>) {
    let options = ReaderOptions { cache, max_block_bytes: 1 << 20, ..ReaderOptions::default() };
    let Ok(reader) = Reader::new(file, "input", &options) else { return };
    let _ = reader.info().map(|info| info.to_string());
    let _ = reader.may_contain(ColumnHash::new(b"r", b"f", b"q"));
    let _ = reader.verify();
    let _ = move_about(&reader);
    let filtered = reader.scan().authorizations(Authorizations::new(["A"])).max_versions(2);
    let _ = drain(filtered.clone().range(KeyRange::prefix("r")).fetch_family("f"));
    let _ = drain(filtered.reverse());
    let _ = drain(reader.scan().raw());
}

fn drain(scan: Scan) -> Result<()> {
    scan.start()?.into_iter().take(MAX_STEPS).try_for_each(|entry| entry.map(drop))
}

fn move_about(reader: &Reader) -> Result<()> {
    for group in reader.groups() {
        let (mut guide, mut cursor) = (group.cursor(), group.cursor());
        guide.seek_last()?;
        for _ in 0..8 {
            cursor.seek(guide.key())?;
            cursor.advance()?;
            cursor.seek_before(guide.key())?;
            cursor.retreat()?;
            cursor.seek_first()?;
            cursor.seek_forward(guide.key())?;
            guide.retreat()?;
        }
    }
    Ok(())
}
