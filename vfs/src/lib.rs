#![doc = include_str!("../README.md")]

mod atomic;
mod file;
mod real;
#[cfg(feature = "sim")]
pub mod sim;
mod vfs;

pub use atomic::AtomicFile;
pub use file::{File, FileCursor};
pub use real::RealFs;
pub use vfs::{DirLock, Metadata, Vfs};
