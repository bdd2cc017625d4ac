//! Describing a scan.

use super::selection::Selection;
use super::{Merge, Scanner};
use crate::{Authorizations, Error, KeyRange, Reader, Result};

/// What to read from one or more files.
///
/// By default that is what Accumulo's scanner shows: every version of every column in key order,
/// less delete markers, the entries that they hide, and all entries that have a visibility.
///
/// ```
/// # use stratal_rfile::{KeyRef, Reader, Writer, WriterOptions};
/// use stratal_rfile::{Authorizations, KeyRange};
/// # let mut bytes = Vec::new();
/// # let mut writer = Writer::new(&mut bytes, WriterOptions::default())?;
/// # let key = KeyRef::new("ada", "pay", "rate").with_visibility("hr");
/// # writer.append_all([(key.with_timestamp(2), "12"), (key.with_timestamp(1), "10")])?;
/// # writer.finish()?;
/// # let reader = Reader::from_bytes(bytes)?;
///
/// let mut scanner = reader
///     .scan()
///     .range(KeyRange::row("ada"))
///     .fetch_family("pay")
///     .authorizations(Authorizations::new(["hr"]))
///     .max_versions(1)
///     .start()?;
/// assert_eq!(scanner.next_entry()?.map(|(_, value)| value), Some(&b"12"[..]));
/// assert_eq!(scanner.next_entry()?, None);
/// # Ok::<(), stratal_rfile::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a scan reads nothing until it is started"]
pub struct Scan {
    readers: Vec<Reader>,
    range: KeyRange,
    pub(super) selection: Selection,
    pub(super) max_versions: Option<usize>,
    pub(super) is_reverse: bool,
    pub(super) is_raw: bool,
    bypasses_cache: bool,
}

impl Reader {
    /// Describes a scan of this file.
    pub fn scan(&self) -> Scan {
        Scan::new([self.clone()])
    }
}

impl Scan {
    /// A scan of several files as one, in which a delete marker hides entries of all of them.
    pub fn new(readers: impl IntoIterator<Item = Reader>) -> Self {
        Self { readers: readers.into_iter().collect(), ..Self::default() }
    }

    /// Shows only the keys in `range`.
    pub fn range(self, range: KeyRange) -> Self {
        Self { range, ..self }
    }

    /// Adds a whole family to the fetched columns. Once any is fetched the rest are left out, and
    /// locality groups without one are not read.
    pub fn fetch_family(mut self, family: impl AsRef<[u8]>) -> Self {
        self.selection.fetch(family.as_ref(), None);
        self
    }

    /// Adds one column to the [fetched](Self::fetch_family) ones.
    pub fn fetch_column(mut self, family: impl AsRef<[u8]>, qualifier: impl AsRef<[u8]>) -> Self {
        self.selection.fetch(family.as_ref(), Some(qualifier.as_ref()));
        self
    }

    /// Also shows the entries whose visibility these labels satisfy.
    pub fn authorizations(mut self, authorizations: Authorizations) -> Self {
        self.selection.authorizations = Some(authorizations);
        self
    }

    /// Shows entries whatever their visibility, unless authorizations are given too.
    pub fn all_visibilities(mut self) -> Self {
        self.selection.shows_all_visibilities = true;
        self
    }

    /// Shows only the newest versions of each column, counted from its top even if the range
    /// starts below that.
    pub fn max_versions(self, versions: usize) -> Self {
        Self { max_versions: Some(versions), ..self }
    }

    /// Shows the same entries from last to first. The surviving versions of one column at a time
    /// are then held in memory.
    pub fn reverse(self) -> Self {
        Self { is_reverse: true, ..self }
    }

    /// Shows every stored entry of the range, delete markers included, and filters nothing.
    pub fn raw(self) -> Self {
        Self { is_raw: true, ..self }
    }

    /// Keeps the blocks that the scan reads out of the cache.
    pub fn bypass_cache(self) -> Self {
        Self { bypasses_cache: true, ..self }
    }

    /// Starts reading.
    ///
    /// # Errors
    /// If a raw scan was given a filter, the version limit is 0, or a file is damaged or unreadable.
    pub fn start(mut self) -> Result<Scanner> {
        if self.is_raw && (self.selection.is_narrowed() || self.max_versions.is_some()) {
            return Err(Error::invalid(
                "a raw scan takes no columns, authorizations or version limit",
            ));
        }
        if self.max_versions == Some(0) {
            return Err(Error::invalid("the version limit is at least 1"));
        }
        let mut cursors = Vec::new();
        for reader in &self.readers {
            let needed = reader.groups().iter().filter(|group| self.selection.needs(reader, group));
            cursors.extend(needed.map(|group| group.cursor()));
        }
        cursors.iter_mut().for_each(|cursor| cursor.bypass_cache(self.bypasses_cache));
        let range = std::mem::take(&mut self.range);
        let mut scanner = Scanner::new(Merge::new(cursors, self.is_reverse), self);
        scanner.seek(range)?;
        Ok(scanner)
    }
}
