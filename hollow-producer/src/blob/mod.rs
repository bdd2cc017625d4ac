//! Blobs: their names, and their bytes from the frame down to a shard's body.

mod frame;
mod id;
mod seal;
mod section;
mod tags;

pub(crate) use frame::{Blob, Frame};
pub use id::{BlobId, BlobKind, Version};
pub(crate) use section::{Body, Section};
pub use tags::HeaderTags;
