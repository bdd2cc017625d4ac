use stratal_hollow_producer::*;

use crate::fixture::*;

#[test]
fn the_last_change_to_a_key_wins_but_add_if_absent_never_replaces() -> Result<()> {
    let (producer, log) = (builder(&MemoryStore::new()).build()?, Log::default());
    publish(
        &producer,
        &[movie(1, "one"), movie(2, "two"), movie(3, "three"), movie(3, "three again")],
    )?;
    let heard = log.clone();
    producer.add_listener(move |event| {
        if let Event::ChangesCounted { .. } = event {
            heard.push(format!("{event:?}"));
        }
    });
    producer.run_incremental_cycle(|changes| {
        changes.add_if_absent(&movie(1, "ignored"))?;
        changes.add_or_modify(&movie(2, "replaced"))?;
        changes.delete(&movie(2, "by its key"))?;
        changes.add_if_absent(&movie(2, "ignored"))?;
        changes.delete_key("Movie", &[3.into()])?;
        changes.add_or_modify(&movie(3, "both go"))?;
        changes.add_if_absent(&movie(4, "new"))?;
        changes.delete_key("Movie", &[99.into()])?;
        let title = changes.cycle().add(&"five".to_owned())?;
        changes.add_or_modify_object(
            changes.cycle().type_id("Movie")?,
            &[5.into(), Value::Reference(title)],
        )
    })?;
    let state = producer.state().unwrap();
    assert_eq!(ids(&state), [1, 3, 4, 5]);
    assert_eq!(
        dump(&state, "String").concat(),
        r#"{"value":"both go"}{"value":"five"}{"value":"new"}{"value":"one"}"#
    );
    assert_eq!(log.take(), ["ChangesCounted { deleted: 2, added_or_modified: 3 }"]);

    let same = producer.run_incremental_cycle(|changes| changes.add_or_modify(&movie(1, "one")))?;
    assert_eq!(same, Outcome::Unchanged(Some(Version(2))));
    Ok(())
}

#[test]
fn a_change_needs_a_primary_key_that_fits() -> Result<()> {
    let producer = builder(&MemoryStore::new()).build()?;
    producer.run_incremental_cycle(|changes| {
        assert_fails!(
            changes.add_or_modify(&String::new()),
            Error::Schema(_),
            "String has no primary key"
        );
        assert_fails!(
            changes.delete_key("Movie", &["1".into()]),
            Error::Schema(_),
            "the key is (int)"
        );
        assert_fails!(changes.delete_key("Movie", &[]), Error::Schema(_), "the key is (int)");
        Ok(())
    })?;
    assert!(producer.state().is_none());
    Ok(())
}

#[test]
fn a_deleted_record_stays_while_another_refers_to_it() -> Result<()> {
    #[derive(Hollow)]
    #[hollow(primary_key("name"))]
    struct Shelf {
        name: String,
        movies: Vec<Movie>,
    }
    let producer = builder(&MemoryStore::new()).with_type::<Shelf>().build()?;
    publish(&producer, &[Shelf { name: "top".into(), movies: vec![movie(1, "a")] }])?;
    producer.run_incremental_cycle(|changes| changes.delete(&movie(1, "a")))?;
    assert_eq!(ids(&producer.state().unwrap()), [1]);
    producer.run_incremental_cycle(|changes| changes.delete_key("Shelf", &["top".into()]))?;
    assert!(producer.state().unwrap().types().iter().all(|of| of.is_empty()));
    Ok(())
}
