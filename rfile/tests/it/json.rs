//! JSON Lines in and out.

use std::fs;

use fastrand::Rng;
use rstest::rstest;
use stratal_rfile::json::{self, Encoding, JsonWriteOptions};
use stratal_rfile::{Reader, ReaderOptions, Result, WriterOptions};

use crate::data::{grouped_file_of, sorted_entries, stored_entries};

fn written(input: &[u8], options: JsonWriteOptions) -> Result<Reader> {
    let dir = tempfile::tempdir().unwrap();
    let files = json::write(input, dir.path().join("out.rf"), options);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), files.as_ref().map_or(0, Vec::len));
    let reader = Reader::open(&files?[0].path, &ReaderOptions::default())?;
    reader.verify()?;
    Ok(reader)
}

#[rstest]
fn a_dump_written_back_gives_the_same_entries(
    #[values(Encoding::Text, Encoding::Hex)] encoding: Encoding,
    #[values(false, true)] sort: bool,
) -> Result<()> {
    let random = &mut Rng::with_seed(3);
    let mut entries = sorted_entries(random, 300);
    entries.dedup_by(|a, b| a.0 == b.0);
    let original = Reader::from_bytes(grouped_file_of(&entries, WriterOptions::default())?)?;
    let mut dump = Vec::new();
    assert_eq!(json::dump(&original, encoding, &mut dump)?, entries.len() as u64);

    let mut lines: Vec<_> = dump.split_inclusive(|&byte| byte == b'\n').collect();
    if sort {
        // The first line stays, since the order in which groups are met is their order in the file.
        random.shuffle(&mut lines[1..]);
    }
    let copy = written(&lines.concat(), JsonWriteOptions { encoding, sort, ..Default::default() })?;
    assert_eq!(stored_entries(&copy)?, stored_entries(&original)?);
    Ok(())
}

#[test]
fn a_file_from_a_windows_editor_is_read() -> Result<()> {
    let input = "\u{feff}{\"row\":\"a\",\"group\":\"g\"}\r\n\r\n{\"row\":\"b\",\"group\":\"g\",\"family\":\"\\u009b\"}";
    let mut dump = Vec::new();
    json::dump(&written(input.as_bytes(), Default::default())?, Encoding::Text, &mut dump)?;
    let last = r#"{"group":"g","row":"b","family":{"hex":"c29b"},"qualifier":"","visibility":"","timestamp":9223372036854775807,"deleted":false,"value":""}"#;
    assert_eq!(str::from_utf8(&dump).unwrap().lines().nth(1), Some(last));
    Ok(())
}

#[test]
fn control_characters_in_a_group_name_are_dumped_as_escapes() -> Result<()> {
    let opening = r#"{"group":"é\u001b\u007f\u009b","row":"a""#;
    let reader = written(format!("{opening}}}").as_bytes(), Default::default())?;
    let mut dump = Vec::new();
    json::dump(&reader, Encoding::Text, &mut dump)?;
    assert!(dump.starts_with(opening.as_bytes()), "{}", dump.escape_ascii());
    Ok(())
}

#[rstest]
#[case(br#"{"row":"a"}"#, "line 2: key a")]
#[case(br#"{"row":"z","colum":"q"}"#, "line 2: unknown field `colum`")]
#[case(br#"{"row":"z","value":5}"#, "line 2: invalid type: integer `5`, expected a string")]
#[case(br#"{"row":{"hex":"f"}}"#, "line 2: bad hex")]
#[case(br#"{"row":"z","group":"g"}"#, "line 2: no locality group can start")]
#[case(b"\xff\xfe{\0", "line 2: the input is UTF-16")]
fn a_bad_line_is_named_and_leaves_no_file(#[case] line: &[u8], #[case] message: &str) {
    let error = written(&[b"{\"row\":\"m\"}\n", line].concat(), Default::default()).unwrap_err();
    assert!(error.to_string().starts_with(message), "{error}");
}

#[rstest]
#[case(r#"{"row":"a","family":"f"}"#, r#"{"row":"b","family":"f","group":"g"}"#)]
#[case(r#"{"row":"a","family":"f","group":"g"}"#, r#"{"row":"b","family":"f"}"#)]
#[case(r#"{"row":"a","family":"f","group":"g"}"#, r#"{"row":"b","family":"f","group":"h"}"#)]
fn a_family_cannot_be_sorted_into_two_groups(#[case] first: &str, #[case] second: &str) {
    let options = JsonWriteOptions { sort: true, ..Default::default() };
    let error = written(format!("{first}\n{second}").as_bytes(), options).unwrap_err();
    assert!(
        error.to_string().contains(r#"family "f" belongs to the earlier locality group "g""#),
        "{error}"
    );
}
