//! A later file, imported over the records of an earlier one.

use rstest::rstest;

use crate::shell::{Shell, assert_has, lines};

const FIRST: &str = "id,name,size\n1,a,10\n2,b,20\n";

#[test]
fn rows_are_saved_by_key_and_new_columns_extend_the_schema() {
    let shell = Shell::with_table(FIRST);
    shell.write("t.csv", "Size,colour,ID,NAME\n21.0,red,2,\n30,,3,007\n");
    assert_has(&shell.says("import db t.csv"), &["colour"]);
    assert_eq!(
        shell.records(),
        lines(&[
            r#"{"id":1,"name":"a","size":10,"colour":null}"#,
            r#"{"id":2,"name":null,"size":21,"colour":"red"}"#,
            r#"{"id":3,"name":"007","size":30,"colour":null}"#,
        ])
    );
}

#[test]
fn a_header_in_words_names_the_same_columns() {
    let shell = Shell::new();
    shell.write("t.csv", "item_id,unit_price\n1,10\n").ok("import db t.csv --key 'Item ID'");
    shell.write("t.csv", "Item ID,Unit  price\n2,20\n").ok("import db t.csv");
    assert_eq!(shell.ok("query db t --format csv"), "item_id,unit_price\n1,10\n2,20\n");
}

#[rstest]
#[case::csv("id,size\n2,21\n3,30\n")]
#[case::json("{\"id\":2,\"size\":21}\n{\"size\":30,\"id\":3}\n")]
fn a_column_that_the_file_lacks_keeps_its_values(#[case] file: &str) {
    let shell = Shell::with_table(FIRST);
    shell.write("later", file).ok("import db later --type t");
    assert_eq!(shell.ok("query db t --format csv"), "id,name,size\n1,a,10\n2,b,21\n3,,30\n");
}

#[test]
fn replace_leaves_exactly_the_file_and_other_types_alone() {
    let shell = Shell::with_table(FIRST);
    shell.ok("import db t.csv --type other --key id");
    shell.write("t.csv", "id,size\n2,21\n3,30\n");
    assert_has(&shell.says("import db t.csv --replace"), &["2 records", "Deleted 1 record"]);
    assert_eq!(shell.ok("query db t --format csv"), "id,name,size\n2,,21\n3,,30\n");
    assert_eq!(shell.ok("query db other --format csv"), FIRST);
}

#[rstest]
#[case::text_for_a_number("id,size,extra\n3,30,x\n4,big,y\n", "", &["line 3", "\"big\"", "\"size\"", "integer"])]
#[case::fraction("id,size\n3,1.5\n", "", &["line 2", "\"1.5\""])]
#[case::leading_zero("id,size\n03,1\n", "", &["line 2", "\"03\""])]
#[case::number_for_text("{\"id\":3,\"name\":4}", "", &["line 1", "--text name"])]
#[case::other_key("id,name\n3,c\n", "--key name", &["key", "id"])]
#[case::no_key_column("name,size\nc,30\n", "", &["key column \"id\""])]
#[case::text_option_for_numbers("id,size\n3,30\n", "--text size", &["\"size\"", "integer"])]
#[case::replace_by_nothing("id,name,size\n", "--replace", &["no rows", "stratal delete"])]
fn a_file_that_contradicts_the_store_changes_nothing(
    #[case] file: &str,
    #[case] options: &str,
    #[case] message: &[&str],
) {
    let shell = Shell::with_table(FIRST);
    shell.write("t.csv", file).fails(&format!("import db t.csv {options}"), message);
    assert_eq!(shell.ok("query db t --format csv"), FIRST);
}

#[test]
fn an_index_added_later_covers_the_earlier_records() {
    let shell = Shell::with_table(FIRST);
    shell.write("t.csv", "id,name,size\n3,c,10\n");
    for _ in 0..2 {
        shell.ok("import db t.csv --index size");
        assert_has(&shell.ok("query db t --where 'size = 10' --explain"), &["t_size"]);
        assert_eq!(
            shell.ok("query db t --where 'size = 10' --select id --format csv"),
            "id\n1\n3\n"
        );
    }
}

#[rstest]
#[case::jsonl("--format jsonl")]
#[case::exact_csv("--format csv --exact")]
fn what_query_prints_imports_to_the_same_records(#[case] format: &str) {
    let shell = Shell::with_table(
        "id,text,number,flag\n1,=1+1,0.1,true\n2,\"a\r\nb\nc\",NA,\n3,NA,-1e+300,false\n\
         4,\" \"\"q\"\"; \",NaN,NA\n5,\x1b[31m\u{9b}é😀,-0.0,true\n6,,48.053808600000004,true\n",
    );
    shell.piped(
        shell.ok(&format!("query db t {format}")).as_bytes(),
        "import copy - --type t --key id",
    );
    assert_eq!(shell.ok("query copy t --format jsonl"), shell.records());
    assert_has(
        &shell.records(),
        &[r#""=1+1""#, r#""a\r\nb\nc""#, r#""NA""#, r#"" \"q\"; ""#, "-0.0"],
    );
}
