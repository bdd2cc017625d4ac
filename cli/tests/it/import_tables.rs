//! A table as people really save it gives the same records as a clean one.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use rstest::rstest;

use crate::shell::{Shell, assert_has, lines};

const CLEAN: &str = "id,name,price\n1,Köln,1234.5\n2,\"Bo, Jr\",NA\n";

fn clean_records() -> String {
    lines(&[r#"{"id":1,"name":"Köln","price":1234.5}"#, r#"{"id":2,"name":"Bo, Jr","price":null}"#])
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[rstest]
#[case::clean(CLEAN, "")]
#[case::byte_order_mark(format!("\u{feff}{CLEAN}"), "")]
#[case::utf_16(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), "")]
#[case::windows_1252(CLEAN.chars().map(|c| c as u8).collect::<Vec<_>>(), "--encoding windows-1252")]
#[case::crlf(CLEAN.replace('\n', "\r\n"), "")]
#[case::cr(CLEAN.replace('\n', "\r"), "")]
#[case::no_last_line_end(CLEAN.trim_end(), "")]
#[case::gzip_in_two_members([gzip(&CLEAN[..20]), gzip(&CLEAN[20..])].concat(), "")]
#[case::semicolons("id;name;price\n1;Köln;1234.5\n2;Bo, Jr;NA\n", "")]
#[case::tabs("id\tname\tprice\n1\tKöln\t1234.5\n2\tBo, Jr\t\n", "")]
#[case::excel_hint("sep=;\nid;name;price\n1;Köln;1234.5\n2;Bo, Jr;NA\n", "")]
#[case::blank_rows("\nid,name,price\n\n1,Köln,1234.5\n  \n,,\n2,\"Bo, Jr\",NA\n,,\n\n", "")]
#[case::title(format!("\"Best\" prices, 2024\nExported:,today,\n,,\n{CLEAN}"), "")]
#[case::title_that_is_the_key(format!("ID\n{CLEAN}"), "")]
#[case::spaces(" id , name , price \n1, Köln , 1234.5\n2, \"Bo, Jr\" , NA\n", "")]
#[case::all_quoted(
    "\"id\",\"name \",\"price\"\n\"1\",\"Köln\",\"1234.5\"\n\"2\",\"Bo, Jr\",\"\"\n",
    ""
)]
#[case::trailing_delimiter(CLEAN.replace('\n', ",\n"), "")]
#[case::exponent(CLEAN.replace("1234.5", "1.2345E+03"), "")]
#[case::decimal_comma("id;name;price\n1;Köln;1.234,5\n2;Bo, Jr;NA\n", "--decimal comma")]
#[case::thousands(CLEAN.replace("1234.5", "\"1,234.5\""), "--decimal point")]
#[case::units_and_totals(CLEAN.replace("price\n", "price\n,,EUR\n") + "Total,,1234.5\n\"", "--lines 3..4")]
#[case::two_headers(format!("a,b,c\n{CLEAN}"), "--header-line 2")]
fn every_form_gives_the_same_records(#[case] file: impl AsRef<[u8]>, #[case] options: &str) {
    let shell = Shell::new();
    shell.write("t.csv", file).ok(&format!("import db t.csv --key ID {options}"));
    assert_eq!(shell.records(), clean_records());
}

#[test]
fn standard_input_is_read_plain_or_gzipped() {
    for input in [CLEAN.into(), gzip(CLEAN)] {
        let shell = Shell::new();
        shell.piped(&input, "import db - --type t --key id");
        assert_eq!(shell.records(), clean_records());
    }
}

#[rstest]
#[case::leading_zero(["02134", "10001"], [r#""02134""#, r#""10001""#])]
#[case::plus_sign(["+4420", "1"], [r#""+4420""#, r#""1""#])]
#[case::long_id(["1234567890123456789012345", "1"], [r#""1234567890123456789012345""#, r#""1""#])]
#[case::integer_beyond_doubles(["9007199254740993", "0.5"], [r#""9007199254740993""#, r#""0.5""#])]
#[case::code_like_an_exponent(["12E3", "7"], [r#""12E3""#, r#""7""#])]
#[case::na_among_text(["NA", "ZA"], [r#""NA""#, r#""ZA""#])]
#[case::na_alone(["NA", "NA"], [r#""NA""#, r#""NA""#])]
#[case::na_among_numbers(["NA", "-9223372036854775808"], ["null", "-9223372036854775808"])]
#[case::integers_among_decimals(["1", "0.25"], ["1.0", "0.25"])]
#[case::typographic_minus(["\u{2212}1.5", "\u{2212}2"], ["-1.5", "-2.0"])]
#[case::accountants_minus(["(2)", "2-"], [r#""(2)""#, r#""2-""#])]
#[case::not_finite(["-Inf", "2"], [r#""-Infinity""#, "2.0"])]
#[case::booleans(["TRUE", "false"], ["true", "false"])]
#[case::dates(["01/02/2024", "31.01.2024"], [r#""01/02/2024""#, r#""31.01.2024""#])]
#[case::quoted_spaces(["\" a \"", "5\" disk"], [r#"" a ""#, r#""5\" disk""#])]
fn inference_changes_no_value(#[case] cells: [&str; 2], #[case] values: [&str; 2]) {
    let shell = Shell::with_table(format!("id,v\n1,{}\n2,{}\n", cells[0], cells[1]));
    assert_eq!(
        shell.records(),
        format!("{{\"id\":1,\"v\":{}}}\n{{\"id\":2,\"v\":{}}}\n", values[0], values[1])
    );
}

#[test]
fn the_last_row_of_a_long_file_counts_for_the_types() {
    let rows: String = (1..5000).map(|id| format!("{id},{id},NA,{}\n", "x".repeat(100))).collect();
    let shell = Shell::new();
    shell.write("t.csv", format!("id,zip,late,filler\n{rows}5000,02134,7,x\n"));
    assert_has(
        &shell.says("import db t.csv --key id"),
        &["not numbers, because line 5001 has \"02134\""],
    );
    assert_eq!(
        shell.ok("query db t --where 'id IN (1, 5000)' --select zip,late --format jsonl"),
        lines(&[r#"{"zip":"1","late":null}"#, r#"{"zip":"02134","late":7}"#])
    );
}

#[test]
fn options_say_what_is_null_and_what_is_text() {
    let shell = Shell::new();
    shell.write("t.csv", "id,country,version,note\n1,NA,1.10,\"x\n2,ZA,-999,y\n");
    shell.ok("import db t.csv --key id --null NA --null -999 --text Version --no-quotes");
    assert_eq!(
        shell.records(),
        lines(&[
            r#"{"id":1,"country":null,"version":"1.10","note":"\"x"}"#,
            r#"{"id":2,"country":"ZA","version":null,"note":"y"}"#
        ])
    );
}

#[test]
fn names_come_back_as_they_were_written() {
    let header = "Größe,名前,Unit price ($),unit_price,\"Last, First\",2024,a.b,select,_items,A,a";
    let shell = Shell::new();
    shell.write("Données 1.CSV", format!("{header}\n1,2,3,4,5,6,7,8,9,10,11\n"));
    shell.ok(
        "import db 'Données 1.CSV' --key 'GRO\u{308}ßE,\"last, first\"' --index 名前 --index a.b",
    );
    let query = r#"query db 'données 1' --format csv --where '"Unit price ($)" = 3 AND "名前" = 2 AND "a.b" = 7 AND a = 11'"#;
    assert_eq!(shell.ok(query), format!("{header}\n1,2,3,4,5,6,7,8,9,10,11\n"));
}

#[test]
fn a_column_without_a_name_is_named_by_its_position() {
    let shell = Shell::with_table(",id\n0,7\n");
    assert_eq!(shell.records(), lines(&[r#"{"column_1":0,"id":7}"#]));
}
