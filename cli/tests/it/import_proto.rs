//! A schema given as a `.proto` file.

use rstest::rstest;

use crate::shell::{Shell, assert_has, lines};

const PROTO: &str = r#"
    syntax = "proto3";
    package shop;
    enum Size { UNKNOWN = 0; LARGE = 1; }
    message Item {
        uint64 item_id = 1;
        string zip = 2;
        optional int32 stock = 3;
        float weight = 4;
        Size size = 5;
        bytes tag = 6;
        repeated fixed32 bins = 7;
        map<int32, string> names = 8;
        oneof price { sint64 cents = 9; string quote = 10; }
    }
"#;

fn shell() -> Shell {
    let shell = Shell::new();
    shell.write("shop.proto", PROTO);
    shell
}

const IMPORT: &str = "import db rows --type t --key item_id --proto shop.proto";

#[test]
fn every_kind_of_field_is_read_and_printed() {
    let full = r#"{"item_id":18446744073709551615,"zip":"1","stock":-3,"weight":0.1,"size":"LARGE","tag":"AP8=","bins":[1,2],"names":{"7":"x"},"cents":-5,"quote":null}"#;
    let shell = shell();
    shell.write("rows", full).ok(IMPORT);
    shell.write("rows", "itemId,zip,stock\n0,10001,NA\n").ok(IMPORT);
    let sparse = r#"{"item_id":0,"zip":"10001","stock":null,"weight":0.0,"size":"UNKNOWN","tag":"","bins":[],"names":{},"cents":null,"quote":null}"#;
    assert_eq!(shell.records(), lines(&[sparse, full]));
}

#[test]
fn a_column_inferred_later_can_be_null() {
    let shell = shell();
    shell.write("rows", "item_id\n1\n").ok(IMPORT);
    shell.write("rows", "item_id,extra\n2,0\n").ok("import db rows --type t");
    assert_has(&shell.records(), &[r#""extra":null"#, r#""extra":0"#]);
}

#[rstest]
#[case::unknown_column("item_id,stokc\n1,2\n", &["did you mean \"stock\""])]
#[case::too_large("item_id,stock\n1,3000000000\n", &["line 2", "int32"])]
#[case::negative("item_id\n-1\n", &["line 2", "uint64"])]
#[case::float_overflow("item_id,weight\n1,1e+60\n", &["line 2", "float"])]
#[case::unknown_enum("item_id,size\n1,HUGE\n", &["line 2", "enum Size"])]
#[case::both_of_a_oneof("item_id,cents,quote\n1,2,ask\n", &["line 2", "only one of"])]
#[case::missing_key("item_id,zip\n,x\n", &["line 2", "key column"])]
fn a_value_that_the_schema_cannot_hold_is_refused(#[case] file: &str, #[case] message: &[&str]) {
    shell().write("rows", file).fails(IMPORT, message);
}

#[test]
fn the_type_chooses_among_several_messages() {
    let shell = Shell::new();
    shell.write(
        "two.proto",
        "syntax = 'proto3'; message A { string id = 1; } message B { int32 id = 1; }",
    );
    shell
        .write("rows", "id\n1\n")
        .fails("import db rows --key id --proto two.proto", &["--type", "\"A\", \"B\""]);
    shell.ok("import db rows --key id --proto two.proto --type A");
    assert_eq!(shell.ok("query db A --format jsonl"), lines(&[r#"{"id":"1"}"#]));
    shell
        .write("two.proto", "message {")
        .fails("import db rows --proto two.proto", &["two.proto:1:"]);
}
