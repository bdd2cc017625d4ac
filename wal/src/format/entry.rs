//! Entries: the records of a repository's log and snapshot. Each is a tag, then the tag's fields.
//! All fields but the last have a 4-byte length before them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Tag {
    /// Begins and ends a snapshot.
    Summary = 0,
    /// A record.
    Put = 1,
    /// An id, and an edit of its record.
    Edit = 2,
    /// An id.
    Delete = 3,
    /// A location, and an id.
    SwapOut = 4,
    /// A location, and a record.
    SwapIn = 5,
    /// A location.
    SwapFileDeleted = 6,
    /// The old location, and the new.
    SwapFileRenamed = 7,
}

impl Tag {
    /// Splits an entry into its tag and fields.
    #[inline]
    pub(crate) fn split(entry: &[u8]) -> Option<(Self, &[u8])> {
        use Tag::*;
        let (&tag, fields) = entry.split_first()?;
        let tags = [Summary, Put, Edit, Delete, SwapOut, SwapIn, SwapFileDeleted, SwapFileRenamed];
        Some((*tags.get(usize::from(tag))?, fields))
    }
}
