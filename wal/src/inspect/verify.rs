//! Checking all that opening would read.

use std::ops::Range;
use std::path::Path;

use crate::format::{Kind, Manifest, SNAPSHOT_FILE_NAME, SnapshotReader};
use crate::{Error, LogOptions, Reader, Result};

/// What [`verify`] finds in a sound folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verified {
    /// The sequence numbers of the log records that opening would replay.
    pub records: Range<u64>,
    /// The number of records and swap locations in a repository's snapshot.
    pub snapshot_entries: Option<u64>,
    /// The size of all that was checked.
    pub bytes: u64,
    /// Whether the remains of further batches follow, which no sync is known to have covered. A crash
    /// leaves them, and opening discards them.
    pub torn_tail: bool,
}

/// Checks the checksums and the order of all that opening would read.
///
/// # Errors
/// The first damage that opening would report: [`Error::Corrupt`] or [`Error::Missing`]. With a writer
/// at work, [`Error::Dropped`] means that it overtook the check.
pub fn verify(dir: impl AsRef<Path>, options: &LogOptions) -> Result<Verified> {
    let dir = dir.as_ref();
    let manifest = Manifest::read(&*options.vfs, dir)?;
    let is_repository = manifest.kind == Kind::Repository;
    let mut snapshot = if is_repository {
        SnapshotReader::open(&*options.vfs, dir, manifest.marker)?
    } else {
        None
    };
    if let Some(snapshot) = &mut snapshot {
        snapshot.for_each(|_| Ok(()))?;
    }

    let resume_from = snapshot.as_ref().map(|snapshot| snapshot.summary.resume_from);
    let mut reader = Reader::open(dir, LogOptions { resume_from, ..options.clone() })?;
    let first = reader.next_sequence();
    while reader.next_payload()?.is_some() {}
    if is_repository && snapshot.is_none() && reader.next_sequence() > 1 {
        return Err(Error::Missing { file: dir.join(SNAPSHOT_FILE_NAME) });
    }
    Ok(Verified {
        records: first..reader.next_sequence(),
        snapshot_entries: snapshot.as_ref().map(|snapshot| snapshot.summary.entries),
        bytes: reader.frame_bytes + snapshot.map_or(0, |snapshot| snapshot.size()),
        torn_tail: reader.scan.torn,
    })
}
