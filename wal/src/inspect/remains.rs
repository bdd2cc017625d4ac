//! Finding what is left in a damaged folder.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::error::if_found;
use crate::format::{
    Frame, FrameReader, Header, Kind, Manifest, SNAPSHOT_FILE_NAME, Segment, Summary, counterpart,
};
use crate::log::Folders;
use crate::{LogOptions, Result};

/// The intact frames of some files, in the order of their sequence numbers.
#[derive(Default)]
pub(super) struct Remains {
    files: Vec<FrameReader>,
    /// Each with the index of its file.
    pub(super) frames: Vec<(usize, Frame)>,
}

impl Remains {
    pub(super) fn of_segment(folders: &Folders, segment: Segment, marker: u32) -> io::Result<Self> {
        let mut remains = Self::default();
        for path in folders.paths(segment) {
            remains.add(folders.frames(&path, marker)?)?;
        }
        // The others are from the earlier life of a recycled file.
        remains.frames.retain(|(_, frame)| frame.header.sequence >= segment.first);
        Ok(remains)
    }

    /// The frames that hold entries, and the summary if either copy is intact.
    pub(super) fn of_snapshot(
        folders: &Folders,
        marker: u32,
    ) -> io::Result<(Self, Option<Summary>)> {
        let (mut remains, mut summary) = (Self::default(), None);
        remains
            .add(folders.frames(&folders.home().join(SNAPSHOT_FILE_NAME), counterpart(marker))?)?;
        for found in std::mem::take(&mut remains.frames) {
            match Summary::decode(remains.payload(found)?) {
                None => remains.frames.push(found),
                intact => summary = intact,
            }
        }
        Ok((remains, summary))
    }

    fn add(&mut self, file: Option<FrameReader>) -> io::Result<()> {
        let Some(mut file) = file else { return Ok(()) };
        self.frames.extend(file.find_frames()?.into_iter().map(|frame| (self.files.len(), frame)));
        self.frames.sort_by_key(|(_, frame)| frame.header.sequence);
        self.frames.dedup_by_key(|(_, frame)| frame.header.sequence);
        self.files.push(file);
        Ok(())
    }

    pub(super) fn payload(&mut self, (file, frame): (usize, Frame)) -> io::Result<&[u8]> {
        let file = &mut self.files[file];
        match file.frame_at(frame.offset)? {
            Some(again) if again.sequences() == frame.sequences() => {
                Ok(file.buffered(again.payload()))
            }
            _ => Err(io::Error::new(
                ErrorKind::InvalidData,
                "the folder changed while it was being salvaged",
            )),
        }
    }
}

/// Stands in for a lost manifest, from the first frame header in any of the folder's files.
pub(super) fn guess_manifest(dir: &Path, options: &LogOptions) -> Result<Option<Manifest>> {
    let vfs = &*options.vfs;
    let names = if_found(vfs.list(dir))?.unwrap_or_default();
    let first_segment = names.iter().find_map(|name| Segment::parse_file_name(name));
    let start = first_segment.map_or(1, |(segment, _)| segment.first);
    for name in names
        .iter()
        .filter(|&name| name == SNAPSHOT_FILE_NAME || Segment::parse_file_name(name).is_some())
    {
        if let Some(header) =
            vfs.read(&dir.join(name))?.windows(Header::BYTES).find_map(Header::decode)
        {
            let is_snapshot = header.synced == 0;
            let marker = if is_snapshot { counterpart(header.marker) } else { header.marker };
            let kind = if marker & 1 == Kind::Log as u32 { Kind::Log } else { Kind::Repository };
            return Ok(Some(Manifest { marker, start, synced: start, ..Manifest::new(kind) }));
        }
    }
    Ok(None)
}
