//! Changes to the set of tables. They go straight to the manifest.

use bytes::Bytes;
use stratal_kvs_api::{Result, TableRef, check_metadata};

use super::Engine;
use super::write::Writer;
use crate::catalog::{Catalog, Table, TableId};
use crate::error::from_log;

impl Engine {
    pub(crate) fn create_tables(&self, tables: &[(&TableRef, &[u8])], retain: bool) -> Result<()> {
        tables.iter().try_for_each(|(_, metadata)| check_metadata(metadata))?;
        let is_done = |(name, _): &(&TableRef, _)| {
            self.view.load().catalog.table(name).is_ok_and(|table| table.is_retained || !retain)
        };
        if tables.iter().all(is_done) {
            return self.view.load().check_open().map(drop);
        }
        self.change_tables(&mut self.writer.lock(), |catalog, log_start| {
            for &(name, metadata) in tables {
                let table = catalog.tables.entry(name.clone()).or_insert_with(|| Table {
                    id: TableId(self.folder.take_number()),
                    metadata: Bytes::copy_from_slice(metadata),
                    is_retained: false,
                    log_start,
                    runs: Vec::new(),
                });
                table.is_retained |= retain;
            }
            Ok(())
        })
    }

    pub(crate) fn put_metadata(&self, tables: &[(&TableRef, &[u8])]) -> Result<()> {
        tables.iter().try_for_each(|(_, metadata)| check_metadata(metadata))?;
        self.change_tables(&mut self.writer.lock(), |catalog, _| {
            tables.iter().try_for_each(|(name, metadata)| {
                catalog
                    .table_mut(name)
                    .map(|table| table.metadata = Bytes::copy_from_slice(metadata))
            })
        })
    }

    pub(crate) fn truncate_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.change_tables(&mut self.writer.lock(), |catalog, log_start| {
            for name in tables {
                let table = catalog.table_mut(name)?;
                (table.id, table.log_start) = (TableId(self.folder.take_number()), log_start);
                table.runs.clear();
            }
            Ok(())
        })
    }

    pub(crate) fn drop_tables(&self, tables: &[&TableRef]) -> Result<()> {
        self.change_tables(&mut self.writer.lock(), |catalog, _| {
            tables.iter().for_each(|name| drop(catalog.tables.remove(*name)));
            Ok(())
        })
    }

    /// Commits a change that is ordered among the batches. It gets the number of the next one.
    pub(super) fn change_tables(
        &self,
        _: &mut Writer,
        change: impl FnOnce(&mut Catalog, u64) -> Result<()>,
    ) -> Result<()> {
        let log = self.writable()?;
        // A crash must keep the earlier batches if it keeps this, and never reuse their numbers.
        log.sync().map_err(|error| self.fail(from_log(error)))?;
        self.commit(None, |catalog| {
            catalog.epoch += 1;
            change(catalog, log.next_sequence())
        })
    }
}
