//! `query` and `delete`.

use std::io::Read;
use std::process::Stdio;

use rstest::rstest;

use crate::shell::{Shell, assert_has, lines};

const TABLE: &str = "id,name,size\n1,東京,30\n2,Oslo,NA\n3,Bern,-5\n4,Bonn,30\n";

#[test]
fn a_table_is_aligned_by_what_a_terminal_shows() {
    let expected = ["id  name  size", "──  ────  ────", " 1  東京    30", " 2  Oslo     ∅"];
    assert_eq!(Shell::with_table(TABLE).ok("query db t --limit 2"), lines(&expected));
}

#[test]
fn conditions_orders_and_selections_combine() {
    let shell = Shell::with_table(TABLE);
    let query = "query db t --where \"size > 0 OR name LIKE 'Be%'\" --format csv";
    assert_eq!(
        shell.ok(&format!("{query} --order-by 'size desc,name' --select Name,id")),
        "name,id\nBonn,4\n東京,1\nBern,3\n"
    );
    assert_eq!(shell.ok("query db t --where 'size IS NULL' --count"), "1\n");
    assert_eq!(shell.ok("query db t --count"), "4\n");
    assert_eq!(shell.ok("query db t --count --limit 3"), "3\n");
}

#[test]
fn the_only_type_needs_no_name() {
    let shell = Shell::with_table(TABLE);
    assert_eq!(shell.says("query db --where 'id = 9'"), "No records.\n");
    shell.ok("import db t.csv --type u --key id");
    shell.fails("query db", &["\"t\", \"u\""]);
}

#[rstest]
#[case::by_key("")]
#[case::sorted("--order-by name")]
fn pages_add_up_to_the_whole_answer(#[case] order: &str) {
    let shell = Shell::with_table(TABLE);
    let query = format!("query db t --format jsonl {order}");
    let first = format!("{query} --limit 3");
    let message = shell.says(&first);
    let token = message.split("--after ").nth(1).unwrap().trim();
    let second = format!("{first} --after {token}");
    assert_eq!(shell.ok(&first) + &shell.ok(&second), shell.ok(&query));
    assert_eq!(shell.says(&second), "");
    shell.fails(&format!("{second} --where 'size = 30'"), &["continuation"]);
}

#[test]
fn stored_text_steers_no_terminal_and_no_spreadsheet() {
    let shell = Shell::with_table(
        "id,=name,n\n1,=1+1,-1\n2,\" @x\",2\n3,\x1b[2J\u{9b}\u{202e},3\n4,\"a;=b\rc\",4\n",
    );
    for format in ["table", "jsonl", "csv"] {
        let output = shell.ok(&format!("query db t --format {format}"));
        assert!(!output.contains(['\x1b', '\u{9b}', '\u{202e}', '\r']), "{output:?}");
    }
    assert_eq!(
        shell.ok("query db t --format csv"),
        lines(&[
            "id,'=name,n",
            "1,'=1+1,-1",
            "2,' @x,2",
            r"3,\u{1b}[2J\u{9b}\u{202e},3",
            r#"4,"a;=b\rc",4"#
        ])
    );
    assert_has(&shell.ok("query db t --format csv --exact"), &["1,=1+1,-1", "\x1b[2J"]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let rows: String = (0..2000).map(|id| format!("{id},{}\n", "x".repeat(200))).collect();
    let shell = Shell::with_table(format!("id,filler\n{rows}"));
    let mut query = shell.command("query db t --format jsonl");
    let mut child = query.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
}

#[rstest]
#[case::record_type("query db tt", &["did you mean \"t\""])]
#[case::condition("query db t --where 'nmae = 1'", &["did you mean \"name\""])]
#[case::selection("query db t --select nmae", &["did you mean \"name\""])]
#[case::syntax("query db t --where 'size >'", &["--where", "character"])]
#[case::value("delete db t --where \"size = 'big'\"", &["size"])]
#[case::token("query db t --after nonsense", &["continuation"])]
fn a_mistake_is_explained(#[case] arguments: &str, #[case] message: &[&str]) {
    Shell::with_table(TABLE).fails(arguments, message);
}

#[test]
fn asking_about_a_missing_store_does_not_create_it() {
    let shell = Shell::new();
    std::fs::create_dir(shell.path("empty")).unwrap();
    for store in ["db", "empty"] {
        for command in [
            "query {} t",
            "delete {} t --where 'id = 1'",
            "info {}",
            "check {}",
            "index list {}",
            "index add {} t id",
            "backup {} b",
            "copy {} c",
            "sweep {}",
            "publish {} blobs",
        ] {
            shell.fails(&command.replace("{}", store), &["no store", store]);
        }
    }
    assert_eq!(std::fs::read_dir(shell.path("")).unwrap().count(), 1);
    assert_eq!(std::fs::read_dir(shell.path("empty")).unwrap().count(), 0);
}

#[test]
fn delete_removes_only_what_matches() {
    let shell = Shell::with_table(TABLE);
    assert_has(&shell.says("delete db t --where 'NOT (size < 0)'"), &["Deleted 2 records"]);
    assert_eq!(shell.ok("query db t --select id --format csv"), "id\n2\n3\n");
}
