//! How a log is opened.

use std::path::PathBuf;
use std::sync::Arc;

use stratal_vfs::{RealFs, Vfs};

use crate::format::{MAX_PARTITIONS, MAX_SEQUENCE};
use crate::{Error, Result};

/// How to open a [`Log`](crate::Log). Any of it may change from one opening to the next.
#[derive(Clone, Debug)]
pub struct LogOptions {
    /// The file system. The real one by default.
    pub vfs: Arc<dyn Vfs>,
    /// The first record that the caller needs, when it keeps the earlier ones' effects elsewhere.
    ///
    /// Opening drops the records before it, and numbers new ones from at least here, even if a crash
    /// took the log's unsynced tail. The log must exist. By default all that was not dropped is read.
    pub resume_from: Option<u64>,
    /// The size at which a new segment begins. Space is freed a segment at a time. 16 MiB by default.
    pub segment_bytes: u64,
    /// The largest record or batch, counting four more bytes for each record. 1 GiB by default.
    pub max_batch_bytes: u32,
    /// How many files take the batches in turn, from 1 (the default) to 256.
    pub partitions: u32,
    /// Further folders for the partitions to spread over, after the log's own.
    ///
    /// A folder may be left out again once the log has been closed with all its records dropped.
    pub extra_dirs: Vec<PathBuf>,
}

impl Default for LogOptions {
    fn default() -> Self {
        Self {
            vfs: RealFs::shared(),
            resume_from: None,
            segment_bytes: 16 << 20,
            max_batch_bytes: 1 << 30,
            partitions: 1,
            extra_dirs: Vec::new(),
        }
    }
}

impl LogOptions {
    pub(crate) fn validate(&self) -> Result<()> {
        let problem = if self.segment_bytes == 0 {
            "segment_bytes must be positive"
        } else if !(1..=MAX_PARTITIONS).contains(&self.partitions) {
            "partitions must be from 1 to 256"
        } else if self.resume_from > Some(MAX_SEQUENCE) {
            "resume_from must be at most 2^62"
        } else {
            return Ok(());
        };
        Err(Error::InvalidArgument(problem))
    }
}
