//! Schemas given as text, and their changes.

use std::sync::Arc;

use stratal_hollow_producer::*;

use crate::fixture::*;

fn producer(store: &Arc<MemoryStore>, text: &str) -> Result<Producer> {
    counting()
        .store(store.clone())
        .model(Model::new().with_schemas(Schema::parse_all(text)?))
        .states_between_snapshots(9)
        .build()
}

fn publish_rows(producer: &Producer, rows: &[&[Value]]) -> Result<Outcome> {
    producer.run_cycle(|cycle| {
        rows.iter().try_for_each(|row| cycle.add_object(cycle.type_id("A")?, row).map(drop))
    })
}

#[test]
fn a_wrong_model_is_refused_with_its_cause() {
    for (text, cause) in [
        ("A { B b; }", "refers to B, which is not a type"),
        ("A { B b; } B { A a; }", "cycle"),
        ("A { int a; long a; }", "two fields"),
        ("A { int a; } A { long a; }", "two types are named A"),
        ("A @PrimaryKey(b) { int a; }", "no field b"),
        ("A { int a; int b; } B @PrimaryKey(a) { A a; }", "several fields"),
        ("A { int a; } L List<A>; B @PrimaryKey(l.element) { L l; }", "through a collection"),
        ("A { int a; }\nB { int }", "line 2"),
    ] {
        assert_fails!(producer(&MemoryStore::new(), text), Error::Schema(_), cause);
    }
}

#[test]
fn a_record_that_does_not_fit_is_refused() -> Result<()> {
    let producer = producer(
        &MemoryStore::new(),
        "A { int i; long l; } B { string s; } M Map<B,A> @HashKey(s);",
    )?;
    let mut earlier = None;
    producer.run_cycle(|cycle| {
        let (a, b, map) = (cycle.type_id("A")?, cycle.type_id("B")?, cycle.type_id("M")?);
        assert_fails!(
            cycle.add_object(a, &[i32::MIN.into(), 0.into()]),
            Error::Record { .. },
            "its i is the lowest"
        );
        assert_fails!(
            cycle.add_object(a, &[0.into(), i64::MIN.into()]),
            Error::Record { .. },
            "its l is the lowest"
        );
        assert_fails!(
            cycle.add_object(a, &["1".into(), 0.into()]),
            Error::Record { .. },
            "of type int"
        );
        assert_fails!(
            cycle.add_object(a, &[0.into()]),
            Error::Record { .. },
            "1 values for 2 fields"
        );
        assert_fails!(cycle.add_collection(a, []), Error::Record { .. }, "Object");
        assert_fails!(cycle.add_map(map, [(0, 0)]), Error::Record { .. }, "has not added");
        assert_fails!(cycle.add(&movie(1, "")), Error::Schema(_), "not in the data model");
        let [zero, one] =
            [0, 1].map(|int| cycle.add_object(a, &[int.into(), Value::Null]).unwrap());
        let key = cycle.add_object(b, &["key".into()])?;
        assert_fails!(
            cycle.add_map(map, [(key, zero), (key, one)]),
            Error::Record { .. },
            "two values"
        );
        earlier = Some(a);
        Ok(())
    })?;
    let null_key = producer.run_cycle(|cycle| {
        let (b, map) = (cycle.type_id("B")?, cycle.type_id("M")?);
        assert_fails!(cycle.add_object(earlier.unwrap(), &[]), Error::Usage(_), "another cycle");
        let key = cycle.add_object(b, &[Value::Null])?;
        assert_fails!(
            cycle.add_map(map, [(key, 0)]),
            Error::Record { .. },
            "A #0, which this cycle has not added"
        );
        let value = cycle.add_object(cycle.type_id("A")?, &[0.into(), Value::Null])?;
        cycle.add_map(map, [(key, value)]).map(drop)
    });
    assert_fails!(null_key, Error::Record { .. }, "hash key (s) of an element is null");
    Ok(())
}

#[test]
fn every_width_and_odd_float_round_trips() -> Result<()> {
    let store = MemoryStore::new();
    let (producer, consumer) =
        (producer(&store, "A { long a; long b; double d; }")?, consumer(&store).build()?);
    for bits in (0..63).chain((0..62).rev()) {
        let doubles = [f64::NAN, -0.0, 0.0, f64::INFINITY].map(Value::Double);
        let rows =
            doubles.map(|double| [Value::Long(1 << bits), Value::Long(-i64::MAX >> bits), double]);
        publish_rows(&producer, &rows.each_ref().map(|row| &row[..]))?;
        let state = consumer.refresh()?;
        let read: Vec<_> = state
            .records("A")?
            .iter()
            .map(|record| [0, 1, 2].map(|field| record.value(field)))
            .collect();
        assert_eq!(read, rows);
    }
    Ok(())
}

#[test]
fn a_new_field_reaches_consumers_even_if_no_record_is_new() -> Result<()> {
    let store = MemoryStore::new();
    let (following, keeping) =
        (consumer(&store).build()?, consumer(&store).follow_schema_changes(false).build()?);
    publish_rows(
        &producer(&store, "A @PrimaryKey(id) { int id; string gone; }")?,
        &[&[1.into(), "x".into()]],
    )?;
    following.refresh()?;
    keeping.refresh()?;

    let producer = producer(&store, "A @PrimaryKey(id) { long added; int id; }")?;
    assert_eq!(publish_rows(&producer, &[&[7.into(), 1.into()]])?, Outcome::Published(Version(2)));
    assert_eq!(following.refresh()?.header_tags().get(HeaderTags::SCHEMA_CHANGED), Some("true"));
    publish_rows(&producer, &[&[7.into(), 1.into()], &[8.into(), 2.into()]])?;
    assert_eq!(
        dump(&*following.refresh()?, "A"),
        [r#"{"added":7,"id":1}"#, r#"{"added":8,"id":2}"#]
    );
    assert_eq!(
        dump(&*keeping.refresh()?, "A"),
        [r#"{"id":1,"gone":"x"}"#, r#"{"id":2,"gone":null}"#]
    );
    assert_eq!(dump(&*following.pin(Version(1))?, "A"), [r#"{"id":1,"gone":"x"}"#]);
    Ok(())
}

#[test]
fn an_incremental_cycle_carries_old_records_into_a_new_schema() -> Result<()> {
    let store = MemoryStore::new();
    publish_rows(&producer(&store, "A @PrimaryKey(id) { int id; }")?, &[&[1.into()], &[2.into()]])?;
    let producer = producer(&store, "A @PrimaryKey(id) { string added; int id; }")?;
    producer.run_incremental_cycle(|changes| {
        changes.add_or_modify_object(changes.cycle().type_id("A")?, &["x".into(), 2.into()])
    })?;
    assert_eq!(
        dump(&*inspect::load(store, None)?, "A"),
        [r#"{"added":"x","id":2}"#, r#"{"added":null,"id":1}"#]
    );
    Ok(())
}

#[test]
fn a_change_that_no_delta_carries_needs_a_new_chain() -> Result<()> {
    let store = MemoryStore::new();
    let consumer = consumer(&store).build()?;
    publish_rows(&producer(&store, "A { int id; }")?, &[&[1.into()]])?;
    consumer.refresh()?;
    let producer = producer(&store, "A { string id; }")?;
    assert_fails!(
        publish_rows(&producer, &[&["1".into()]]),
        Error::Incompatible(_),
        "A.id has changed its type"
    );
    producer.start_new_chain()?;
    publish_rows(&producer, &[&["1".into()]])?;
    assert_eq!(dump(&*consumer.refresh()?, "A"), [r#"{"id":"1"}"#]);
    Ok(())
}
