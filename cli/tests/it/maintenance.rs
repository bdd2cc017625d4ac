//! `index`, `info`, `check`, `backup` and `copy`.

use std::fs;

use rstest::rstest;
use stratal_record_layer::prelude::*;

use crate::shell::{Shell, assert_has};

/// More rows than a store indexes as it opens.
fn shell() -> Shell {
    let rows: String = (0..500).map(|id| format!("{id},n{id},{}\n", id % 7)).collect();
    Shell::with_table(format!("id,name,size\n{rows}"))
}

#[test]
fn an_index_is_added_used_rebuilt_and_dropped() {
    let shell = shell();
    let query = "query db t --where 'size = 3'";
    for _ in 0..2 {
        shell.ok("index add db T Size,name");
        assert_has(&shell.ok("index list db"), &["t_size_name", "size, name", "ready"]);
        shell.ok("index rebuild db t_size_name");
        assert_has(&shell.ok(&format!("{query} --explain")), &["index \"t_size_name\""]);
        assert_eq!(shell.ok(&format!("{query} --count")), "71\n");
        assert_has(&shell.ok("check db"), &["500 records", "\"t_size_name\", 500 entries"]);

        shell.fails("index drop db t_size_nam", &["did you mean \"t_size_name\""]);
        shell.ok("index drop db t_size_name");
        assert_has(&shell.ok(&format!("{query} --explain")), &["full scan"]);
    }
}

#[test]
fn a_unique_index_is_refused_over_equal_values_and_guards_later_files() {
    let shell = shell();
    shell.fails("index add db t size --unique", &["more than one record"]);
    assert!(!shell.ok("index list db").contains("t_size"));

    shell.ok("index add db t name --unique --name by_name");
    shell.fails("index add db t size --name by_name", &["another index"]);
    shell.write("t.csv", "id,name\n900,n1\n").fails("import db t.csv", &["by_name", "n1"]);
    assert_eq!(shell.ok("query db t --count"), "500\n");
}

#[test]
fn info_lists_types_and_columns() {
    let shell = shell();
    assert_has(&shell.ok("info db"), &["500", "records.data"]);
    assert_has(&shell.ok("info db t"), &["id      integer  key", "name    text"]);
}

#[test]
fn check_names_a_damaged_file() {
    let shell = shell();
    let files = fs::read_dir(shell.path("db/tables")).unwrap().map(|file| file.unwrap().path());
    let largest = files.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let mut bytes = fs::read(&largest).unwrap();
    bytes[100] ^= 1;
    fs::write(&largest, bytes).unwrap();
    shell.fails("check db", &[largest.file_name().unwrap().to_str().unwrap(), "damaged"]);
}

#[rstest]
fn a_copy_has_the_same_records_and_overwrites_nothing(#[values("backup", "copy")] command: &str) {
    let shell = shell();
    shell.ok("index add db t size");
    shell.ok(&format!("{command} db other"));
    assert_eq!(shell.ok("query other t --format jsonl"), shell.records());
    assert_has(&shell.ok("check other"), &["\"t_size\", 500 entries"]);

    shell.ok("delete db t --all");
    shell.fails(&format!("{command} db other"), &["empty"]);
    assert_eq!(shell.ok("query other t --count"), "500\n");
}

#[test]
fn a_programs_live_store_is_read_and_not_written() {
    #[derive(Clone, PartialEq, prost::Message, Describe)]
    struct User {
        #[prost(int64, tag = 1)]
        id: i64,
    }
    let shell = Shell::new();
    let schema = Schema::builder().record::<User>("id").build().unwrap();
    let builder = RecordStore::builder().key_space("app").schema(schema);
    let store = builder.open(&Database::open(shell.path("db")).unwrap()).unwrap();
    store.save(&User { id: 7 }).unwrap();

    shell.fails("query db User", &["--key-space", "app"]);
    assert_eq!(shell.ok("query db User --key-space app --format csv"), "id\n7\n");
    assert_has(&shell.ok("info db --key-space app"), &["User"]);
    assert_has(&shell.ok("check db"), &["1 record"]);
    shell.fails("delete db User --key-space app --all", &["writ"]);
}

#[rstest]
fn a_password_is_never_printed(
    #[values("query {} t", "import {} t.csv", "info {}", "copy db {}", "copy db db {}")]
    command: &str,
) {
    let output = shell()
        .command(&command.replace("{}", "nosuch://me:hunter2@127.0.0.1:1/x"))
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert!(!String::from_utf8_lossy(&output.stderr).contains("hunter2"), "{output:?}");
}
