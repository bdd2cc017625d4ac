//! Compressing one block.

use std::io;

use lz4_flex::block::CompressTable;
use sirocco::{Format, deflate};

use crate::Codec;

// Hadoop decodes a chunk in a buffer of fixed size, which must hold it even when it has grown.
const SNAPPY_CHUNK_BYTES: usize = 54_582;
const LZ4_CHUNK_BYTES: usize = 261_100;

/// A codec with the tables that it reuses from block to block.
pub(crate) struct Compressor {
    state: State,
    /// Initialized once, since most codecs write into a slice.
    scratch: Vec<u8>,
}

enum State {
    None,
    Gz(Box<deflate::Encoder>),
    Snappy(Box<snap::raw::Encoder>),
    Lz4(CompressTable),
    #[cfg(feature = "zstd")]
    Zstd(zstd::bulk::Compressor<'static>),
    #[cfg(feature = "bzip2")]
    Bzip2(bzip2::Compression),
}

impl Compressor {
    /// The level must be one of [`Codec::levels`].
    pub(crate) fn new(codec: Codec, level: Option<u32>) -> io::Result<Self> {
        let state = match codec {
            Codec::None => State::None,
            Codec::Gz => {
                let level = deflate::Level::new(level.unwrap_or(6) as u8);
                State::Gz(Box::new(deflate::Encoder::new(Format::Zlib, level)))
            }
            Codec::Snappy => State::Snappy(Box::new(snap::raw::Encoder::new())),
            Codec::Lz4 => State::Lz4(CompressTable::small()),
            #[cfg(feature = "zstd")]
            Codec::Zstd => State::Zstd(zstd::bulk::Compressor::new(level.unwrap_or(3) as i32)?),
            #[cfg(feature = "bzip2")]
            Codec::Bzip2 => State::Bzip2(bzip2::Compression::new(level.unwrap_or(9))),
        };
        Ok(Self { state, scratch: Vec::new() })
    }

    /// Appends the stored form of `raw` to `out`.
    pub(crate) fn compress(&mut self, raw: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match &mut self.state {
            State::None => out.extend_from_slice(raw),
            State::Gz(encoder) => {
                let room = room_for(&mut self.scratch, raw.len());
                let progress = encoder.compress(raw, room, deflate::Flush::Finish);
                assert!(progress.done, "there is room for the worst case");
                out.extend_from_slice(progress.output);
            }
            State::Snappy(encoder) => {
                for chunk in raw.chunks(SNAPPY_CHUNK_BYTES) {
                    let room = room_for(&mut self.scratch, chunk.len());
                    let stored = encoder.compress(chunk, room)?;
                    put_section(out, chunk.len(), &room[..stored]);
                }
            }
            State::Lz4(table) => {
                for chunk in raw.chunks(LZ4_CHUNK_BYTES) {
                    let room = room_for(&mut self.scratch, chunk.len());
                    let stored = lz4_flex::block::compress_into_with_table(chunk, room, table)
                        .map_err(io::Error::other)?;
                    put_section(out, chunk.len(), &room[..stored]);
                }
            }
            #[cfg(feature = "zstd")]
            State::Zstd(context) => {
                let room = room_for(&mut self.scratch, raw.len());
                let stored = context.compress_to_buffer(raw, room)?;
                out.extend_from_slice(&room[..stored]);
            }
            #[cfg(feature = "bzip2")]
            State::Bzip2(level) => {
                io::Read::read_to_end(&mut bzip2::bufread::BzEncoder::new(raw, *level), out)?;
            }
        }
        Ok(())
    }
}

/// Space for the worst case of every codec, which is Snappy's.
fn room_for(scratch: &mut Vec<u8>, raw_bytes: usize) -> &mut [u8] {
    let needed = raw_bytes + raw_bytes / 6 + 128;
    if scratch.len() < needed {
        scratch.resize(needed, 0);
    }
    scratch
}

/// Hadoop's framing: a section of one chunk.
fn put_section(out: &mut Vec<u8>, raw_bytes: usize, chunk: &[u8]) {
    out.extend_from_slice(&(raw_bytes as u32).to_be_bytes());
    out.extend_from_slice(&(chunk.len() as u32).to_be_bytes());
    out.extend_from_slice(chunk);
}
