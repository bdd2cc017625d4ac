//! Writing files from unsorted entries.

mod buffer;
mod outputs;
mod runs;
mod sorting_writer;

pub use sorting_writer::{SortOptions, SortingWriter};
