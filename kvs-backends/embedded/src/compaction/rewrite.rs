//! The one job behind flushes and merges.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use stratal_kvs_api::{Entry, Error, LATEST, NameRange, Result};

use super::Retention;
use crate::name::{compare, names_of, upper_bound};
use crate::read::{CellState, Layers, Merge, Walk};
use crate::run::{Folder, Run, RunWriter, TableFile};
use crate::tombstones::{DeletedRows, LEADING_MARKER, TRAILING_MARKER, is_marker};

const WALK: Walk =
    Walk { bound: LATEST, reverse: false, newest_suffices: false, bypasses_cache: true };

/// A file is taken as it is only if it has this share of the full size, so that files do not stay
/// tiny, and if no more than this share of it could be dropped.
const ADOPTION_DIVISOR: u64 = 16;

pub(crate) struct Rewrite<'a> {
    pub folder: &'a Arc<Folder>,
    pub inputs: Layers<'a>,
    /// The table's runs that are older than the inputs.
    pub older: &'a [Arc<Run>],
    pub retention: Retention,
    /// Whether a file that overlaps no other may join the new run as it is.
    pub adopts_files: bool,
    /// Ends the job with `Closed` when set.
    pub cancel: &'a AtomicBool,
}

impl Rewrite<'_> {
    /// The run that can take the place of the inputs, unless nothing is left of them.
    pub(crate) fn run(&self) -> Result<Option<Arc<Run>>> {
        let mut merge = Merge::new(self.inputs, NameRange::ALL, WALK)?;
        let deleted: DeletedRows =
            merge.deleted_rows.iter().flat_map(DeletedRows::ranges).collect();
        let mut writer =
            RunWriter::new(self.folder, self.retention.horizon != Retention::KEEP_ALL.horizon);
        merge.start_at((&[], &[]))?;
        let adopted = self.files_to_adopt(&deleted);
        for file in &adopted {
            self.copy(&mut merge, &file.contents.first_row, &mut writer)?;
            writer.adopt(file)?;
            merge.skip_to((&[&file.contents.last_row[..], &[0]].concat(), &[]))?;
        }
        self.copy(&mut merge, upper_bound(&[]), &mut writer)?;

        let mut hidden_bytes = writer.sample.hidden_bytes(self.inputs.table, self.older)?;
        if !adopted.is_empty() && !self.older.is_empty() {
            // The sample has seen nothing of the adopted files.
            hidden_bytes =
                hidden_bytes.max(self.inputs.runs.iter().map(|run| run.hidden_bytes).sum());
        }
        let mut needed = Vec::new();
        for (start, end) in deleted.ranges() {
            let rows = NameRange::new(start, end);
            let files = self.older.iter().flat_map(|run| &run.files[run.files_in(rows)]);
            let bytes = files.map(|file| Ok(file.bytes_in(rows)? + 1)).sum::<Result<u64>>()?;
            needed.extend((bytes > 0).then_some((start, end)));
            hidden_bytes += bytes;
        }
        let tombstones = writer.write_tombstones(&needed.into_iter().collect())?;
        let run = Run::new(writer.finish()?, tombstones, hidden_bytes);
        Ok((run.size_bytes() > 0).then(|| Arc::new(run)))
    }

    fn files_to_adopt(&self, deleted: &DeletedRows) -> Vec<&Arc<TableFile>> {
        let runs = if self.adopts_files { self.inputs.runs } else { &[] };
        let is_adoptable = |file: &&Arc<TableFile>| {
            let (first, last) = (&file.contents.first_row, &file.contents.last_row);
            let end = [&last[..], &[0]].concat();
            let overlapping =
                runs.iter().map(|run| run.files_in(NameRange::new(first, &end)).len());
            overlapping.sum::<usize>() == 1
                && file.size_bytes >= self.folder.options.file_size_bytes / ADOPTION_DIVISOR
                && file.contents.marked_cells == 0
                && !deleted.touches(first, last)
                && (file.contents.oldest_timestamp >= self.retention.horizon
                    || file.prunable_bytes() <= file.size_bytes / ADOPTION_DIVISOR)
        };
        let mut files: Vec<_> =
            runs.iter().flat_map(|run| &run.files).filter(is_adoptable).collect();
        files.sort_unstable_by_key(|file| &file.contents.first_row);
        files
    }

    /// Writes the cells of the rows before `end`.
    fn copy(&self, merge: &mut Merge, end: &[u8], writer: &mut RunWriter<'_>) -> Result<()> {
        let mut cell = CellState::default();
        while let Some((entry, _)) = merge.current()
            && compare(entry.row, end).is_lt()
        {
            if self.cancel.load(Relaxed) {
                return Err(Error::Closed);
            }
            cell.start(names_of(&entry));
            self.copy_cell(merge, &mut cell, writer)?;
        }
        Ok(())
    }

    #[inline]
    fn copy_cell(
        &self,
        merge: &mut Merge,
        cell: &mut CellState,
        writer: &mut RunWriter<'_>,
    ) -> Result<()> {
        while let Some((entry, layer)) = merge.current()
            && is_marker(entry.timestamp)
            && cell.name.is(names_of(&entry))
        {
            cell.admits(&entry, layer);
            merge.step()?;
        }
        let is_oldest = self.older.is_empty();
        let marker = if is_oldest { None } else { cell.joint_marker() };
        let write_marker = |writer: &mut RunWriter<'_>, cell: &CellState, timestamp| {
            let (Some(value), (row, column)) = (&marker, cell.name.get()) else { return Ok(()) };
            writer.append(Entry { row, column, timestamp, value }, timestamp == LEADING_MARKER)
        };
        write_marker(writer, cell, LEADING_MARKER)?;
        let (mut is_first, mut wants_more) = (marker.is_none(), true);
        while let Some((entry, layer)) = merge.current()
            && cell.name.is(names_of(&entry))
        {
            if wants_more && cell.admits(&entry, layer) {
                wants_more = entry.timestamp >= self.retention.horizon;
                if wants_more || !(is_oldest && self.retention.is_spent_deletion(&entry)) {
                    writer.append(entry, std::mem::take(&mut is_first))?;
                }
            }
            merge.step()?;
        }
        write_marker(writer, cell, TRAILING_MARKER)
    }
}
