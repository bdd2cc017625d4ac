//! The record types that the cases share.

use prost::{Enumeration, Message};

use crate::{Describe, Index, Key, RecordContext, RecordStore, Result, Schema, SchemaBuilder};

#[derive(Clone, Copy, Debug, PartialEq, Enumeration, Describe)]
pub(super) enum Plan {
    Free = 0,
    Paid = 1,
}

#[derive(Clone, PartialEq, Message, Describe)]
pub(super) struct User {
    #[prost(int64, tag = 1)]
    pub(super) account: i64,
    #[prost(uint64, tag = 2)]
    pub(super) id: u64,
    #[prost(string, optional, tag = 3)]
    pub(super) email: Option<String>,
    #[prost(sint32, optional, tag = 4)]
    pub(super) score: Option<i32>,
    #[prost(enumeration = "Plan", optional, tag = 5)]
    pub(super) plan: Option<i32>,
    #[prost(message, optional, tag = 6)]
    pub(super) home: Option<Place>,
    #[prost(string, repeated, tag = 7)]
    pub(super) tags: Vec<String>,
    #[prost(message, repeated, tag = 8)]
    pub(super) trips: Vec<Place>,
}

#[derive(Clone, PartialEq, Message, Describe)]
pub(super) struct Place {
    #[prost(string, tag = 1)]
    pub(super) town: String,
    #[prost(int32, tag = 2)]
    pub(super) zip: i32,
}

#[derive(Clone, PartialEq, Message, Describe)]
pub(super) struct City {
    #[prost(message, optional, tag = 1)]
    pub(super) place: Option<Place>,
    #[prost(bytes, tag = 2)]
    pub(super) content: Vec<u8>,
}

#[derive(Clone, PartialEq, Message, Describe)]
pub(super) struct File {
    #[prost(string, tag = 1)]
    pub(super) bucket: String,
    #[prost(string, tag = 2)]
    pub(super) path: String,
    #[prost(bytes, tag = 3)]
    pub(super) content: Vec<u8>,
}

pub(super) fn unindexed() -> SchemaBuilder {
    Schema::builder()
        .record::<User>(["account", "id"])
        .record::<File>(["bucket", "path"])
        .record::<City>(Key::nested("place", ["town", "zip"]))
}

pub(super) fn indexed() -> SchemaBuilder {
    unindexed()
        .index("User", Index::value("by_email", "email").unique())
        .index("User", Index::value("by_score", "score").covering("plan"))
        .index("User", Index::value("by_tag", Key::each("tags")))
        .index("User", Index::value("by_trip", Key::each_nested("trips", ["town", "zip"])))
        .index("File", Index::value("by_path", "path"))
        .index("File", Index::count("files").group_by("bucket"))
}

pub(super) fn user(account: i64, id: u64, score: impl Into<Option<i32>>) -> User {
    User { account, id, score: score.into(), ..User::default() }
}

pub(super) fn place(town: &str, zip: i32) -> Place {
    Place { town: town.into(), zip }
}

pub(super) fn file(bucket: &str, number: usize) -> File {
    File { bucket: bucket.into(), path: format!("files/{number:03}"), content: Vec::new() }
}

/// Twenty files each in `bucket-66` and `bucket-666`.
pub(super) fn save_two_buckets(store: &RecordStore) -> Result<()> {
    let bucket = |name| (0..20).map(move |number| file(name, number));
    store.save_all(&bucket("bucket-66").chain(bucket("bucket-666")).collect::<Vec<_>>())
}

pub(super) fn ids(users: impl IntoIterator<Item = User>) -> Vec<u64> {
    users.into_iter().map(|user| user.id).collect()
}

pub(super) fn assert_consistent(store: &RecordStore) -> Result<()> {
    let check = store.check()?;
    assert!(check.is_consistent(), "{check:?}");
    Ok(())
}
