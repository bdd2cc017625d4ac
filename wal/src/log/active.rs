//! The segment that is being appended to.

use std::io;
use std::sync::Arc;

use stratal_vfs::File;

use crate::format::Segment;

/// Zeroing writes each byte twice, which pays only when a sync covers less than this.
const SMALL_SYNC_BYTES: u64 = 64 << 10;
const MAX_ZERO_AHEAD_BYTES: u64 = 512 << 10;
const PAGE_BYTES: u64 = 4096;
static ZEROS: [u8; 64 << 10] = [0; _];

#[derive(Debug)]
pub(super) struct PartitionFile {
    file: Arc<dyn File>,
    /// Where the next frame goes.
    end: u64,
    /// What `end` was when the file was last handed out for syncing.
    synced_end: u64,
    size: u64,
}

impl PartitionFile {
    pub(super) fn new(file: Arc<dyn File>, end: u64, size: u64) -> Self {
        Self { file, end, synced_end: end, size }
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, self.end)?;
        self.end += bytes.len() as u64;
        self.size = self.size.max(self.end);
        Ok(())
    }

    /// A sync that must also record a new length takes about twice as long. So when one is due
    /// anyway, lengthen the file for many more, in step with how much it holds.
    fn zero_ahead(&mut self, max_size: u64) {
        if self.size > self.end || self.end - self.synced_end > SMALL_SYNC_BYTES {
            return;
        }
        let target = (self.end + self.end.min(MAX_ZERO_AHEAD_BYTES))
            .next_multiple_of(PAGE_BYTES)
            .min(max_size);
        while self.size < target {
            let zeros = &ZEROS[..ZEROS.len().min((target - self.size) as usize)];
            let written = self.file.write_all_at(zeros, self.size);
            self.size += zeros.len() as u64;
            // No record is at stake, and a disk too full for the zeros may have room for records.
            if written.is_err() {
                return;
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct ActiveSegment {
    pub(super) segment: Segment,
    files: Vec<PartitionFile>,
    /// The partition that takes the next frame.
    turn: usize,
    pub(super) bytes: u64,
}

/// A file with records that await a sync.
#[derive(Debug)]
pub(super) struct Unsynced {
    pub(super) segment: Segment,
    pub(super) file: Arc<dyn File>,
}

impl ActiveSegment {
    pub(super) fn new(segment: Segment, files: Vec<PartitionFile>, frame_count: usize) -> Self {
        Self {
            segment,
            turn: frame_count % files.len(),
            bytes: files.iter().map(|file| file.end).sum(),
            files,
        }
    }

    /// Writes a frame, given in two parts, and returns the partition that took it.
    pub(super) fn write(&mut self, head: &[u8], tail: &[u8]) -> io::Result<u32> {
        let partition = self.turn;
        self.files[partition].write(head)?;
        if !tail.is_empty() {
            self.files[partition].write(tail)?;
        }
        self.bytes += (head.len() + tail.len()) as u64;
        self.turn = (partition + 1) % self.files.len();
        Ok(partition as u32)
    }

    pub(super) fn zero_ahead(&mut self, segment_bytes: u64) {
        let max_size = segment_bytes / self.files.len() as u64;
        self.files
            .iter_mut()
            .filter(|file| file.end > file.synced_end)
            .for_each(|file| file.zero_ahead(max_size));
    }

    /// Hands out the files that were written since the last call.
    pub(super) fn take_unsynced(&mut self, unsynced: &mut Vec<Unsynced>) {
        for file in self.files.iter_mut().filter(|file| file.end > file.synced_end) {
            file.synced_end = file.end;
            unsynced.push(Unsynced { segment: self.segment, file: Arc::clone(&file.file) });
        }
    }

    /// Gives back the room past the last frames.
    pub(super) fn trim(&self) -> io::Result<()> {
        self.files
            .iter()
            .filter(|file| file.size > file.end)
            .try_for_each(|file| file.file.set_size(file.end))
    }
}
