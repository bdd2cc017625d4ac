//! Sorted runs: temporary RFiles, and merging them.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use stratal_vfs::{FileCursor, Vfs};

use crate::scan::Merge;
use crate::write::Declarations;
use crate::{Codec, Error, Group, Reader, ReaderOptions, Result, Writer, WriterOptions};

/// What a merge spends on one group of one run: a block, and reading ahead.
const CURSOR_BYTES: usize = 256 << 10;
const MAX_MERGED_RUNS: usize = 64;

/// The runs so far, oldest first, each with the number of merges that its entries have been through.
#[derive(Debug)]
pub(super) struct Runs {
    runs: Vec<(Reader, usize)>,
    vfs: Arc<dyn Vfs>,
    dir: PathBuf,
    memory_bytes: usize,
}

impl Runs {
    pub(super) fn new(vfs: Arc<dyn Vfs>, dir: PathBuf, memory_bytes: usize) -> Self {
        Self { runs: Vec::new(), vfs, dir, memory_bytes }
    }

    /// Adds the run that `fill` writes. Runs of one size are merged as soon as there are enough of
    /// them, which bounds the open files and rewrites an entry only logarithmically often.
    pub(super) fn add(
        &mut self,
        groups: &Declarations,
        fill: impl FnOnce(&mut Writer<FileCursor>) -> Result<()>,
    ) -> Result<()> {
        self.runs.push((self.write_run(fill)?, 0));
        let width = self.merge_width(groups);
        while let Some(first) = self.runs.len().checked_sub(width)
            && self.runs[first].1 == self.runs[self.runs.len() - 1].1
        {
            self.merge_from(first, groups)?;
        }
        Ok(())
    }

    /// All entries of all runs.
    pub(super) fn merged<'a>(mut self, groups: &'a Declarations) -> Result<Merged<'a>> {
        let width = self.merge_width(groups);
        while self.runs.len() > width {
            self.merge_from((self.runs.len() - width).max(width - 1), groups)?;
        }
        Merged::new(&self.runs, groups)
    }

    fn merge_width(&self, groups: &Declarations) -> usize {
        (self.memory_bytes / CURSOR_BYTES / (groups.groups.len() + 1)).clamp(2, MAX_MERGED_RUNS)
    }

    fn merge_from(&mut self, first: usize, groups: &Declarations) -> Result<()> {
        let inputs = self.runs.split_off(first);
        let mut merged = Merged::new(&inputs, groups)?;
        self.runs.push((self.write_run(|run| merged.copy_to(run, None))?, inputs[0].1 + 1));
        Ok(())
    }

    fn write_run(
        &self,
        fill: impl FnOnce(&mut Writer<FileCursor>) -> Result<()>,
    ) -> Result<Reader> {
        let path = temporary_path(&self.dir);
        let file = self.vfs.create(&path).map_err(Error::io(&path))?;
        // Without a name, the file goes when its handle does, however the process ends.
        self.vfs.remove_file(&path).map_err(Error::io(&path))?;
        let options = WriterOptions {
            codec: Codec::Lz4,
            compression_threads: 1,
            block_size_bytes: 64 << 10,
            restart_interval: u32::MAX,
            ..WriterOptions::default()
        };
        let mut writer = Writer::start(FileCursor::new(file.clone()), &path, options, |_| Ok(()))?;
        fill(&mut writer)?;
        writer.finish()?;
        Reader::new(file, path, &ReaderOptions { require_checksums: true, ..Default::default() })
    }
}

fn temporary_path(dir: &Path) -> PathBuf {
    static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
    let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
    let nanos = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().subsec_nanos();
    dir.join(format!(".stratal-sort-{}-{nanos}-{number}", process::id()))
}

/// Some runs' entries, merged within each locality group.
pub(super) struct Merged<'a> {
    groups: &'a Declarations,
    /// The named groups in order, then the default one.
    merges: Vec<Merge>,
}

impl<'a> Merged<'a> {
    fn new(runs: &[(Reader, usize)], groups: &'a Declarations) -> Result<Self> {
        let names = groups.groups.iter().map(|(name, _)| Some(name.as_str())).chain([None]);
        let merges = names.map(|name| {
            let parts = runs.iter().flat_map(|(run, _)| run.groups()).filter(|g| g.name() == name);
            let mut merge = Merge::new(parts.map(Group::cursor).collect(), false);
            merge.seek(None, None).map(|()| merge)
        });
        Ok(Self { groups, merges: merges.collect::<Result<_>>()? })
    }

    /// The smallest row that has not been copied.
    pub(super) fn next_row(&self) -> Option<&[u8]> {
        self.merges.iter().filter_map(Merge::current).map(|cursor| cursor.key().row).min()
    }

    /// Copies the entries up to and including `last_row`, or all of them.
    pub(super) fn copy_to<W: Write>(
        &mut self,
        writer: &mut Writer<W>,
        last_row: Option<&[u8]>,
    ) -> Result<()> {
        write_groups(writer, self.groups, |writer, group| {
            let merge = &mut self.merges[group.unwrap_or(self.groups.groups.len())];
            while let Some(cursor) = merge.current()
                && last_row.is_none_or(|last| cursor.key().row <= last)
            {
                writer.append(cursor.key(), cursor.value())?;
                merge.step()?;
            }
            Ok(())
        })
    }
}

/// Starts each named group and then the default one, and lets `fill` append its entries.
pub(super) fn write_groups<W: Write>(
    writer: &mut Writer<W>,
    groups: &Declarations,
    mut fill: impl FnMut(&mut Writer<W>, Option<usize>) -> Result<()>,
) -> Result<()> {
    for (number, (name, families)) in groups.groups.iter().enumerate() {
        writer.start_group(name, families)?;
        fill(writer, Some(number))?;
    }
    writer.start_default_group()?;
    fill(writer, None)
}
