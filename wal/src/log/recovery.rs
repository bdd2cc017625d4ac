//! Turning what a crash left into a durable log that can be appended to.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;

use stratal_vfs::{AtomicFile, DirLock, File};

use super::active::{ActiveSegment, PartitionFile};
use super::folders::{Folders, claim};
use super::scan::Scan;
use crate::error::if_found;
use crate::format::{FrameReader, Kind, Manifest, Segment};
use crate::{Error, LogOptions, Result};

const REWRITE_CHUNK_BYTES: u64 = 1 << 20;

/// Writes a new log's manifest, unless there is a sign that the folder has had one.
pub(super) fn create_if_new(dir: &Path, options: &LogOptions, kind: Kind) -> Result<()> {
    if options.resume_from.is_some() || options.vfs.exists(&dir.join(Manifest::FILE_NAME))? {
        return Ok(());
    }
    let manifest = Manifest::new(kind);
    if Folders::scan(dir, options, manifest.marker)?.segments().is_empty() {
        manifest.write(&options.vfs, dir)?;
    }
    Ok(())
}

pub(super) struct Recovered {
    pub(super) manifest: Manifest,
    pub(super) active: Option<ActiveSegment>,
    pub(super) extra_locks: Vec<DirLock>,
}

/// Makes all that a finished scan read durable, and removes the rest for good.
///
/// This runs even if the log looks clean: the last opening may have died halfway through it.
pub(super) fn repair(scan: &Scan) -> Result<Recovered> {
    let folders = &scan.folders;
    if scan.torn {
        tracing::warn!(dir = %folders.home().display(), from = scan.next, "discarding the torn tail of the log");
    }
    let extra_locks = folders
        .extra()
        .iter()
        .map(|dir| claim(&*folders.vfs, dir))
        .collect::<Result<Vec<_>, Error>>()?;
    let end = scan.next.max(scan.from);
    let kept: Vec<_> = scan
        .segments
        .iter()
        .copied()
        .filter(|segment| scan.from < end && segment.first < end)
        .collect();

    let mut active = None;
    for &segment in &kept[Segment::count_before(&kept, scan.synced)..] {
        active = Some(repair_segment(scan, segment)?);
    }
    // Sequence numbers from `end` on will be used again, so their old files must not come back.
    let (torn, older): (Vec<_>, Vec<_>) =
        folders.segments().into_iter().partition(|segment| segment.first >= end);
    folders.remove(torn.into_iter().flat_map(|segment| folders.paths(segment)))?;
    folders.sync()?;

    let extra_dirs = extra_locks.len() as u32;
    let manifest = Manifest {
        kind: scan.manifest.kind,
        marker: scan.manifest.marker,
        start: scan.from,
        synced: end,
        extra_dirs,
        segments: kept,
    };
    if manifest != scan.manifest {
        manifest.write(&folders.vfs, folders.home())?;
    }
    let dropped = older.into_iter().filter(|segment| segment.first < manifest.first_segment());
    folders.remove(dropped.flat_map(|segment| folders.paths(segment)))?;
    AtomicFile::remove_unfinished(&*folders.vfs, folders.home())?;
    Ok(Recovered { manifest, active, extra_locks })
}

/// Cuts each of a segment's files after its last recovered frame, and makes it durable.
fn repair_segment(scan: &Scan, segment: Segment) -> io::Result<ActiveSegment> {
    let vfs = &scan.folders.vfs;
    let (mut files, mut frame_count) = (Vec::new(), 0);
    for (path, end) in scan.folders.paths(segment).zip(scan.ends_in(segment)) {
        let file = if_found(vfs.open_writable(&path))?.map_or_else(|| vfs.create(&path), Ok)?;
        let mut frames = FrameReader::new(file.clone(), scan.manifest.marker)?;
        let mut unproven = 0..0;
        // What follows the end may look like one of these frames, as a misplaced block would.
        while unproven.end < end
            && let Some(header) = frames.header_at(unproven.end)?
        {
            frame_count += 1;
            unproven.end += header.frame_bytes();
            if header.sequence < scan.synced {
                unproven.start = unproven.end;
            }
        }
        rewrite(&mut frames, &*file, unproven.clone())?;
        if frames.size() > unproven.end {
            file.set_size(unproven.end)?;
        }
        file.sync()?;
        files.push(PartitionFile::new(file, unproven.end, unproven.end));
    }
    Ok(ActiveSegment::new(segment, files, frame_count))
}

/// After a failed sync, bytes can be readable and yet never reach the disk unless written again.
fn rewrite(frames: &mut FrameReader, file: &dyn File, range: Range<u64>) -> io::Result<()> {
    for offset in range.clone().step_by(REWRITE_CHUNK_BYTES as usize) {
        let length = REWRITE_CHUNK_BYTES.min(range.end - offset) as usize;
        file.write_all_at(frames.load(offset, length)?.ok_or(ErrorKind::UnexpectedEof)?, offset)?;
    }
    Ok(())
}
