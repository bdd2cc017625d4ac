//! A list of records that is cheap to copy.

use std::sync::Arc;
use std::{fmt, mem};

/// Trades the cost of a copy of the list against that of the first change to a shared chunk.
const CHUNK_RECORDS: usize = 512;

/// A repository's records at one moment, in no set order. Later updates neither change it nor wait
/// for it.
pub struct Records<T> {
    /// The full chunks, which copies of the list share.
    chunks: Vec<Arc<Vec<Arc<T>>>>,
    /// The records after them. Being unshared, it grows without an atomic operation.
    tail: Vec<Arc<T>>,
}

impl<T> Records<T> {
    pub(super) fn new() -> Self {
        Self { chunks: Vec::new(), tail: Vec::new() }
    }

    /// The number of records.
    pub fn len(&self) -> usize {
        self.chunks.len() * CHUNK_RECORDS + self.tail.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Lends each record.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|chunk| chunk.iter()).chain(&self.tail).map(Arc::as_ref)
    }

    pub(super) fn at(&self, position: usize) -> &Arc<T> {
        let chunk = self.chunks.get(position / CHUNK_RECORDS).map_or(&self.tail, Arc::as_ref);
        &chunk[position % CHUNK_RECORDS]
    }

    pub(super) fn replace(&mut self, position: usize, record: Arc<T>) {
        let full = self.chunks.get_mut(position / CHUNK_RECORDS);
        full.map_or(&mut self.tail, Arc::make_mut)[position % CHUNK_RECORDS] = record;
    }

    pub(super) fn push(&mut self, record: Arc<T>) {
        if self.tail.len() == CHUNK_RECORDS {
            let full = mem::replace(&mut self.tail, Vec::with_capacity(CHUNK_RECORDS));
            self.chunks.push(Arc::new(full));
        }
        self.tail.push(record);
    }

    pub(super) fn pop(&mut self) -> Option<Arc<T>> {
        if self.tail.is_empty() {
            self.tail = Arc::unwrap_or_clone(self.chunks.pop()?);
        }
        self.tail.pop()
    }
}

impl<T> Clone for Records<T> {
    fn clone(&self) -> Self {
        Self { chunks: self.chunks.clone(), tail: self.tail.clone() }
    }
}

impl<T: Send + Sync + 'static> IntoIterator for Records<T> {
    type Item = Arc<T>;
    type IntoIter = Box<dyn Iterator<Item = Arc<T>> + Send>;

    fn into_iter(self) -> Self::IntoIter {
        Box::new(self.chunks.into_iter().flat_map(Arc::unwrap_or_clone).chain(self.tail))
    }
}

impl<T: fmt::Debug> fmt::Debug for Records<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
