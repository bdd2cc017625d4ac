//! The snapshot: a repository's state as the entries that rebuild it, in frames numbered from 1.
//!
//! The first and the last frame each hold only the summary, so that salvage can spare one:
//!
//! ```text
//! offset  size  field
//!      0     1  tag 0
//!      1     8  the sequence number of the first log record that is not covered
//!      9     8  the number of entries
//!     17     4  the encoding's version
//!     21     4  the length of its name
//!     25     n  its name, then its header
//! ```

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::{Buf, BufMut};
use stratal_vfs::{AtomicFile, Vfs};

use super::{Frame, FrameBuilder, FrameReader, MAX_SEQUENCE, Payload, Tag, split_record};
use crate::error::if_found;
use crate::{Error, Result};

pub(crate) const SNAPSHOT_FILE_NAME: &str = "snapshot";
const FRAME_BYTES: usize = 64 << 10;

/// A snapshot's marker from its log's, and back. They differ so that a frame of one, however it gets
/// there, never passes for a frame of the other.
pub(crate) fn counterpart(marker: u32) -> u32 {
    !marker
}

/// Says how a [`Codec`](crate::Codec) writes records. It is stored with them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    /// Tells codecs apart.
    pub name: String,
    /// Rises when the bytes of a record change their meaning.
    pub version: u32,
    /// Anything else that reading needs, such as a schema.
    pub header: Vec<u8>,
}

impl Encoding {
    /// An encoding without a header.
    pub fn new(name: impl Into<String>, version: u32) -> Self {
        Self { name: name.into(), version, header: Vec::new() }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} version {}", self.name, self.version)?;
        match self.header.len() {
            0 => Ok(()),
            bytes => write!(f, " with a header of {bytes} bytes"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Summary {
    pub(crate) resume_from: u64,
    pub(crate) entries: u64,
    /// That of the snapshot and of all the log after it. The default stands for one that was lost.
    pub(crate) encoding: Encoding,
}

impl Summary {
    fn encode(&self) -> Vec<u8> {
        let mut bytes = vec![Tag::Summary as u8];
        bytes.put_u64_le(self.resume_from);
        bytes.put_u64_le(self.entries);
        bytes.put_u32_le(self.encoding.version);
        bytes.put_u32_le(self.encoding.name.len() as u32);
        bytes.put_slice(self.encoding.name.as_bytes());
        bytes.put_slice(&self.encoding.header);
        bytes
    }

    /// Reads the payload of a summary's frame.
    pub(crate) fn decode(payload: &[u8]) -> Option<Self> {
        let (Tag::Summary, mut fields) = Tag::split(split_record(payload)?.0)? else { return None };
        let resume_from =
            fields.try_get_u64_le().ok().filter(|from| (1..=MAX_SEQUENCE).contains(from))?;
        let entries = fields.try_get_u64_le().ok().filter(|&entries| entries <= MAX_SEQUENCE)?;
        let version = fields.try_get_u32_le().ok()?;
        let (name, header) = split_record(fields)?;
        let encoding = Encoding {
            name: str::from_utf8(name).ok()?.to_owned(),
            version,
            header: header.to_vec(),
        };
        Some(Self { resume_from, entries, encoding })
    }
}

#[derive(Debug)]
pub(crate) struct SnapshotWriter {
    file: AtomicFile,
    frame: FrameBuilder,
    marker: u32,
    sequence: u64,
    summary: Vec<u8>,
}

impl SnapshotWriter {
    pub(crate) fn create(
        vfs: &Arc<dyn Vfs>,
        dir: &Path,
        marker: u32,
        summary: &Summary,
    ) -> Result<Self> {
        let file = AtomicFile::create(vfs, dir.join(SNAPSHOT_FILE_NAME))?;
        let mut writer = Self {
            file,
            frame: FrameBuilder::new(u32::MAX),
            marker: counterpart(marker),
            sequence: 1,
            summary: summary.encode(),
        };
        writer.write_summary()?;
        Ok(writer)
    }

    /// Adds the entry that `write` appends to the buffer.
    #[inline]
    pub(crate) fn push_with(
        &mut self,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        self.frame.push_with(write)?;
        if self.frame.payload_bytes() >= FRAME_BYTES {
            self.write_frame()?;
        }
        Ok(())
    }

    /// Replaces the old snapshot durably, and returns the new one's size.
    pub(crate) fn commit(mut self) -> Result<u64> {
        self.write_frame()?;
        self.write_summary()?;
        let bytes = self.file.size();
        self.file.commit()?;
        Ok(bytes)
    }

    fn write_summary(&mut self) -> Result<()> {
        self.frame.push(&self.summary)?;
        self.write_frame()
    }

    fn write_frame(&mut self) -> Result<()> {
        if self.frame.records() > 0 {
            self.file.write_all(self.frame.seal(self.marker, self.sequence, 0, &[]))?;
            self.sequence += self.frame.records();
            self.frame.clear();
        }
        Ok(())
    }
}

#[derive(Debug)]
pub(crate) struct SnapshotReader {
    pub(crate) summary: Summary,
    path: PathBuf,
    frames: FrameReader,
    first: Frame,
}

impl SnapshotReader {
    /// Reads the summary, if there is a snapshot.
    pub(crate) fn open(vfs: &dyn Vfs, dir: &Path, marker: u32) -> Result<Option<Self>> {
        let path = dir.join(SNAPSHOT_FILE_NAME);
        let Some(file) = if_found(vfs.open(&path))? else { return Ok(None) };
        let mut frames = FrameReader::new(file, counterpart(marker))?;
        let damaged = || Error::corrupt(&path, 0);
        let first =
            frames.frame_at(0)?.filter(|frame| frame.sequences() == (1..2)).ok_or_else(damaged)?;
        let summary = Summary::decode(frames.buffered(first.payload())).ok_or_else(damaged)?;
        Ok(Some(Self { summary, path, frames, first }))
    }

    pub(crate) fn size(&self) -> u64 {
        self.frames.size()
    }

    /// Lends the entries, a frame at a time.
    pub(crate) fn for_each(
        &mut self,
        mut visit: impl FnMut(Payload<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut last = self.first;
        loop {
            let offset = last.payload().end;
            let frame = self
                .frames
                .frame_at(offset)?
                .filter(|frame| frame.header.sequence == last.sequences().end);
            last = frame.ok_or_else(|| Error::corrupt(&self.path, offset))?;
            let payload = self.frames.buffered(last.payload());
            if last.header.sequence > self.summary.entries + 1 {
                let whole = Summary::decode(payload).is_some_and(|summary| summary == self.summary);
                return if whole { Ok(()) } else { Err(Error::corrupt(&self.path, offset)) };
            }
            visit(Payload { bytes: payload, file: &self.path, offset })?;
        }
    }
}
