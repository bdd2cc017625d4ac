//! Versions, and the names of blobs.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

/// The number of a state. Versions rise, and may have gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub i64);

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl FromStr for Version {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

/// What a blob does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BlobKind {
    /// Holds a state's schemas and header tags.
    Header,
    /// Turns the state `from` into a later one.
    Delta {
        /// The earlier version.
        from: Version,
    },
    /// Turns the state `from` back into an earlier one.
    ReverseDelta {
        /// The later version.
        from: Version,
    },
    /// Holds a whole state.
    Snapshot,
}

/// A blob's identity. It prints as its file name, such as `delta-1-2` or `snapshot_notes-2`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobId {
    /// The version that it leads to.
    pub version: Version,
    /// What it does.
    pub kind: BlobKind,
    /// The optional part that it holds, or none for the main blob.
    pub part: Option<String>,
}

impl BlobId {
    /// The main blob of that kind that leads to `version`.
    pub fn new(kind: BlobKind, version: Version) -> Self {
        Self { version, kind, part: None }
    }

    /// Reads a file name, if it is exactly that of a blob.
    pub fn parse(name: &str) -> Option<Self> {
        fn last_version(name: &str) -> Option<(&str, Version)> {
            let (rest, digits) = name.rsplit_once('-')?;
            Some((rest, digits.parse().ok()?))
        }
        let (rest, version) = last_version(name)?;
        let (rest, kind) = match rest.split(['_', '-']).next()? {
            "header" => (rest, BlobKind::Header),
            "snapshot" => (rest, BlobKind::Snapshot),
            "delta" => last_version(rest).map(|(rest, from)| (rest, BlobKind::Delta { from }))?,
            _ => last_version(rest).map(|(rest, from)| (rest, BlobKind::ReverseDelta { from }))?,
        };
        let id =
            Self { version, kind, part: rest.split_once('_').map(|(_, part)| part.to_owned()) };
        (id.to_string() == name).then_some(id)
    }

    /// The version that a delta or reverse delta starts from.
    pub fn from(&self) -> Option<Version> {
        match self.kind {
            BlobKind::Delta { from } | BlobKind::ReverseDelta { from } => Some(from),
            BlobKind::Header | BlobKind::Snapshot => None,
        }
    }

    /// The version whose cycle wrote this blob.
    pub fn written_by(&self) -> Version {
        self.version.max(self.from().unwrap_or(self.version))
    }

    pub(crate) fn with_part(&self, part: &str) -> Self {
        Self { part: Some(part.to_owned()), ..*self }
    }
}

impl fmt::Display for BlobId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.kind {
            BlobKind::Header => "header",
            BlobKind::Delta { .. } => "delta",
            BlobKind::ReverseDelta { .. } => "reversedelta",
            BlobKind::Snapshot => "snapshot",
        })?;
        self.part.iter().try_for_each(|part| write!(out, "_{part}"))?;
        self.from()
            .into_iter()
            .chain([self.version])
            .try_for_each(|version| write!(out, "-{version}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_blob_names_parse() {
        for name in ["header-7", "snapshot_a-b_c-12", "delta-10-11", "reversedelta_notes-2-1"] {
            assert_eq!(BlobId::parse(name).map(|id| id.to_string()).as_deref(), Some(name));
        }
        for name in
            ["delta-1", "snapshot-01", "snapshot-1.tmp", "snapshots-1", "other-1-2", ".lock"]
        {
            assert_eq!(BlobId::parse(name), None, "{name}");
        }
    }
}
