//! One type's records while a cycle adds them, from any number of threads.
//!
//! A record that the previous state has is found without a lock. New ones go to one of several
//! stripes, by hash, and take their ordinals from one counter.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use parking_lot::Mutex;

use super::draft::{Draft, Fresh};
use super::known::{Hashed, Known};
use super::row;
use crate::encoding::OrdinalSet;
use crate::value::ORDINAL_LIMIT;
use crate::{Error, Ordinal, Result, Value};

const STRIPES: usize = 16;

/// What a cycle starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    /// Nothing: the whole dataset is added.
    Empty,
    /// The same, just after a restore, when Java fills holes from the highest down.
    Restored,
    /// The previous state's records.
    Previous,
}

/// Aligned, so that threads on different stripes share no cache line.
#[derive(Default)]
#[repr(align(128))]
struct Stripe {
    /// Positions in `fresh`.
    by_content: HashTable<Hashed>,
    fresh: Vec<Fresh>,
    rows: Vec<u8>,
}

pub(crate) struct Pool<'a> {
    /// Unlike that of any other pool, of any cycle.
    pub(super) id: u64,
    pub(super) known: &'a Known,
    /// A bit for each of the previous state's records that stays.
    kept: Vec<AtomicU64>,
    /// The free ordinals below `end`, ascending.
    holes: Vec<Ordinal>,
    end: usize,
    start: Start,
    taken: AtomicUsize,
    /// Whether the schema has new fields, so that a record takes over one that lacks only those.
    claiming: bool,
    stripes: Vec<Mutex<Stripe>>,
}

impl<'a> Pool<'a> {
    pub(crate) fn new(known: &'a Known, start: Start) -> Self {
        let (previous, incremental) = (known.populated(), start == Start::Previous);
        let kept =
            previous.words().iter().map(|&word| AtomicU64::new(if incremental { word } else { 0 }));
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            known,
            kept: kept.collect(),
            holes: previous.holes(previous.end()),
            end: previous.end(),
            start,
            taken: AtomicUsize::new(0),
            // In an incremental cycle other records may refer to the old one, and must not change.
            claiming: !incremental && known.positions.contains(&None),
            stripes: (0..STRIPES).map(|_| Mutex::default()).collect(),
        }
    }

    /// The ordinal of the record with this row, which is added if it is new.
    #[inline]
    pub(super) fn intern(&self, hash: u32, row: &[u8]) -> Result<Ordinal> {
        if !self.claiming
            && let Some(ordinal) = self.known.find(hash, row)
        {
            self.keep(ordinal);
            return Ok(ordinal);
        }
        self.intern_fresh(hash, row)
    }

    /// Like [`Self::intern`], but never at an ordinal of the previous state unless by a claim.
    pub(super) fn intern_fresh(&self, hash: u32, row: &[u8]) -> Result<Ordinal> {
        let stripe = (hash >> 28) as usize % STRIPES;
        let Stripe { by_content, fresh, rows } = &mut *self.stripes[stripe].lock();
        let same =
            |held: &Hashed| held.hash == hash && fresh[held.number as usize].row(rows) == row;
        match by_content.entry(Hashed::spread(hash), same, Hashed::table_hash) {
            Entry::Occupied(held) => Ok(fresh[held.get().number as usize].ordinal),
            Entry::Vacant(place) => {
                let ordinal = self.claim(row).map_or_else(|| self.take_ordinal(), Ok)?;
                place.insert(Hashed { hash, number: fresh.len() as u32 });
                fresh.push(Fresh::new(ordinal, hash, stripe, rows.len(), row.len()));
                rows.extend_from_slice(row);
                Ok(ordinal)
            }
        }
    }

    /// Marks a record of the previous state as staying. Returns whether it was not marked yet.
    #[inline]
    fn keep(&self, ordinal: Ordinal) -> bool {
        let (word, bit) = (&self.kept[ordinal as usize / 64], 1 << (ordinal % 64));
        // Popular records are only read, which leaves their cache line shared.
        word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0
    }

    #[inline]
    fn claim(&self, row: &[u8]) -> Option<Ordinal> {
        if !self.claiming {
            return None;
        }
        let Known { schema, positions, .. } = self.known;
        let mut common = Vec::new();
        for ((field, value), position) in
            schema.fields().iter().zip(row::values(schema, row)).zip(positions)
        {
            row::put(&mut common, field.field_type, position.map_or(Value::Null, |_| value))
                .ok()?;
        }
        self.known.find(Hashed::hash_row(&common), &common).filter(|&ordinal| self.keep(ordinal))
    }

    /// The place of a hole in the order in which they are taken, and the other way round.
    fn turn_of(&self, hole: usize) -> usize {
        if self.start == Start::Restored { self.holes.len() - 1 - hole } else { hole }
    }

    #[inline]
    fn take_ordinal(&self) -> Result<Ordinal> {
        let turn = self.taken.fetch_add(1, Relaxed);
        match turn.checked_sub(self.holes.len()) {
            None => Ok(self.holes[self.turn_of(turn)]),
            Some(beyond) if self.end + beyond < ORDINAL_LIMIT => Ok((self.end + beyond) as Ordinal),
            Some(_) => {
                Err(Error::record(self.known.schema.name(), "a type holds at most 2^29 records"))
            }
        }
    }

    /// Whether the next state will have a record at `ordinal`, as things stand.
    pub(super) fn holds(&self, ordinal: Ordinal) -> bool {
        let turn =
            match ((ordinal as usize).checked_sub(self.end), self.holes.binary_search(&ordinal)) {
                (Some(beyond), _) => self.holes.len() + beyond,
                (None, Ok(hole)) => self.turn_of(hole),
                (None, Err(_)) => {
                    return self.kept[ordinal as usize / 64].load(Relaxed) >> (ordinal % 64) & 1
                        == 1;
                }
            };
        turn < self.taken.load(Relaxed)
    }

    pub(super) fn into_draft(self) -> Draft {
        let kept =
            OrdinalSet::from_words(self.kept.into_iter().map(AtomicU64::into_inner).collect());
        let stripes = self.stripes.into_iter().map(Mutex::into_inner);
        let (fresh, rows) = stripes.map(|stripe| (stripe.fresh, stripe.rows)).unzip();
        Draft::new(kept, fresh, rows)
    }
}
