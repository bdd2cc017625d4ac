//! Deciding which entries of one cell, as a merge gives them, are live versions.

use stratal_kvs_api::{Entry, Timestamp};

use crate::name::{CellName, Names};
use crate::tombstones::{DeletedVersions, is_marker};

#[derive(Debug, Default)]
pub(crate) struct CellState {
    pub name: CellName,
    /// What each layer with a marker deletes, newest layer first.
    markers: Vec<(usize, DeletedVersions)>,
    last_timestamp: Option<Timestamp>,
}

impl CellState {
    #[inline]
    pub(crate) fn start(&mut self, names: Names<'_>) {
        self.name.set(names);
        self.markers.clear();
        self.last_timestamp = None;
    }

    /// Takes note of the cell's next entry, and tells whether it is a live version.
    #[inline]
    pub(crate) fn admits(&mut self, entry: &Entry<'_>, layer: usize) -> bool {
        let timestamp = entry.timestamp;
        if is_marker(timestamp) {
            self.note_marker(entry.value, layer);
            return false;
        }
        let mut newer = self.markers.iter().take_while(|(age, _)| *age < layer);
        self.last_timestamp.replace(timestamp) != Some(timestamp)
            && newer.all(|(_, deleted)| deleted.covering(timestamp).is_none())
    }

    /// One marker's value that stands for all those seen, unless there were none.
    #[inline]
    pub(crate) fn joint_marker(&self) -> Option<Vec<u8>> {
        self.markers.first()?;
        let (mut all, mut value) = (DeletedVersions::default(), Vec::new());
        self.markers.iter().for_each(|(_, deleted)| all.insert_all(deleted));
        all.encode(&mut value);
        Some(value)
    }

    fn note_marker(&mut self, value: &[u8], layer: usize) {
        // The second copy of each marker comes after all the first ones.
        if self.markers.last().is_none_or(|(age, _)| *age < layer) {
            let mut deleted = DeletedVersions::default();
            deleted.insert_encoded(value);
            self.markers.push((layer, deleted));
        }
    }
}
