//! Where a log's files are.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stratal_vfs::{DirLock, Vfs};

use crate::error::if_found;
use crate::format::{FrameReader, Manifest, Segment};
use crate::{Error, LogOptions, Result};

#[derive(Clone, Debug)]
pub(crate) struct Folders {
    pub(crate) vfs: Arc<dyn Vfs>,
    /// The log's own folder, then its folder within each extra one.
    dirs: Vec<PathBuf>,
    /// How many of the extra ones existed.
    extra_found: u32,
    /// Which of `dirs` held each partition of each segment.
    found: BTreeMap<(Segment, u32), usize>,
}

impl Folders {
    /// Lists the segment files of the log with this marker.
    pub(crate) fn scan(dir: &Path, options: &LogOptions, marker: u32) -> io::Result<Self> {
        let extra =
            options.extra_dirs.iter().map(|extra| extra.join(Self::name_in_extra_dir(marker)));
        let dirs: Vec<_> = [dir.to_owned()].into_iter().chain(extra).collect();
        let (mut found, mut extra_found) = (BTreeMap::new(), 0);
        for (index, dir) in dirs.iter().enumerate() {
            let Some(names) = if_found(options.vfs.list(dir))? else { continue };
            extra_found += u32::from(index > 0);
            found.extend(
                names.iter().filter_map(|name| Some((Segment::parse_file_name(name)?, index))),
            );
        }
        Ok(Self { vfs: Arc::clone(&options.vfs), dirs, extra_found, found })
    }

    /// Named for the log, so that logs can share an extra folder.
    fn name_in_extra_dir(marker: u32) -> String {
        format!("stratal-wal-{marker:08x}")
    }

    /// Without this check, unsynced records in a forgotten folder would pass for a torn tail.
    pub(crate) fn require_extra_dirs(&self, expected: u32, marker: u32) -> Result<()> {
        if self.extra_found < expected {
            return Err(Error::MissingFolder {
                name: Self::name_in_extra_dir(marker),
                expected,
                found: self.extra_found,
            });
        }
        Ok(())
    }

    pub(crate) fn home(&self) -> &Path {
        &self.dirs[0]
    }

    pub(crate) fn extra(&self) -> &[PathBuf] {
        &self.dirs[1..]
    }

    /// The segments of which the scan found any file, oldest first.
    pub(crate) fn segments(&self) -> Vec<Segment> {
        let mut segments: Vec<_> = self.found.keys().map(|&(segment, _)| segment).collect();
        segments.dedup();
        segments
    }

    /// The segments that the manifest lists, then those begun since it was written.
    pub(crate) fn live_segments(&self, manifest: &Manifest) -> Vec<Segment> {
        let young_from = manifest.segments.last().map_or(manifest.start, |last| last.first + 1);
        let young = self.segments().into_iter().filter(|segment| segment.first >= young_from);
        manifest.segments.iter().copied().chain(young).collect()
    }

    /// Where a partition's file was found, or else where it belongs.
    pub(crate) fn path(&self, segment: Segment, partition: u32) -> PathBuf {
        let index = self
            .found
            .get(&(segment, partition))
            .copied()
            .unwrap_or(partition as usize % self.dirs.len());
        self.dirs[index].join(segment.file_name(partition))
    }

    pub(crate) fn paths(&self, segment: Segment) -> impl Iterator<Item = PathBuf> {
        (0..segment.partitions).map(move |partition| self.path(segment, partition))
    }

    /// Where the files of a segment that the scan did not find belong.
    pub(crate) fn missing(&self, segment: Segment) -> impl Iterator<Item = PathBuf> {
        (0..segment.partitions)
            .filter(move |&partition| !self.found.contains_key(&(segment, partition)))
            .map(move |partition| self.path(segment, partition))
    }

    /// Opens a segment file for reading, if it exists.
    pub(crate) fn frames(&self, path: &Path, marker: u32) -> io::Result<Option<FrameReader>> {
        if_found(self.vfs.open(path))?.map(|file| FrameReader::new(file, marker)).transpose()
    }

    pub(crate) fn remove(&self, paths: impl IntoIterator<Item = PathBuf>) -> io::Result<()> {
        paths.into_iter().try_for_each(|path| if_found(self.vfs.remove_file(&path)).map(drop))
    }

    /// Makes the names of all files durable.
    #[track_caller]
    pub(crate) fn sync(&self) -> io::Result<()> {
        for dir in &self.dirs {
            self.vfs.sync_dir(dir)?;
        }
        Ok(())
    }
}

/// Creates a folder if need be, and locks it.
pub(crate) fn claim(vfs: &dyn Vfs, dir: &Path) -> Result<DirLock> {
    vfs.create_dir_all(dir)?;
    vfs.lock_dir(dir).map_err(|error| match error.kind() {
        ErrorKind::WouldBlock => Error::Locked { dir: dir.to_owned() },
        _ => error.into(),
    })
}
