//! Compressing whole blobs.

use std::io::{self, Write};

use super::{BlobReader, WriteBlob};

/// Wraps each blob's whole stream. Consumers must be given the same one.
pub trait Compressor: Send + Sync {
    /// Lets `write` write a blob, and gives all of it to `output`, compressed.
    ///
    /// # Errors
    /// Those of `write` and `output`.
    fn compress(&self, output: &mut dyn Write, write: WriteBlob) -> io::Result<()>;

    /// Undoes [`Compressor::compress`].
    fn decompress(&self, input: BlobReader) -> BlobReader;
}

/// The format of Java's `GZIPInputStream`.
#[cfg(feature = "gzip")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Gzip;

#[cfg(feature = "gzip")]
impl Compressor for Gzip {
    fn compress(&self, output: &mut dyn Write, write: WriteBlob) -> io::Result<()> {
        let mut encoder = flate2::write::GzEncoder::new(output, flate2::Compression::default());
        write(&mut encoder)?;
        encoder.try_finish()
    }

    fn decompress(&self, input: BlobReader) -> BlobReader {
        Box::new(io::BufReader::new(flate2::bufread::MultiGzDecoder::new(input)))
    }
}
