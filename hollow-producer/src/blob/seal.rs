//! The checksum that Stratal adds to a blob, in the header bytes that Java skips.
//!
//! ```text
//! offset  size  field     (integers are big-endian)
//!      0     7  magic     "STRATAL"
//!      7     1  version   1
//!      8     8  length    bytes in the blob, less these 24
//!     16     8  checksum  XXH3-64 of the same bytes
//! ```

use std::io::{self, Read, Write};

use xxhash_rust::xxh3::Xxh3Default;

use crate::error::ensure;

pub(super) const SEAL_BYTES: usize = 24;
const MAGIC: &[u8] = b"STRATAL";
const VERSION: u8 = 1;

/// Hashes what is written to it.
#[derive(Default)]
pub(super) struct Sealer {
    hasher: Xxh3Default,
    length: u64,
}

impl Sealer {
    pub(super) fn update(&mut self, bytes: &[u8]) {
        self.hasher.update(bytes);
        self.length += bytes.len() as u64;
    }

    pub(super) fn seal(&self) -> Vec<u8> {
        [MAGIC, &[VERSION], &self.length.to_be_bytes(), &self.hasher.digest().to_be_bytes()]
            .concat()
    }
}

impl Write for Sealer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether the skipped bytes are a seal. One changed byte cannot make a seal pass for none.
pub(super) fn is_seal(skipped: &[u8]) -> io::Result<bool> {
    match skipped.strip_prefix(MAGIC) {
        Some([version, ..]) => {
            ensure!(*version == VERSION, "its checksum has the unknown version {version}");
            Ok(true)
        }
        _ => Ok(skipped.len() == SEAL_BYTES),
    }
}

/// Hashes what is read through it.
pub(super) struct Sealing<R> {
    pub(super) input: R,
    pub(super) sealer: Sealer,
}

impl<R: Read> Read for Sealing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.input.read(buffer)?;
        self.sealer.update(&buffer[..read]);
        Ok(read)
    }
}
