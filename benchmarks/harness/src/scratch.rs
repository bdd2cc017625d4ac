use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

/// A new empty folder, removed when dropped.
///
/// It lies under `$STRATAL_SCRATCH`, or else under `benchmarks/target`: the system's temporary
/// folder may be in memory, where a sync costs nothing.
pub fn scratch() -> Result<TempDir> {
    let parent = std::env::var_os("STRATAL_SCRATCH").map_or_else(
        || Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("target").join("scratch"),
        PathBuf::from,
    );
    fs::create_dir_all(&parent)?;
    Ok(TempDir::with_prefix_in("run-", parent)?)
}

/// The total length of the files under `folder`.
pub fn folder_bytes(folder: impl AsRef<Path>) -> Result<u64> {
    let mut total = 0;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let metadata = entry.metadata()?;
        total += if metadata.is_dir() { folder_bytes(entry.path())? } else { metadata.len() };
    }
    Ok(total)
}
