//! Looking into the folder of a [`Log`](crate::Log) or a [`Repository`](crate::Repository), without
//! its codec. Nothing here locks or changes that folder.
//!
//! Of the options, these functions use the file system and the extra folders.

mod info;
mod remains;
mod salvage;
mod verify;

pub use info::{FileInfo, Info, SnapshotInfo, info};
pub use salvage::{AfterLoss, Salvaged, SnapshotLoss, salvage};
pub use verify::{Verified, verify};
