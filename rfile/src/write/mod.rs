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

pub(crate) use families::Declarations;
pub use options::{Container, WriterOptions};
pub(crate) use writer::ensure_creatable;
pub use writer::{FileSummary, Writer};
