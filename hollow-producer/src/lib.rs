#![doc = include_str!("../README.md")]

mod blob;
mod consumer;
mod encoding;
mod error;
mod index;
pub mod inspect;
mod listeners;
mod producer;
#[cfg(feature = "records")]
mod records;
mod schema;
mod state;
mod store;
mod text;
pub mod typed;
pub mod validate;
mod value;
mod write;

pub use blob::{BlobId, BlobKind, HeaderTags, Version};
pub use consumer::{Consumer, ConsumerBuilder, RefreshEvent, TypeFilter, Watch};
pub use error::{BoxError, Error, Result};
pub use index::{HashIndex, PrimaryKeyIndex};
pub use listeners::ListenerId;
#[cfg(feature = "s3")]
pub use object_store;
pub use producer::{
    Cleaner, Event, KeepSnapshots, LocalSwitch, Metrics, Outcome, PrimarySwitch, Producer,
    ProducerBuilder, Stage, TypeMetrics,
};
#[cfg(feature = "records")]
pub use records::{Published, RecordPublisher, publish_records, record_model};
pub use schema::{Field, FieldType, Kind, Schema};
pub use state::{Change, Changes, Record, Records, State};
#[cfg(feature = "gzip")]
pub use store::Gzip;
#[cfg(feature = "kvs")]
pub use store::KvsAnnouncer;
#[cfg(feature = "s3")]
pub use store::ObjectBlobStore;
pub use store::{
    Announcer, BlobReader, BlobStore, Compressor, FolderStore, MemoryStore, ProducerLock,
    Publisher, Retriever, StagedBlob, Stager, Watcher, WriteBlob, open_store,
};
pub use stratal_hollow_producer_derive::Hollow;
pub use text::Text;
pub use typed::{Hollow, Model};
pub use value::{Ordinal, Value};
pub use write::{Compaction, Cycle, IncrementalCycle, TypeId};
