//! The bytes of a memtable, which never move and so are read without a lock.

use stratal_kvs_api::{Entry, Mutation, Mutations};

use crate::name::Names;

/// Where a mutation lies. One that came later compares greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Arrival {
    batch: u32,
    offset: u32,
}

impl Arrival {
    #[inline]
    pub(super) fn new(batch: u32, offset: usize) -> Self {
        Self { batch, offset: offset as u32 }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Batches(boxcar::Vec<Box<[u8]>>);

impl Batches {
    pub(super) fn push(&self, batch: &[u8]) -> u32 {
        self.0.push(batch.into()) as u32
    }

    #[inline(always)]
    pub(super) fn put_at(&self, arrival: Arrival) -> Entry<'_> {
        match self.mutation_at(arrival) {
            Some(Mutation::Put(entry)) => entry,
            _ => unreachable!("a version points at a put"),
        }
    }

    #[inline(always)]
    pub(super) fn names_at(&self, arrival: Arrival) -> Names<'_> {
        match self.mutation_at(arrival) {
            Some(Mutation::Put(entry)) => (entry.row, entry.column),
            Some(Mutation::DeleteVersions { row, column, .. }) => (row, column),
            _ => unreachable!("a cell points at a mutation that names it"),
        }
    }

    /// Reads a byte from each of a mutation's first cache lines, and nothing that depends on them.
    #[inline(always)]
    pub(super) fn touch(&self, arrival: Arrival) -> u8 {
        let bytes = &self.0[arrival.batch as usize];
        let at = |ahead: usize| bytes[(arrival.offset as usize + ahead).min(bytes.len() - 1)];
        at(0) ^ at(64) ^ at(128)
    }

    #[inline(always)]
    fn mutation_at(&self, arrival: Arrival) -> Option<Mutation<'_>> {
        Mutations::new(&self.0[arrival.batch as usize], arrival.offset as usize).next()
    }
}
