//! Runs a plan's branches as the source of a cursor.

use std::sync::Arc;

use stratal_transactions::Reader;

use super::index_fetch::IndexFetch;
use super::plan::{Branch, Steps};
use super::sort::Sorted;
use crate::cursor::{Driver, RangeScan, Source, Step};
use crate::index::Entries;
use crate::proto::wire::{self, Raw};
use crate::{Error, Plan, RawRecord, RecordTransaction, Result, ScanOptions};

/// A smaller record has too few entries for it to matter that each of them reads it.
const REMEMBERED_RECORD_BYTES: usize = 256;

impl Plan {
    pub(crate) fn start<'t>(
        &self,
        tx: &'t RecordTransaction<'t>,
        options: &ScanOptions,
    ) -> Result<Driver<dyn Source + 't>> {
        Driver::start(tx, self.fingerprint, options, |after| {
            Ok(match self.steps.sort.is_empty() {
                true => Box::new(Scan::open(tx, &self.steps, options, after)?) as Box<dyn Source>,
                false => Box::new(self.sort(tx, options, after)?),
            })
        })
    }

    /// If the plan sorts, its results, which then need the transaction no longer.
    pub(crate) fn start_sorted(
        &self,
        tx: &RecordTransaction<'_>,
        options: &ScanOptions,
    ) -> Result<Option<Driver<Sorted>>> {
        let unlimited = ScanOptions {
            skip: options.skip,
            limit: options.limit,
            after: options.after.clone(),
            ..ScanOptions::default()
        };
        let options = unlimited.reverse(options.reverse);
        let start = || {
            Driver::start(tx, self.fingerprint, &options, |after| {
                self.sort(tx, &options, after).map(Box::new)
            })
        };
        (!self.steps.sort.is_empty()).then(start).transpose()
    }

    fn sort(
        &self,
        tx: &RecordTransaction<'_>,
        options: &ScanOptions,
        after: Option<&[u8]>,
    ) -> Result<Sorted> {
        let input = Scan::open(
            tx,
            &self.steps,
            &ScanOptions::default().isolation(options.isolation),
            None,
        )?;
        Sorted::new(input, &self.steps, options, after)
    }
}

/// A position is the branch's number in four bytes, then its last key.
pub(super) struct Scan<'t> {
    tx: &'t RecordTransaction<'t>,
    reader: Reader<'t>,
    steps: Arc<Steps>,
    reverse: bool,
    wanted: usize,
    branch: usize,
    input: Input<'t>,
    scratch: Vec<u8>,
    entries: Entries,
    /// The selected fields of the current record.
    projection: Vec<u8>,
}

enum Input<'t> {
    Records(RangeScan<'t>),
    Index(IndexFetch<'t>),
}

impl<'t> Scan<'t> {
    fn open(
        tx: &'t RecordTransaction<'t>,
        steps: &Arc<Steps>,
        options: &ScanOptions,
        after: Option<&[u8]>,
    ) -> Result<Self> {
        let (reverse, wanted) = (options.reverse != steps.reverse, options.wanted());
        let (branch, after) = match after.map(<[u8]>::split_first_chunk) {
            None => (if reverse { steps.branches.len() - 1 } else { 0 }, None),
            Some(Some((&branch, key))) => (u32::from_be_bytes(branch) as usize, Some(key)),
            Some(None) => (usize::MAX, None),
        };
        let first = steps.branches.get(branch).ok_or(Error::InvalidContinuation("is damaged"))?;
        let reader = tx.inner.reader(options.isolation);
        let input = Input::open(tx, reader, first, reverse, after, wanted)?;
        let (scratch, entries, projection) = Default::default();
        Ok(Self {
            tx,
            reader,
            steps: steps.clone(),
            reverse,
            wanted,
            branch,
            input,
            scratch,
            entries,
            projection,
        })
    }

    /// The whole of the current record, as far as the query needs it.
    pub(super) fn record(&self) -> (&[u8], &[u8]) {
        self.input.record().expect("the step was selected")
    }

    #[inline]
    fn advance(&mut self) -> Result<bool> {
        loop {
            let Steps { branches, record_type, .. } = &*self.steps;
            let found = match (&mut self.input, &branches[self.branch]) {
                (Input::Index(fetch), Branch { index: Some(index), covering, .. }) => {
                    fetch.advance(index, record_type, covering.as_ref())?
                }
                (Input::Records(records), _) => records.advance()?,
                (Input::Index(_), _) => unreachable!("a branch without an index scans records"),
            };
            let next = if self.reverse { self.branch.wrapping_sub(1) } else { self.branch + 1 };
            let Some(branch) = branches.get(next).filter(|_| !found) else { return Ok(found) };
            self.input =
                Input::open(self.tx, self.reader, branch, self.reverse, None, self.wanted)?;
            self.branch = next;
        }
    }
}

impl Source for Scan<'_> {
    fn step(&mut self) -> Result<Option<Step>> {
        if !self.advance()? {
            return Ok(None);
        }
        let Some((key, record)) = self.input.record() else {
            return Ok(Some(Step { bytes: self.input.position().len(), is_selected: false }));
        };
        let (steps, scratch) = (&*self.steps, &mut self.scratch);
        let branch = &steps.branches[self.branch];
        let mut is_selected = branch
            .residual
            .iter()
            .all(|condition| condition.may_hold(record, scratch))
            && branch.residual.iter().all(|condition| condition.holds(Raw::Bytes(record), scratch))
            && !steps
                .alternatives
                .iter()
                .take(self.branch)
                .any(|earlier| earlier.holds(Raw::Bytes(record), scratch));
        let mut lowest = None;
        if let Some(index) = branch.index.as_ref().filter(|_| is_selected && branch.may_repeat) {
            // A record comes at the lowest of its entries in the scan, which any page can tell.
            self.entries.collect(index, Some(&RawRecord::new(&steps.record_type, key, record)))?;
            let mut entries = self.entries.iter().map(|(entry, _)| entry);
            lowest = entries.find(|entry| branch.keys.contains(entry));
            is_selected = lowest == Some(self.input.position());
        }
        if let Some(select) =
            steps.select.as_ref().filter(|select| is_selected && !select.is_empty())
        {
            self.projection.clear();
            for (number, wire_type, value) in
                wire::fields(record).filter(|(number, ..)| select.contains(number))
            {
                wire::put(number, wire_type, value, &mut self.projection);
            }
        }
        let bytes = key.len() + record.len();
        if let Input::Index(fetch) = &mut self.input
            && branch.may_repeat
            && bytes > REMEMBERED_RECORD_BYTES
        {
            fetch.remember(lowest.map(<[u8]>::to_vec));
        }
        Ok(Some(Step { bytes, is_selected }))
    }

    fn item(&self) -> (&[u8], &[u8]) {
        let (key, record) = self.record();
        (key, if self.steps.select.is_some() { &self.projection } else { record })
    }

    fn position(&self) -> Vec<u8> {
        [&(self.branch as u32).to_be_bytes(), self.input.position()].concat()
    }
}

impl<'t> Input<'t> {
    fn open(
        tx: &'t RecordTransaction<'t>,
        reader: Reader<'t>,
        branch: &Branch,
        reverse: bool,
        after: Option<&[u8]>,
        wanted: usize,
    ) -> Result<Self> {
        let Some(index) = &branch.index else {
            return Ok(Self::Records(tx.scan_records(reader, &branch.keys, reverse, after)));
        };
        let space = &tx.state()?.readable(index)?.entries;
        let entries =
            RangeScan::new(reader, &tx.store.tables.indexes, space, &branch.keys, reverse, after);
        Ok(Self::Index(IndexFetch::new(tx.store, reader, entries, wanted)))
    }

    #[inline]
    fn record(&self) -> Option<(&[u8], &[u8])> {
        match self {
            Self::Records(records) => Some(records.entry()),
            Self::Index(fetch) => fetch.record(),
        }
    }

    fn position(&self) -> &[u8] {
        match self {
            Self::Records(records) => records.entry().0,
            Self::Index(fetch) => fetch.entry(),
        }
    }
}
