//! Indexes: what they hold, keeping them current, reading them, building them and checking them.

mod aggregate;
mod build;
mod check;
mod custom;
mod entries;
mod maintenance;
mod rank;
mod scan;

pub use aggregate::Aggregate;
pub use build::{BuildProgress, ReindexOptions};
pub use check::{IndexCheck, StoreCheck, Verdict};
pub use custom::{IndexChange, IndexMaintainer, IndexSpace};
pub(crate) use entries::{Entries, ValueEntry};
pub(crate) use maintenance::{EntryBuffers, Maintenance};
pub use scan::{IndexEntry, ScanType};
