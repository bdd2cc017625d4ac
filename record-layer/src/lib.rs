#![doc = include_str!("../README.md")]

// Lets the suite derive `Describe`, whose output names this crate.
#[cfg(feature = "conformance")]
extern crate self as stratal_record_layer;

#[macro_use]
mod error;

#[cfg(feature = "tokio")]
mod asynchronous;
mod checker;
#[cfg(feature = "conformance")]
pub mod conformance;
mod cursor;
mod feed;
mod index;
mod key_set;
mod proto;
mod query;
mod range;
mod record;
mod schema;
mod store;
mod text;
mod tuple;

#[cfg(feature = "tokio")]
pub use asynchronous::ScanStream;
pub use checker::RecordChecker;
pub use cursor::{Continuation, Cursor, LongScan, Page, ScanOptions, StopReason};
pub use error::{Error, Result};
pub use feed::Change;
pub use index::{
    Aggregate, BuildProgress, IndexChange, IndexCheck, IndexEntry, IndexMaintainer, IndexSpace,
    ReindexOptions, ScanType, StoreCheck, Verdict,
};
pub use proto::describe::Describe;
pub use proto::{MessageView, Value, field_name, resolve_path};
pub use query::{Field, Filter, MAX_FILTER_DEPTH, Operand, Plan, Query, field, param};
pub use range::TupleRange;
pub use record::{RawRecord, Record};
pub use schema::{Index, IndexInfo, IndexKind, Key, RecordDef, RecordType, Schema, SchemaBuilder};
pub use store::{
    IndexState, KeySpace, OpenMode, RecordContext, RecordStore, RecordTransaction, Records, Saved,
    StoreBuilder,
};
pub use stratal_record_layer_derive::Describe;
pub use stratal_transactions::{
    self as transactions, Access, Database, DatabaseOptions, Isolation, RetryOptions,
};
pub use tuple::{BigInt, Element, Tuple};
pub use {prost, prost_reflect, prost_types};

/// What most programs use.
pub mod prelude {
    pub use crate::{
        Database, Describe, Filter, Index, Key, Query, RecordContext, RecordStore, ScanOptions,
        Schema, TupleRange, field, param,
    };
}

/// The longest primary key or index entry, packed. An entry holds its record's primary key too.
pub const MAX_KEY_BYTES: usize = 1400;

#[doc(hidden)]
pub mod __derive {
    pub use prost::Name;

    pub use crate::proto::describe::*;
}
