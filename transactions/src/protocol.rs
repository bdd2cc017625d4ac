//! The two commit protocols, and which of them a store is bound to.

use std::sync::Arc;

use crate::kvs::{KeyValueService, TableRef};
use crate::read_set::ReadSet;
use crate::write_set::WriteSet;
use crate::{DatabaseOptions, Error, Result, Table, Timestamp, exclusive, shared};

/// Its metadata names the store's protocol. The shared protocol keeps its entries in it.
const CONTROL_TABLE: &str = "_transactions";
const EXCLUSIVE: &[u8] = b"exclusive, format 1";
const SHARED: &[u8] = b"shared, format 1";
/// Exists only while a copy into the store is unfinished.
pub(crate) const COPY_MARKER_TABLE: &str = "_unfinished_copy";

#[derive(Debug)]
pub(crate) enum Protocol {
    Exclusive(Box<exclusive::Coordinator>),
    Shared(Arc<shared::Coordinator>, shared::Upkeep),
}

/// A registered snapshot, to be handed back to [`Protocol::release`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Snapshot {
    /// It sees the commits up to this one.
    pub(crate) timestamp: Timestamp,
    pub(crate) may_write: bool,
}

pub(crate) fn system_table(name: &str) -> TableRef {
    TableRef::new("", name).expect("the name is valid")
}

impl Protocol {
    /// Exclusive if the backend allows it. Neither protocol can read the other's cells.
    pub(crate) fn open(
        backend: &Arc<dyn KeyValueService>,
        options: &DatabaseOptions,
    ) -> Result<Self> {
        let (owner, control) = (backend.claim_exclusive()?, system_table(CONTROL_TABLE));
        let (capabilities, ours) =
            (backend.capabilities(), if owner.is_some() { EXCLUSIVE } else { SHARED });
        if owner.is_none() && (capabilities.read_only || !capabilities.check_and_set) {
            let lack = "the backend offers neither exclusive commits nor conditional writes";
            return Err(Error::Unsupported(lack.into()));
        }
        let mut tables = backend.tables()?;
        if tables.contains_key(COPY_MARKER_TABLE) {
            return Err(Error::UnfinishedCopy);
        }
        if !tables.contains_key(&control) && !capabilities.read_only {
            if owner.is_none() {
                backend.create_tables(&[(&system_table(shared::LEASE_TABLE), b"")])?;
            }
            backend.create_unordered_tables(&[(&control, ours)])?;
            tables = backend.tables()?;
        }
        if let Some(theirs) = tables.get(&control).filter(|&theirs| theirs != ours) {
            return Err(Error::Unsupported(format!(
                "the store's commits are \"{}\", and on this backend they would be \"{}\"",
                theirs.escape_ascii(),
                ours.escape_ascii()
            )));
        }
        if let Some(owner) = owner {
            return Ok(Self::Exclusive(
                exclusive::Coordinator::new(backend.clone(), owner, options.cache_bytes).into(),
            ));
        }
        let coordinator =
            Arc::new(shared::Coordinator::new(backend.clone(), control, options.patience));
        let sweep_interval = options.sweep_interval.filter(|_| !options.read_only);
        let upkeep = shared::Upkeep::start(&coordinator, sweep_interval)?;
        Ok(Self::Shared(coordinator, upkeep))
    }

    #[inline]
    pub(crate) fn snapshot(&self, may_write: bool) -> Result<Snapshot> {
        match self {
            Self::Exclusive(coordinator) => Ok(coordinator.snapshot(may_write)),
            Self::Shared(coordinator, _) => coordinator.snapshot(may_write),
        }
    }

    #[inline]
    pub(crate) fn release(&self, snapshot: Snapshot) {
        match self {
            Self::Exclusive(coordinator) => coordinator.release(snapshot),
            Self::Shared(coordinator, _) => coordinator.release(snapshot),
        }
    }

    pub(crate) fn commit(
        &self,
        snapshot: Snapshot,
        reads: ReadSet,
        writes: WriteSet,
        tables: impl FnOnce() -> Vec<Table>,
    ) -> Result<Timestamp> {
        match self {
            Self::Exclusive(coordinator) => coordinator.commit(snapshot, reads, writes),
            Self::Shared(coordinator, _) => {
                coordinator.commit(snapshot.timestamp, reads, &writes, &tables())
            }
        }
    }

    /// Makes every later commit's timestamp greater than `timestamp`.
    pub(crate) fn advance_clock(&self, timestamp: Timestamp) -> Result<()> {
        match self {
            Self::Exclusive(coordinator) => {
                coordinator.advance_clock(timestamp);
                Ok(())
            }
            Self::Shared(coordinator, _) => coordinator.advance_clock(timestamp),
        }
    }
}
