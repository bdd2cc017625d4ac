//! A running scan.

use super::selection::Selection;
use super::versions::{NewestFirst, OldestFirst};
use super::{Merge, Scan};
use crate::{Error, Key, KeyRange, KeyRef, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// The merge is on an entry that has not been looked at.
    Sought,
    Running,
    Failed,
}

/// A started [`Scan`]. [`next_entry`](Self::next_entry) lends entries; iterating copies them.
#[derive(Debug)]
pub struct Scanner {
    merge: Merge,
    state: State,
    range: KeyRange,
    /// Whether the merge may still be on the versions above the range's start.
    is_before_start: bool,
    is_raw: bool,
    is_reverse: bool,
    selection: Selection,
    newest_first: NewestFirst,
    oldest_first: OldestFirst,
}

impl Scanner {
    pub(super) fn new(merge: Merge, scan: Scan) -> Self {
        Self {
            merge,
            state: State::Sought,
            range: KeyRange::all(),
            is_before_start: false,
            is_raw: scan.is_raw,
            is_reverse: scan.is_reverse,
            selection: scan.selection,
            newest_first: NewestFirst::new(scan.max_versions),
            oldest_first: OldestFirst::new(scan.max_versions),
        }
    }

    /// Starts again on another range, which is cheaper than starting another scan.
    ///
    /// # Errors
    /// If a file is damaged or cannot be read.
    pub fn seek(&mut self, range: KeyRange) -> Result<()> {
        self.range = range;
        self.state = State::Failed;
        self.newest_first.reset();
        self.oldest_first.reset();
        let start = self.range.start.as_ref().map(Key::as_ref);
        // Markers and newer versions above the start decide what shows below it.
        let from = if self.is_raw { start } else { start.map(KeyRef::first_in_column) };
        self.is_before_start = from != start;
        self.merge.seek(from, self.range.end.as_ref().map(Key::as_ref))?;
        self.state = State::Sought;
        Ok(())
    }

    /// The next key and value, or `None` at the end.
    ///
    /// # Errors
    /// If a file is damaged or cannot be read. Later calls fail too, until a [`seek`](Self::seek).
    #[inline(always)]
    pub fn next_entry(&mut self) -> Result<Option<(KeyRef<'_>, &[u8])>> {
        if self.is_reverse {
            return self.next_in_reverse();
        }
        loop {
            self.step()?;
            let Some(cursor) = self.merge.current() else { return Ok(None) };
            let key = cursor.key();
            if self.range.ends_before(&key) {
                self.merge.stop();
                return Ok(None);
            }
            if self.is_raw || self.selection.shows(&key) && self.newest_first.admits(&key) {
                self.is_before_start = self.is_before_start && self.range.starts_after(&key);
                if !self.is_before_start {
                    return Ok(self.merge.current().map(|cursor| (cursor.key(), cursor.value())));
                }
            }
        }
    }

    #[inline(always)]
    fn step(&mut self) -> Result<()> {
        match self.state {
            State::Running => self.merge.step().inspect_err(|_| self.state = State::Failed),
            State::Sought => {
                self.state = State::Running;
                Ok(())
            }
            State::Failed => Err(Error::Stopped),
        }
    }

    fn next_in_reverse(&mut self) -> Result<Option<(KeyRef<'_>, &[u8])>> {
        let entry = if self.is_raw {
            self.step()?;
            self.merge.current().map(|cursor| (cursor.key(), cursor.value()))
        } else if self.pop_version()? {
            Some((self.oldest_first.column.as_ref(), &*self.oldest_first.value))
        } else {
            None
        };
        Ok(entry.filter(|(key, _)| !self.range.starts_after(key)))
    }

    fn pop_version(&mut self) -> Result<bool> {
        if self.state != State::Running {
            self.step()?;
        }
        while !self.oldest_first.pop() {
            let Some(key) = self.merge.current().map(|cursor| cursor.key()) else {
                return Ok(false);
            };
            if self.range.starts_after(&key) {
                return Ok(false);
            }
            if self.selection.shows(&key) {
                self.oldest_first.column.set(key);
                self.gather_column()?;
            } else {
                self.step()?;
            }
        }
        Ok(true)
    }

    fn gather_column(&mut self) -> Result<()> {
        while let Some(cursor) = self.merge.current()
            && cursor.key().same_column(&self.oldest_first.column.as_ref())
        {
            self.oldest_first.push(cursor.key(), cursor.value());
            self.step()?;
        }
        Ok(())
    }
}

/// A scanner's entries as owned keys and values. It ends after the first error.
#[derive(Debug)]
pub struct Entries(Option<Scanner>);

impl IntoIterator for Scanner {
    type Item = Result<(Key, Vec<u8>)>;
    type IntoIter = Entries;

    fn into_iter(self) -> Entries {
        Entries(Some(self))
    }
}

impl Iterator for Entries {
    type Item = Result<(Key, Vec<u8>)>;

    fn next(&mut self) -> Option<Self::Item> {
        let entry = self.0.as_mut()?.next_entry().transpose()?;
        let entry = entry.map(|(key, value)| (key.to_key(), value.to_vec()));
        Some(entry.inspect_err(|_| self.0 = None))
    }
}
