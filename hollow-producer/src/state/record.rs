//! Generic access to records, by names and positions.

use std::fmt;

use super::{Shard, State, Table};
use crate::encoding::{key_hash, mix};
use crate::{Error, Kind, Ordinal, Result, Schema, Value};

/// The header tag in which Java names the types whose buckets follow its own hash codes.
const FOREIGN_HASHES: &str = "DEFINED_HASH_CODES";

/// The records of one type in a state.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub(crate) state: &'a State,
    pub(crate) position: usize,
    schema: &'a Schema,
    pub(crate) table: &'a Table,
}

impl State {
    #[inline]
    pub(crate) fn table(&self, position: usize) -> Records<'_> {
        let (schema, table) = (&self.catalog.schemas[position], &*self.tables[position]);
        Records { state: self, position, schema, table }
    }
}

impl<'a> Records<'a> {
    /// The type's schema.
    #[inline]
    pub fn schema(self) -> &'a Schema {
        self.schema
    }

    /// How many records there are.
    pub fn len(self) -> usize {
        self.table.len
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// How many shards they are stored in.
    pub fn shard_count(self) -> usize {
        self.table.shards.len()
    }

    /// The memory that they take.
    pub fn heap_bytes(self) -> usize {
        self.table.heap_bytes()
    }

    /// The position of a field, for [`Record::value`] and [`Record::follow`].
    ///
    /// # Errors
    /// [`Error::Schema`] if there is no such field.
    pub fn field(self, name: &str) -> Result<usize> {
        self.state.catalog.field(self.position, name)
    }

    /// The record at an ordinal.
    #[inline]
    pub fn get(self, ordinal: Ordinal) -> Option<Record<'a>> {
        self.table.populated.contains(ordinal).then(|| self.at(ordinal))
    }

    /// All records, by ordinal.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Record<'a>> + Clone {
        self.table.populated.iter().map(move |ordinal| self.at(ordinal))
    }

    /// One field of every object, in no particular order. This is the fastest way to scan.
    ///
    /// # Errors
    /// [`Error::Schema`] if the type is no object, or has no such field.
    #[inline]
    pub fn column(self, name: &str) -> Result<impl Iterator<Item = Value<'a>> + use<'a>> {
        if self.schema.kind() != Kind::Object {
            return Err(Error::Schema(format!("type {} is a collection", self.schema.name())));
        }
        let (field, Table { shards, populated, .. }) = (self.field(name)?, self.table);
        let field_type = self.schema.fields()[field].field_type;
        Ok(shards.iter().enumerate().flat_map(move |(index, shard)| {
            let (read, count) = (shard.reader(field, field_type), shards.len());
            let is_populated =
                move |slot: &usize| populated.contains((slot * count + index) as Ordinal);
            (0..shard.len).filter(is_populated).map(read)
        }))
    }

    /// The record at an ordinal that is known to be populated.
    #[inline]
    pub(crate) fn at(self, ordinal: Ordinal) -> Record<'a> {
        let (shard, slot) = self.table.locate(ordinal);
        Record { records: self, ordinal, shard, slot }
    }

    /// The type that a field refers to, if it is loaded.
    #[inline]
    pub fn target(self, field: usize) -> Option<Self> {
        let target = *self.state.catalog.targets[self.position].get(field)?;
        Some(self.state.table(target?))
    }
}

impl fmt::Debug for Records<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {} records", self.len(), self.schema.name())
    }
}

/// One record, read in place. It prints as JSON, with references followed.
///
/// A reference into a type that is not loaded leads nowhere: it reads as null, and a collection
/// leaves such elements out.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(crate) records: Records<'a>,
    ordinal: Ordinal,
    pub(crate) shard: &'a Shard,
    pub(crate) slot: usize,
}

impl<'a> Record<'a> {
    /// The record's ordinal.
    #[inline]
    pub fn ordinal(self) -> Ordinal {
        self.ordinal
    }

    /// Its type's schema.
    #[inline]
    pub fn schema(self) -> &'a Schema {
        self.records.schema
    }

    /// The value of an object's field, by position. Null if there is no such field.
    #[inline(always)]
    pub fn value(self, field: usize) -> Value<'a> {
        match self.schema().fields().get(field) {
            Some(known) if self.schema().kind() == Kind::Object => {
                self.shard.value(self.slot, field, known.field_type)
            }
            _ => Value::Null,
        }
    }

    /// The record that an object's field refers to, by position.
    #[inline]
    pub fn follow(self, field: usize) -> Option<Self> {
        let Value::Reference(ordinal) = self.value(field) else { return None };
        self.records.target(field)?.get(ordinal)
    }

    /// The value at a path such as `studio.name`, which is resolved like one of a key: a reference
    /// to a `String` gives its text. In a loop, [`Record::value`] is faster.
    ///
    /// # Errors
    /// [`Error::Schema`] if the path does not lead to a value.
    pub fn get(self, path: &str) -> Result<Value<'a>> {
        let Records { state, position, .. } = self.records;
        let path = crate::schema::Path::resolve(&state.catalog, position, path, false)?;
        Ok(path.value_from(state, 0, self.ordinal))
    }

    /// The record that an object's field refers to, by name.
    ///
    /// # Errors
    /// [`Error::Schema`] if there is no such field.
    pub fn child(self, field: &str) -> Result<Option<Self>> {
        Ok(self.follow(self.records.field(field)?))
    }

    /// The size of a list, set or map; 0 for an object.
    #[inline]
    pub fn size(self) -> usize {
        match self.schema().kind() {
            Kind::Object => 0,
            Kind::List => self.shard.span(self.slot).len(),
            Kind::Set | Kind::Map => self.shard.raw(self.slot, 1) as usize,
        }
    }

    /// The ordinals in a collection, in stored order. The second of each pair is a map's value, or 0.
    #[inline]
    pub fn ordinals(self) -> impl Iterator<Item = (Ordinal, Ordinal)> + Clone + 'a {
        let span =
            if self.schema().kind() == Kind::Object { 0..0 } else { self.shard.span(self.slot) };
        span.filter_map(move |index| self.shard.element(index))
    }

    /// The elements of a list or set, or the keys of a map.
    #[inline]
    pub fn elements(self) -> impl Iterator<Item = Self> + Clone {
        let target = self.records.target(0);
        self.ordinals().filter_map(move |(element, _)| target?.get(element))
    }

    /// The keys and values of a map.
    pub fn entries(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let (keys, values) = (self.records.target(0), self.records.target(1));
        self.ordinals().filter_map(move |(key, value)| Some((keys?.get(key)?, values?.get(value)?)))
    }

    /// A list's element, by index.
    pub fn element(self, index: usize) -> Option<Self> {
        if self.schema().kind() != Kind::List {
            return None;
        }
        let (element, _) = self.shard.element(self.shard.span(self.slot).nth(index)?)?;
        self.records.target(0)?.get(element)
    }

    /// A set's element or a map's value, by the hash key. Without a hash key, give the one
    /// [`Value::Reference`] to the element or key.
    ///
    /// # Errors
    /// [`Error::Schema`] if this is no set or map, or `key` does not fit its hash key.
    pub fn find(self, key: &[Value]) -> Result<Option<Self>> {
        let Records { state, position, schema, .. } = self.records;
        let found = match (schema.kind(), &state.catalog.keys[position], key) {
            (Kind::Set | Kind::Map, Some(hash_key), _) => {
                let key = hash_key.fit(key)?;
                let hash = key_hash(key.iter().copied().zip(hash_key.roles()));
                self.probe(hash, |element| hash_key.matches(state, element, &key))
            }
            (Kind::Set | Kind::Map, None, &[Value::Reference(wanted)])
                if schema.key().is_empty() =>
            {
                self.probe(mix(wanted), |element| element == wanted)
            }
            _ => {
                return Err(Error::Schema(format!(
                    "type {} has no hash key to search by",
                    schema.name()
                )));
            }
        };
        let side = usize::from(schema.kind() == Kind::Map);
        Ok(found.and_then(|(key, value)| self.records.target(side)?.get([key, value][side])))
    }

    fn probe(self, hash: u32, wanted: impl Fn(Ordinal) -> bool) -> Option<(Ordinal, Ordinal)> {
        if self.records.state.tags.get(FOREIGN_HASHES).is_some() {
            return self.ordinals().find(|&(element, _)| wanted(element));
        }
        let buckets = self.shard.span(self.slot);
        let index = |step: usize| buckets.start + ((hash as usize + step) & (buckets.len() - 1));
        (0..buckets.len())
            .map_while(|step| self.shard.element(index(step)))
            .find(|&(element, _)| wanted(element))
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} #{} {self}", self.schema().name(), self.ordinal)
    }
}
