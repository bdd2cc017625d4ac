//! Frames: the unit that is written, checked and recovered whole.
//!
//! ```text
//! offset  size  field
//!      0     4  marker    the log's random number, the same in all its frames
//!      4     4  length    of the payload
//!      8     8  sequence  of the first record
//!     16     8  synced    all records below this were durable when the frame was written
//!     24     4  CRC-32C of the payload
//!     28     4  CRC-32C of bytes 0 .. 28
//!     32     n  payload   one or more records, each a 4-byte length and its bytes
//! ```
//!
//! A crash can damage only what was never synced. So a bad frame below a later frame's `synced` is
//! corruption, and any other is a torn tail. The marker lets a search find those later frames.

use std::iter;

use bytes::{Buf, BufMut};
use crc32c::{crc32c, crc32c_append};

use super::MAX_SEQUENCE;
use crate::{Error, Result};

pub(crate) const RECORD_PREFIX_BYTES: usize = 4;

/// A builder that has grown past this gives its memory back.
const KEPT_CAPACITY_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub(crate) marker: u32,
    pub(crate) length: u32,
    pub(crate) sequence: u64,
    pub(crate) synced: u64,
    pub(crate) payload_checksum: u32,
}

impl Header {
    pub(crate) const BYTES: usize = 32;
    const CHECKED_BYTES: usize = 28;

    pub(crate) fn decode(mut bytes: &[u8]) -> Option<Self> {
        let checksum = crc32c(&bytes[..Self::CHECKED_BYTES]);
        let header = Self {
            marker: bytes.get_u32_le(),
            length: bytes.get_u32_le(),
            sequence: bytes.get_u64_le(),
            synced: bytes.get_u64_le(),
            payload_checksum: bytes.get_u32_le(),
        };
        let plausible = header.synced <= header.sequence && header.sequence <= MAX_SEQUENCE;
        (bytes.get_u32_le() == checksum && plausible).then_some(header)
    }

    fn encode(&self, out: &mut [u8]) {
        let (checked, mut checksum) = out.split_at_mut(Self::CHECKED_BYTES);
        let mut fields = &mut *checked;
        fields.put_u32_le(self.marker);
        fields.put_u32_le(self.length);
        fields.put_u64_le(self.sequence);
        fields.put_u64_le(self.synced);
        fields.put_u32_le(self.payload_checksum);
        checksum.put_u32_le(crc32c(checked));
    }

    /// The size of the header and its payload.
    pub(crate) fn frame_bytes(&self) -> u64 {
        Self::BYTES as u64 + u64::from(self.length)
    }
}

/// Splits a payload into its first record and the rest.
#[inline]
pub(crate) fn split_record(payload: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = payload.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

/// Appends what `write` does, behind its length. The frame's size limit keeps that within 32 bits.
#[inline]
pub(crate) fn put_prefixed<E>(
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), E>,
) -> Result<(), E> {
    out.extend_from_slice(&[0; RECORD_PREFIX_BYTES]);
    let start = out.len();
    write(out)?;
    let length = (out.len() - start) as u32;
    out[start - RECORD_PREFIX_BYTES..start].copy_from_slice(&length.to_le_bytes());
    Ok(())
}

/// The records of a payload.
pub(crate) fn records(mut payload: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || {
        let (record, rest) = split_record(payload)?;
        payload = rest;
        Some(record)
    })
}

/// Gathers records behind room for a header, so that a frame takes one write.
#[derive(Debug)]
pub(crate) struct FrameBuilder {
    bytes: Vec<u8>,
    records: u64,
    max_payload_bytes: u32,
}

impl FrameBuilder {
    pub(crate) fn new(max_payload_bytes: u32) -> Self {
        Self { bytes: vec![0; Header::BYTES], records: 0, max_payload_bytes }
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.truncate(Header::BYTES);
        self.bytes.shrink_to(KEPT_CAPACITY_BYTES);
        self.records = 0;
    }

    pub(crate) fn records(&self) -> u64 {
        self.records
    }

    pub(crate) fn payload_bytes(&self) -> usize {
        self.bytes.len() - Header::BYTES
    }

    #[inline]
    pub(crate) fn push(&mut self, record: &[u8]) -> Result<()> {
        self.push_prefix(record.len())?;
        self.bytes.extend_from_slice(record);
        Ok(())
    }

    /// Starts a last record whose bytes go to [`FrameBuilder::seal`], which spares copying them.
    #[inline]
    pub(crate) fn push_prefix(&mut self, record_bytes: usize) -> Result<()> {
        self.check_size(RECORD_PREFIX_BYTES + record_bytes)?;
        self.bytes.extend_from_slice(&(record_bytes as u32).to_le_bytes());
        self.records += 1;
        Ok(())
    }

    /// Adds the record that `write` appends to the buffer. After an error the frame is unusable.
    #[inline]
    pub(crate) fn push_with(
        &mut self,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        put_prefixed(&mut self.bytes, write)?;
        self.records += 1;
        self.check_size(0)
    }

    /// Fills in the header. The frame is the returned bytes followed by `tail`.
    pub(crate) fn seal(&mut self, marker: u32, sequence: u64, synced: u64, tail: &[u8]) -> &[u8] {
        let length = (self.payload_bytes() + tail.len()) as u32;
        let (header, payload) = self.bytes.split_at_mut(Header::BYTES);
        let payload_checksum = crc32c_append(crc32c(payload), tail);
        Header { marker, length, sequence, synced, payload_checksum }.encode(header);
        &self.bytes
    }

    #[inline]
    fn check_size(&self, more_bytes: usize) -> Result<()> {
        let bytes = self.payload_bytes() as u64 + more_bytes as u64;
        let limit = self.max_payload_bytes;
        if bytes > u64::from(limit) { Err(Error::TooLarge { bytes, limit }) } else { Ok(()) }
    }
}
