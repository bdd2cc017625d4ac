#![doc = include_str!("../README.md")]

mod error;
mod format;
mod log;

pub use error::{Error, Result};
pub use log::{Log, LogOptions, Reader, Ticket};
