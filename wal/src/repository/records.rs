//! A list of records that is cheap to copy.

use std::sync::Arc;
use std::{fmt, mem};

/// Trades the cost of a copy of the list against that of the first change to a shared chunk.
const CHUNK_RECORDS: usize = 512;

/// A repository's records at one moment, in no set order. Later updates neither change it nor wait
/// for it.
pub struct Records<T> {
    /// All but the last are full, and none is empty.
    chunks: Vec<Arc<Vec<Arc<T>>>>,
}

impl<T> Records<T> {
    pub(super) fn new() -> Self {
        Self { chunks: Vec::new() }
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.chunks.last().map_or(0, |last| (self.chunks.len() - 1) * CHUNK_RECORDS + last.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// Lends each record.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter().map(Arc::as_ref))
    }

    pub(super) fn at(&self, position: usize) -> &Arc<T> {
        &self.chunks[position / CHUNK_RECORDS][position % CHUNK_RECORDS]
    }

    pub(super) fn replace(&mut self, position: usize, record: Arc<T>) -> Arc<T> {
        mem::replace(
            &mut Arc::make_mut(&mut self.chunks[position / CHUNK_RECORDS])
                [position % CHUNK_RECORDS],
            record,
        )
    }

    pub(super) fn push(&mut self, record: Arc<T>) {
        match self.chunks.last_mut() {
            Some(last) if last.len() < CHUNK_RECORDS => Arc::make_mut(last).push(record),
            _ => {
                let mut chunk = Vec::with_capacity(CHUNK_RECORDS);
                chunk.push(record);
                self.chunks.push(Arc::new(chunk));
            }
        }
    }

    pub(super) fn pop(&mut self) -> Option<Arc<T>> {
        let record = Arc::make_mut(self.chunks.last_mut()?).pop();
        self.chunks.pop_if(|last| last.is_empty());
        record
    }
}

impl<T> Clone for Records<T> {
    fn clone(&self) -> Self {
        Self { chunks: self.chunks.clone() }
    }
}

impl<T: Send + Sync + 'static> IntoIterator for Records<T> {
    type Item = Arc<T>;
    type IntoIter = Box<dyn Iterator<Item = Arc<T>> + Send>;

    fn into_iter(self) -> Self::IntoIter {
        Box::new(self.chunks.into_iter().flat_map(Arc::unwrap_or_clone))
    }
}

impl<T: fmt::Debug> fmt::Debug for Records<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
