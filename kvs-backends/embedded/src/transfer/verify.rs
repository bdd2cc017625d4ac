//! Checking every file of a store.

use stratal_kvs_api::Result;

use crate::EmbeddedStore;

/// What [`EmbeddedStore::verify`] went through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// The number of table files.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// The versions in them, some of which may be deleted and not yet merged away.
    pub versions: u64,
    /// The batches in the log.
    pub logged_batches: u64,
}

impl EmbeddedStore {
    /// Reads the manifest, the log and every table file afresh, past the cache. It checks their
    /// checksums, the order of the keys, and that indexes, filters and manifest agree with the
    /// entries. Writers go on. `on_progress` gets the bytes checked and the bytes to check.
    ///
    /// # Errors
    /// `Corrupt` for the first damaged or missing file, and any failure to read.
    pub fn verify(&self, mut on_progress: impl FnMut(u64, u64)) -> Result<Verified> {
        let engine = self.engine();
        let catalog = engine.view.load().check_open()?.catalog.clone();
        let mut verified = Verified { logged_batches: engine.reread()?, ..Verified::default() };
        let total = catalog.files().map(|file| file.size_bytes).sum();
        for run in catalog.tables_in_order().into_iter().flat_map(|(_, table)| &table.runs) {
            for file in run.all_files() {
                file.verify(|offset| on_progress(verified.bytes + offset, total))?;
                verified.files += 1;
                verified.bytes += file.size_bytes;
            }
            verified.versions += run.total(|file| file.versions);
        }
        Ok(verified)
    }
}
