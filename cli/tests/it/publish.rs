//! `publish`, `unsubscribe` and `hollow`.

use std::fs;

use crate::shell::{Shell, assert_has};

fn published() -> Shell {
    let shell = Shell::new();
    shell.write("t.csv", "id,Größe (cm),name\n1,1.5,\x1b[2Ja\n2,NA,b\n3,3,\n");
    assert_has(
        &shell.says("import db t.csv --key id --publish blobs"),
        &["Published", "3 records"],
    );
    shell
}

#[track_caller]
fn assert_is_current(shell: &Shell) {
    let dump = shell.ok("hollow dump blobs --type t");
    let mut published: Vec<_> = dump.lines().collect();
    published.sort_unstable();
    assert_eq!(published, shell.records().lines().collect::<Vec<_>>());
}

#[test]
fn the_blobs_follow_each_change() {
    let shell = published();
    assert_is_current(&shell);
    assert_has(&shell.says("publish db blobs"), &["Nothing has changed"]);
    shell.fails("hollow diff blobs", &["no delta leads"]);

    shell.ok("delete db t --where 'id = 1'");
    shell.write("t.csv", "id,name\n2,c\n4,d\n5,e\n").ok("import db t.csv --publish blobs");
    assert_is_current(&shell);
    assert_has(
        &shell.ok("hollow diff blobs --type t --summary"),
        &["t         2        1        1"],
    );
    assert_eq!(shell.ok("hollow diff blobs --type t").lines().count(), 4);

    let versions = shell.ok("hollow versions blobs");
    let first = versions.lines().nth(2).unwrap().split(' ').next().unwrap();
    assert_eq!(
        shell.ok(&format!("hollow dump blobs --type t --version {first}")).lines().count(),
        3
    );
    assert!(versions.trim_end().ends_with("announced"), "{versions}");

    shell.write("t.csv", "id,new\n6,true\n").ok("import db t.csv --publish blobs");
    assert_is_current(&shell);
    assert_has(&shell.ok("hollow schema blobs"), &["@PrimaryKey(id)", "boolean new;"]);
}

#[test]
fn keep_bounds_the_snapshots() {
    let shell = published();
    for id in 1..3 {
        shell.ok(&format!("delete db t --where 'id = {id}'"));
        shell.ok("publish db blobs --keep 1");
    }
    let names = fs::read_dir(shell.path("blobs")).unwrap().map(|blob| blob.unwrap().file_name());
    assert_eq!(names.filter(|name| name.to_string_lossy().starts_with("snapshot")).count(), 1);
    assert_is_current(&shell);
}

#[test]
fn blobs_catch_up_after_their_subscription_has_ended() {
    let shell = published();
    let info = shell.ok("info db");
    let name = info.split_whitespace().find(|word| word.starts_with("hollow:")).unwrap();
    shell.ok(&format!("unsubscribe db {name}"));
    shell.fails(&format!("unsubscribe db {name}"), &["no subscription"]);
    shell.ok("delete db t --where 'id = 1'");
    shell.ok("publish db blobs");
    assert_is_current(&shell);
}

#[test]
fn mistakes_are_explained_and_create_nothing() {
    let shell = published();
    shell.fails("publish db other --watch", &["server"]);
    shell.fails("import new t.csv --key id --publish ftp://x", &["ftp://"]);
    shell.fails("hollow dump blobs --type tt", &["tt"]);
    for command in ["dump", "schema", "versions", "diff"] {
        shell.fails(&format!("hollow {command} other"), &["other"]);
    }
    assert!(!shell.path("other").exists() && !shell.path("new").exists());
}
