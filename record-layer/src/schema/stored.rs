//! The schema as it is stored. Keys name their fields by number, which evolution never changes.

use prost::{Enumeration, Message};
use prost_types::FileDescriptorProto;

#[derive(Clone, PartialEq, Message)]
pub(crate) struct StoredSchema {
    #[prost(message, repeated, tag = 1)]
    pub(crate) files: Vec<FileDescriptorProto>,
    #[prost(message, repeated, tag = 2)]
    pub(crate) types: Vec<StoredType>,
    #[prost(message, repeated, tag = 3)]
    pub(crate) indexes: Vec<StoredIndex>,
    #[prost(message, repeated, tag = 4)]
    pub(crate) former_indexes: Vec<FormerIndex>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct StoredType {
    #[prost(string, tag = 1)]
    pub(crate) name: String,
    #[prost(string, tag = 2)]
    pub(crate) message: String,
    #[prost(message, repeated, tag = 3)]
    pub(crate) primary_key: Vec<StoredPart>,
    /// One packed element. Empty until a store assigns it, unless it was declared.
    #[prost(bytes, tag = 4)]
    pub(crate) type_key: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct StoredIndex {
    #[prost(string, tag = 1)]
    pub(crate) name: String,
    #[prost(uint32, tag = 2)]
    pub(crate) version: u32,
    #[prost(enumeration = "IndexKind", tag = 3)]
    pub(crate) kind: i32,
    /// The name of a custom index's maintainer.
    #[prost(string, tag = 4)]
    pub(crate) maintainer: String,
    /// In order of type name.
    #[prost(message, repeated, tag = 5)]
    pub(crate) keys: Vec<StoredKey>,
    #[prost(uint32, tag = 6)]
    pub(crate) group_columns: u32,
    /// How many of the last columns go in an entry's value.
    #[prost(uint32, tag = 7)]
    pub(crate) covering_columns: u32,
    #[prost(bool, tag = 8)]
    pub(crate) unique: bool,
    #[prost(bool, tag = 9)]
    pub(crate) count_ties: bool,
    #[prost(bool, tag = 10)]
    pub(crate) clear_when_zero: bool,
}

/// What an index keeps. [`Index`](crate::Index) has a constructor for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
#[non_exhaustive]
pub enum IndexKind {
    /// An entry for each record, in key order.
    Value = 0,
    /// The number of records in each group.
    Count = 1,
    /// The number of values in each group that are not null.
    CountNotNull = 2,
    /// The sum of an integer field in each group.
    Sum = 3,
    /// The least value ever saved in each group.
    MinEver = 4,
    /// The greatest value ever saved in each group.
    MaxEver = 5,
    /// A value index that also knows each score's rank in its group.
    Rank = 6,
    /// Whatever an [`IndexMaintainer`](crate::IndexMaintainer) writes.
    Custom = 7,
}

/// An index's key on one of its record types.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct StoredKey {
    #[prost(string, tag = 1)]
    pub(crate) record_type: String,
    #[prost(message, repeated, tag = 2)]
    pub(crate) parts: Vec<StoredPart>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct StoredPart {
    #[prost(enumeration = "PartKind", tag = 1)]
    pub(crate) kind: i32,
    /// Field numbers. Inside a fan-out, empty means the element itself.
    #[prost(uint32, repeated, tag = 2)]
    pub(crate) path: Vec<u32>,
    /// What a fan-out takes of each element.
    #[prost(message, repeated, tag = 3)]
    pub(crate) parts: Vec<StoredPart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
pub(crate) enum PartKind {
    Value = 0,
    List = 1,
    FanOut = 2,
    TypeKey = 3,
}

/// Marks an index as removed on purpose, up to a version.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct FormerIndex {
    #[prost(string, tag = 1)]
    pub(crate) name: String,
    #[prost(uint32, tag = 2)]
    pub(crate) version: u32,
}
