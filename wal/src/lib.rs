#![doc = include_str!("../README.md")]

mod error;
mod format;
pub mod inspect;
mod log;
mod repository;

pub use error::{CodecError, Error, Result};
pub use format::Encoding;
pub use log::{Log, LogOptions, Reader, Ticket};
#[cfg(feature = "serde")]
pub use repository::SerdeCodec;
pub use repository::{Codec, Record, Records, Repository, RepositoryOptions, SyncListener, Update};
