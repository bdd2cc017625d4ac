//! The bytes on disk. All integers are little-endian.

mod entry;
mod frame;
mod frame_reader;
mod manifest;
mod segment;
mod snapshot;

pub(crate) use entry::Tag;
pub(crate) use frame::{
    FrameBuilder, Header, RECORD_PREFIX_BYTES, put_prefixed, records, split_record,
};
pub(crate) use frame_reader::{Frame, FrameReader, Payload};
pub(crate) use manifest::{Kind, Manifest};
pub(crate) use segment::{MAX_PARTITIONS, Segment};
pub use snapshot::Encoding;
pub(crate) use snapshot::{
    SNAPSHOT_FILE_NAME, SnapshotReader, SnapshotWriter, Summary, counterpart,
};

/// The version of everything in a log's folder. The manifest carries it.
pub(crate) const VERSION: u32 = 1;

/// Far more than any log reaches, and low enough that adding to it cannot overflow.
pub(crate) const MAX_SEQUENCE: u64 = 1 << 62;
