//! The manifest: what a log is known to hold, so that a lost or cut file is noticed.
//!
//! ```text
//! offset  size  field
//!      0     8  "STRATWAL"
//!      8     4  format version
//!     12     4  marker
//!     16     8  start
//!     24     8  synced
//!     32     4  extra folders
//!     36     4  kind: 0 for a plain log, 1 for a repository
//!     40  12 n  segments, each its first sequence number (8) and its partition count (4)
//!    end     4  CRC-32C of all before it
//! ```

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use bytes::{Buf, BufMut};
use crc32c::crc32c;
use stratal_vfs::{AtomicFile, Vfs};

use super::{MAX_SEQUENCE, Segment, VERSION};
use crate::error::if_found;
use crate::{Error, Result};

const MAGIC: &[u8] = b"STRATWAL";

/// Who owns a log's records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Log = 0,
    Repository = 1,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Manifest {
    pub(crate) kind: Kind,
    /// Begins each of the log's frames. Its lowest bit repeats the kind, for salvage.
    pub(crate) marker: u32,
    /// Records below this have been dropped.
    pub(crate) start: u64,
    /// Records below this are durable. Frames may prove more.
    pub(crate) synced: u64,
    /// How many folders beside the log's own may hold segments.
    pub(crate) extra_dirs: u32,
    /// The segments that hold durable records, oldest first. Younger ones may exist.
    pub(crate) segments: Vec<Segment>,
}

impl Manifest {
    pub(crate) const FILE_NAME: &str = "manifest";

    /// The manifest of a new log.
    pub(crate) fn new(kind: Kind) -> Self {
        Self {
            kind,
            marker: fastrand::u32(1..u32::MAX / 2) << 1 | kind as u32,
            start: 1,
            synced: 1,
            extra_dirs: 0,
            segments: Vec::new(),
        }
    }

    /// Segments that begin below this have been dropped.
    pub(crate) fn first_segment(&self) -> u64 {
        self.segments.first().map_or(self.start, |segment| segment.first)
    }

    pub(crate) fn require(&self, kind: Kind) -> Result<()> {
        match self.kind {
            found if found == kind => Ok(()),
            Kind::Log => {
                Err(Error::InvalidArgument("the folder holds a plain log, not a repository"))
            }
            Kind::Repository => {
                Err(Error::InvalidArgument("the folder holds a repository, not a plain log"))
            }
        }
    }

    pub(crate) fn read(vfs: &dyn Vfs, dir: &Path) -> Result<Self> {
        let file = dir.join(Self::FILE_NAME);
        let Some(bytes) = if_found(vfs.read(&file))? else { return Err(Error::Missing { file }) };
        let checked = bytes
            .split_last_chunk()
            .filter(|(body, checksum)| crc32c(body).to_le_bytes() == **checksum);
        let mut fields = checked.and_then(|(body, _)| body.strip_prefix(MAGIC)).unwrap_or_default();
        match fields.try_get_u32_le() {
            Ok(found) if found != VERSION => Err(Error::UnsupportedVersion { file, found }),
            _ => Self::decode(fields).ok_or(Error::Corrupt { file, offset: 0 }),
        }
    }

    fn decode(mut fields: &[u8]) -> Option<Self> {
        let mut manifest = Self {
            marker: fields.try_get_u32_le().ok()?,
            start: fields.try_get_u64_le().ok()?,
            synced: fields.try_get_u64_le().ok()?,
            extra_dirs: fields.try_get_u32_le().ok()?,
            kind: *[Kind::Log, Kind::Repository].get(fields.try_get_u32_le().ok()? as usize)?,
            segments: Vec::new(),
        };
        while !fields.is_empty() {
            manifest.segments.push(Segment::checked(
                fields.try_get_u64_le().ok()?,
                fields.try_get_u32_le().ok()?,
            )?);
        }
        let ordered = [1, manifest.first_segment(), manifest.start, manifest.synced, MAX_SEQUENCE]
            .is_sorted()
            && manifest.segments.is_sorted_by(|older, newer| older.first < newer.first);
        ordered.then_some(manifest)
    }

    pub(crate) fn write(&self, vfs: &Arc<dyn Vfs>, dir: &Path) -> io::Result<()> {
        let mut bytes = MAGIC.to_vec();
        bytes.put_u32_le(VERSION);
        bytes.put_u32_le(self.marker);
        bytes.put_u64_le(self.start);
        bytes.put_u64_le(self.synced);
        bytes.put_u32_le(self.extra_dirs);
        bytes.put_u32_le(self.kind as u32);
        for segment in &self.segments {
            bytes.put_u64_le(segment.first);
            bytes.put_u32_le(segment.partitions);
        }
        bytes.put_u32_le(crc32c(&bytes));

        let mut file = AtomicFile::create(vfs, dir.join(Self::FILE_NAME))?;
        file.write_all(&bytes)?;
        file.commit()
    }
}
