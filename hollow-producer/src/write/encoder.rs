//! Spelling records as rows, and adding them to their pools.

use std::cell::Cell;

use super::recent::Recent;
use super::{Pool, row};
use crate::schema::Catalog;
use crate::{Error, FieldType, Kind, Ordinal, Result, Value};

thread_local! {
    /// What one encoder hands on to the thread's next.
    static SPARE: Cell<(Vec<u8>, Recent)> = Cell::default();
}

/// A thread keeps no more than this between records.
const SPARE_BYTES: usize = 1 << 20;

/// Adds one record and those that it refers to. It trusts its caller to follow the schemas.
///
/// Rows form a stack: a record that is referred to is spelled above its referrer's unfinished row,
/// and replaced by its ordinal.
#[doc(hidden)]
pub struct Encoder<'a> {
    catalog: &'a Catalog,
    pools: &'a [Pool<'a>],
    rows: Vec<u8>,
    recent: Recent,
}

#[expect(clippy::missing_errors_doc, reason = "for derived code only")]
impl<'a> Encoder<'a> {
    #[inline]
    pub(super) fn new(catalog: &'a Catalog, pools: &'a [Pool<'a>]) -> Self {
        let (rows, recent) = SPARE.take();
        Self { catalog, pools, rows, recent }
    }

    /// Adds the record whose fields or elements `spell` puts.
    #[inline(always)]
    pub fn record(
        &mut self,
        table: usize,
        spell: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Ordinal> {
        let start = self.rows.len();
        spell(self)?;
        self.finish(table, start)
    }

    fn finish(&mut self, table: usize, start: usize) -> Result<Ordinal> {
        let pool = &self.pools[table];
        let schema = &pool.known.schema;
        if matches!(schema.kind(), Kind::Set | Kind::Map) {
            row::sort(schema.kind(), &mut self.rows, start)
                .map_err(|reason| Error::record(schema.name(), reason))?;
        }
        let ordinal = self.recent.intern(pool, &self.rows[start..]);
        self.rows.truncate(start);
        ordinal
    }

    /// Puts a field's value, which is null or of the field's type.
    #[inline(always)]
    pub fn put(
        &mut self,
        table: usize,
        field: usize,
        field_type: FieldType,
        value: Value,
    ) -> Result<()> {
        row::put(&mut self.rows, field_type, value)
            .map_err(|reason| self.refusal(table, field, reason))
    }

    /// Puts a reference, or an element, to the record that `add` adds to the table that it is given.
    #[inline(always)]
    pub fn refer(
        &mut self,
        table: usize,
        field: usize,
        add: impl FnOnce(&mut Self, usize) -> Result<Ordinal>,
    ) -> Result<()> {
        let target = self.catalog.targets[table][field].expect("a producer's catalog is complete");
        let ordinal = add(self, target)?;
        self.rows.extend_from_slice(&ordinal.to_le_bytes());
        Ok(())
    }

    /// The error for a field whose value `reason`, as in "is too large".
    #[cold]
    pub fn refusal(&self, table: usize, field: usize, reason: &str) -> Error {
        let schema = &self.catalog.schemas[table];
        Error::record(schema.name(), format!("its {} {reason}", schema.fields()[field].name))
    }

    /// Like [`Self::put`], for a value that may be anything.
    pub(super) fn put_checked(&mut self, table: usize, field: usize, value: Value) -> Result<()> {
        let field_type = self.catalog.schemas[table].fields()[field].field_type;
        let misfit = || format!("is of type {}, which {value:?} is not", field_type.name());
        let fitted =
            value.fitted(field_type).ok_or_else(|| self.refusal(table, field, &misfit()))?;
        if let (Value::Reference(ordinal), Some(target)) =
            (value, self.catalog.targets[table][field])
            && !self.pools[target].holds(ordinal)
        {
            let name = self.catalog.schemas[target].name();
            let reason = format!("refers to {name} #{ordinal}, which this cycle has not added");
            return Err(self.refusal(table, field, &reason));
        }
        self.put(table, field, field_type, fitted)
    }
}

impl Drop for Encoder<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.rows.capacity() <= SPARE_BYTES {
            self.rows.clear();
            SPARE.set((std::mem::take(&mut self.rows), std::mem::take(&mut self.recent)));
        }
    }
}

impl std::fmt::Debug for Encoder<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Encoder").finish_non_exhaustive()
    }
}
