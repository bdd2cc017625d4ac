//! The handle through which a cycle's records are added.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Drafts, Encoder, Known, Pool, Start};
use crate::typed::Mapper;
use crate::{Error, HeaderTags, Hollow, Kind, Ordinal, Result, State, Value, Version};

/// A type of the data model, found once by [`Cycle::type_id`] and good for that cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId {
    pub(crate) table: usize,
    /// Which cycle's, so that it cannot be taken for another model's type.
    cycle: u64,
}

/// The write state of one cycle. Share it among threads to add from all of them.
///
/// Equal records are stored once, and a record that the previous state has keeps its ordinal.
pub struct Cycle<'a> {
    version: Version,
    token: u64,
    previous: Option<&'a Arc<State>>,
    pub(super) mapper: &'a Mapper,
    pub(super) known: &'a [Known],
    pub(super) pools: Vec<Pool<'a>>,
    tags: Mutex<HeaderTags>,
}

impl<'a> Cycle<'a> {
    pub(crate) fn new(
        version: Version,
        previous: Option<&'a Arc<State>>,
        mapper: &'a Mapper,
        known: &'a [Known],
        start: Start,
        tags: HeaderTags,
    ) -> Self {
        let pools = known.iter().map(|known| Pool::new(known, start)).collect();
        Self {
            version,
            token: fastrand::u64(..),
            previous,
            mapper,
            known,
            pools,
            tags: tags.into(),
        }
    }

    pub(crate) fn finish(self) -> (Drafts<'a>, HeaderTags) {
        (Drafts::new(&self.mapper.catalog, self.known, self.pools), self.tags.into_inner())
    }

    #[inline]
    pub(crate) fn encoder(&self) -> Encoder<'_> {
        Encoder::new(&self.mapper.catalog, &self.pools)
    }

    /// The version that this cycle will publish.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The state that it follows.
    pub fn previous(&self) -> Option<&'a Arc<State>> {
        self.previous
    }

    /// Changes the header tags, which start as the previous state's and last into later cycles.
    pub fn edit_header_tags<T>(&self, edit: impl FnOnce(&mut HeaderTags) -> T) -> T {
        edit(&mut self.tags.lock())
    }

    /// Adds a value and everything that it holds.
    ///
    /// # Errors
    /// [`Error::Schema`] if `T` is not in the data model, and [`Error::Record`] for a value that
    /// Hollow cannot store.
    #[inline]
    pub fn add<T: Hollow>(&self, record: &T) -> Result<Ordinal> {
        record.add_to(&mut self.encoder(), self.mapper.table_of::<T>()?)
    }

    /// Finds a type, for adding records by their fields.
    ///
    /// # Errors
    /// [`Error::Schema`] if the data model has no such type.
    pub fn type_id(&self, name: &str) -> Result<TypeId> {
        Ok(TypeId { table: self.mapper.catalog.position(name)?, cycle: self.token })
    }

    pub(super) fn table(&self, of: TypeId, kinds: &[Kind]) -> Result<usize> {
        if of.cycle != self.token {
            return Err(Error::Usage("this TypeId belongs to another cycle".into()));
        }
        let schema = &self.mapper.catalog.schemas[of.table];
        let wrong_kind =
            || Error::record(schema.name(), format!("its kind is {:?}", schema.kind()));
        if kinds.contains(&schema.kind()) { Ok(of.table) } else { Err(wrong_kind()) }
    }

    /// Adds an object from a value for each field, in the schema's order.
    ///
    /// # Errors
    /// [`Error::Record`] if the values do not fit the fields, or refer to a record that has not
    /// been added.
    pub fn add_object(&self, of: TypeId, values: &[Value]) -> Result<Ordinal> {
        let table = self.table(of, &[Kind::Object])?;
        let schema = &self.mapper.catalog.schemas[table];
        if values.len() != schema.fields().len() {
            let counts =
                format!("it has {} values for {} fields", values.len(), schema.fields().len());
            return Err(Error::record(schema.name(), counts));
        }
        self.add_values(table, values.iter().copied().enumerate())
    }

    /// Adds a list or a set.
    ///
    /// # Errors
    /// [`Error::Record`] if an element has not been added.
    pub fn add_collection(
        &self,
        of: TypeId,
        elements: impl IntoIterator<Item = Ordinal>,
    ) -> Result<Ordinal> {
        let values = elements.into_iter().map(|element| (0, Value::Reference(element)));
        self.add_values(self.table(of, &[Kind::List, Kind::Set])?, values)
    }

    /// Adds a map.
    ///
    /// # Errors
    /// [`Error::Record`] if a key or value has not been added, or a key has two values.
    pub fn add_map(
        &self,
        of: TypeId,
        entries: impl IntoIterator<Item = (Ordinal, Ordinal)>,
    ) -> Result<Ordinal> {
        let sides = |(key, value)| [(0, Value::Reference(key)), (1, Value::Reference(value))];
        self.add_values(self.table(of, &[Kind::Map])?, entries.into_iter().flat_map(sides))
    }

    fn add_values<'v>(
        &self,
        table: usize,
        mut values: impl Iterator<Item = (usize, Value<'v>)>,
    ) -> Result<Ordinal> {
        self.encoder().record(table, |encoder| {
            values.try_for_each(|(field, value)| encoder.put_checked(table, field, value))
        })
    }
}

impl fmt::Debug for Cycle<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Cycle").field("version", &self.version).finish_non_exhaustive()
    }
}
