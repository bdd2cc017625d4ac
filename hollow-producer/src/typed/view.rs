//! Reading a state through Rust types.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use super::{Model, TypeOptions};
use crate::schema::Catalog;
use crate::{
    Error, FieldType, HashIndex, Hollow, Ordinal, PrimaryKeyIndex, Record, Records, Result, State,
    Value,
};

/// Where the fields of a Rust type, and of all that it holds, are in one state's schemas.
#[derive(Debug)]
pub struct Binding {
    root: usize,
    /// By the state's type and the Rust type's field, the stored field.
    positions: Vec<Vec<Option<usize>>>,
}

impl Binding {
    fn new<T: Hollow>(catalog: &Catalog) -> Result<Self> {
        let mut model = Model::new();
        let root = model.declare::<T>(&TypeOptions::default());
        model.check()?;
        let mut positions = vec![Vec::new(); catalog.schemas.len()];
        for expected in model.schemas() {
            let Some(table) = catalog.find(expected.name()) else { continue };
            let stored = &catalog.schemas[table];
            // A reader takes whatever key the data has.
            positions[table] =
                expected.clone().keyed_by(stored.key()).positions_in(stored).map_err(|change| {
                    Error::Schema(format!(
                        "the data cannot be read as {}: {change}",
                        type_name::<T>()
                    ))
                })?;
        }
        Ok(Self { root: catalog.position(&root)?, positions })
    }
}

/// An object, with its fields numbered as its Rust type has them.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    record: Record<'a>,
    positions: &'a [Option<usize>],
    binding: &'a Binding,
}

#[expect(missing_docs, reason = "for derived code only")]
impl<'a> Object<'a> {
    #[inline(always)]
    pub fn new(record: Record<'a>, binding: &'a Binding) -> Self {
        let positions =
            binding.positions.get(record.records.position).map_or(&[][..], Vec::as_slice);
        Self { record, positions, binding }
    }

    #[inline(always)]
    pub fn record(self) -> Record<'a> {
        self.record
    }

    #[inline(always)]
    pub fn value(self, field: usize, field_type: FieldType) -> Value<'a> {
        let Some(&Some(position)) = self.positions.get(field) else { return Value::Null };
        self.record.shard.value(self.record.slot, position, field_type)
    }

    #[inline]
    pub(super) fn follow<T: Hollow>(self, field: usize) -> Option<T::View<'a>> {
        T::view(self.record.follow((*self.positions.get(field)?)?)?, self.binding)
    }
}

impl fmt::Debug for Object<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.record.fmt(formatter)
    }
}

impl State {
    /// The records of a Rust type, as its views.
    ///
    /// # Errors
    /// [`Error::Schema`] if the type is not loaded, or a field is stored as another type.
    pub fn typed<T: Hollow>(&self) -> Result<Typed<'_, T>> {
        let (id, bindings) = (TypeId::of::<T>(), &self.catalog.bindings);
        let binding = match bindings.get(&id) {
            Some(binding) => binding,
            None => bindings.insert(id, Binding::new::<T>(&self.catalog)?.into()),
        };
        Ok(Typed { records: self.table(binding.root), binding, of: PhantomData })
    }
}

/// The records of a Rust type in a state. See [`State::typed`].
pub struct Typed<'a, T> {
    records: Records<'a>,
    binding: &'a Binding,
    of: PhantomData<fn() -> T>,
}

impl<'a, T: Hollow> Typed<'a, T> {
    /// The same records, for generic access.
    pub fn records(self) -> Records<'a> {
        self.records
    }

    /// How many there are.
    pub fn len(self) -> usize {
        self.records.len()
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.records.is_empty()
    }

    /// The record at an ordinal, such as one from [`State::changes_since`].
    #[inline]
    pub fn get(self, ordinal: Ordinal) -> Option<T::View<'a>> {
        T::view(self.records.get(ordinal)?, self.binding)
    }

    /// All records, by ordinal.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = T::View<'a>> {
        self.records.iter().filter_map(move |record| T::view(record, self.binding))
    }

    /// See [`Records::primary_key_index`].
    ///
    /// # Errors
    /// [`Error::Schema`] if the type has no primary key.
    pub fn primary_key_index(self) -> Result<TypedIndex<'a, T>> {
        Ok(TypedIndex(self.records.primary_key_index()?, self))
    }

    /// See [`Records::unique_index`].
    ///
    /// # Errors
    /// [`Error::Schema`] if a path does not lead to one value.
    pub fn unique_index(self, paths: &[impl AsRef<str>]) -> Result<TypedIndex<'a, T>> {
        Ok(TypedIndex(self.records.unique_index(paths)?, self))
    }

    /// See [`Records::hash_index`].
    ///
    /// # Errors
    /// [`Error::Schema`] if a path does not lead to values.
    pub fn hash_index(self, paths: &[impl AsRef<str>]) -> Result<TypedHashIndex<'a, T>> {
        Ok(TypedHashIndex(self.records.hash_index(paths)?, self))
    }
}

impl<T> Copy for Typed<'_, T> {}

impl<T> Clone for Typed<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> fmt::Debug for Typed<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.records.fmt(formatter)
    }
}

/// A [`PrimaryKeyIndex`] that gives views.
#[derive(Debug)]
pub struct TypedIndex<'a, T>(PrimaryKeyIndex<'a>, Typed<'a, T>);

impl<'a, T: Hollow> TypedIndex<'a, T> {
    /// The record with that key.
    ///
    /// # Errors
    /// [`Error::Schema`] if the values do not fit the key's fields.
    #[inline]
    pub fn find(&self, key: &[Value]) -> Result<Option<T::View<'a>>> {
        Ok(self.0.find(key)?.and_then(|record| T::view(record, self.1.binding)))
    }
}

/// A [`HashIndex`] that gives views.
#[derive(Debug)]
pub struct TypedHashIndex<'a, T>(HashIndex<'a>, Typed<'a, T>);

impl<'a, T: Hollow> TypedHashIndex<'a, T> {
    /// The records that have these values.
    ///
    /// # Errors
    /// [`Error::Schema`] if the values do not fit the paths' fields.
    pub fn find(&self, values: &[Value]) -> Result<Vec<T::View<'a>>> {
        Ok(self
            .0
            .find(values)?
            .into_iter()
            .filter_map(|record| T::view(record, self.1.binding))
            .collect())
    }
}
