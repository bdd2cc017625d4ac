//! A bad or doubtful file is refused with its cause, before anything is written.

use rstest::rstest;

use crate::shell::Shell;

#[rstest]
#[case::empty("\n", &["t.csv", "empty"])]
#[case::short_row("id,a\n1,x\n2\n", &["line 3", "only 1 of the 2 cells"])]
#[case::long_row("id,a\n1,\"x\ny\"\n2,x,y\n", &["line 4", "\"y\" stands beyond"])]
#[case::open_quote("id,a\n1,\"x\n2,y\n", &["line 2", "never closed", "--no-quotes"])]
#[case::text_after_quote("id,a\n1,\"Big\" Jim\n", &["line 2", "cell 2", "--no-quotes"])]
#[case::missing_key("id,a\n1,x\n,y\n", &["line 3", "key column \"id\""])]
#[case::key_that_is_na("id,a\n1,x\nNA,y\n", &["line 3", "key column \"id\""])]
#[case::same_key("id,a\r\n1,x\r\n2,y\r\n\r\n1,z\r\n", &["lines 2 and 5", "id = 1"])]
#[case::same_key_spelt_twice("id\n1.5\n1.50\n", &["lines 2 and 3"])]
#[case::long_key(format!("id\nx\n{}\n", "k".repeat(100_000)), &["line 3", "limit"])]
#[case::misspelt_key("ids,a\n1,x\n", &["did you mean \"ids\""])]
#[case::no_header("1,x\n2,y\n", &["no key column", "\"1\", \"x\""])]
#[case::same_name("id,a,a\n1,2,3\n", &["columns 2 and 3", "\"a\""])]
#[case::not_unicode(b"id,a\n1,x\n2,K\xf6ln\n", &["line 3", "--encoding"])]
#[case::cut_gzip(b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\x4c", &["cannot unpack"])]
#[case::decimal_comma("id;a\n1;3\n2;12,5\n", &["line 3", "\"12,5\"", "--decimal comma", "--text a"])]
#[case::thousands_point("id;a\n1;1.234\n", &["line 2", "\"1.234\"", "--decimal"])]
#[case::totals("id,a\n1,2\n2,3\nTotal,5\n", &["line 4", "--lines ..3"])]
#[case::units("id,a\nno.,kg\n1,2\n2,3\n", &["line 2", "--lines 3.."])]
#[case::rows_above_header("7,8,9\nid,a,b\n1,2,3\n", &["line 1", "--header-line 2"])]
#[case::joined_files("id,a\n1,2\nid,a\n2,3\n", &["line 3", "header is repeated"])]
#[case::json_array("[{\"id\":1}]", &["line 1", "JSON array"])]
#[case::json_syntax("{\"id\":1}\n{\"id\":2,}\n", &["line 2", "bad JSON"])]
#[case::json_bare_nan("{\"id\":1,\"é\":NaN}\n", &["line 1", "at \"NaN}\"", "in quotes"])]
#[case::json_bare_infinity("{\"id\":1,\"a\":-Infinity}\n", &["line 1", "in quotes"])]
#[case::json_over_lines("{\n\"id\":1}\n", &["line 1", "does not end on its line"])]
#[case::json_name_twice("{\"id\":1,\"a\":1,\"a\":2}\n", &["line 1", "\"a\" twice"])]
#[case::json_missing_key("{\"id\":1}\n{\"a\":1}\n", &["line 2", "key column \"id\""])]
#[case::json_mixed("{\"id\":1,\"a\":{\"b\":1}}\n{\"id\":2,\"a\":{\"b\":\"1\"}}\n", &["line 2", "line 1", "--text a.b"])]
#[case::json_null_item("{\"id\":1,\"a\":[1,null]}\n", &["line 1", "null in a list", "--text"])]
#[case::json_too_deep(format!("{{\"id\":1,\"a\":{}{}}}", "[".repeat(5000), "]".repeat(5000)), &["line 1", "deep"])]
fn the_message_names_the_cause_and_no_store_is_made(
    #[case] file: impl AsRef<[u8]>,
    #[case] message: &[&str],
) {
    let shell = Shell::new();
    shell.write("t.csv", file).fails("import db t.csv --key id", message);
    assert!(!shell.path("db").exists());
}

#[rstest]
#[case::no_key("import db t.csv", &["--key", "\"id\", \"name\""])]
#[case::no_file("import db other.csv --key id", &["other.csv"])]
#[case::swapped("import t.csv . --key id", &["the store first"])]
#[case::no_type("import db - --key id", &["--type"])]
#[case::misspelt_index("import db t.csv --key id --index nmae", &["did you mean \"name\""])]
#[case::misspelt_text("import db t.csv --key id --text nmae", &["did you mean \"name\""])]
fn a_wrong_call_makes_no_store(#[case] arguments: &str, #[case] message: &[&str]) {
    let shell = Shell::new();
    shell.write("t.csv", "id,name\n1,x\n").fails(arguments, message);
    assert!(!shell.path("db").exists());
}

#[test]
fn an_overlong_index_key_is_found_before_the_first_write() {
    let shell = Shell::new();
    shell.write("t.csv", format!("id,a\n1,x\n2,{}\n", "k".repeat(100_000)));
    shell.fails("import db t.csv --key id --index a", &["line 3", "limit"]);
    assert!(!shell.path("db").exists());
}

#[test]
fn a_message_cannot_steer_the_terminal() {
    let shell = Shell::new();
    shell.write("t.csv", "id,a\n1,x,\x1b[2J\n").fails("import db t.csv --key id", &[r"\u{1b}[2J"]);
}
