use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use stratal_hollow_producer::{
    Error, MemoryStore, Outcome, Producer, RecordPublisher, Result, Retriever, inspect,
    publish_records, record_model,
};
use stratal_record_layer::prelude::*;
use stratal_record_layer::{RecordDef, prost_types};

use crate::fixture::{Flaky, assert_fails, consumer, counting, dump};

#[derive(Clone, Copy, Debug, PartialEq, prost::Enumeration, Describe)]
enum Status {
    Open = 0,
    Paid = 1,
}

#[derive(Clone, PartialEq, prost::Message, Describe)]
struct Line {
    #[prost(string, tag = 1)]
    product: String,
    #[prost(uint32, tag = 2)]
    count: u32,
    #[prost(message, repeated, tag = 3)]
    parts: Vec<Line>,
}

#[derive(Clone, PartialEq, prost::Message, Describe)]
struct Order {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(enumeration = "Status", tag = 2)]
    status: i32,
    #[prost(string, optional, tag = 3)]
    note: Option<String>,
    #[prost(message, optional, tag = 4)]
    first: Option<Line>,
    #[prost(sint32, repeated, tag = 5)]
    sizes: Vec<i32>,
    #[prost(map = "string, double", tag = 6)]
    prices: HashMap<String, f64>,
}

fn order(id: u64) -> Order {
    Order { id, ..Order::default() }
}

fn orders() -> Result<RecordStore> {
    Ok(RecordStore::open("memory:", Schema::builder().record::<Order>(["status", "id"]).build()?)?)
}

fn published(blobs: &Arc<MemoryStore>, type_name: &str) -> Result<Vec<String>> {
    Ok(dump(&*inspect::load(blobs.clone(), None)?, type_name))
}

#[test]
fn nested_and_repeated_fields_map_as_documented() -> Result<()> {
    let (store, blobs) = (orders()?, MemoryStore::new());
    let schemas = "Status { string _name; } String { string value; } Bytes { bytes value; } ListOfBytes List<Bytes>;
        Line { String product; long count; ListOfBytes parts; } Integer { int value; } ListOfInteger List<Integer>;
        Double { double value; } MapOfStringToDouble Map<String,Double> @HashKey(value);
        Order @PrimaryKey(status, id) {
            long id; Status status; String note; Line first; ListOfInteger sizes; MapOfStringToDouble prices;
        }";
    assert_eq!(
        record_model(store.schema()).schemas(),
        stratal_hollow_producer::Schema::parse_all(schemas)?
    );

    let first = Line {
        product: "é".into(),
        count: u32::MAX,
        parts: vec![Line { count: 1, ..Line::default() }],
    };
    let prices = [(String::new(), 0.0)].into();
    store.save(&Order {
        id: 1,
        status: 7,
        note: Some(String::new()),
        first: Some(first),
        sizes: vec![-1, 0, -1],
        prices,
    })?;
    store.save(&order(0))?;
    publish_records(&store, blobs.clone(), None)?;
    let status = store.schema().descriptors().all_enums().next().unwrap().default_value();
    assert_eq!(
        published(&blobs, "Order")?,
        [
            &format!(
                r#"{{"id":0,"status":"{}","note":null,"first":null,"sizes":[],"prices":{{}}}}"#,
                status.name()
            ),
            r#"{"id":1,"status":"7","note":"","first":{"product":"é","count":4294967295,"parts":["1001"]},"sizes":[-1,0,-1],"prices":{"":0.0}}"#,
        ]
    );
    Ok(())
}

#[test]
fn later_publications_read_only_the_changes_and_equal_a_full_one() -> Result<()> {
    let (store, blobs, random) = (orders()?, MemoryStore::new(), &mut fastrand::Rng::with_seed(1));
    assert_eq!(publish_records(&store, blobs.clone(), None)?.outcome, Outcome::Unchanged(None));
    store.save_all(&Vec::from_iter((0..50).map(order)))?;
    assert_eq!(publish_records(&store, blobs.clone(), None)?.changes, None);
    for round in 0..10 {
        store.save(&Order { note: Some(round.to_string()), sizes: vec![round], ..order(100) })?;
        store.save(&Order {
            status: random.i32(0..3),
            sizes: vec![round],
            ..order(random.u64(..50))
        })?;
        let deleted = store.delete::<Order>((random.i32(0..2), random.u64(..50)))?;
        let done = publish_records(&store, blobs.clone(), NonZeroUsize::new(2))?;
        assert_eq!(done.changes, Some(2 + usize::from(deleted)));
        assert_eq!(done.records as u64, store.count::<Order>(Query::default())?);
        assert!(done.to_string().contains("a delta of"));

        let fresh = MemoryStore::new();
        publish_records(&store, fresh.clone(), None)?;
        store.unsubscribe(&format!("hollow:{}", fresh.location()))?;
        for type_name in ["Order", "String", "ListOfInteger"] {
            assert_eq!(published(&blobs, type_name)?, published(&fresh, type_name)?);
        }
    }
    let idle = publish_records(&store, blobs.clone(), None)?;
    assert!(
        matches!((idle.outcome, idle.changes), (Outcome::Unchanged(Some(_)), Some(0)))
            && blobs.list()?.len() <= 8
    );
    Ok(())
}

#[test]
fn no_change_is_lost_to_a_failure() -> Result<()> {
    for took_effect in [false, true] {
        let (store, blobs) = (orders()?, MemoryStore::new());
        let flaky = Arc::new(Flaky { store: blobs.clone(), fail_with_effect: None.into() });
        let mut publisher = RecordPublisher::new(
            store.clone(),
            counting().store(blobs.clone()).announcer(flaky.clone()),
        );
        store.save(&order(1))?;
        publisher.publish()?;
        store.save(&order(u64::MAX))?;
        assert_fails!(publisher.publish(), Error::Record { .. }, "its id is 18446744073709551615");
        store.delete::<Order>((0, u64::MAX))?;
        store.save(&order(2))?;
        *flaky.fail_with_effect.lock().unwrap() = Some(took_effect);
        assert_fails!(publisher.publish(), Error::AnnouncementUnknown { .. }, "unknown");
        store.save(&order(3))?;
        assert_eq!(
            publisher.publish()?.changes.is_none(),
            took_effect,
            "a stale note calls for a full cycle"
        );
        assert_eq!(published(&blobs, "Order")?.len(), 3);
    }
    Ok(())
}

#[test]
fn each_version_is_one_committed_state_while_writers_go_on() -> Result<()> {
    let (store, blobs) = (orders()?, MemoryStore::new());
    store.save_all(&Vec::from_iter((0..10).map(order)))?;
    let mut publisher =
        RecordPublisher::new(store.clone(), Producer::builder().store(blobs.clone()));
    let consumer = consumer(&blobs).build()?;
    std::thread::scope(|scope| {
        let shift = |id: u64| {
            store
                .run(|tx| tx.delete::<Order>((0, id)).and_then(|_| tx.save(&order(id + 10))))
                .unwrap()
        };
        let writer = scope.spawn(move || (0..300).for_each(|id| _ = shift(id)));
        loop {
            let finished = writer.is_finished();
            publisher.publish()?;
            let state = consumer.refresh()?;
            let mut ids: Vec<_> = state
                .records("Order")?
                .iter()
                .filter_map(|order| order.value(0).as_long())
                .collect();
            ids.sort_unstable();
            assert_eq!(ids, Vec::from_iter(ids[0]..ids[0] + 10));
            if finished {
                assert_eq!(ids[0], 300);
                return Ok(());
            }
        }
    })
}

#[test]
fn odd_names_show_as_written_and_a_new_column_reaches_consumers() -> Result<()> {
    use prost_types::field_descriptor_proto::{Label, Type};
    let schema = |columns: &[&str]| {
        let field = |(written, number): (&&str, i32)| prost_types::FieldDescriptorProto {
            name: Some(format!("column{number}")),
            json_name: Some(written.to_string()),
            number: Some(number),
            label: Some(Label::Optional.into()),
            r#type: Some(Type::Int64.into()),
            ..Default::default()
        };
        let field = columns.iter().zip(1..).map(field).collect();
        let message_type = vec![prost_types::DescriptorProto {
            name: Some("Row".into()),
            field,
            ..Default::default()
        }];
        let file = prost_types::FileDescriptorProto {
            name: Some("rows.proto".into()),
            message_type,
            ..Default::default()
        };
        Schema::builder()
            .files([file])
            .record_type(RecordDef::new("Row", "No. 1").named("2013 sales"))
            .build()
    };
    let (store, blobs) = (RecordStore::open("memory:", schema(&["No. 1"])?)?, MemoryStore::new());
    let mut publisher =
        RecordPublisher::new(store.clone(), Producer::builder().store(blobs.clone()));
    store.run(|tx| tx.raw("2013 sales")?.save_bytes(&[8, 5]))?;
    publisher.publish()?;
    let store =
        RecordStore::builder().schema(schema(&["No. 1", "année"])?).open(store.database())?;
    store.run(|tx| tx.raw("2013 sales")?.save_bytes(&[8, 5, 16, 9]))?;
    assert_eq!(publisher.publish()?.changes, None);
    assert_eq!(published(&blobs, "2013 sales")?, [r#"{"No. 1":5,"année":9}"#]);
    let text = inspect::schema_text(&*inspect::load(blobs, None)?);
    assert_eq!(text, "_2013_sales @PrimaryKey(column1) {\n\tlong column1;\n\tlong année;\n}\n");
    Ok(())
}
