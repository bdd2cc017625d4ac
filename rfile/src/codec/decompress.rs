//! Decompressing one block.

use crate::Codec;
use crate::error::{Damage, Parsed};
use crate::format::Input;

impl Codec {
    /// Fills `raw` exactly. As in Accumulo, bytes may follow the compressed stream.
    pub(crate) fn decompress(self, stored: &[u8], raw: &mut [u8]) -> Parsed<()> {
        let filled = match self {
            Self::None => stored.get(..raw.len()).map(|stored| raw.copy_from_slice(stored)),
            Self::Gz => inflate(stored, raw),
            Self::Snappy => read_sections(stored, raw, |chunk, room| {
                snap::raw::Decoder::new().decompress(chunk, room).ok()
            }),
            Self::Lz4 => read_sections(stored, raw, |chunk, room| {
                lz4_flex::block::decompress_into(chunk, room).ok()
            }),
            #[cfg(feature = "zstd")]
            Self::Zstd => read_zstd_frames(stored, raw),
            #[cfg(feature = "bzip2")]
            Self::Bzip2 => read_bzip2(stored, raw),
        };
        filled.ok_or(Damage("a block does not decompress to its stated length"))
    }
}

fn inflate(stored: &[u8], raw: &mut [u8]) -> Option<()> {
    let raw_bytes = raw.len();
    let mut decoder = sirocco::inflate::Decoder::new(sirocco::Format::Zlib);
    let progress = decoder.decompress(stored, raw, true).ok()?;
    (progress.done && progress.output.len() == raw_bytes).then_some(())
}

/// Hadoop's framing: each section is its raw length, then chunks until that much has come out.
/// A chunk is its stored length and its bytes.
fn read_sections(
    stored: &[u8],
    mut raw: &mut [u8],
    decompress_chunk: impl Fn(&[u8], &mut [u8]) -> Option<usize>,
) -> Option<()> {
    let mut input = Input::new(stored);
    while !raw.is_empty() {
        let mut section = raw.split_off_mut(..input.length().ok()?)?;
        while !section.is_empty() {
            let produced = decompress_chunk(input.sized_bytes().ok()?, section)?;
            section = &mut section[produced..];
        }
    }
    Some(())
}

#[cfg(feature = "zstd")]
fn read_zstd_frames(mut stored: &[u8], mut raw: &mut [u8]) -> Option<()> {
    use std::cell::RefCell;

    use zstd::zstd_safe::{DCtx, find_frame_compressed_size};

    thread_local!(static CONTEXT: RefCell<DCtx<'static>> = RefCell::new(DCtx::create()));
    while !raw.is_empty() {
        let frame = stored.split_off(..find_frame_compressed_size(stored).ok()?)?;
        let produced = CONTEXT.with_borrow_mut(|context| context.decompress(raw, frame)).ok()?;
        raw = &mut raw[produced..];
    }
    Some(())
}

#[cfg(feature = "bzip2")]
fn read_bzip2(stored: &[u8], raw: &mut [u8]) -> Option<()> {
    use std::io::Read;

    let mut stream = bzip2::bufread::BzDecoder::new(stored);
    stream.read_exact(raw).ok()?;
    // Reaching the end is what checks the stream's CRC.
    (stream.read(&mut [0]).ok()? == 0).then_some(())
}
