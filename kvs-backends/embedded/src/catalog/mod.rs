//! What the store holds apart from its log: the tables and their runs.

mod manifest;

use std::sync::Arc;

use bytes::Bytes;
use hashbrown::HashMap;
use stratal_kvs_api::{Error, Result, TableRef, Timestamp};

pub(crate) use self::manifest::MANIFEST_NAME;
use crate::run::{Run, TableFile};

/// Stands for a table until it is truncated or dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TableId(pub u64);

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub id: TableId,
    pub metadata: Bytes,
    /// Whether the retention horizon applies.
    pub is_retained: bool,
    /// Earlier log records that name the table are about a former one.
    pub log_start: u64,
    /// Newest first.
    pub runs: Vec<Arc<Run>>,
}

/// The contents of the manifest. It never changes once readers can see it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Catalog {
    pub tables: HashMap<TableRef, Table>,
    /// The first log record whose writes are in no run. It is 0 until the log has been created.
    pub log_start: u64,
    pub highest_timestamp: Timestamp,
    /// Counts the changes that bypass the log, for readers in other processes to notice.
    pub epoch: u64,
}

impl Catalog {
    #[inline]
    pub(crate) fn table(&self, name: &TableRef) -> Result<&Table> {
        self.tables.get(name).ok_or_else(|| Error::TableNotFound(name.clone()))
    }

    pub(crate) fn table_mut(&mut self, name: &TableRef) -> Result<&mut Table> {
        self.tables.get_mut(name).ok_or_else(|| Error::TableNotFound(name.clone()))
    }

    /// The runs of a table, unless it has been truncated or dropped since it had this id.
    pub(crate) fn runs_mut(&mut self, name: &TableRef, id: TableId) -> Option<&mut Vec<Arc<Run>>> {
        self.tables.get_mut(name).filter(|table| table.id == id).map(|table| &mut table.runs)
    }

    /// By name, so that work on them does not depend on the hasher's seed.
    pub(crate) fn tables_in_order(&self) -> Vec<(&TableRef, &Table)> {
        let mut tables: Vec<_> = self.tables.iter().collect();
        tables.sort_unstable_by_key(|(name, _)| *name);
        tables
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Arc<TableFile>> {
        self.tables.values().flat_map(|table| &table.runs).flat_map(|run| run.all_files())
    }
}
