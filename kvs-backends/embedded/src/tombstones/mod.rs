//! What a layer of the tree hides in the layers that are older than it.
//!
//! Deletes are ordered by arrival, never by timestamp. So a layer holds no version that its own
//! tombstones cover, and a tombstone is needed only while there is an older layer.

mod rows;
mod versions;

pub(crate) use rows::{DeletedRows, Stretch};
pub(crate) use versions::{DeletedVersions, LEADING_MARKER, TRAILING_MARKER, is_marker};
