//! The producer and consumer, through their public API.

mod consumer;
mod crashes;
mod damage;
mod fixture;
mod histories;
mod incremental;
#[cfg(feature = "kvs")]
mod kvs;
mod producer;
#[cfg(feature = "records")]
mod records;
mod schemas;
mod typed;
mod validators;
