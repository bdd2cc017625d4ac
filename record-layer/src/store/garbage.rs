//! Clears the spaces of removed indexes and subscriptions.
//!
//! The header lists them until they are empty, so a crash only puts the work off to the next open.

use stratal_transactions::{Isolation, Table};

use super::header::Header;
use super::layout::Prefix;
use crate::key_set::{after, successor};
use crate::{RecordContext, RecordStore, Result};

const KEYS_PER_TRANSACTION: usize = 50_000;

impl RecordStore {
    pub(crate) fn collect_garbage(&self) -> Result<()> {
        let garbage = self.read(|tx| Ok(tx.state()?.header.garbage.clone()))?;
        let tables = &self.shared.tables;
        for &space in &garbage {
            // Scanning a table makes the backend sort its recent writes, so none is scanned in vain.
            let holders = match Header::is_build_space(space) {
                true => &[&tables.meta][..],
                false => &[&tables.indexes, &tables.totals, &tables.feed],
            };
            for table in holders {
                self.clear(table, &self.shared.prefix.child(space))?;
            }
        }
        self.run(|tx| {
            tx.update_header(|header| header.garbage.retain(|space| !garbage.contains(space)))
        })
    }

    fn clear(&self, table: &Table, space: &Prefix) -> Result<()> {
        let end = after(space);
        let mut start = Some(space.to_vec());
        while let Some(from) = start {
            start = self.database().run(|transaction| {
                let mut keys =
                    transaction.reader(Isolation::Snapshot).scan(table, &from..&end, false)?;
                for _ in 0..KEYS_PER_TRANSACTION {
                    if !keys.advance()? {
                        return Ok(None);
                    }
                    transaction.delete(table, keys.entry().0)?;
                }
                Ok(Some(successor(keys.entry().0)))
            })?;
        }
        Ok(())
    }
}
