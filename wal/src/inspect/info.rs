//! What a folder says about itself.

use std::path::{Path, PathBuf};

use crate::error::if_found;
use crate::format::{Kind, Manifest, SnapshotReader, VERSION};
use crate::log::Folders;
use crate::{Encoding, LogOptions, Result};

/// What [`info`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The version of the files' format.
    pub format_version: u32,
    /// Whether the folder holds a repository, rather than a plain log.
    pub is_repository: bool,
    /// The sequence number of the first record that has not been dropped.
    pub first_sequence: u64,
    /// Records below this are on record as durable. After a clean close, that is all of them.
    pub synced_below: u64,
    /// The segment files, oldest first.
    pub files: Vec<FileInfo>,
    /// A repository's snapshot.
    pub snapshot: Option<SnapshotInfo>,
}

/// One partition of one segment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileInfo {
    /// Where it is, or belongs.
    pub path: PathBuf,
    /// The sequence number of the segment's first record.
    pub first_sequence: u64,
    /// Its size, or `None` if it is missing.
    pub bytes: Option<u64>,
}

/// A repository's snapshot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SnapshotInfo {
    /// The number of records and swap locations.
    pub entries: u64,
    /// It covers the log records below this.
    pub resume_from: u64,
    /// How the records are written.
    pub encoding: Encoding,
    /// Its size.
    pub bytes: u64,
}

/// Describes a folder from its manifest, its file names and its snapshot's summary.
///
/// # Errors
/// [`Missing`](crate::Error::Missing) if it holds no log, and [`Corrupt`](crate::Error::Corrupt) or
/// [`UnsupportedVersion`](crate::Error::UnsupportedVersion) if those cannot be read.
pub fn info(dir: impl AsRef<Path>, options: &LogOptions) -> Result<Info> {
    let (dir, vfs) = (dir.as_ref(), &*options.vfs);
    let manifest = Manifest::read(vfs, dir)?;
    let folders = Folders::scan(dir, options, manifest.marker)?;
    let mut files = Vec::new();
    for segment in folders.live_segments(&manifest) {
        for path in folders.paths(segment) {
            let bytes = if_found(vfs.metadata(&path))?.map(|found| found.size);
            files.push(FileInfo { path, first_sequence: segment.first, bytes });
        }
    }
    let is_repository = manifest.kind == Kind::Repository;
    let snapshot =
        if is_repository { SnapshotReader::open(vfs, dir, manifest.marker)? } else { None };
    let snapshot = snapshot.map(|snapshot| SnapshotInfo {
        bytes: snapshot.size(),
        entries: snapshot.summary.entries,
        resume_from: snapshot.summary.resume_from,
        encoding: snapshot.summary.encoding,
    });
    let (first_sequence, synced_below) = (manifest.start, manifest.synced);
    Ok(Info {
        format_version: VERSION,
        is_repository,
        first_sequence,
        synced_below,
        files,
        snapshot,
    })
}
