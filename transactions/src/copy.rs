//! Moves a database to another backend.

use crate::kvs::TableRef;
use crate::protocol::{COPY_MARKER_TABLE, system_table};
use crate::table::list_tables;
use crate::{Cursor, Database, Error, Result, Table, Transaction};

const BYTES_PER_TRANSACTION: usize = 4 << 20;

/// How far [`Database::copy_to`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CopyProgress {
    /// The keys written so far.
    pub keys_copied: u64,
    /// The keys read back and compared so far. That starts once all are written.
    pub keys_verified: u64,
}

impl Database {
    /// Copies one snapshot of every table into `target`, which may be on any backend, and reads it
    /// back to compare. Others may write to this database meanwhile.
    ///
    /// Until that has succeeded, opening the target fails with [`Error::UnfinishedCopy`]. Its
    /// timestamps go on above the snapshot's, so keys that were made of timestamps stay unique.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the target has any table, or this database one that is not
    /// transactional; and any failure of either side.
    pub fn copy_to(
        &self,
        target: &Database,
        mut on_progress: impl FnMut(CopyProgress),
    ) -> Result<CopyProgress> {
        if target.is_read_only() {
            return Err(Error::ReadOnly);
        }
        if target.backend().tables()?.keys().any(|table| !table.is_system()) {
            return Err(Error::InvalidArgument("the target of a copy must be empty".into()));
        }
        let (ours, all) = (list_tables(&**self.backend())?, self.backend().tables()?);
        let is_foreign =
            |name: &&TableRef| !name.is_system() && ours.iter().all(|t| t.name != **name);
        if let Some(name) = all.keys().find(is_foreign) {
            let problem = format!("the table {name} is not transactional, so it cannot be copied");
            return Err(Error::InvalidArgument(problem));
        }
        let marker = system_table(COPY_MARKER_TABLE);
        target.backend().create_tables(&[(&marker, b"")])?;
        let snapshot = self.begin_read()?;
        target.core.protocol.advance_clock(snapshot.start_timestamp())?;

        let (mut progress, mut pairs) = (CopyProgress::default(), Vec::new());
        for listed in list_tables(&**self.backend())? {
            let open = |db: &Database| db.open_table(listed.name(), listed.has_merges);
            let (from, to) = (open(self)?, open(target)?);
            let mut entries = snapshot.scan(&from, ..)?;
            while let Some(keys) = copy_some(&mut entries, target, &to)? {
                progress.keys_copied += keys;
                on_progress(progress);
            }
            pairs.push((from, to));
        }
        let copy = target.begin_read()?;
        for (from, to) in &pairs {
            compare((&snapshot, from), (&copy, to), || {
                progress.keys_verified += 1;
                if progress.keys_verified % 4096 == 0 {
                    on_progress(progress);
                }
            })?;
        }
        target.backend().drop_tables(&[&marker])?;
        Ok(progress)
    }
}

/// Copies what one transaction holds, and counts it.
fn copy_some(entries: &mut Cursor<'_>, target: &Database, to: &Table) -> Result<Option<u64>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while bytes < BYTES_PER_TRANSACTION
        && let Some((key, value)) = entries.next().transpose()?
    {
        bytes += key.len() + value.len() + crate::write_set::OVERHEAD_BYTES;
        batch.push((key, value));
    }
    target.run(|tx| batch.iter().try_for_each(|(key, value)| tx.put(to, key, value)))?;
    Ok((!batch.is_empty()).then_some(batch.len() as u64))
}

fn compare(
    (source, from): (&Transaction, &Table),
    (copy, to): (&Transaction, &Table),
    mut on_match: impl FnMut(),
) -> Result<()> {
    let (mut expected, mut found) = (source.scan(from, ..)?, copy.scan(to, ..)?);
    loop {
        match (expected.advance()?, found.advance()?) {
            (false, false) => return Ok(()),
            (true, true) if expected.entry() == found.entry() => on_match(),
            _ => {
                let problem = format!("the copy of the table {} differs from it", from.name());
                return Err(crate::kvs::Error::backend(problem).into());
            }
        }
    }
}
