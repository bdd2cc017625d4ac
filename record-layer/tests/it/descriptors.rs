//! Schemas from `.proto` text and from structs, and which may replace which.

use std::collections::BTreeMap;

use rstest::rstest;
use stratal_record_layer::prelude::*;
use stratal_record_layer::prost_reflect::Value;
use stratal_record_layer::{Error, OpenMode, RecordDef, Result, SchemaBuilder};

fn from_proto(text: &str, key: &str) -> SchemaBuilder {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.proto"), format!("syntax = \"proto3\"; {text}")).unwrap();
    let files = protox::compile(["a.proto"], [folder.path()]).unwrap().file;
    Schema::builder().files(files).record_type(RecordDef::new("A", key))
}

const STORED: &str = "enum E { X = 0; Y = 1; } message A { int64 id = 1; int32 n = 2; E e = 3; }";

#[rstest]
#[case("E e = 3;", "E e = 3; optional string more = 4;", "newer")]
#[case("Y = 1;", "Y = 1; Z = 2;", "newer")]
#[case("int32 n", "int64 n", "newer")]
#[case("int32 n = 2;", "", "stale")]
#[case("Y = 1;", "", "stale")]
#[case("int64 id", "int32 id", "stale")]
#[case("int32 n", "string n", "incompatible")]
#[case("int32 n", "sint32 n", "incompatible")]
#[case("int32 n", "optional int32 n", "incompatible")]
#[case("int32 n", "repeated int32 n", "incompatible")]
#[case("int32 n", "int32 renamed", "incompatible")]
#[case("Y = 1", "Y = 2", "incompatible")]
fn a_change_of_message_is_judged(
    #[case] from: &str,
    #[case] to: &str,
    #[case] expected: &str,
) -> Result<()> {
    let db = Database::in_memory();
    let open =
        |text: &str| RecordStore::builder().schema(from_proto(text, "id").build()?).open(&db);
    open(STORED)?.run(|tx| {
        let records = tx.dynamic("A")?;
        let mut message = records.new_message();
        message.set_field_by_name("n", Value::I32(-7));
        records.save(&message)
    })?;
    let (verdict, store) = match open(&STORED.replace(from, to)) {
        Ok(store) => {
            assert!(matches!(open(STORED), Err(Error::StaleSchema(_))));
            ("newer", store)
        }
        Err(Error::StaleSchema(_)) => ("stale", open(STORED)?),
        Err(Error::IncompatibleSchema(_)) => ("incompatible", open(STORED)?),
        Err(other) => return Err(other),
    };
    assert_eq!(verdict, expected);
    assert_eq!(store.read(|tx| tx.dynamic("A")?.count(field("n").eq(-7)))?, 1);
    Ok(())
}

#[test]
fn an_old_handle_reads_past_a_field_that_it_does_not_know() -> Result<()> {
    let (db, old) = (Database::in_memory(), "message A { int64 id = 1; int32 last = 9; }");
    let builder =
        |text: &str| from_proto(text, "id").build().map(|s| RecordStore::builder().schema(s));
    builder(old)?.open(&db)?;
    let lazy = builder(old)?.mode(OpenMode::Lazy).open(&db)?;
    let new = builder(&old.replace("int32 last", "int32 middle = 3; int32 last"))?.open(&db)?;
    new.run(|tx| tx.raw("A")?.save_bytes(b"\x08\x01\x18\x03\x48\x09"))?;

    let record = lazy.read(|tx| tx.raw("A")?.load(1))?.unwrap();
    assert_eq!(
        format!("{:?}", Vec::from_iter(record.view().values())),
        "[(1, Int(1)), (9, Int(9))]"
    );
    Ok(())
}

#[test]
fn the_primary_key_cannot_change() -> Result<()> {
    let db = Database::in_memory();
    let open = |key| RecordStore::builder().schema(from_proto(STORED, key).build()?).open(&db);
    open("id")?;
    assert!(matches!(open("n"), Err(Error::IncompatibleSchema(_))));
    Ok(())
}

#[derive(Clone, PartialEq, prost::Message, Describe)]
struct Node {
    #[prost(fixed64, tag = "1")]
    id: u64,
    #[prost(message, optional, boxed)]
    next: Option<Box<Node>>,
    #[prost(btree_map = "string, sint64")]
    counts: BTreeMap<String, i64>,
    #[prost(oneof = "Payload", tags = "4, 5")]
    payload: Option<Payload>,
    #[prost(float, repeated, tag = 9)]
    r#type: Vec<f32>,
}

#[derive(Clone, PartialEq, prost::Oneof, Describe)]
enum Payload {
    #[prost(string, tag = 4)]
    PlainText(String),
    #[prost(bool, tag = 5)]
    Flag(bool),
}

#[test]
fn a_struct_with_maps_oneofs_and_recursion_is_described() -> Result<()> {
    let store = RecordStore::open("memory:", Schema::builder().record::<Node>("id").build()?)?;
    let node = Node {
        id: u64::MAX,
        next: Some(Box::new(Node { payload: Some(Payload::Flag(false)), ..Node::default() })),
        counts: [("a".into(), -1)].into(),
        payload: Some(Payload::PlainText(String::new())),
        r#type: vec![1.5, -0.0],
    };
    store.save_all(&[node.clone(), Node::default()])?;
    for condition in [
        "plain_text = '' AND flag IS NULL",
        "next.flag = FALSE AND next.next IS NULL",
        "ANY counts (key = 'a' AND value < 0)",
        "ANY type = 0",
    ] {
        assert_eq!(
            store.list::<Node>(condition.parse::<Filter>()?)?,
            std::slice::from_ref(&node),
            "{condition}"
        );
    }
    Ok(())
}
