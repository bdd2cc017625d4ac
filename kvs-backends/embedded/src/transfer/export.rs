//! A table as an RFile that any reader understands.

use std::path::Path;

use stratal_kvs_api::{Cursor, LATEST, NameRange, Result, Scan, TableRef, Timestamp, Versions};
use stratal_rfile::{KeyRef, Writer, WriterOptions};

use crate::error::from_file;
use crate::read::ScanCursor;
use crate::{EmbeddedStore, Families};

/// What [`EmbeddedStore::export`] writes.
#[derive(Clone, Debug)]
pub struct ExportOptions {
    /// Only versions below this are exported. By default all are.
    pub bound: Timestamp,
    /// Every version of each cell, which is the default, or only the newest.
    pub versions: Versions,
    /// How columns become families and qualifiers.
    pub families: Families,
    /// The file's codec, block sizes and file system. Accumulo's own settings by default.
    pub file: WriterOptions,
}

impl Default for ExportOptions {
    fn default() -> Self {
        let (families, file) = Default::default();
        Self { bound: LATEST, versions: Versions::All, families, file }
    }
}

impl EmbeddedStore {
    /// Writes a table, as it is at one moment, to a new RFile with no delete markers, and returns
    /// the number of versions. The file appears whole and durable or not at all. Writers go on.
    ///
    /// # Errors
    /// `InvalidArgument` if `path` exists or does not end in `.rf`, or a column cannot be mapped.
    /// `TableNotFound`, and any failure to read or write.
    pub fn export(
        &self,
        table: &TableRef,
        path: impl AsRef<Path>,
        options: &ExportOptions,
    ) -> Result<u64> {
        let scan = Scan::new(NameRange::ALL, options.bound).versions(options.versions);
        let mut cursor = ScanCursor::new(self.engine().snapshot()?.layers(table)?, &scan)?;
        let mut writer = Writer::create(path, options.file.clone()).map_err(from_file)?;
        while let Some(entry) = cursor.next()? {
            let (family, qualifier) = options.families.split(entry.column)?;
            let key = KeyRef::new(entry.row, family, qualifier).with_timestamp(entry.timestamp);
            writer.append(key, entry.value).map_err(from_file)?;
        }
        Ok(writer.finish().map_err(from_file)?.entries)
    }
}
