//! The state behind the append lock. It writes, and never syncs.

use std::path::PathBuf;
use std::sync::Arc;
use std::{io, mem};

use super::active::{ActiveSegment, PartitionFile, Unsynced};
use super::folders::Folders;
use crate::format::{FrameBuilder, Segment};
use crate::{Error, LogOptions, Result};

/// How many dropped segments are kept for reuse. Overwriting a file is faster than growing one.
const SPARE_SEGMENTS: usize = 4;

#[derive(Debug)]
enum Status {
    Open,
    Stopped(Arc<io::Error>),
    Closed,
}

#[derive(Debug)]
pub(super) struct Appender {
    pub(super) frame: FrameBuilder,
    /// The sequence number of the next record.
    pub(super) next: u64,
    /// The size of the frames replayed at opening and appended since.
    pub(super) frame_bytes: u64,
    marker: u32,
    segment_bytes: u64,
    partitions: u32,
    status: Status,
    active: Option<ActiveSegment>,
    /// Segments begun since the last sync.
    young: Vec<Segment>,
    /// Files of full segments, written since the last sync.
    unsynced: Vec<Unsynced>,
    spares: Vec<PathBuf>,
}

/// What it takes to make the records below `end` durable.
pub(super) struct Pending {
    pub(super) end: u64,
    pub(super) young: Vec<Segment>,
    pub(super) unsynced: Vec<Unsynced>,
}

impl Appender {
    pub(super) fn new(
        options: &LogOptions,
        marker: u32,
        next: u64,
        active: Option<ActiveSegment>,
    ) -> Self {
        Self {
            frame: FrameBuilder::new(options.max_batch_bytes),
            next,
            frame_bytes: 0,
            marker,
            segment_bytes: options.segment_bytes,
            partitions: options.partitions,
            status: Status::Open,
            active: active.filter(|active| active.segment.partitions == options.partitions),
            young: Vec::new(),
            unsynced: Vec::new(),
            spares: Vec::new(),
        }
    }

    pub(super) fn check_open(&self) -> Result<()> {
        match &self.status {
            Status::Open => Ok(()),
            Status::Stopped(cause) => Err(Error::Stopped { cause: Arc::clone(cause) }),
            Status::Closed => Err(Error::Closed),
        }
    }

    /// Refuses all further work, keeping the first cause.
    pub(super) fn stop(&mut self, error: io::Error) -> Error {
        let cause = match &self.status {
            Status::Stopped(first) => Arc::clone(first),
            Status::Open | Status::Closed => Arc::new(error),
        };
        self.status = Status::Stopped(Arc::clone(&cause));
        Error::Stopped { cause }
    }

    /// Writes the frame that has been built, and returns the partition that took it.
    pub(super) fn write_frame(
        &mut self,
        folders: &Folders,
        synced: u64,
        tail: &[u8],
    ) -> io::Result<u32> {
        let active = match &mut self.active {
            Some(active) if active.bytes < self.segment_bytes => active,
            _ => {
                let fresh = self.begin_segment(folders)?;
                self.active.insert(fresh)
            }
        };
        let head = self.frame.seal(self.marker, self.next, synced, tail);
        let partition = active.write(head, tail)?;
        self.frame_bytes += (head.len() + tail.len()) as u64;
        self.next += self.frame.records();
        Ok(partition)
    }

    fn begin_segment(&mut self, folders: &Folders) -> io::Result<ActiveSegment> {
        self.end_segment();
        let segment = Segment { first: self.next, partitions: self.partitions };
        let mut files = Vec::new();
        for path in folders.paths(segment) {
            let file = match self.spares.iter().position(|spare| spare.parent() == path.parent()) {
                Some(index) => {
                    folders.vfs.rename(&self.spares.swap_remove(index), &path)?;
                    folders.vfs.open_writable(&path)?
                }
                None => folders.vfs.create(&path)?,
            };
            let size = file.size()?;
            files.push(PartitionFile::new(file, 0, size));
        }
        self.young.push(segment);
        Ok(ActiveSegment::new(segment, files, 0))
    }

    /// Makes the next frame begin a new segment.
    pub(super) fn end_segment(&mut self) {
        if let Some(mut active) = self.active.take() {
            active.take_unsynced(&mut self.unsynced);
        }
    }

    /// How many segments have filled up since the last sync.
    pub(super) fn unsynced_segments(&self) -> usize {
        self.unsynced.len() / self.partitions as usize
    }

    pub(super) fn take_pending(&mut self) -> Pending {
        if let Some(active) = &mut self.active {
            active.zero_ahead(self.segment_bytes);
            active.take_unsynced(&mut self.unsynced);
        }
        Pending {
            end: self.next,
            young: mem::take(&mut self.young),
            unsynced: mem::take(&mut self.unsynced),
        }
    }

    /// Keeps a dropped segment's file for reuse, or hands it back for removal.
    pub(super) fn offer_spare(&mut self, path: PathBuf, size: u64) -> Option<PathBuf> {
        let wanted = self.check_open().is_ok()
            && self.spares.len() < SPARE_SEGMENTS * self.partitions as usize
            && size / 2 <= self.segment_bytes;
        if !wanted {
            return Some(path);
        }
        self.spares.push(path);
        None
    }

    /// Refuses further appends, and returns the spare files for removal.
    pub(super) fn close(&mut self) -> Result<Vec<PathBuf>> {
        self.check_open()?;
        self.status = Status::Closed;
        if let Some(active) = &self.active {
            active.trim().map_err(|error| self.stop(error))?;
        }
        self.end_segment();
        Ok(mem::take(&mut self.spares))
    }
}
