//! Where a reader gets its bytes.

use std::io;
use std::sync::Arc;

/// Bytes that do not change, and that several threads can read by position.
pub trait ReadAt: Send + Sync + 'static {
    /// The length in bytes.
    ///
    /// # Errors
    /// The medium's.
    fn size(&self) -> io::Result<u64>;

    /// Fills `buffer` from `offset`.
    ///
    /// # Errors
    /// The medium's, and [`io::ErrorKind::UnexpectedEof`] if the bytes end first.
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

impl ReadAt for Arc<dyn stratal_vfs::File> {
    fn size(&self) -> io::Result<u64> {
        (**self).size()
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        (**self).read_exact_at(buffer, offset)
    }
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let mut rest = usize::try_from(offset).ok().and_then(|at| self.get(at..)).unwrap_or(&[]);
        io::Read::read_exact(&mut rest, buffer)
    }
}
