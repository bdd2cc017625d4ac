//! Buffered access to the frames of one file.

use std::io::{self, ErrorKind};
use std::iter;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crc32c::crc32c;
use memchr::memmem;
use stratal_vfs::File;

use super::{Header, records, split_record};

/// Small enough to stay in the processor's cache between the read and the checksum.
const READ_AHEAD_BYTES: usize = 256 << 10;

/// A frame that has passed its checks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(crate) header: Header,
    pub(crate) offset: u64,
    pub(crate) records: u64,
}

impl Frame {
    /// The offsets of its payload in the file.
    pub(crate) fn payload(&self) -> Range<u64> {
        self.offset + Header::BYTES as u64..self.offset + self.header.frame_bytes()
    }

    pub(crate) fn sequences(&self) -> Range<u64> {
        self.header.sequence..self.header.sequence + self.records
    }
}

/// Records of one frame, and where that frame lies.
pub(crate) struct Payload<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) file: &'a Path,
    pub(crate) offset: u64,
}

impl Payload<'_> {
    pub(crate) fn records(&self) -> impl Iterator<Item = &[u8]> {
        records(self.bytes)
    }
}

#[derive(Debug)]
pub(crate) struct FrameReader {
    file: Arc<dyn File>,
    size: u64,
    marker: u32,
    buffer: Vec<u8>,
    /// The part of the file that the buffer starts with.
    buffered: Range<u64>,
}

impl FrameReader {
    pub(crate) fn new(file: Arc<dyn File>, marker: u32) -> io::Result<Self> {
        Ok(Self { size: file.size()?, file, marker, buffer: Vec::new(), buffered: 0..0 })
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn header_at(&mut self, offset: u64) -> io::Result<Option<Header>> {
        let marker = self.marker;
        Ok(self
            .load(offset, Header::BYTES)?
            .and_then(Header::decode)
            .filter(|header| header.marker == marker))
    }

    /// The frame at `offset`, if it is intact. Its payload is then [buffered](Self::buffered).
    pub(crate) fn frame_at(&mut self, offset: u64) -> io::Result<Option<Frame>> {
        let Some(header) = self.header_at(offset)? else { return Ok(None) };
        let payload = self.load(offset + Header::BYTES as u64, header.length as usize)?;
        let Some(mut rest) = payload.filter(|payload| crc32c(payload) == header.payload_checksum)
        else {
            return Ok(None);
        };
        let records =
            iter::from_fn(|| split_record(rest).map(|(_, after)| rest = after)).count() as u64;
        Ok((records > 0 && rest.is_empty()).then_some(Frame { header, offset, records }))
    }

    /// Searches for the first intact header at or after `offset`.
    pub(crate) fn find_header(&mut self, mut offset: u64) -> io::Result<Option<(u64, Header)>> {
        let marker = self.marker.to_le_bytes();
        while self.load(offset, Header::BYTES)?.is_some() {
            match memmem::find(self.buffered(offset..self.buffered.end), &marker) {
                Some(index) => {
                    offset += index as u64;
                    if let Some(header) = self.header_at(offset)? {
                        return Ok(Some((offset, header)));
                    }
                    offset += 1;
                }
                // A marker may straddle the end of the buffer.
                None => offset = self.buffered.end - (marker.len() as u64 - 1),
            }
        }
        Ok(None)
    }

    /// Searches for all intact frames, whatever lies between them.
    pub(crate) fn find_frames(&mut self) -> io::Result<Vec<Frame>> {
        let (mut frames, mut from) = (Vec::new(), 0);
        while let Some((offset, _)) = self.find_header(from)? {
            let frame = self.frame_at(offset)?;
            from = frame.map_or(offset + 1, |frame| frame.payload().end);
            frames.extend(frame);
        }
        Ok(frames)
    }

    #[inline]
    pub(crate) fn buffered(&self, range: Range<u64>) -> &[u8] {
        &self.buffer[(range.start - self.buffered.start) as usize
            ..(range.end - self.buffered.start) as usize]
    }

    /// Lends `length` bytes at `offset`, or nothing if the file ends first.
    pub(crate) fn load(&mut self, offset: u64, length: usize) -> io::Result<Option<&[u8]>> {
        let end = offset + length as u64;
        if end > self.size {
            return Ok(None);
        }
        if offset < self.buffered.start || end > self.buffered.end {
            self.refill(offset, length)?;
        }
        Ok((end <= self.buffered.end).then(|| self.buffered(offset..end)))
    }

    fn refill(&mut self, offset: u64, length: usize) -> io::Result<()> {
        let mut filled = 0;
        if self.buffered.contains(&offset) {
            let skipped = (offset - self.buffered.start) as usize;
            filled = (self.buffered.end - offset) as usize;
            self.buffer.copy_within(skipped..skipped + filled, 0);
        }
        self.buffered = offset..offset + filled as u64;
        let wanted = (self.size - offset).min(length.max(READ_AHEAD_BYTES) as u64) as usize;
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        while filled < length {
            match self.file.read_at(&mut self.buffer[filled..wanted], self.buffered.end) {
                // A live writer has cut the zeros off the end.
                Ok(0) => break,
                Ok(read) => {
                    filled += read;
                    self.buffered.end += read as u64;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
