//! The store's header: all that a writer must know beside the schema.
//!
//! Every writer reads it, so changing it conflicts with all of them, and none can commit with an
//! outdated idea of the indexes or subscriptions.

use std::fmt;

use prost::{Enumeration, Message};

use super::layout::Prefix;
use crate::{Error, IndexInfo, Result, Schema};

const FORMAT: u32 = 1;
/// An index has spaces for its entries, its ranks and its build; a subscription for its changes
/// and its note.
const SPACES_EACH: u64 = 3;

/// Who may use an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
#[non_exhaustive]
pub enum IndexState {
    /// It is empty, and neither maintained nor read.
    Disabled = 0,
    /// Writes maintain it, but it awaits a build, so queries do without it.
    WriteOnly = 1,
    /// It is complete.
    Readable = 2,
}

impl fmt::Display for IndexState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Disabled => "disabled",
            Self::WriteOnly => "write-only",
            Self::Readable => "readable",
        })
    }
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Header {
    #[prost(uint32, tag = 1)]
    format: u32,
    /// Rises with each change of the stored schema.
    #[prost(uint64, tag = 2)]
    pub(crate) schema_version: u64,
    #[prost(uint64, tag = 3)]
    next_space: u64,
    #[prost(message, repeated, tag = 4)]
    pub(crate) indexes: Vec<IndexHeader>,
    #[prost(message, repeated, tag = 5)]
    pub(crate) subscriptions: Vec<SubscriptionHeader>,
    /// Spaces that nothing uses any more, and that may still hold keys.
    #[prost(uint64, repeated, tag = 6)]
    pub(crate) garbage: Vec<u64>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct IndexHeader {
    #[prost(string, tag = 1)]
    pub(crate) name: String,
    #[prost(uint32, tag = 2)]
    version: u32,
    #[prost(uint64, tag = 3)]
    first_space: u64,
    #[prost(enumeration = "IndexState", tag = 4)]
    state: i32,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct SubscriptionHeader {
    #[prost(string, tag = 1)]
    pub(crate) name: String,
    #[prost(uint64, tag = 2)]
    first_space: u64,
}

impl IndexHeader {
    pub(crate) fn is_for(&self, index: &IndexInfo) -> bool {
        self.name == index.name() && self.version == index.version()
    }
}

impl Header {
    pub(super) fn new() -> Self {
        // The header and the schema have the first spaces.
        Self { format: FORMAT, next_space: SPACES_EACH, ..Self::default() }
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let header = Self::decode(bytes).map_err(|error| corrupt!("its header: {error}"))?;
        if header.format == FORMAT {
            Ok(header)
        } else {
            Err(Error::UnsupportedFormat(header.format))
        }
    }

    /// Gives `index` empty spaces in place of any that it had.
    pub(crate) fn reset_index(&mut self, index: &IndexInfo, state: IndexState) {
        self.remove_indexes(|known| known.name == index.name());
        let (name, version, first_space) = (index.name().into(), index.version(), self.allocate());
        self.indexes.push(IndexHeader { name, version, first_space, state: state.into() });
    }

    pub(crate) fn remove_indexes(&mut self, unwanted: impl Fn(&IndexHeader) -> bool) {
        let removed = self.indexes.extract_if(.., |index| unwanted(index));
        self.garbage.extend(removed.flat_map(|index| spaces(index.first_space)));
    }

    pub(crate) fn mark_readable(&mut self, index: &IndexInfo) {
        for known in self.indexes.iter_mut().filter(|known| known.is_for(index)) {
            known.set_state(IndexState::Readable);
            self.garbage.push(known.first_space + 2);
        }
    }

    pub(crate) fn add_subscription(&mut self, name: &str) {
        let first_space = self.allocate();
        self.subscriptions.push(SubscriptionHeader { name: name.into(), first_space });
    }

    /// Tells whether there was such a subscription.
    pub(crate) fn remove_subscription(&mut self, name: &str) -> bool {
        let removed = self.subscriptions.extract_if(.., |known| known.name == name).next();
        self.garbage.extend(removed.iter().flat_map(|known| spaces(known.first_space)));
        removed.is_some()
    }

    pub(super) fn is_build_space(space: u64) -> bool {
        space % SPACES_EACH == 2
    }

    fn allocate(&mut self) -> u64 {
        self.next_space += SPACES_EACH;
        self.next_space - SPACES_EACH
    }
}

fn spaces(first: u64) -> std::ops::Range<u64> {
    first..first + SPACES_EACH
}

/// A header, laid out for one schema.
#[derive(Debug, Default)]
pub(crate) struct State {
    /// The stored form, to tell quickly whether this is still current.
    pub(super) bytes: Vec<u8>,
    pub(crate) header: Header,
    /// In the order of the schema's indexes.
    placements: Vec<Placement>,
    pub(crate) subscriptions: Vec<Subscription>,
}

/// An index's state and spaces.
#[derive(Debug, Default)]
pub(crate) struct Placement {
    pub(crate) state: IndexState,
    pub(crate) entries: Prefix,
    pub(crate) ranks: Prefix,
    pub(crate) build: Prefix,
}

#[derive(Debug)]
pub(crate) struct Subscription {
    pub(crate) name: String,
    pub(crate) changes: Prefix,
    pub(crate) note: Prefix,
}

impl State {
    pub(super) fn new(bytes: &[u8], store: &Prefix, schema: &Schema) -> Result<Self> {
        let header = Header::parse(bytes)?;
        // An index that a newer schema has changed or removed counts as disabled.
        let place = |index| {
            let known = header.indexes.iter().find(|known| known.is_for(index));
            known.map_or_else(Placement::default, |known| {
                let [entries, ranks, build] = [0, 1, 2].map(|n| store.child(known.first_space + n));
                Placement { state: known.state(), entries, ranks, build }
            })
        };
        let subscription = |known: &SubscriptionHeader| {
            let [changes, note] = [0, 1].map(|n| store.child(known.first_space + n));
            Subscription { name: known.name.clone(), changes, note }
        };
        let placements = schema.indexes().iter().map(place).collect();
        let subscriptions = header.subscriptions.iter().map(subscription).collect();
        Ok(Self { bytes: bytes.to_vec(), header, placements, subscriptions })
    }

    pub(crate) fn placement(&self, index: &IndexInfo) -> &Placement {
        &self.placements[index.position()]
    }

    pub(crate) fn readable(&self, index: &IndexInfo) -> Result<&Placement> {
        match self.placement(index) {
            placement @ Placement { state: IndexState::Readable, .. } => Ok(placement),
            &Placement { state, .. } => {
                Err(Error::IndexNotReadable { index: index.name().into(), state })
            }
        }
    }

    pub(crate) fn subscription(&self, name: &str) -> Result<&Subscription> {
        let found = self.subscriptions.iter().find(|known| known.name == name);
        let names = || self.subscriptions.iter().map(|known| &known.name);
        found.ok_or_else(|| Error::unknown("subscription", name, names()))
    }
}
