//! Writing files.

mod batch;
mod blocks;
mod compressors;
mod families;
mod index;
mod options;
mod separator;
mod sink;
mod writer;

pub use options::{Container, WriterOptions};
pub use writer::{FileSummary, Writer};
