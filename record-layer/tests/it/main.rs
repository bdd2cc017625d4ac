//! What the conformance suite leaves out, since it does not depend on the backend.

#[cfg(feature = "tokio")]
mod asynchronous;
mod backends;
mod bad_input;
mod descriptors;
mod large;
mod sorting;
mod tuples;

use stratal_record_layer::prelude::*;

#[derive(Clone, PartialEq, prost::Message, Describe)]
struct Item {
    #[prost(int64, tag = 1)]
    id: i64,
    #[prost(string, tag = 2)]
    name: String,
    #[prost(double, optional, tag = 3)]
    price: Option<f64>,
    #[prost(string, repeated, tag = 4)]
    tags: Vec<String>,
}

fn item(id: i64, name: &str) -> Item {
    Item { id, name: name.into(), ..Item::default() }
}

fn items() -> RecordStore {
    RecordStore::open("memory:", Schema::builder().record::<Item>("id").build().unwrap()).unwrap()
}
