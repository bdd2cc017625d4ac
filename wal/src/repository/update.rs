//! Records, and the changes to them.

use std::hash::Hash;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::state::Change;
use crate::{Error, Result};

/// A value that a [`Repository`](crate::Repository) can hold.
pub trait Record: Send + Sync + 'static {
    /// What tells records apart.
    type Id: Hash + Eq;

    /// This record's id.
    fn id(&self) -> &Self::Id;
}

impl<T: Record> Record for Arc<T> {
    type Id = T::Id;

    fn id(&self) -> &T::Id {
        T::id(self)
    }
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
    #[inline]
    pub(super) fn into_shared(self) -> Update<Arc<T>> {
        match self {
            Self::Create(record) => Update::Create(record.into()),
            Self::Update(record) => Update::Update(record.into()),
            Self::Delete(id) => Update::Delete(id),
            Self::SwapOut { id, location } => Update::SwapOut { id, location },
            Self::SwapIn { record, location } => Update::SwapIn { record: record.into(), location },
            Self::SwapFileDeleted(location) => Update::SwapFileDeleted(location),
            Self::SwapFileRenamed { from, to } => Update::SwapFileRenamed { from, to },
        }
    }

    pub(super) fn id(&self) -> Option<&T::Id> {
        match self {
            Self::Create(record) | Self::Update(record) | Self::SwapIn { record, .. } => {
                Some(record.id())
            }
            Self::Delete(id) | Self::SwapOut { id, .. } => Some(id),
            Self::SwapFileDeleted(_) | Self::SwapFileRenamed { .. } => None,
        }
    }
}

pub(super) fn refuse_duplicates<T: Record>(batch: &[Change<T>]) -> Result<()> {
    if batch.len() < 2 {
        return Ok(());
    }
    let mut seen = HashMap::with_capacity(batch.len());
    for (second, change) in batch.iter().enumerate() {
        if let Some(first) = change.update.id().and_then(|id| seen.insert(id, second)) {
            return Err(Error::DuplicateId { first, second });
        }
    }
    Ok(())
}
