//! Records, and the changes to them.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::{Error, Result};

/// A value that a [`Repository`](crate::Repository) can hold.
pub trait Record: Send + Sync + 'static {
    /// What tells records apart.
    type Id: Hash + Eq;

    /// This record's id.
    fn id(&self) -> &Self::Id;
}

/// One change in a batch.
///
/// Swapping is for records that move to files of the caller's own. The repository keeps the set of
/// those files' locations, and never opens them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Update<T: Record> {
    /// Inserts a record, replacing any with its id.
    Create(T),
    /// Replaces a record, or inserts it. The codec may log only the difference.
    Update(T),
    /// Removes a record, if there is one.
    Delete(T::Id),
    /// Removes a record and adds a location.
    SwapOut {
        /// The record's id.
        id: T::Id,
        /// Where it lives on. Many records may share a location.
        location: String,
    },
    /// Inserts a record and removes a location.
    SwapIn {
        /// The record.
        record: T,
        /// Where it was. The first record to come back removes it.
        location: String,
    },
    /// Removes a location.
    SwapFileDeleted(String),
    /// Removes one location and adds another.
    SwapFileRenamed {
        /// The location to remove.
        from: String,
        /// The location to add.
        to: String,
    },
}

impl<T: Record> Update<T> {
    fn id(&self) -> Option<&T::Id> {
        match self {
            Self::Create(record) | Self::Update(record) | Self::SwapIn { record, .. } => {
                Some(record.id())
            }
            Self::Delete(id) | Self::SwapOut { id, .. } => Some(id),
            Self::SwapFileDeleted(_) | Self::SwapFileRenamed { .. } => None,
        }
    }
}

pub(super) fn refuse_duplicates<T: Record>(batch: &[Update<T>]) -> Result<()> {
    if batch.len() < 2 {
        return Ok(());
    }
    let mut seen = HashMap::with_capacity(batch.len());
    for (second, update) in batch.iter().enumerate() {
        if let Some(first) = update.id().and_then(|id| seen.insert(id, second)) {
            return Err(Error::DuplicateId { first, second });
        }
    }
    Ok(())
}
