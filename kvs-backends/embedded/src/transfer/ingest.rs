//! Foreign RFiles as a new run.

use std::path::Path;
use std::sync::Arc;

use stratal_kvs_api::{
    Entry, Error, LATEST, MAX_NAME_BYTES, Result, SENTINEL_TIMESTAMP, TableRef, Timestamp,
};
use stratal_rfile::{KeyRef, Reader, ReaderOptions, Scan, Scanner};

use crate::error::from_file;
use crate::name::{CellName, compare_cells};
use crate::run::RunWriter;
use crate::{EmbeddedStore, Families};

/// How [`EmbeddedStore::ingest`] turns entries into cells.
#[derive(Clone, Debug, Default)]
pub struct IngestOptions {
    /// How families and qualifiers become columns.
    pub families: Families,
    /// Takes only each cell's newest version, and gives it this timestamp. Files that were written
    /// without timestamps need this, because theirs is `i64::MAX`.
    pub timestamp: Option<Timestamp>,
}

impl EmbeddedStore {
    /// Adds the entries of RFiles, Accumulo's or any other, to a table without going through the
    /// log, and returns the number of versions. They appear all at once, durably, as if put now.
    ///
    /// The files are read together, and a delete marker hides entries in all of them but none in
    /// the table. They are rewritten with checksums and filters, and stay where they are.
    ///
    /// # Errors
    /// `InvalidArgument` for a damaged file, a table that transactions manage, or an entry that has
    /// a visibility or makes no valid cell. `TableNotFound`, and any failure to read or write.
    /// Only after `Backend` may the table have changed.
    pub fn ingest(
        &self,
        table: &TableRef,
        files: &[impl AsRef<Path>],
        options: &IngestOptions,
    ) -> Result<u64> {
        let engine = self.engine();
        engine.ingest(table, |writer| {
            let vfs = Arc::clone(&engine.folder.options.vfs);
            let reading = ReaderOptions { vfs, ..ReaderOptions::default() };
            let readers = files.iter().map(|path| Reader::open(path, &reading).map_err(from_input));
            let scan = Scan::new(readers.collect::<Result<Vec<_>>>()?).all_visibilities();
            let mut scanner = scan.start().map_err(from_input)?;
            convert(&mut scanner, options, writer, || engine.writable().map(drop))
        })
    }
}

fn convert(
    scanner: &mut Scanner,
    options: &IngestOptions,
    writer: &mut RunWriter<'_>,
    may_go_on: impl Fn() -> Result<()>,
) -> Result<()> {
    let (mut column, mut last_cell, mut last_timestamp) = (Vec::new(), CellName::default(), LATEST);
    while let Some((key, value)) = scanner.next_entry().map_err(from_input)? {
        may_go_on()?;
        let refuse = |why| Error::InvalidArgument(format!("cannot ingest the entry {key}: {why}"));
        let timestamp = options.timestamp.unwrap_or(key.timestamp);
        options.families.join(&key, &mut column).map_err(refuse)?;
        let entry = Entry { row: key.row, column: &column, timestamp, value };
        check(&key, &entry).map_err(refuse)?;
        let cell_order = compare_cells((key.row, &column), last_cell.get());
        let order = cell_order.then(last_timestamp.cmp(&timestamp));
        if order.is_lt() {
            return Err(refuse("it is out of order in its file"));
        }
        if order.is_gt() {
            writer.append(entry, cell_order.is_gt())?;
            last_cell.set((key.row, &column));
            last_timestamp = timestamp;
        }
    }
    Ok(())
}

fn check(key: &KeyRef<'_>, entry: &Entry<'_>) -> Result<(), &'static str> {
    let is_name = |name: &[u8]| (1..=MAX_NAME_BYTES).contains(&name.len());
    let is_sentinel = entry.timestamp == SENTINEL_TIMESTAMP && entry.value.is_empty();
    if !key.visibility.is_empty() {
        Err("it has a visibility, which the store could not enforce")
    } else if !is_name(entry.row) || !is_name(entry.column) {
        Err("a row or column name must be 1 to 1500 bytes long")
    } else if !(0..LATEST).contains(&entry.timestamp) && !is_sentinel {
        Err("its timestamp is negative or i64::MAX; give one in `IngestOptions::timestamp`")
    } else {
        Ok(())
    }
}

/// Damage to an input is no damage to the store.
fn from_input(error: stratal_rfile::Error) -> Error {
    match error {
        stratal_rfile::Error::Io { .. } => from_file(error),
        _ => Error::InvalidArgument(error.to_string()),
    }
}
