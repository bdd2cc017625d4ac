//! Open files.

use std::fmt::Debug;
use std::io::{self, ErrorKind};
use std::sync::Arc;

/// An open file. Access is by position, so threads can share one handle.
///
/// What is written survives the death of the process at once, and power loss after [`File::sync`].
pub trait File: Debug + Send + Sync {
    /// Reads some bytes at `offset` and returns how many: possibly fewer than fit, and 0 at the end.
    ///
    /// # Errors
    /// The disk's.
    fn read_at(&self, buf: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Writes all of `bytes` at `offset`, growing the file as needed.
    ///
    /// # Errors
    /// The disk's. Any part of the bytes may have been written.
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;

    /// The length in bytes.
    ///
    /// # Errors
    /// The disk's.
    fn size(&self) -> io::Result<u64>;

    /// Cuts the file, or extends it with zeros.
    ///
    /// # Errors
    /// The disk's.
    fn set_size(&self, size: u64) -> io::Result<()>;

    /// Makes the bytes and the length durable. The name takes a [`Vfs::sync_dir`](crate::Vfs::sync_dir).
    ///
    /// # Errors
    /// The disk's. Never retry: a second sync can succeed although the first one's bytes are lost.
    #[track_caller]
    fn sync(&self) -> io::Result<()>;

    /// Fills `buf` from `offset`.
    ///
    /// # Errors
    /// [`ErrorKind::UnexpectedEof`] if the file ends first.
    fn read_exact_at(&self, mut buf: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buf.is_empty() {
            match self.read_at(buf, offset) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(read) => {
                    buf = &mut buf[read..];
                    offset += read as u64;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// A [`File`] as an unbuffered [`io::Read`] and [`io::Write`].
#[derive(Clone, Debug)]
pub struct FileCursor {
    file: Arc<dyn File>,
    position: u64,
}

impl FileCursor {
    /// Starts at the beginning of `file`.
    pub fn new(file: Arc<dyn File>) -> Self {
        Self { file, position: 0 }
    }

    /// The file underneath.
    pub fn file(&self) -> &Arc<dyn File> {
        &self.file
    }

    /// The offset of the next read or write.
    pub fn position(&self) -> u64 {
        self.position
    }
}

impl io::Read for FileCursor {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read_at(buf, self.position)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl io::Write for FileCursor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all_at(bytes, self.position)?;
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
