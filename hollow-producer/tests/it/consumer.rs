use std::sync::{Arc, mpsc};
use std::time::Duration;

use stratal_hollow_producer::*;

use crate::fixture::*;

/// Versions 1 to 7, each with the one movie of that id, and snapshots at 1, 4 and 7.
fn chain() -> Result<Arc<MemoryStore>> {
    let store = MemoryStore::new();
    let producer = builder(&store).states_between_snapshots(2).build()?;
    (1..8).try_for_each(|id| publish_ids(&producer, [id]).map(drop))?;
    Ok(store)
}

fn logging(builder: ConsumerBuilder) -> Result<(Consumer, Log)> {
    let log = Log::default();
    let heard = log.clone();
    let listener = move |event: &RefreshEvent| match event {
        RefreshEvent::BlobApplied { id, .. } => heard.push(id),
        RefreshEvent::BlobRefused { id, .. } => heard.push(format!("!{id}")),
        RefreshEvent::Failed { .. } => heard.push("failed"),
        _ => {}
    };
    Ok((builder.listener(listener).build()?, log))
}

#[test]
fn a_plan_takes_deltas_both_ways_or_a_snapshot_when_they_are_many() -> Result<()> {
    let (consumer, log) = logging(Consumer::builder().retriever(chain()?).max_deltas(2))?;
    assert!(consumer.state().is_none());
    for (wanted, reached, blobs) in [
        (5, 5, "snapshot-4 delta-4-5"),
        (3, 3, "reversedelta-5-4 reversedelta-4-3"),
        (4, 4, "delta-3-4"),
        (99, 7, "snapshot-7"),
        (8, 7, ""),
        (2, 2, "snapshot-1 delta-1-2"),
    ] {
        assert_eq!(ids(&*consumer.refresh_to(Version(wanted))?), [reached]);
        assert_eq!(log.take().join(" "), blobs);
    }
    assert_fails!(consumer.refresh_to(Version(0)), Error::Unavailable(_), "lead to version 0");
    assert_eq!(consumer.refresh()?.version(), Version(7));
    Ok(())
}

#[test]
fn a_pin_holds_against_announcements() -> Result<()> {
    let consumer = consumer(&chain()?).build()?;
    assert_fails!(consumer.refresh_to(Version(3)), Error::Usage(_), "pin");
    consumer.pin(Version(3))?;
    assert_fails!(consumer.pin(Version(99)), Error::Unavailable(_), "version 99");
    assert_eq!(consumer.refresh()?.version(), Version(3));
    assert_eq!(consumer.unpin()?.version(), Version(7));
    Ok(())
}

#[test]
fn a_damaged_blob_is_gone_round_or_else_the_last_good_state_stays() -> Result<()> {
    let store = chain()?;
    let (consumer, log) = logging(consumer(&store))?;
    consumer.pin(Version(3))?;
    let good = read(&*store, "delta-4-5");
    write(&*store, "delta-4-5", good[..good.len() - 1].to_vec());
    log.take();
    assert_fails!(consumer.pin(Version(6)), Error::Corrupt { .. }, "delta-4-5");
    assert_eq!(ids(&consumer.state().unwrap()), [3]);
    assert_eq!(log.take().join(" "), "delta-3-4 !delta-4-5 failed");
    assert_eq!(ids(&*consumer.unpin()?), [7]);
    assert_eq!(log.take().join(" "), "delta-3-4 !delta-4-5 snapshot-7");
    Ok(())
}

#[test]
fn a_blob_of_another_chain_or_version_is_refused() -> Result<()> {
    let (store, other) = (chain()?, chain()?);
    write(&*store, "delta-1-2", read(&*other, "delta-1-2"));
    write(&*store, "snapshot-4", read(&*store, "snapshot-7"));
    let load = |version| inspect::load(store.clone(), Some(Version(version)));
    assert_fails!(load(2), Error::Corrupt { .. }, "does not start from");
    assert_fails!(load(4), Error::Corrupt { .. }, "belongs to version 7");
    Ok(())
}

#[test]
fn watching_follows_announcements_and_reports_the_changes() -> Result<()> {
    let (store, (send, updates)) = (MemoryStore::new(), mpsc::channel());
    let (producer, consumer) = (builder(&store).build()?, consumer(&store).build()?);
    assert_fails!(consumer.refresh(), Error::Unavailable(_), "no version is announced");
    consumer.add_listener(move |event| {
        if let RefreshEvent::Updated { old, new } = event {
            let mut text = Vec::new();
            old.map(|old| inspect::diff(old, new, None, &mut text).unwrap());
            send.send(String::from_utf8(text).unwrap()).unwrap();
        }
    });
    let _watch = consumer.watch(Duration::from_millis(1));
    publish(&producer, &[movie(1, "a"), movie(2, "b"), movie(3, "c")])?;
    assert_eq!(updates.recv().unwrap(), "");
    publish(&producer, &[movie(2, "B"), movie(3, "c"), movie(4, "d")])?;
    assert_eq!(
        updates.recv().unwrap().lines().collect::<Vec<_>>(),
        [
            r#"{"type":"Movie","change":"removed","old":{"id":1,"title":"a"}}"#,
            r#"{"type":"Movie","change":"updated","old":{"id":2,"title":"b"},"new":{"id":2,"title":"B"}}"#,
            r#"{"type":"Movie","change":"added","new":{"id":4,"title":"d"}}"#,
        ]
    );
    Ok(())
}

#[test]
fn changes_across_several_deltas_are_not_fooled_by_reused_ordinals() -> Result<()> {
    let consumer = consumer(&chain()?).build()?;
    let (old, new) = (consumer.pin(Version(1))?, consumer.pin(Version(3))?);
    let changes = new.changes_since(&old, "Movie")?;
    assert_eq!(changes.removed[0].ordinal(), changes.added[0].ordinal());
    assert_eq!((changes.removed[0].get("id")?, changes.added[0].get("id")?), (1.into(), 3.into()));
    Ok(())
}

#[test]
fn filters_and_parts_choose_the_types() -> Result<()> {
    let store = MemoryStore::new();
    let producer = || builder(&store).with_type::<i64>().optional_part("text", ["String"]).build();
    publish_ids(&producer()?, [1])?;
    publish_ids(&producer()?, [1, 2])?;
    let types = |builder: ConsumerBuilder| -> Result<String> {
        let consumer = builder.build()?;
        consumer.pin(Version(1))?;
        let state = consumer.unpin()?;
        let counts =
            state.types().into_iter().map(|of| format!("{}:{}", of.schema().name(), of.len()));
        Ok(counts.collect::<Vec<_>>().join(" "))
    };
    let with_text = || consumer(&store).optional_part("text");
    assert_eq!(types(consumer(&store))?, "Long:0 Movie:2");
    assert_eq!(types(with_text())?, "Long:0 Movie:2 String:2");
    assert_eq!(types(with_text().type_filter(TypeFilter::only(["Movie"])))?, "Movie:2");
    assert_eq!(types(with_text().type_filter(TypeFilter::except(["Movie"])))?, "Long:0 String:2");
    assert_eq!(
        types(with_text().type_filter(TypeFilter::reachable(["Movie"])))?,
        "Movie:2 String:2"
    );
    assert_fails!(
        types(consumer(&store).optional_part("notes")),
        Error::Unavailable(_),
        "no optional part notes"
    );
    assert_eq!(
        dump(&*consumer(&store).build()?.refresh()?, "Movie")[0],
        r#"{"id":1,"title":null}"#
    );
    Ok(())
}

#[test]
fn an_announcement_that_was_edited_by_hand_reads() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (store, file) = (FolderStore::new(folder.path()), folder.path().join("announced.version"));
    std::fs::write(&file, "\u{feff}12\r\n")?;
    assert_eq!(store.announced()?, Some(Version(12)));
    std::fs::write(&file, "")?;
    assert_fails!(store.announced(), Error::Unavailable(_), "does not hold a version");
    Ok(())
}
