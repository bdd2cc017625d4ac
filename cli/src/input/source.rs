//! The bytes of an input, unpacked and ready to be read more than once.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use flate2::bufread::MultiGzDecoder;

use crate::progress;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

#[derive(Debug)]
pub(crate) struct Source {
    file: Mutex<File>,
    len_bytes: u64,
}

impl Source {
    /// Reads a plain file in place. Pipes, `-` and gzipped files are copied to a temporary file.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = if path == Path::new("-") {
            Self::unpack(BufReader::new(io::stdin()))?
        } else {
            let mut reader = BufReader::new(File::open(path)?);
            if reader.get_ref().metadata()?.is_file() && !reader.fill_buf()?.starts_with(GZIP_MAGIC)
            {
                reader.into_inner()
            } else {
                Self::unpack(reader)?
            }
        };
        Ok(Self { len_bytes: file.metadata()?.len(), file: Mutex::new(file) })
    }

    fn unpack(mut reader: impl BufRead) -> Result<File> {
        let mut copy = tempfile::tempfile().context("cannot make a temporary file; set TMPDIR")?;
        let progress = progress::unbounded_bytes("Reading");
        let mut writer = io::BufWriter::with_capacity(1 << 18, progress.wrap_write(&mut copy));
        if reader.fill_buf()?.starts_with(GZIP_MAGIC) {
            io::copy(&mut MultiGzDecoder::new(reader), &mut writer).context("cannot unpack it")?;
        } else {
            io::copy(&mut reader, &mut writer)?;
        }
        writer.into_inner().map_err(io::IntoInnerError::into_error)?;
        Ok(copy)
    }

    pub(crate) fn len_bytes(&self) -> u64 {
        self.len_bytes
    }

    /// A reader from the start, with a position of its own.
    pub(crate) fn reader(&self) -> impl Read + '_ {
        Reader { file: &self.file, position: 0 }.take(self.len_bytes)
    }
}

struct Reader<'a> {
    file: &'a Mutex<File>,
    position: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}
