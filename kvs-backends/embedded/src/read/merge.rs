//! The entries of several layers in one order.

use std::sync::Arc;

use smallvec::SmallVec;
use stratal_kvs_api::{Entry, NameRange, Result};

use super::source::{Input, Source};
use super::{Layers, Walk};
use crate::memtable::MemoryCursor;
use crate::name::{Names, compare_cells, leading_word, names_of};
use crate::run::RunCursor;
use crate::tombstones::DeletedRows;

/// A source that is on an entry.
#[derive(Clone, Copy, Debug)]
struct Head {
    /// The start of its row, inverted in reverse. This settles most comparisons.
    word: u64,
    source: usize,
}

/// Gives entries by cell and falling timestamp, or the opposite. Of equal ones, that of the newest
/// layer always comes first. Deleted rows are left out; markers are for the caller to apply.
#[derive(Debug)]
pub(crate) struct Merge {
    sources: Vec<Source>,
    /// In the order of their entries.
    heads: SmallVec<[Head; 8]>,
    reverse: bool,
    /// The deleted rows of each layer that has some.
    pub deleted_rows: Vec<DeletedRows>,
}

impl Merge {
    /// Opens what may hold some of `rows`. It may give other rows too. [`Self::start_at`] follows.
    pub(crate) fn new(layers: Layers<'_>, rows: NameRange<'_>, mut walk: Walk) -> Result<Self> {
        let mut sources = Vec::with_capacity(layers.runs.len());
        let mut deleted_rows = Vec::new();
        for (layer, memtable) in layers.memtables.iter().enumerate() {
            let Some((lists, own)) = memtable.sorted(layers.table) else { continue };
            for list in lists {
                let cursor =
                    MemoryCursor::new(Arc::clone(memtable), layers.table, list, own.clone(), walk);
                sources.push(Source::new(
                    Input::Memory(cursor),
                    layer,
                    walk.reverse,
                    &deleted_rows,
                ));
            }
            deleted_rows.extend((!own.is_empty()).then_some(own));
            // This layer's markers may uncover the earlier versions in older ones.
            walk.newest_suffices = false;
        }
        for (run, layer) in layers.runs.iter().zip(layers.memtables.len()..) {
            let files = run.files_in(rows);
            if !files.is_empty() {
                let cursor = RunCursor::new(Arc::clone(run), files, walk)?;
                sources.push(Source::new(Input::Run(cursor), layer, walk.reverse, &deleted_rows));
            }
            deleted_rows.extend(run.deleted_rows()?.cloned());
        }
        Ok(Self { sources, heads: SmallVec::new(), reverse: walk.reverse, deleted_rows })
    }

    /// Moves to the first cell at or after `target` or, in reverse, to the last one before it.
    pub(crate) fn start_at(&mut self, target: Names<'_>) -> Result<()> {
        self.heads.clear();
        for source in 0..self.sources.len() {
            if self.sources[source].seek(target)? {
                self.heads.insert(0, Head { word: 0, source });
                self.sink(0);
            }
        }
        Ok(())
    }

    /// As [`Self::start_at`], for a target that lies ahead.
    pub(crate) fn skip_to(&mut self, target: Names<'_>) -> Result<()> {
        while let Some((entry, _)) = self.current()
            && compare_cells(names_of(&entry), target).is_lt() != self.reverse
        {
            let found = self.source_at(0).seek(target)?;
            self.moved(0, found);
        }
        Ok(())
    }

    /// The entry and the age of its layer.
    #[inline(always)]
    pub(crate) fn current(&self) -> Option<(Entry<'_>, usize)> {
        let source = &self.sources[self.heads.first()?.source];
        Some((source.entry(), source.layer))
    }

    #[inline(always)]
    pub(crate) fn step(&mut self) -> Result<()> {
        let found = self.source_at(0).step()?;
        self.moved(0, found);
        Ok(())
    }

    /// Moves forward to the next cell.
    #[inline(always)]
    pub(crate) fn skip_cell(&mut self) -> Result<()> {
        if matches!(self.heads[..], [first, second, ..] if first.word == second.word) {
            self.skip_cell_in_other_sources()?;
        }
        let found = self.source_at(0).skip_cell()?;
        self.moved(0, found);
        Ok(())
    }

    /// Leaves the merge on no entry.
    pub(crate) fn stop(&mut self) {
        self.heads.clear();
    }

    #[inline(never)]
    fn skip_cell_in_other_sources(&mut self) -> Result<()> {
        while let [first, second, ..] = self.heads[..]
            && compare_cells(names_of(&self.entry_of(first)), names_of(&self.entry_of(second)))
                .is_eq()
        {
            let found = self.source_at(1).skip_cell()?;
            self.moved(1, found);
        }
        Ok(())
    }

    #[inline(always)]
    fn source_at(&mut self, rank: usize) -> &mut Source {
        &mut self.sources[self.heads[rank].source]
    }

    #[inline(always)]
    fn entry_of(&self, head: Head) -> Entry<'_> {
        self.sources[head.source].entry()
    }

    #[inline(always)]
    fn moved(&mut self, rank: usize, found: bool) {
        if !found {
            self.heads.remove(rank);
        } else if self.heads.len() > 1 {
            self.sink(rank);
        }
    }

    /// Puts a head that has moved on back in its place.
    fn sink(&mut self, mut rank: usize) {
        let (sources, heads) = (&self.sources[..], &mut self.heads[..]);
        let source = &sources[heads[rank].source];
        let entry = source.entry();
        let word = if self.reverse { !leading_word(entry.row) } else { leading_word(entry.row) };
        let head = Head { word, source: heads[rank].source };
        let comes_first = |other: Head| {
            let other = &sources[other.source];
            let theirs = other.entry();
            let order = compare_cells(names_of(&theirs), names_of(&entry))
                .then(entry.timestamp.cmp(&theirs.timestamp));
            let order = if self.reverse { order.reverse() } else { order };
            order.then(other.layer.cmp(&source.layer)).is_lt()
        };
        while let Some(&next) = heads.get(rank + 1)
            && (next.word < word || next.word == word && comes_first(next))
        {
            heads[rank] = next;
            rank += 1;
        }
        heads[rank] = head;
    }
}
