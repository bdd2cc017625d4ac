//! The write state: from added records to the next state and the sections that lead to it.
//!
//! The previous state is the only copy of the records that stay. A cycle looks each added record
//! up in it by hash, holds just the new ones in its own form, and builds the next state by copying
//! runs of packed bits. So a cycle's work beyond the lookups follows the size of the change.

mod compaction;
mod cycle;
mod draft;
mod encoder;
mod incremental;
mod known;
mod measure;
mod pack;
mod pool;
mod recent;
mod row;

pub use compaction::Compaction;
pub use cycle::{Cycle, TypeId};
pub(crate) use draft::Drafts;
pub use encoder::Encoder;
pub use incremental::IncrementalCycle;
pub(crate) use known::Known;
pub(crate) use pack::Sharding;
pub(crate) use pool::{Pool, Start};
