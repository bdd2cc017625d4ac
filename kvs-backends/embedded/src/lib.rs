#![doc = include_str!("../README.md")]

mod catalog;
mod compaction;
mod engine;
mod error;
mod memtable;
mod name;
mod options;
mod read;
mod run;
mod statistics;
mod store;
mod tombstones;
mod transfer;

pub use options::{EmbeddedOptions, OpenMode};
pub use statistics::{Statistics, TableStatistics};
pub use store::EmbeddedStore;
pub use stratal_rfile::{Codec, WriterOptions};
pub use transfer::{ExportOptions, Families, IngestOptions, Verified};
