//! The object store on a real S3 server, which `integration-tests/servers` starts on loopback.

use std::io::Cursor;
use std::sync::{Arc, Barrier};

use anyhow::Result;
use stratal_hollow_producer::object_store::aws::AmazonS3Builder;
use stratal_hollow_producer::{
    Announcer, BlobId, Consumer, Error, HeaderTags, Hollow, KeepSnapshots, ObjectBlobStore,
    Outcome, Producer, Publisher, Retriever, Version, Watcher, inspect,
};

/// With keys given, the client looks for no others.
fn settings() -> AmazonS3Builder {
    AmazonS3Builder::new()
        .with_endpoint("http://127.0.0.1:19000")
        .with_allow_http(true)
        .with_region("us-east-1")
        .with_access_key_id("stratal")
        .with_secret_access_key("secret-s3")
}

fn new_store() -> Result<Arc<ObjectBlobStore>> {
    Ok(ObjectBlobStore::s3(
        &format!("s3://stratal/hollow tests/{}/", fastrand::u64(..)),
        settings(),
    )?)
}

#[derive(Hollow)]
struct Item {
    number: i32,
}

#[test]
fn producers_and_consumers_work_through_s3_even_inside_a_runtime() -> Result<()> {
    let store = new_store()?;
    let consumer = Consumer::builder().store(store.clone()).double_snapshots(false).build()?;
    let work = async {
        for number in 0..5 {
            let producer = Producer::builder()
                .store(store.clone())
                .with_type::<Item>()
                .cleaner(KeepSnapshots(2.try_into()?));
            let outcome =
                producer.build()?.run_cycle(|cycle| cycle.add(&Item { number }).map(drop))?;
            let state = consumer.refresh()?;
            assert_eq!(outcome, Outcome::Published(state.version()));
            assert_eq!(
                Vec::from_iter(state.typed::<Item>()?.iter().map(ItemView::number)),
                [Some(number)]
            );
        }
        anyhow::Ok(())
    };
    tokio::runtime::Builder::new_current_thread().build()?.block_on(work)?;
    assert_eq!(inspect::versions(&*store)?.len(), 2);
    Ok(())
}

#[test]
fn of_producers_that_race_exactly_one_announces() -> Result<()> {
    let (store, barrier, mut previous) = (new_store()?, Barrier::new(4), None);
    for round in 0..5 {
        let announce = |version| {
            barrier.wait();
            store.announce(previous, version, &HeaderTags::default()).ok().map(|()| version)
        };
        let winners: Vec<_> = std::thread::scope(|scope| {
            let threads = [1, 2, 3, 4]
                .map(|rival| scope.spawn(move || announce(Version(round * 10 + rival))));
            threads
                .into_iter()
                .filter_map(|thread| thread.join().expect("it does not panic"))
                .collect()
        });
        previous = store.announced()?;
        assert_eq!(winners, Vec::from_iter(previous));
        assert_eq!(winners.len(), 1);
    }
    let header = BlobId::parse("header-1").expect("it is a name");
    store.publish(&header, Box::new(Cursor::new([1])))?;
    assert!(matches!(store.publish(&header, Box::new(Cursor::new([2]))), Err(Error::Busy(_))));
    Ok(())
}

#[test]
fn a_blob_of_several_parts_comes_back_whole() -> Result<()> {
    let (store, id) = (new_store()?, BlobId::parse("snapshot-1").expect("it is a name"));
    let (content, mut read) = (Vec::from_iter(0..251).repeat(70_000), Vec::new());
    store.publish(&id, Box::new(Cursor::new(content.clone())))?;
    store.open(&id)?.read_to_end(&mut read)?;
    assert!(read == content);
    (0..2).try_for_each(|_| store.remove(std::slice::from_ref(&id)))?;
    assert!(matches!(store.open(&id), Err(Error::Unavailable(_))));
    Ok(())
}

#[test]
fn a_wrong_url_bucket_or_key_is_a_clear_error_without_the_secret() {
    for (url, secret, cause) in [
        ("s3://stratal:hunter2@stratal/x", "secret-s3", "keys do not go in it"),
        ("s3:///x", "secret-s3", "s3://bucket/prefix"),
        ("s3://missing/x", "secret-s3", "NoSuchBucket"),
        ("s3://stratal/x", "hunter2", "SignatureDoesNotMatch"),
    ] {
        let announced = ObjectBlobStore::s3(url, settings().with_secret_access_key(secret))
            .and_then(|store| store.announced());
        let message = announced.expect_err(url).to_string();
        assert!(message.contains(cause) && !message.contains("hunter2"), "{message}");
    }
    let store = ObjectBlobStore::s3("s3://stratal/x", settings()).expect("it is right");
    assert!(!format!("{store:?}").contains("secret-s3"));
}
