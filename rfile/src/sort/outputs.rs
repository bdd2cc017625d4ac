//! The files that a sort ends in: one for each tablet that has entries.

use std::path::{Path, PathBuf};

use super::runs::Merged;
use crate::write::ensure_creatable;
use crate::{FileSummary, Result, Writer, WriterOptions};

#[derive(Debug)]
pub(super) struct Outputs {
    path: PathBuf,
    /// Sorted and distinct.
    splits: Vec<Vec<u8>>,
    options: WriterOptions,
}

impl Outputs {
    /// Refuses now what would otherwise fail only after all the sorting.
    pub(super) fn new(
        path: &Path,
        mut splits: Vec<Vec<u8>>,
        options: WriterOptions,
    ) -> Result<Self> {
        options.validate()?;
        splits.sort_unstable();
        splits.dedup();
        let outputs = Self { path: path.into(), splits, options };
        let vfs = &*outputs.options.vfs;
        (0..=outputs.splits.len())
            .try_for_each(|tablet| ensure_creatable(vfs, &outputs.path_of(tablet)))?;
        Ok(outputs)
    }

    fn path_of(&self, tablet: usize) -> PathBuf {
        match self.path.file_stem().zip(self.path.extension()) {
            Some((stem, extension)) if !self.splits.is_empty() => {
                let mut name = stem.to_owned();
                name.push(format!("-{tablet:05}."));
                name.push(extension);
                self.path.with_file_name(name)
            }
            _ => self.path.clone(),
        }
    }

    pub(super) fn write(&self, mut entries: Merged<'_>) -> Result<Vec<FileSummary>> {
        let mut files = Vec::new();
        while let Some(row) = entries.next_row() {
            let tablet = self.splits.partition_point(|split| split.as_slice() < row);
            match self.write_tablet(&mut entries, tablet) {
                Ok(file) => files.push(file),
                Err(error) => {
                    // Part of a load must not be taken for all of it. The first error is the one to report.
                    files.iter().for_each(|file| drop(self.options.vfs.remove_file(&file.path)));
                    return Err(error);
                }
            }
        }
        Ok(files)
    }

    fn write_tablet(&self, entries: &mut Merged<'_>, tablet: usize) -> Result<FileSummary> {
        let mut writer = Writer::create(self.path_of(tablet), self.options.clone())?;
        entries.copy_to(&mut writer, self.splits.get(tablet).map(Vec::as_slice))?;
        writer.finish()
    }
}
