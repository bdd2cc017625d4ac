//! One pass over a log's frames, which ends at a torn tail and fails at damage.

use std::path::{Path, PathBuf};

use super::folders::Folders;
use crate::format::{Frame, FrameReader, Manifest, Segment};
use crate::{Error, LogOptions, Result};

#[derive(Debug)]
pub(crate) struct Scan {
    pub(crate) manifest: Manifest,
    pub(crate) folders: Folders,
    /// The segments from the one that holds `from`, oldest first.
    pub(crate) segments: Vec<Segment>,
    /// The first record wanted. The scan may start earlier, at the beginning of its segment.
    pub(crate) from: u64,
    /// The sequence number that the next frame must have.
    pub(crate) next: u64,
    /// Records below this are proven to have been durable.
    pub(crate) synced: u64,
    /// Whether the scan has ended before the remains of later frames.
    pub(crate) torn: bool,
    /// Whether a failure may be no damage, but the work of a writer that is still at it.
    pub(crate) may_race: bool,
    /// How many of `segments` have been entered.
    entered: usize,
    /// Where the frames ended in each file of the segments before the last one entered.
    passed: Vec<Vec<u64>>,
    /// The files of the last one entered.
    cursors: Vec<Cursor>,
    /// Which of them gave the last frame, and which holds the next.
    current: usize,
    turn: usize,
}

#[derive(Debug)]
struct Cursor {
    path: PathBuf,
    frames: Option<FrameReader>,
    offset: u64,
}

impl Scan {
    pub(crate) fn open(dir: &Path, options: &LogOptions) -> Result<Self> {
        let manifest = Manifest::read(&*options.vfs, dir)?;
        let folders = Folders::scan(dir, options, manifest.marker)?;
        folders.require_extra_dirs(manifest.extra_dirs, manifest.marker)?;
        let from = options.resume_from.map_or(manifest.start, |from| from.max(1));
        if from < manifest.start {
            return Err(Error::Dropped { requested: from, first: manifest.start });
        }

        let mut segments = folders.live_segments(&manifest);
        segments.drain(..Segment::count_before(&segments, from));
        let next = segments.first().map_or(from, |segment| segment.first.min(from));
        let synced = manifest.synced;
        Ok(Self {
            manifest,
            folders,
            segments,
            from,
            next,
            synced,
            torn: false,
            may_race: true,
            entered: 0,
            passed: Vec::new(),
            cursors: Vec::new(),
            current: 0,
            turn: 0,
        })
    }

    /// The next frame, or `None` at the end of the log.
    pub(crate) fn next_frame(&mut self) -> Result<Option<Frame>> {
        if let Some(&segment) =
            self.segments.get(self.entered).filter(|segment| segment.first <= self.next)
        {
            self.enter(segment)?;
        }
        if let Some(Cursor { frames: Some(frames), offset, .. }) = self.cursors.get_mut(self.turn)
            && let Some(frame) = frames.frame_at(*offset)?
            // A recycled file goes on with the intact frames of its earlier life.
            && frame.header.sequence == self.next
        {
            *offset = frame.payload().end;
            self.next = frame.sequences().end;
            self.synced = self.synced.max(frame.header.synced);
            self.current = self.turn;
            self.turn = if self.turn + 1 == self.cursors.len() { 0 } else { self.turn + 1 };
            return Ok(Some(frame));
        }
        let later = self.search_on()?;
        if self.next < self.synced.max(later.synced) {
            return Err(match self.cursors.get(self.turn) {
                Some(cursor) if cursor.frames.is_some() => {
                    Error::corrupt(&cursor.path, cursor.offset)
                }
                Some(cursor) => Error::Missing { file: cursor.path.clone() },
                None => Error::Missing {
                    file: self.folders.path(Segment { first: self.next, partitions: 1 }, 0),
                },
            });
        }
        self.torn = later.sequence >= self.next;
        Ok(None)
    }

    /// The file that gave the last frame, which it still has in its buffer.
    #[inline]
    pub(crate) fn current(&self) -> (&Path, &FrameReader) {
        let cursor = &self.cursors[self.current];
        (&cursor.path, cursor.frames.as_ref().expect("a file that gave a frame exists"))
    }

    /// Where the frames that were read end, in each file of a segment that was entered.
    pub(crate) fn ends_in(&self, segment: Segment) -> Vec<u64> {
        let position = self.segments.partition_point(|other| *other < segment);
        self.passed.get(position).cloned().unwrap_or_else(|| self.offsets())
    }

    fn offsets(&self) -> Vec<u64> {
        self.cursors.iter().map(|cursor| cursor.offset).collect()
    }

    fn enter(&mut self, segment: Segment) -> Result<()> {
        let cursors = self.open_cursors(segment)?;
        // No segment begins within a frame. Records appended to such a one could never be read.
        if segment.first < self.next {
            self.may_race = false;
            let stray = cursors.iter().find(|cursor| cursor.frames.is_some());
            return Err(Error::corrupt(&stray.unwrap_or(&cursors[0]).path, 0));
        }
        if self.manifest.segments.binary_search(&segment).is_ok()
            && let Some(absent) = cursors.iter().find(|cursor| cursor.frames.is_none())
        {
            return Err(Error::Missing { file: absent.path.clone() });
        }
        if self.entered > 0 {
            self.passed.push(self.offsets());
        }
        self.cursors = cursors;
        self.entered += 1;
        self.turn = 0;
        Ok(())
    }

    fn open_cursors(&self, segment: Segment) -> Result<Vec<Cursor>> {
        let open = |path: PathBuf| {
            Ok(Cursor {
                frames: self.folders.frames(&path, self.manifest.marker)?,
                path,
                offset: 0,
            })
        };
        self.folders.paths(segment).map(open).collect()
    }

    /// Searches all that lies past the scan for frame headers.
    fn search_on(&mut self) -> Result<Highest> {
        let mut highest = Highest::default();
        highest.search(&mut self.cursors)?;
        for &segment in &self.segments[self.entered..] {
            highest.search(&mut self.open_cursors(segment)?)?;
        }
        Ok(highest)
    }
}

/// The highest values of two header fields.
#[derive(Default)]
struct Highest {
    sequence: u64,
    synced: u64,
}

impl Highest {
    fn search(&mut self, cursors: &mut [Cursor]) -> Result<()> {
        for cursor in cursors {
            let Some(frames) = &mut cursor.frames else { continue };
            let mut from = cursor.offset;
            while let Some((offset, header)) = frames.find_header(from)? {
                self.sequence = self.sequence.max(header.sequence);
                self.synced = self.synced.max(header.synced);
                from = offset + 1;
            }
        }
        Ok(())
    }
}
