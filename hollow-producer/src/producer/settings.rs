//! What a producer was told, and what follows from that alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::SystemTime;

use crate::typed::Mapper;
use crate::{
    Announcer, BlobId, Cleaner, Compressor, Error, Model, PrimarySwitch, Publisher, Result, Stager,
    Version,
};

type Minter = Box<dyn Fn(Option<Version>) -> Version + Send + Sync>;
type TagRank = Box<dyn Fn(&BlobId, &str) -> usize + Send + Sync>;

pub(super) struct Settings {
    pub(super) publisher: Arc<dyn Publisher>,
    pub(super) stager: Box<dyn Stager>,
    pub(super) primary: Arc<dyn PrimarySwitch>,
    pub(super) options: Options,
}

pub(super) struct Options {
    pub(super) announcer: Option<Arc<dyn Announcer>>,
    pub(super) compressor: Option<Arc<dyn Compressor>>,
    pub(super) cleaner: Option<Box<dyn Cleaner>>,
    pub(super) minter: Option<Minter>,
    pub(super) clock: Box<dyn Fn() -> SystemTime + Send + Sync>,
    pub(super) randomized_tag: Box<dyn Fn(Version) -> i64 + Send + Sync>,
    pub(super) tag_rank: TagRank,
    pub(super) states_between_snapshots: usize,
    pub(super) background_snapshots: bool,
    pub(super) integrity_check: bool,
    pub(super) checksums: bool,
    pub(super) target_shard_bytes: usize,
    pub(super) reshard: bool,
    /// By part, its types.
    pub(super) parts: BTreeMap<String, BTreeSet<String>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            announcer: None,
            compressor: None,
            cleaner: None,
            minter: None,
            clock: Box::new(SystemTime::now),
            // Java takes -1 for no state, and avoids tags whose upper half is all zeros or ones.
            randomized_tag: Box::new(|_| fastrand::i64(1 << 32..)),
            tag_rank: Box::new(|_, _| 0),
            states_between_snapshots: 0,
            background_snapshots: false,
            integrity_check: true,
            checksums: true,
            target_shard_bytes: 16 << 20,
            reshard: false,
            parts: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// The next version, which is above every version that the store has seen.
    pub(super) fn mint(&self, highest: Option<Version>) -> Result<Version> {
        let version = match &self.options.minter {
            Some(minter) => minter(highest),
            None => {
                let now =
                    jiff::Timestamp::try_from((self.options.clock)()).map_err(Error::other)?;
                let by_clock =
                    now.strftime("%Y%m%d%H%M%S%3f").to_string().parse().map_err(Error::other)?;
                Version(
                    highest.map_or(by_clock, |highest| highest.0.saturating_add(1).max(by_clock)),
                )
            }
        };
        match highest {
            Some(highest) if version <= highest => Err(Error::Usage(format!(
                "the minter gave version {version}, which is not above {highest}"
            ))),
            _ if version.0 < 0 => {
                Err(Error::Usage(format!("the minter gave the negative version {version}")))
            }
            _ => Ok(version),
        }
    }

    pub(super) fn now_millis(&self) -> u128 {
        (self.options.clock)()
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default()
            .as_millis()
    }

    /// Resolves a data model, and checks it against the optional parts.
    pub(super) fn mapper(&self, model: Model) -> Result<Mapper> {
        let mapper = Mapper::new(model)?;
        let mut routed = BTreeSet::new();
        for (part, types) in &self.options.parts {
            if part.is_empty() || !part.chars().all(|c| c.is_alphanumeric() || c == '_') {
                return Err(Error::Usage(format!(
                    "the part name {part:?} is not letters, digits and `_`"
                )));
            }
            for name in types {
                if !routed.insert(mapper.catalog.position(name)?) {
                    return Err(Error::Usage(format!("type {name} is in two parts")));
                }
            }
        }
        Ok(mapper)
    }
}
