//! Segments: runs of frames, dealt in turn to one file per partition.

use std::ffi::OsStr;

use super::MAX_SEQUENCE;

pub(crate) const MAX_PARTITIONS: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Segment {
    /// The sequence number of its first record.
    pub(crate) first: u64,
    pub(crate) partitions: u32,
}

impl Segment {
    pub(crate) fn checked(first: u64, partitions: u32) -> Option<Self> {
        let valid =
            (1..=MAX_SEQUENCE).contains(&first) && (1..=MAX_PARTITIONS).contains(&partitions);
        valid.then_some(Self { first, partitions })
    }

    pub(crate) fn file_name(self, partition: u32) -> String {
        format!("{:020}-{}of{}.log", self.first, partition + 1, self.partitions)
    }

    /// The segment and partition that a file holds, if it is one of ours.
    pub(crate) fn parse_file_name(name: &OsStr) -> Option<(Self, u32)> {
        let (first, rest) = name.to_str()?.strip_suffix(".log")?.split_once('-')?;
        let (ordinal, partitions) = rest.split_once("of")?;
        let segment = Self::checked(first.parse().ok()?, partitions.parse().ok()?)?;
        let partition = ordinal.parse::<u32>().ok()?.checked_sub(1)?;
        (partition < segment.partitions && *name == *segment.file_name(partition))
            .then_some((segment, partition))
    }

    /// How many of the sorted `segments` lie wholly before the one that holds `sequence`.
    pub(crate) fn count_before(segments: &[Self], sequence: u64) -> usize {
        segments.partition_point(|segment| segment.first <= sequence).saturating_sub(1)
    }
}
