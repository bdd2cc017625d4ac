//! An announcement and a primary-producer lock in one cell of a key-value service.
//!
//! The cell is text: `1 OWNER VERSION`, where 1 is the format and `-` stands for none. Both change
//! by check-and-set, so an announcement checks the owner in the same step. No clock is involved.

use std::sync::Arc;

use stratal_kvs_api::{self as kvs, Cell, KeyValueService, KeyValueServiceExt, TableRef};

use super::expect_announced;
use crate::{Announcer, Error, HeaderTags, PrimarySwitch, Result, Version, Watcher};

/// An announcer, watcher and primary switch on any [`KeyValueService`], for producers on several
/// machines. Give each producer a handle of its own, as its announcer and its primary switch.
///
/// [`Producer::set_primary`](crate::Producer::set_primary) takes the lock, from whoever has it. From
/// that moment the former holder cannot announce, even if it is in the middle of a cycle.
#[derive(Debug)]
pub struct KvsAnnouncer {
    service: Arc<dyn KeyValueService>,
    table: TableRef,
    cell: Cell,
    name: String,
}

#[derive(Default)]
struct Entry {
    stored: Option<kvs::Bytes>,
    owner: Option<String>,
    version: Option<Version>,
}

impl KvsAnnouncer {
    /// A handle for the dataset of that name. It creates the table `hollow.announcements`.
    ///
    /// # Errors
    /// The service's, as [`Error::Other`].
    pub fn new(service: Arc<dyn KeyValueService>, dataset: &str) -> Result<Arc<Self>> {
        let table = TableRef::new("hollow", "announcements").map_err(Error::other)?;
        let cell = Cell::new(dataset, "announced").map_err(Error::other)?;
        service.create_table(&table, b"").map_err(Error::other)?;
        Ok(Arc::new(Self { service, table, cell, name: format!("{:032x}", fastrand::u128(..)) }))
    }

    fn read(&self) -> Result<Entry> {
        let found =
            self.service.get(&self.table, [self.cell.below(kvs::LATEST)]).map_err(Error::other)?;
        let Some(stored) = found.into_values().next().map(|value| value.contents) else {
            return Ok(Entry::default());
        };
        let text = String::from_utf8_lossy(&stored).into_owned();
        let unknown =
            || Error::Unavailable(format!("the announcement {text:?} is not of format 1"));
        let ["1", owner, version] = text.split(' ').collect::<Vec<_>>()[..] else {
            return Err(unknown());
        };
        let version =
            (version != "-").then(|| version.parse()).transpose().map_err(|_| unknown())?;
        Ok(Entry { stored: Some(stored), owner: (owner != "-").then(|| owner.to_owned()), version })
    }

    /// Writes what `change` makes of the entry, reading it again after each lost race.
    fn update(&self, change: impl Fn(&mut Entry) -> Result<()>) -> Result<()> {
        loop {
            let mut entry = self.read()?;
            change(&mut entry)?;
            let version = entry.version.map_or("-".into(), |version| version.to_string());
            let text = format!("1 {} {version}", entry.owner.as_deref().unwrap_or("-"));
            match self.service.check_and_set(
                &self.table,
                &self.cell,
                entry.stored.as_deref(),
                text.as_bytes(),
            ) {
                Err(kvs::Error::CheckAndSet { .. }) => {}
                result => return result.map_err(Error::other),
            }
        }
    }

    fn owns(&self, entry: &Entry) -> bool {
        entry.owner.as_ref() == Some(&self.name)
    }
}

impl Watcher for KvsAnnouncer {
    fn announced(&self) -> Result<Option<Version>> {
        Ok(self.read()?.version)
    }
}

impl Announcer for KvsAnnouncer {
    fn announce(&self, previous: Option<Version>, version: Version, _: &HeaderTags) -> Result<()> {
        self.update(|entry| {
            if entry.owner.is_some() && !self.owns(entry) {
                return Err(Error::Deposed("another producer has become the primary one".into()));
            }
            expect_announced(entry.version.replace(version), previous)
        })
    }
}

impl PrimarySwitch for KvsAnnouncer {
    fn is_primary(&self) -> Result<bool> {
        Ok(self.owns(&self.read()?))
    }

    fn set_primary(&self, primary: bool) -> Result<()> {
        self.update(|entry| {
            if primary || self.owns(entry) {
                entry.owner = primary.then(|| self.name.clone());
            }
            Ok(())
        })
    }
}
