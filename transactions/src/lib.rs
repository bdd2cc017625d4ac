#![doc = include_str!("../README.md")]

#[cfg(feature = "conformance")]
pub mod conformance;
mod copy;
mod cursor;
mod database;
mod error;
mod exclusive;
mod merge;
mod open;
mod protocol;
mod range;
mod read_set;
mod reader;
mod retry;
mod shared;
mod stored;
mod table;
mod transaction;
mod write_set;

pub use copy::CopyProgress;
pub use cursor::Cursor;
pub use database::{Database, DatabaseOptions};
pub use error::{Error, Result};
pub use open::Access;
pub use range::KeyRange;
pub use reader::{Isolation, Reader};
pub use retry::RetryOptions;
pub use shared::Swept;
pub use stratal_kvs_api as kvs;
pub use stratal_kvs_api::Timestamp;
pub use table::Table;
pub use transaction::Transaction;

/// The longest key. A key also has at least one byte.
pub const MAX_KEY_BYTES: usize = kvs::MAX_NAME_BYTES;

/// The longest value.
pub const MAX_VALUE_BYTES: usize = 128 << 20;

/// The most that a transaction may write, as [`Transaction::size_bytes`] counts it.
pub const MAX_TRANSACTION_BYTES: usize = 1 << 30;
