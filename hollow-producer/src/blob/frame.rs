//! The frame around a blob's type sections.
//!
//! ```text
//! main blob                              optional part
//! i32   1030                             i32   1031
//!                                        utf   part name
//! i64   origin, then destination tag     i64   origin, then destination tag
//! vint  bytes in the next two items
//! vint  count, then the schemas          vint  count, then the schemas
//! vint  count, then bytes to skip        vint  count, then bytes to skip
//! i16   count, then the header tags
//! vint  count, then the sections         vint  count, then the sections
//! ```
//!
//! A header blob ends after the count of sections. Nothing says which kind a blob is: its name does.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use super::seal::{SEAL_BYTES, Sealer, Sealing, is_seal};
use super::{BlobId, BlobKind, HeaderTags, Section};
use crate::Schema;
use crate::encoding::{Input, Output};
use crate::error::ensure;

const MAIN_FORMAT: i32 = 1030;
const PART_FORMAT: i32 = 1031;
const BUFFER_BYTES: usize = 128 << 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    /// Random numbers that tell states apart, so that no delta is applied to the wrong one.
    pub(crate) origin: i64,
    pub(crate) destination: i64,
    pub(crate) schemas: Vec<Schema>,
    pub(crate) tags: HeaderTags,
    /// Whether the blob carries a checksum.
    pub(crate) sealed: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Blob {
    pub(crate) id: BlobId,
    pub(crate) frame: Frame,
    pub(crate) sections: Vec<Section>,
}

impl Blob {
    /// Reads and checks a whole blob, and keeps the types that `wanted` accepts.
    pub(crate) fn read(
        id: &BlobId,
        input: impl Read,
        wanted: impl Fn(&str) -> bool,
    ) -> io::Result<Self> {
        // The seal does not cover itself, so nothing may be read ahead through the hasher until it is past.
        let input = BufReader::new(input);
        let mut head = Sealing { input, sealer: Sealer::default() };
        let (mut frame, seal) = read_head(id, &mut head)?;

        let mut input = BufReader::with_capacity(BUFFER_BYTES, head);
        if id.part.is_none() {
            let count = input.u16()?.into();
            frame.tags.0 = input.repeat(count, |input| Ok((input.utf()?, input.utf()?)))?;
        }
        let mut sections = Vec::new();
        let count = input.count()?;
        if id.kind != BlobKind::Header {
            let listed = frame.schemas.len();
            ensure!(listed == 0 || listed == count, "it lists {listed} types and holds {count}");
            for position in 0..count {
                let section = Section::read(&mut input, id.kind == BlobKind::Snapshot)?;
                let same =
                    frame.schemas.get(position).is_none_or(|listed| *listed == section.schema);
                ensure!(same, "it holds two schemas for type {}", section.schema.name());
                sections.extend(wanted(section.schema.name()).then_some(section));
            }
        }
        ensure!(input.fill_buf()?.is_empty(), "it goes on after its end");
        ensure!(!frame.sealed || seal == input.get_ref().sealer.seal(), "it fails its checksum");
        Ok(Self { id: id.clone(), frame, sections })
    }

    pub(crate) fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let head = self.head()?;
        output.write_all(&head)?;
        if self.frame.sealed {
            // The seal comes first and the output may be a stream, so the rest is laid out twice.
            let mut sealer = Sealer::default();
            sealer.update(&head);
            self.write_rest(&mut sealer)?;
            output.write_all(&sealer.seal())?;
        }
        self.write_rest(output)
    }

    /// All that comes before the seal.
    fn head(&self) -> io::Result<Vec<u8>> {
        let Frame { origin, destination, schemas, sealed, .. } = &self.frame;
        let seal_bytes = if *sealed { SEAL_BYTES } else { 0 };
        let mut listing = Vec::new();
        listing.count(schemas.len())?;
        schemas.iter().try_for_each(|schema| schema.write(&mut listing))?;
        listing.count(seal_bytes)?;

        let mut head = format_of(&self.id).to_be_bytes().to_vec();
        self.id.part.iter().try_for_each(|part| head.utf(part))?;
        head.extend([origin.to_be_bytes(), destination.to_be_bytes()].as_flattened());
        if self.id.part.is_none() {
            head.count(listing.len() + seal_bytes)?;
        }
        head.extend(listing);
        Ok(head)
    }

    fn write_rest(&self, output: &mut dyn Write) -> io::Result<()> {
        let mut output = BufWriter::new(output);
        if self.id.part.is_none() {
            output.short_count(self.frame.tags.0.len())?;
            for (name, value) in self.frame.tags.iter() {
                output.utf(name)?;
                output.utf(value)?;
            }
        }
        output.count(self.frame.schemas.len())?;
        self.sections.iter().try_for_each(|section| section.write(&mut output))?;
        output.flush()
    }
}

fn format_of(id: &BlobId) -> i32 {
    if id.part.is_some() { PART_FORMAT } else { MAIN_FORMAT }
}

/// Reads up to the header tags. Returns the frame without them, and the skipped bytes.
fn read_head(id: &BlobId, input: &mut Sealing<impl Read>) -> io::Result<(Frame, Vec<u8>)> {
    let (format, expected) = (i32::from_be_bytes(input.array()?), format_of(id));
    ensure!(
        format == expected,
        "it has format {format}, not {expected}; is it a blob, or compressed?"
    );
    if let Some(part) = &id.part {
        ensure!(input.utf()? == *part, "it holds another part");
    }
    let mut frame = Frame { origin: input.i64()?, destination: input.i64()?, ..Frame::default() };
    let listing_bytes = if id.part.is_some() { u64::MAX } else { input.count()? as u64 };
    if listing_bytes == 0 {
        // Very old blobs have no listing.
        return Ok((frame, Vec::new()));
    }
    let mut listing = input.take(listing_bytes);
    let count = listing.count()?;
    frame.schemas = listing.repeat(count, Schema::read)?;
    let skipped_bytes = listing.count()? as u64;
    ensure!(
        id.part.is_some() || listing.limit() == skipped_bytes,
        "its header has the wrong length"
    );
    let skipped = input.input.exactly(skipped_bytes)?;
    frame.sealed = is_seal(&skipped)?;
    Ok((frame, skipped))
}
