//! Saving, loading, ranges and deletes.

use prost::Message;

use super::shop::*;
use super::{Site, assert_fails};
use crate::{
    Aggregate, Error, KeySpace, OpenMode, Query, RecordContext, RecordStore, Result, Saved,
    ScanOptions, Tuple, TupleRange, field,
};

fn files(store: &RecordStore, range: TupleRange) -> Result<usize> {
    let found = store.read(|tx| tx.of::<File>()?.scan(&range, &ScanOptions::default())?.page())?;
    let long = store.long_scan(range, ScanOptions::default().scanned_record_limit(7));
    assert_eq!(long.collect::<Result<Vec<File>>>()?, found.items);
    Ok(found.items.len())
}

pub(super) fn records_round_trip_through_every_interface(site: &Site<'_>) -> Result<()> {
    let store = site.open(indexed())?;
    let ada = User { email: Some("ada@example.com".into()), ..user(-1, u64::MAX, 0) };
    let city = City { place: Some(place("Bern", 3000)), content: vec![0, 0xff] };
    assert_eq!(store.save(&ada)?, Saved::Inserted);
    assert_eq!(store.save(&ada)?, Saved::Unchanged);
    assert_fails!(store.insert(&ada), Error::RecordExists { .. });
    store.run(|tx| tx.insert(&city).and_then(|()| tx.insert(&user(-2, 0, None))))?;

    assert_eq!(store.load((-1, u64::MAX))?, Some(ada.clone()));
    assert_eq!(store.load(("Bern", 3000))?, Some(city));
    assert_eq!(store.load::<User>((-1, 0))?, None);
    assert_eq!(store.list::<User>(Query::new())?, [user(-2, 0, None), ada.clone()]);

    let tool = RecordStore::builder().key_space(site.key_space.clone()).open(site.db)?;
    tool.run(|tx| {
        let raw = tx.raw("User")?.load((-1, u64::MAX))?.expect("it was saved");
        assert_eq!((raw.primary_key()?, raw.decode()?), (Tuple::from((-1, u64::MAX)), ada.clone()));
        let mut message = raw.to_dynamic()?;
        assert_eq!(message.encode_to_vec(), ada.encode_to_vec());
        message.set_field_by_name("score", prost_reflect::Value::I32(7));
        tx.dynamic("User")?.save(&message).map(|saved| assert_eq!(saved, Saved::Replaced))
    })?;
    assert_eq!(ids(store.list(field("score").eq(7))?), [u64::MAX]);
    assert_eq!(store.count::<User>(field("score").eq(0))?, 0);

    assert!(store.exists::<User>((-2, 0))? && store.delete::<User>((-2, 0))?);
    assert!(!store.exists::<User>((-2, 0))? && !store.delete::<User>((-2, 0))?);
    assert_consistent(&store)
}

pub(super) fn a_failed_batch_changes_nothing(site: &Site<'_>) -> Result<()> {
    let store = site.open(indexed())?;
    let too_long = User { email: Some("x".repeat(crate::MAX_KEY_BYTES)), ..user(1, 9, 9) };
    store.run(|tx| {
        tx.save_all(&[user(1, 1, 1), user(1, 2, 2), user(1, 1, 3)])?;
        assert_fails!(tx.insert_all(&[user(1, 3, 3), user(1, 3, 4)]), Error::RecordExists { .. });
        assert_fails!(tx.save_all(&[user(1, 2, 5), too_long.clone()]), Error::KeyTooLong { .. });
        assert_fails!(tx.raw("User")?.save_bytes(b"\x08"), Error::InvalidRecord { .. });
        Ok(())
    })?;
    assert_eq!(store.list::<User>(Query::new())?, [user(1, 1, 3), user(1, 2, 2)]);
    assert_consistent(&store)
}

pub(super) fn key_spaces_share_nothing(site: &Site<'_>) -> Result<()> {
    let other = site.builder(indexed().build()?).key_space(KeySpace::path("conformance", "other"));
    assert_fails!(other.clone().mode(OpenMode::Open).open(site.db), Error::StoreNotFound(_));
    let (first, second) = (site.open(indexed())?, other.open(site.db)?);
    site.db.try_run(|transaction| {
        first.within(transaction)?.save(&user(1, 1, 1))?;
        second.within(transaction)?.save(&user(1, 1, 2))
    })?;
    assert_eq!(first.run(|tx| tx.delete_all())?, 1);
    assert_eq!(second.list::<User>(field("score").ge(0))?, [user(1, 1, 2)]);
    assert!(RecordStore::list_key_spaces(site.db)?.contains(second.key_space()));
    Ok(())
}

pub(super) fn large_and_empty_records_are_kept(site: &Site<'_>) -> Result<()> {
    let store = site.open(indexed())?;
    let large = File { content: vec![7; 3 << 20], ..file("b", 1) };
    store.save_all(&[File::default(), large.clone()])?;
    assert!(store.list::<File>(field("path").ge(""))? == [File::default(), large]);
    assert_eq!(store.count::<File>(field("path").eq(""))?, 1);
    Ok(())
}

pub(super) fn string_prefixes_differ_from_tuple_prefixes(site: &Site<'_>) -> Result<()> {
    let store = site.open(indexed())?;
    save_two_buckets(&store)?;
    store.run(|tx| tx.save(&user(1, 1, 1)).and_then(|_| tx.save(&City::default())))?;
    for (range, count) in [
        (TupleRange::string_prefix("bucket-66"), 40),
        (TupleRange::string_prefix("bucket-"), 40),
        (TupleRange::string_prefix(""), 40),
        (TupleRange::string_prefix(("bucket-66", None::<&str>)), 20),
        (TupleRange::string_prefix(("bucket-66", "files/01")), 10),
        (TupleRange::all_of("bucket-66"), 20),
        (TupleRange::all_of("bucket-"), 0),
        (TupleRange::between("bucket-66", "files/003", "files/007"), 4),
        (TupleRange::between("bucket-66", "files/007", "files/003"), 0),
        (TupleRange::at_least(("bucket-66", "files/019")), 21),
    ] {
        assert_eq!(files(&store, range.clone())?, count, "{range:?}");
    }
    Ok(())
}

pub(super) fn markers_are_inclusive(site: &Site<'_>) -> Result<()> {
    let store = site.open(unindexed())?;
    store.save_all(&(0..100).map(|number| file("b", number)).collect::<Vec<_>>())?;
    let from = |marker| TupleRange::string_prefix(("b", "files/")).starting_at(marker);
    assert_eq!(files(&store, from("files/010"))?, 90);
    assert_eq!(files(&store, from("files/010x"))?, 89);
    assert_eq!(files(&store, from("files/100"))?, 0);
    assert_fails!(files(&store, from("a")), Error::InvalidArgument(_));
    assert_fails!(files(&store, from("z")), Error::InvalidArgument(_));
    assert_eq!(files(&store, TupleRange::string_prefix("").starting_at(("b", "files/098")))?, 2);

    store.save_all(&(0..5).map(|id| user(1, id, None)).collect::<Vec<_>>())?;
    let (range, options) = (TupleRange::all_of(1).starting_at(2), ScanOptions::default().limit(2));
    let raw = store.long_scan_raw("User", range, options).map(|record| record?.decode());
    assert_eq!(ids(raw.collect::<Result<Vec<_>>>()?), [2, 3]);
    Ok(())
}

pub(super) fn bulk_deletes_keep_the_indexes_right(site: &Site<'_>) -> Result<()> {
    type Delete = fn(&RecordStore) -> Result<u64>;
    let deletes: [(Delete, u64); 5] = [
        (|store| store.delete_range::<File>(&TupleRange::string_prefix("bucket-66")), 40),
        (|store| store.delete_range::<File>(&TupleRange::all_of("bucket-66")), 20),
        (|store| store.delete_by_query::<File>(field("path").lt("files/005")), 10),
        (|store| store.delete_in_batches("File", field("path").gt("files/005"), 6, |_| ()), 28),
        (|store| store.run(|tx| tx.delete_all()), 40),
    ];
    let store = site.open(indexed())?;
    for (delete, count) in deletes {
        save_two_buckets(&store)?;
        assert_eq!(delete(&store)?, count);
        assert_eq!(store.count::<File>(Query::new())?, 40 - count);
        assert_eq!(store.aggregate(Aggregate::Count, "files", ())?, (40 - count).into());
        assert_consistent(&store)?;
    }
    Ok(())
}
