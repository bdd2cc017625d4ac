//! The writer's rules, and what it leaves on a disk.

use std::fs;
use std::io::Cursor;

use rstest::rstest;
use stratal_rfile::{
    Codec, Error, KeyRef, MAX_ENTRY_BYTES, Reader, ReaderOptions, Result, Writer, WriterOptions,
};

fn key<'a>(row: &'a str, family: &'a str) -> KeyRef<'a> {
    KeyRef::new(row, family, "q").with_timestamp(5)
}

macro_rules! assert_refused {
    ($call:expr, $pattern:pat) => {
        let error = $call.unwrap_err();
        assert!(matches!(error, $pattern) && error.is_refusal(), "{error}");
    };
}

#[test]
fn refusals_change_nothing() -> Result<()> {
    let write = |with_refusals: bool| -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, WriterOptions::default())?;
        if with_refusals {
            assert_refused!(
                writer.append(key("r", "a").with_visibility("A&"), b""),
                Error::InvalidVisibility(_)
            );
            assert_refused!(writer.append(KeyRef::first_in_row(""), b""), Error::OutOfOrder { .. });
            assert_refused!(
                writer.start_group(&"n".repeat(65_536), ["a"]),
                Error::InvalidArgument { .. }
            );
        }
        writer.start_group("first", ["a", "b"])?;
        writer.append(key("r", "a"), b"1")?;
        if with_refusals {
            assert_refused!(writer.append(key("q", "b"), b""), Error::OutOfOrder { .. });
            assert_refused!(
                writer.append(key("r", "a").with_timestamp(6), b""),
                Error::OutOfOrder { .. }
            );
            assert_refused!(
                writer.append(key("r", "a").as_delete(), b""),
                Error::OutOfOrder { .. }
            );
            assert_refused!(writer.append(key("s", "c"), b""), Error::FamilyNotInGroup { .. });
            assert_refused!(
                writer.append(key("s", "b").with_visibility("("), b""),
                Error::InvalidVisibility(_)
            );
            assert_refused!(
                writer.append(key("s", "b"), &vec![0; MAX_ENTRY_BYTES]),
                Error::EntryTooLarge { .. }
            );
            assert_refused!(
                writer.start_group("second", ["c", "b"]),
                Error::FamilyInEarlierGroup { .. }
            );
            assert_refused!(writer.set_meta_block("acu_bloom", []), Error::InvalidArgument { .. });
        }
        writer.append(key("r", "a"), b"the same key again")?;
        writer.start_default_group()?;
        if with_refusals {
            assert_refused!(writer.append(key("a", "b"), b""), Error::FamilyInEarlierGroup { .. });
            assert_refused!(writer.start_default_group(), Error::GroupAfterDefault);
            assert_refused!(writer.start_group("late", ["z"]), Error::GroupAfterDefault);
        }
        writer.append(key("a", "c"), b"2")?;
        writer.finish()?;
        Ok(bytes)
    };
    assert_eq!(write(true)?, write(false)?);
    assert_eq!(Reader::from_bytes(write(true)?)?.verify()?.entries, 3);
    Ok(())
}

#[test]
fn rows_compare_unsigned_and_an_order_error_shows_both_keys() -> Result<()> {
    let mut writer = Writer::new(Vec::new(), WriterOptions::default())?;
    writer.append_all(
        [b"\x7f", b"\x80"].map(|row| (KeyRef::new(row, "f", "q").with_timestamp(1), "")),
    )?;
    assert_refused!(writer.start_group("after an append", ["g"]), Error::GroupAfterDefault);
    let message = writer.append(key("a", "f"), b"").unwrap_err().to_string();
    assert!(message.contains("a f:q [] 5") && message.contains(r"\x80 f:q [] 1"), "{message}");
    Ok(())
}

#[rstest]
#[case(WriterOptions { block_size_bytes: 0, ..Default::default() })]
#[case(WriterOptions { index_block_size_bytes: usize::MAX, ..Default::default() })]
#[case(WriterOptions { restart_interval: 0, ..Default::default() })]
#[case(WriterOptions { compression_level: Some(10), ..Default::default() })]
#[case(WriterOptions { compression_level: Some(1), codec: Codec::Lz4, ..Default::default() })]
fn bad_options_are_refused(#[case] options: WriterOptions) {
    assert_refused!(Writer::new(Vec::new(), options), Error::InvalidArgument { .. });
    assert_refused!("gzip".parse::<Codec>(), Error::UnknownCodec { .. });
}

#[rstest]
#[case(1001, true)]
#[case(1002, false)]
fn the_default_group_lists_up_to_1001_families(
    #[case] count: usize,
    #[case] listed: bool,
) -> Result<()> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, WriterOptions::default())?;
    (0..count).try_for_each(|family| writer.append(key("r", &format!("{family:04}")), b""))?;
    writer.finish()?;
    let families = Reader::from_bytes(bytes)?.groups()[0].families().map(|families| families.len());
    assert_eq!(families, listed.then_some(count));
    Ok(())
}

#[test]
fn names_and_meta_blocks_come_back() -> Result<()> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, WriterOptions::default())?;
    writer.start_group("nul \0 and 🦀", ["f"])?;
    writer.set_meta_block("mine", "content")?;
    writer.set_meta_block("empty", [])?;
    writer.finish()?;
    let reader = Reader::from_bytes(bytes)?;
    assert_eq!(reader.groups()[0].name(), Some("nul \0 and 🦀"));
    assert_eq!(reader.meta_block("mine")?, Some("content".into()));
    assert_eq!(reader.meta_block("empty")?, Some(Vec::new()));
    assert_eq!(reader.meta_block("other")?, None);
    Ok(())
}

#[test]
fn a_path_holds_a_whole_file_or_none() -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("a.rf");
    assert_refused!(
        Writer::create(dir.path().join("a.txt"), Default::default()),
        Error::BadFileName { .. }
    );

    let mut unfinished = Writer::create(&path, WriterOptions::default())?;
    unfinished.append(key("r", "f"), &[0; 500_000])?;
    unfinished.append(key("s", "f"), b"")?;
    assert!(!path.exists());
    drop(unfinished);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);

    let mut winner = Writer::create(&path, WriterOptions::default())?;
    let loser = Writer::create(&path, WriterOptions::default())?;
    winner.append(key("r", "f"), b"")?;
    assert_eq!(winner.finish()?.size_bytes, fs::metadata(&path).unwrap().len());
    assert!(matches!(loser.finish(), Err(Error::AlreadyExists { .. })));
    assert_refused!(Writer::create(&path, Default::default()), Error::AlreadyExists { .. });
    assert_eq!(Reader::open(&path, &ReaderOptions::default())?.verify()?.entries, 1);
    Ok(())
}

#[test]
fn a_failed_write_stops_the_writer() -> Result<()> {
    let options = WriterOptions { codec: Codec::None, ..Default::default() };
    let mut writer = Writer::new(Cursor::new([0; 1000]), options)?;
    writer.append(key("a", "f"), &[0; 500_000])?;
    assert!(matches!(writer.append(key("b", "f"), b""), Err(Error::Io { .. })));
    assert!(matches!(writer.append(key("c", "f"), b""), Err(Error::Stopped)));
    assert!(matches!(writer.finish(), Err(Error::Stopped)));
    Ok(())
}

#[test]
fn long_rows_are_not_repeated_in_the_index_or_at_restart_points() -> Result<()> {
    let options = WriterOptions {
        codec: Codec::None,
        block_size_bytes: 10_000,
        restart_interval: 1,
        ..Default::default()
    };
    let mut writer = Writer::new(Vec::new(), options)?;
    for first in 'a'..='t' {
        let row = format!("{first}{}", "x".repeat(10_000));
        (0..100).try_for_each(|_| writer.append(key(&row, "f"), b""))?;
    }
    assert!(writer.finish()?.size_bytes < 25 * 10_000);
    Ok(())
}

#[test]
fn a_block_is_laid_out_as_the_format_page_shows() -> Result<()> {
    let mut bytes = Vec::new();
    let options = WriterOptions { codec: Codec::None, ..Default::default() };
    let mut writer = Writer::new(&mut bytes, options)?;
    writer.append(KeyRef::new("r", "f", "q").with_timestamp(1), b"v")?;
    writer.finish()?;
    assert_eq!(&bytes[16..38], b"\0\x01r\x01f\x01q\0\x01\0\0\0\x01v\0\0\0\0\x7e\xaf\x9d\xa6");
    Ok(())
}
