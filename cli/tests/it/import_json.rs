//! JSON Lines, with nested objects and lists.

use crate::shell::{Shell, lines};

fn import(file: &str, options: &str) -> Shell {
    let shell = Shell::new();
    shell.write("t.jsonl", file).ok(&format!("import db t.jsonl {options}"));
    shell
}

fn nested() -> String {
    lines(&[
        r#"{"id":1,"":"","at":{"city name":"Oslo","spot":[59.9,10.75]},"tags":["a","b"],"grid":[[1],[],[2,3]],"parts":[{"n":1,"ok":true}]}"#,
        r#"{"id":2,"":null,"at":null,"tags":[],"grid":[],"parts":[{"n":null,"ok":false},{"n":2,"ok":null}]}"#,
    ])
}

#[test]
fn nested_values_and_empty_text_come_back_unchanged() {
    assert_eq!(import(&nested(), "--key id").records(), nested());
    let as_saved_on_windows = format!("\u{feff}{}\r\n  \r\n", nested().replace('\n', "\r\n"));
    assert_eq!(import(&as_saved_on_windows, "--key ID").records(), nested());
}

#[test]
fn nested_values_pass_through_csv_into_the_same_type() {
    let file = nested().replace(r#""":"","#, "").replace(r#""":null,"#, "");
    let shell = import(&file, "--key id");
    let csv = shell.ok("query db t --format csv --exact");
    shell.ok("delete db t --where 'id > 0'");
    shell.piped(csv.as_bytes(), "import db - --type t");
    assert_eq!(shell.records(), file);
}

#[test]
fn keys_indexes_and_selections_reach_into_objects() {
    let file = lines(&[
        r#"{"a":{"id":2,"x":5},"tags":["p"]}"#,
        r#"{"tags":["q","p"],"a":{"x":6,"id":1}}"#,
    ]);
    let shell = import(&file, "--key a.id --index a.x --index tags");
    assert_eq!(
        shell.ok("query db t --where 'a.x >= 5' --order-by a.id --select a.x --format csv"),
        "a.x\n6\n5\n"
    );
    shell.write("t.jsonl", r#"{"tags":[]}"#).fails("import db t.jsonl", &["line 1", "key column"]);
}

#[test]
fn strings_stay_strings_and_numbers_keep_their_digits() {
    let file = lines(&[
        r#"{"id":"1","s":"NA","big":1234567890123456789012345,"x":1e2}"#,
        r#"{"id":"2","big":5,"x":3}"#,
    ]);
    assert_eq!(
        import(&file, "--key id").records(),
        lines(&[
            r#"{"id":"1","s":"NA","big":"1234567890123456789012345","x":100.0}"#,
            r#"{"id":"2","s":null,"big":"5","x":3.0}"#
        ])
    );
}

#[test]
fn a_column_of_mixed_kinds_can_be_kept_as_text() {
    let file = lines(&[r#"{"id":1,"v":[1,null]}"#, r#"{"id":2,"v":"x"}"#, r#"{"id":3,"v":4}"#]);
    assert_eq!(
        import(&file, "--key id --text v").ok("query db t --format csv"),
        "id,v\n1,\"[1,null]\"\n2,x\n3,4\n"
    );
}

#[test]
fn a_later_file_extends_objects_at_any_depth() {
    let shell = import(r#"{"id":1,"a":{"x":1},"rows":[[{"y":1}]]}"#, "--key id");
    shell
        .write("t.jsonl", r#"{"id":2,"a":{"z":{"w":true}},"rows":[[{"v":"n"}]]}"#)
        .ok("import db t.jsonl");
    assert_eq!(
        shell.records(),
        lines(&[
            r#"{"id":1,"a":{"x":1,"z":null},"rows":[[{"y":1,"v":null}]]}"#,
            r#"{"id":2,"a":{"x":null,"z":{"w":true}},"rows":[[{"y":null,"v":"n"}]]}"#
        ])
    );
}
