#![doc = include_str!("../README.md")]

mod batch;
mod cell;
mod conditional;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
mod exclusive;
mod memory;
mod operations;
mod scan;
mod service;
mod status;
mod table;
mod wrappers;

pub use batch::{MAX_BATCH_BYTES, Mutation, Mutations, TableWriter, WriteBatch};
pub use bytes::Bytes;
pub use cell::{
    ATOMIC_TIMESTAMP, Cell, CellRead, LATEST, MAX_NAME_BYTES, MAX_VALUE_BYTES, SENTINEL_TIMESTAMP,
    Timestamp, Value,
};
pub use conditional::{COUNTER_COLUMN, ColumnState, RowOutcome, RowUpdate};
pub use error::{Error, Result, Source};
pub use exclusive::{Claim, ClaimFlag, Durability, ExclusiveCommit, Ticket};
pub use memory::MemoryStore;
pub use operations::{
    ColumnRange, ColumnSelection, Columns, KeyValueServiceExt, Page, RangeRequest, RowResult, Rows,
    SweepBatches, SweepCandidate, SweepRequest, TimestampRangeDelete,
};
pub use scan::{Cursor, Entry, NameRange, Scan, Versions};
pub use service::{GetFuture, KeyValueService};
pub use status::{Availability, Capabilities};
pub use table::{MAX_METADATA_BYTES, MAX_TABLE_NAME_BYTES, TableRef, check_metadata};
pub use wrappers::{CallCount, TableRouter, Traced};
