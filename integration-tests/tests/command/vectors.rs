//! The command prints what Java wrote into Hollow blobs and RFiles.

use std::fs;

use rstest::rstest;
use stratal_integration_tests::shared;

use crate::folder::{Folder, gunzip, json_lines};

#[rstest]
#[case("scalars", 4)]
#[case("strings", 2)]
#[case("delta-chain", 8)]
fn hollow_dump_matches_each_version(#[case] case: &str, #[case] newest: u64) {
    let (folder, blobs) = (Folder::new(), format!("vectors/hollow/{case}"));
    folder.link("blobs", &blobs);
    let expected = |version| {
        json_lines(
            &fs::read_to_string(shared(format!("{blobs}/expected-{version}.jsonl"))).unwrap(),
        )
    };
    for version in 1..=newest {
        let printed = folder.run(&format!("hollow dump blobs --ordinals --version {version}"));
        assert_eq!(json_lines(&printed), expected(version), "version {version}");
    }
    assert_eq!(json_lines(&folder.run("hollow dump blobs --ordinals")), expected(newest));
}

#[rstest]
fn rfile_dump_matches_and_write_reads_it_back(
    #[values("tiny", "codec_none", "codec_lz4", "multilevel_index")] case: &str,
) {
    let (folder, stem) = (Folder::new(), format!("vectors/rfile/{case}"));
    let expected = json_lines(&gunzip(shared(format!("{stem}.jsonl.gz"))));
    folder.link("theirs.rf", &format!("{stem}.rf")).link("entries.gz", &format!("{stem}.jsonl.gz"));
    folder.run("rfile write entries.gz ours.rf --hex");
    for file in ["theirs.rf", "ours.rf"] {
        assert_eq!(
            json_lines(&folder.run(&format!("rfile dump {file} --hex"))),
            expected,
            "{file}"
        );
    }
}
