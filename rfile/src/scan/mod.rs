//! Scanning: the groups of some files merged, and filtered as Accumulo's scanner does.

mod builder;
mod merge;
mod range;
mod scanner;
mod selection;
mod versions;

pub use builder::Scan;
pub(crate) use merge::Merge;
pub use range::KeyRange;
pub use scanner::{Entries, Scanner};
