//! Reading a log without locking or changing it.

use std::mem;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::scan::Scan;
use crate::format::{Manifest, Payload, RECORD_PREFIX_BYTES, split_record};
use crate::{Error, LogOptions, Result};

/// Lends a log's records in order. It takes no lock and writes nothing, so a writer may be at work.
///
/// It gives at least the records that had been appended when it was opened, whether durable or not,
/// and never part of a batch.
///
/// ```
/// # use stratal_wal::{Error, Log, LogOptions, Reader};
/// # let dir = tempfile::tempdir()?;
/// # let log = Log::open(&dir, LogOptions::default(), |_, _| Ok::<_, Error>(()))?;
/// log.append_batch(["one", "two"])?;
///
/// let mut reader = Reader::open(&dir, LogOptions { resume_from: Some(2), ..LogOptions::default() })?;
/// assert_eq!(reader.next_record()?, Some((2, &b"two"[..])));
/// assert_eq!(reader.next_record()?, None);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Reader {
    dir: PathBuf,
    options: LogOptions,
    pub(crate) scan: Scan,
    /// The file offsets of the current frame's records that are still to lend.
    unread: Range<u64>,
    frame_offset: u64,
    next: u64,
    ended: bool,
    /// The size of the frames that records were lent from.
    pub(crate) frame_bytes: u64,
}

impl Reader {
    /// Starts at [`LogOptions::resume_from`], or else at the first record that was not dropped.
    ///
    /// # Errors
    /// [`Error::Missing`] if there is no log, [`Error::Dropped`] if it starts later, and
    /// [`Error::Corrupt`] or [`Error::UnsupportedVersion`] if its manifest cannot be read.
    pub fn open(dir: impl AsRef<Path>, options: LogOptions) -> Result<Self> {
        options.validate()?;
        let dir = dir.as_ref().to_owned();
        let scan = Scan::open(&dir, &options)?;
        Ok(Self {
            dir,
            options,
            next: scan.from,
            scan,
            unread: 0..0,
            frame_offset: 0,
            ended: false,
            frame_bytes: 0,
        })
    }

    /// The sequence number of the record that comes next.
    pub fn next_sequence(&self) -> u64 {
        self.next
    }

    /// The next record and its sequence number, or `None` from the end of the log on.
    ///
    /// # Errors
    /// [`Error::Corrupt`] or [`Error::Missing`] if synced records are damaged, and [`Error::Dropped`]
    /// if the writer has dropped the record meanwhile.
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<(u64, &[u8])>> {
        if self.unread.is_empty() && !self.advance()? {
            return Ok(None);
        }
        self.next += 1;
        Ok(Some((self.next - 1, take_record(&self.scan, &mut self.unread))))
    }

    /// Like [`Reader::next_record`], for all the records that the next one's frame has left.
    pub(crate) fn next_payload(&mut self) -> Result<Option<Payload<'_>>> {
        if self.unread.is_empty() && !self.advance()? {
            return Ok(None);
        }
        self.next = self.scan.next;
        let (file, frames) = self.scan.current();
        let bytes = frames.buffered(mem::take(&mut self.unread));
        Ok(Some(Payload { bytes, file, offset: self.frame_offset }))
    }

    /// Moves to the frame that holds the next record, if there is one.
    fn advance(&mut self) -> Result<bool> {
        let mut failed_at = None;
        while !self.ended {
            match self.scan.next_frame() {
                Ok(Some(frame)) if frame.sequences().end <= self.next => {}
                Ok(Some(frame)) => {
                    self.unread = frame.payload();
                    self.frame_offset = frame.offset;
                    self.frame_bytes += frame.header.frame_bytes();
                    for _ in frame.header.sequence..self.next {
                        take_record(&self.scan, &mut self.unread);
                    }
                    return Ok(true);
                }
                Ok(None) => {
                    // A file that was recycled under us also looks like the end.
                    let first = Manifest::read(&*self.options.vfs, &self.dir)?.start;
                    if first > self.next {
                        return Err(Error::Dropped { requested: self.next, first });
                    }
                    self.ended = true;
                }
                // A live writer can fill and sync a place after we found it empty. Only damage
                // that a fresh scan meets again is real.
                Err(Error::Corrupt { .. } | Error::Missing { .. })
                    if self.scan.may_race && failed_at < Some(self.scan.next) =>
                {
                    failed_at = Some(self.scan.next);
                    self.options.resume_from = Some(self.next);
                    self.scan = Scan::open(&self.dir, &self.options)?;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }
}

#[inline]
fn take_record<'a>(scan: &'a Scan, unread: &mut Range<u64>) -> &'a [u8] {
    let (record, _) =
        split_record(scan.current().1.buffered(unread.clone())).expect("the frame was checked");
    unread.start += (RECORD_PREFIX_BYTES + record.len()) as u64;
    record
}
