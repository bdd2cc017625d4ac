//! The five steps of a commit.

use super::Coordinator;
use super::outcomes::ABORTED;
use super::rows::merge_column;
use super::versions::{LARGEST_PAGE_CELLS, Version, View};
use crate::kvs::{LATEST, WriteBatch};
use crate::read_set::{ReadSet, SortedReads};
use crate::write_set::{Write, WriteSet};
use crate::{Error, KeyRange, Result, Table, Timestamp, table};

impl Coordinator {
    /// `tables` has every table that `reads` names, by its number.
    pub(crate) fn commit(
        &self,
        start: Timestamp,
        mut reads: ReadSet,
        writes: &WriteSet,
        tables: &[Table],
    ) -> Result<Timestamp> {
        // Setting a key drops the merges that this transaction sees, so it must see them all.
        for (table, entries) in writes.tables().filter(|(table, _)| table.has_merges) {
            set_keys(entries).for_each(|key| reads.add_key(table.id, key));
        }
        self.commit_checking(start, &reads.sorted(), writes, tables)
    }

    pub(super) fn commit_checking(
        &self,
        start: Timestamp,
        reads: &SortedReads,
        writes: &WriteSet,
        tables: &[Table],
    ) -> Result<Timestamp> {
        let batch = self.cells_of(start, writes)?;
        let _alive = self.leases.committing(start);
        let validated = self.backend.write(&batch).map_err(Error::from).and_then(|()| {
            self.check_writes(start, writes)?;
            let commit = self.draw_timestamp()?;
            let view = |table| View { before: commit, ..self.view(table, start) };
            tables.iter().try_for_each(|table| view(table).check_reads(reads, writes))?;
            Ok(commit)
        });
        let commit = validated.inspect_err(|error| {
            // This only spares readers a wait, so it is not tried on a backend that is failing.
            if error.is_retryable() {
                drop(self.decide(start, ABORTED));
            }
        })?;
        match self.decide(start, commit).map_err(Error::OutcomeUnknown)? {
            ABORTED => Err(Error::Aborted),
            _ => Ok(commit),
        }
    }

    fn cells_of(&self, start: Timestamp, writes: &WriteSet) -> Result<WriteBatch> {
        let (mut batch, own_column) = (writes.empty_batch(), merge_column(start));
        batch.set_timestamp(start)?;
        for (table, entries) in writes.tables() {
            let mut cells = batch.table(&table.name);
            for (key, write) in entries {
                let value = match write {
                    Write::Set(value) => value,
                    Write::Merge(merge) => {
                        cells.put(key, &own_column, &merge.encode())?;
                        continue;
                    }
                };
                table::write_cell(&mut cells, key, value)?;
                if table.has_merges {
                    let row = self.view(table, start).row(key)?;
                    let mut merges = row.iter().filter(|cell| cell.is_merge());
                    merges.try_for_each(|merge| cells.put(key, &merge.column, &[]))?;
                }
            }
        }
        Ok(batch)
    }

    /// Fails if another writer of one of these keys has committed since `start`. Of two that race,
    /// at least one sees the other here, as each has written before it looks.
    fn check_writes(&self, start: Timestamp, writes: &WriteSet) -> Result<()> {
        for (table, entries) in writes.tables() {
            let view = View { before: LATEST, ..self.view(table, start) };
            // One walk comes down to this transaction's version, and one goes on from there.
            let walks = |key| [table::cell(key, LATEST), table::cell(key, start)];
            let reads: Vec<_> = set_keys(entries).flat_map(walks).collect();
            for reads in reads.chunks(LARGEST_PAGE_CELLS) {
                view.refuse_later(view.cells(reads)?.iter().flatten())?;
            }
        }
        Ok(())
    }
}

impl View<'_> {
    fn check_reads(&self, reads: &SortedReads, writes: &WriteSet) -> Result<()> {
        let (table, mut ranges) =
            (self.table, reads.ranges(self.table.id).cloned().collect::<Vec<_>>());
        if table.has_merges {
            ranges.extend(reads.keys(table.id).map(|key| KeyRange::from(key..=key)));
        } else {
            let unwritten = reads.keys(table.id).filter(|key| !writes.sets(table.id, key));
            let cells: Vec<_> = unwritten.map(|key| table::cell(key, self.before)).collect();
            for cells in cells.chunks(LARGEST_PAGE_CELLS) {
                self.refuse_later(self.cells(cells)?.iter().flatten())?;
            }
        }
        for range in ranges {
            let mut pages = self.pages(range.names(), false)?;
            while let Some(page) = pages.next(self)? {
                self.refuse_later(page.iter())?;
            }
        }
        Ok(())
    }

    fn refuse_later<'v>(&self, mut versions: impl Iterator<Item = &'v Version>) -> Result<()> {
        let later = versions.find(|version| version.commit > Some(self.asker));
        later.map_or(Ok(()), |version| Err(self.table.conflict(&version.row)))
    }
}

fn set_keys<'w>(
    entries: impl Iterator<Item = (&'w [u8], Write<&'w [u8]>)>,
) -> impl Iterator<Item = &'w [u8]> {
    entries.filter(|(_, write)| matches!(write, Write::Set(_))).map(|(key, _)| key)
}
