//! Copying what is intact out of a damaged folder.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::remains::{Remains, guess_manifest};
use crate::error::if_found;
use crate::format::{Kind, Manifest, Segment, SnapshotWriter, Summary, Tag, records};
use crate::log::{Folders, claim};
use crate::{Error, Log, LogOptions, Result};

/// What [`salvage`] does with intact batches that follow a lost one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AfterLoss {
    /// Leaves them out, so that the copy's log is a prefix of the original's.
    #[default]
    Stop,
    /// Copies them, renumbered to close the gap. A repository's batches with relative edits are still
    /// left out, since what they edit may be lost.
    Continue,
}

/// What [`salvage`] saved, and what it could not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Salvaged {
    /// The sequence numbers that the log records have in the copy.
    pub copied: Range<u64>,
    /// The original sequence numbers of the log records that are damaged or missing.
    pub lost: Vec<Range<u64>>,
    /// The number of intact log records that were left out because of an earlier loss.
    pub left_out: u64,
    /// The log files that are gone, or in an extra folder that was not given. They may have held
    /// records beyond those in `lost`.
    pub missing_files: Vec<PathBuf>,
    /// Whether the manifest was unreadable. Records lost from either end of the log then go unnoticed.
    pub manifest_lost: bool,
    /// What became of a repository's snapshot.
    pub snapshot: Option<SnapshotLoss>,
}

/// How many of a snapshot's records and swap locations were saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SnapshotLoss {
    /// How many are in the copy.
    pub copied: u64,
    /// How many are lost, or `None` if the snapshot's summary is gone too. The copy then takes the
    /// next codec that opens it for its own.
    pub lost: Option<u64>,
}

impl Salvaged {
    /// Whether the copy is known to lack nothing. As in opening, the last records of a log that was
    /// not closed can go without a trace.
    pub fn is_complete(&self) -> bool {
        self.lost.is_empty()
            && self.missing_files.is_empty()
            && !self.manifest_lost
            && self.snapshot.is_none_or(|snapshot| snapshot.lost == Some(0))
    }
}

/// Copies what is intact in `dir` to the new or empty folder `copy`, which then opens.
///
/// # Errors
/// [`Error::InvalidArgument`] if `copy` holds anything, [`Error::Missing`] or [`Error::Corrupt`] if
/// nothing in `dir` can be read, or the disk's. What is then in `copy` is incomplete.
pub fn salvage(
    dir: impl AsRef<Path>,
    copy: impl AsRef<Path>,
    after_loss: AfterLoss,
    options: &LogOptions,
) -> Result<Salvaged> {
    let (dir, copy, vfs) = (dir.as_ref(), copy.as_ref(), &options.vfs);
    if if_found(vfs.list(copy))?.is_some_and(|names| !names.is_empty()) {
        return Err(Error::InvalidArgument(
            "the folder for the salvaged copy must be new or empty",
        ));
    }
    let mut report = Salvaged::default();
    let manifest = match Manifest::read(&**vfs, dir) {
        Err(error @ (Error::Missing { .. } | Error::Corrupt { .. })) => {
            report.manifest_lost = true;
            guess_manifest(dir, options)?.ok_or(error)?
        }
        read => read?,
    };
    let folders = Folders::scan(dir, options, manifest.marker)?;

    let lock = claim(&**vfs, copy)?;
    let mut fresh = Manifest { start: manifest.start, ..Manifest::new(manifest.kind) };
    let mut snapshot = None;
    if manifest.kind == Kind::Repository {
        let (remains, found) = Remains::of_snapshot(&folders, manifest.marker)?;
        let copied = remains.frames.iter().map(|(_, frame)| frame.records).sum();
        let lost = found.as_ref().map(|summary| summary.entries.saturating_sub(copied));
        report.snapshot = Some(SnapshotLoss { copied, lost });
        let (resume_from, encoding) =
            found.map_or((manifest.start, Default::default()), |it| (it.resume_from, it.encoding));
        fresh.start = resume_from;
        snapshot = Some((remains, Summary { resume_from, entries: copied, encoding }));
    }
    let needed = &manifest.segments[Segment::count_before(&manifest.segments, fresh.start)..];
    report.missing_files = needed.iter().flat_map(|&segment| folders.missing(segment)).collect();
    fresh.synced = fresh.start;
    fresh.write(vfs, copy)?;
    if let Some((remains, summary)) = snapshot {
        copy_snapshot(remains, SnapshotWriter::create(vfs, copy, fresh.marker, &summary)?)?;
    }

    let options =
        LogOptions { vfs: vfs.clone(), max_batch_bytes: u32::MAX, ..LogOptions::default() };
    let log = Log::open_locked(copy, lock, options, manifest.kind, |reader| {
        reader.next_record().map(drop)
    })?;
    copy_log(&folders, &manifest, &log, after_loss, &mut report)?;
    report.copied = fresh.start..log.next_sequence();
    log.close()?;
    Ok(report)
}

fn copy_snapshot(mut remains: Remains, mut snapshot: SnapshotWriter) -> Result<()> {
    for found in remains.frames.clone() {
        for entry in records(remains.payload(found)?) {
            snapshot.push_with(|out| {
                out.extend_from_slice(entry);
                Ok(())
            })?;
        }
    }
    snapshot.commit().map(drop)
}

fn copy_log(
    folders: &Folders,
    manifest: &Manifest,
    log: &Log,
    after_loss: AfterLoss,
    report: &mut Salvaged,
) -> Result<()> {
    let is_edit = |entry: &[u8]| {
        manifest.kind == Kind::Repository && matches!(Tag::split(entry), Some((Tag::Edit, _)))
    };
    let snapshot_is_whole = report.snapshot.is_none_or(|snapshot| snapshot.lost == Some(0));
    let (mut next, mut synced) = (log.next_sequence(), manifest.synced);
    for segment in folders.segments() {
        let mut remains = Remains::of_segment(folders, segment, manifest.marker)?;
        for (file, frame) in remains.frames.clone() {
            let sequences = frame.sequences();
            synced = synced.max(frame.header.synced);
            if sequences.end <= next {
                continue;
            }
            if sequences.start > next {
                report.lost.push(next..sequences.start);
            }
            let payload = remains.payload((file, frame))?;
            let wanted = || records(payload).skip(next.saturating_sub(sequences.start) as usize);
            let has_gap = !report.lost.is_empty() || report.left_out > 0;
            let base_is_unsure = has_gap || !snapshot_is_whole;
            if has_gap && after_loss == AfterLoss::Stop || base_is_unsure && wanted().any(is_edit) {
                report.left_out += wanted().count() as u64;
            } else {
                log.append_batch(wanted())?;
            }
            next = sequences.end;
        }
    }
    if next < synced {
        report.lost.push(next..synced);
    }
    Ok(())
}
