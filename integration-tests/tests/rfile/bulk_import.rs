//! Files from the sorting writer, bulk-imported into a `MiniAccumuloCluster` on loopback.

use std::fs;
use std::process::Stdio;

use anyhow::Result;
use fastrand::Rng;
use stratal_integration_tests::jvm;
use stratal_rfile::{SortOptions, SortingWriter, WriterOptions};

use crate::accumulo::{CODECS, random_entries};
use crate::oracle::{Query, View, assert_same};

const SPLITS: [&[u8]; 3] = [b"a rather long prefix that rows share/\x7f", b"r", b"r\x80"];

#[test]
fn a_cluster_imports_our_files_and_scans_them_back() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let load = dir.path().join("load");
    fs::create_dir(&load)?;
    let random = &mut Rng::with_seed(0);
    let mut view = View { labels: Some(vec!["A"]), ..View::default() };
    for (number, codec) in CODECS.into_iter().enumerate() {
        let options = SortOptions {
            memory_bytes: 50_000,
            groups: vec![("one".into(), vec!["fam".into()])],
            // The first file spans all tablets, so the cluster must seek in it to place it.
            splits: SPLITS[..number].iter().map(|split| split.to_vec()).collect(),
            writer: WriterOptions { codec, block_size_bytes: 2000, ..Default::default() },
            ..SortOptions::default()
        };
        let mut writer = SortingWriter::create(load.join(format!("{codec}.rf")), options)?;
        let mut entries = random_entries(random, 2000);
        random.shuffle(&mut entries);
        entries.iter().try_for_each(|(key, value)| writer.append(key.as_ref(), value))?;
        view.files.extend(writer.finish()?.into_iter().map(|file| file.path));
    }
    // A new table keeps one version. This comes first, because the import moves the files away.
    let expected = Query { max_versions: Some(1), ..Query::ALL }.answer(&view)?;
    assert!(expected.len() > 1000 && view.files.len() == 10);

    let output = jvm::command("accumulo", "stratal.accumulo.BulkImport")
        .args([dir.path().join("cluster"), load])
        .arg("A")
        .args(SPLITS.map(hex::encode))
        .stderr(Stdio::inherit())
        .output()?;
    assert!(output.status.success(), "the import failed");
    let lines: Vec<_> = str::from_utf8(&output.stdout)?.lines().map(String::from).collect();
    let scans: Vec<_> = lines.split(String::is_empty).collect();
    assert_eq!(scans.len(), 2);
    assert_same(&expected, scans[0], "the imported table");
    assert_same(&expected, scans[1], "the compacted table");
    Ok(())
}
