//! What a producer knows of one type in the previous state: its records, by content.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;

use super::draft::Draft;
use super::row::Stored;
use crate::encoding::{HASHER, OrdinalSet};
use crate::schema::Catalog;
use crate::state::{Role, Table};
use crate::{Error, Kind, Ordinal, Result, Schema, State};

/// Part of a row's hash and a number, which is all that a table needs to grow.
#[derive(Clone, Copy)]
pub(super) struct Hashed {
    pub(super) hash: u32,
    pub(super) number: u32,
}

impl Hashed {
    #[inline]
    pub(super) fn hash_row(row: &[u8]) -> u32 {
        HASHER.hash_one(row) as u32
    }

    /// A table takes its index from the low bits, and its tags from the high ones.
    #[inline]
    pub(super) fn spread(hash: u32) -> u64 {
        u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[inline]
    pub(super) fn table_hash(&self) -> u64 {
        Self::spread(self.hash)
    }
}

pub(crate) struct Known {
    /// The type's present schema, which the table may be older than.
    pub(super) schema: Schema,
    pub(super) table: Option<Arc<Table>>,
    /// Where the table has each column, if it does.
    pub(super) positions: Vec<Option<usize>>,
    /// Built on first use after a restore, and then kept current.
    by_content: OnceLock<HashTable<Hashed>>,
}

impl Known {
    /// Every type of a model, as `state` holds it.
    pub(crate) fn all(catalog: &Catalog, state: Option<&State>) -> Result<Vec<Self>> {
        catalog.schemas.iter().map(|schema| Self::new(schema, state)).collect()
    }

    fn new(schema: &Schema, state: Option<&State>) -> Result<Self> {
        let (mut table, mut positions) = (None, Role::in_order(schema));
        if let Some((state, old)) = state.and_then(|s| Some((s, s.catalog.find(schema.name())?))) {
            let fields = schema.positions_in(&state.schemas()[old]).map_err(|change| {
                Error::Incompatible(format!("{change} since version {}", state.version()))
            })?;
            if schema.kind() == Kind::Object {
                positions = fields;
            }
            table = Some(Arc::clone(&state.tables[old]));
        }
        Ok(Self { schema: schema.clone(), table, positions, by_content: OnceLock::new() })
    }

    pub(super) fn populated(&self) -> &OrdinalSet {
        static NONE: OrdinalSet = OrdinalSet::EMPTY;
        self.table.as_ref().map_or(&NONE, |table| &table.populated)
    }

    /// The record at a populated ordinal.
    #[inline]
    pub(super) fn stored(&self, ordinal: Ordinal) -> Stored<'_> {
        let (shard, slot) = self.table.as_ref().expect("the ordinal is populated").locate(ordinal);
        Stored { schema: &self.schema, positions: &self.positions, shard, slot }
    }

    /// The lowest ordinal that holds `row`.
    #[inline]
    pub(super) fn find(&self, hash: u32, row: &[u8]) -> Option<Ordinal> {
        let same = |known: &Hashed| known.hash == hash && self.stored(known.number).equals(row);
        let by_content = self.by_content.get_or_init(|| self.index());
        by_content.find(Hashed::spread(hash), same).map(|known| known.number)
    }

    fn hash_of(&self, ordinal: Ordinal, row: &mut Vec<u8>) -> u32 {
        row.clear();
        self.stored(ordinal).append_to(row);
        Hashed::hash_row(row)
    }

    #[cold]
    fn index(&self) -> HashTable<Hashed> {
        let (mut index, mut row) = (HashTable::with_capacity(self.populated().len()), Vec::new());
        for number in self.populated().iter() {
            let hash = self.hash_of(number, &mut row);
            // Records become equal when a field is dropped.
            let same =
                |known: &Hashed| known.hash == hash && self.stored(known.number).equals(&row);
            index
                .entry(Hashed::spread(hash), same, Hashed::table_hash)
                .or_insert(Hashed { hash, number });
        }
        index
    }

    /// Moves on to the table that an announced cycle built from `draft`.
    pub(crate) fn advance(&mut self, draft: &Draft, table: Arc<Table>) {
        let in_order = Role::in_order(&self.schema);
        let mut index = self.by_content.take().filter(|_| self.positions == in_order);
        if let Some(index) = &mut index {
            let mut row = Vec::new();
            for removed in self.populated().minus(&draft.current).iter() {
                let hash = Hashed::spread(self.hash_of(removed, &mut row));
                if let Ok(entry) = index.find_entry(hash, |known| known.number == removed) {
                    entry.remove();
                }
            }
            index.reserve(draft.fresh.len(), Hashed::table_hash);
            for fresh in &draft.fresh {
                let entry = Hashed { hash: fresh.hash, number: fresh.ordinal };
                index.insert_unique(entry.table_hash(), entry, Hashed::table_hash);
            }
        }
        self.by_content = index.map(OnceLock::from).unwrap_or_default();
        (self.table, self.positions) = (Some(table), in_order);
    }
}
