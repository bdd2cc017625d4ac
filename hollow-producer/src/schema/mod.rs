//! Schemas: the shape of each type in a dataset.

mod catalog;
mod key;
mod text;
mod wire;

pub(crate) use catalog::Catalog;
pub(crate) use key::{Key, Path, Source};
pub(crate) use text::schema_hash;

/// What a type's records are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Named fields.
    Object,
    /// A sequence of references.
    List,
    /// References in a hash table.
    Set,
    /// Pairs of references in a hash table.
    Map,
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldType {
    /// A 32-bit integer.
    Int,
    /// A 64-bit integer.
    Long,
    /// True or false.
    Boolean,
    /// A 32-bit float.
    Float,
    /// A 64-bit float.
    Double,
    /// Text, stored in the record.
    String,
    /// Bytes, stored in the record.
    Bytes,
    /// A record of another type.
    Reference,
}

impl FieldType {
    const NAMES: [(Self, &str); 8] = [
        (Self::Int, "int"),
        (Self::Long, "long"),
        (Self::Boolean, "boolean"),
        (Self::Float, "float"),
        (Self::Double, "double"),
        (Self::String, "string"),
        (Self::Bytes, "bytes"),
        (Self::Reference, "reference"),
    ];

    /// The name in schema text.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, known)| *known == name).map(|(field_type, _)| *field_type)
    }
}

/// A field of an object, or the `element`, `key` or `value` of a collection.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Field {
    /// The field's name.
    pub name: String,
    /// What it holds.
    pub field_type: FieldType,
    /// For a reference, the type that it refers to.
    pub target: Option<String>,
}

/// The shape of one type. It prints as Hollow's schema text, which [`Schema::parse_all`] reads.
///
/// ```
/// use stratal_hollow_producer::{FieldType, Schema};
///
/// let movie = Schema::object("Movie")
///     .field("id", FieldType::Int)
///     .reference("title", "String")
///     .keyed_by(["id"]);
/// assert_eq!(movie.to_string(), "Movie @PrimaryKey(id) {\n\tint id;\n\tString title;\n}");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Schema {
    name: String,
    kind: Kind,
    fields: Vec<Field>,
    key: Vec<String>,
}

impl Schema {
    fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, fields: Vec::new(), key: Vec::new() }
    }

    /// An object type with no fields yet.
    pub fn object(name: impl Into<String>) -> Self {
        Self::new(name, Kind::Object)
    }

    /// Lists of records of the type `element`.
    pub fn list(name: impl Into<String>, element: impl Into<String>) -> Self {
        Self::new(name, Kind::List).reference("element", element)
    }

    /// Sets of records of the type `element`.
    pub fn set(name: impl Into<String>, element: impl Into<String>) -> Self {
        Self::new(name, Kind::Set).reference("element", element)
    }

    /// Maps from records of the type `key` to records of the type `value`.
    pub fn map(name: impl Into<String>, key: impl Into<String>, value: impl Into<String>) -> Self {
        Self::new(name, Kind::Map).reference("key", key).reference("value", value)
    }

    /// Adds a value field to an object type.
    #[must_use]
    pub fn field(mut self, name: impl Into<String>, field_type: FieldType) -> Self {
        self.fields.push(Field { name: name.into(), field_type, target: None });
        self
    }

    /// Adds a field to an object type that refers to a record of the type `target`.
    #[must_use]
    pub fn reference(mut self, name: impl Into<String>, target: impl Into<String>) -> Self {
        let target = Some(target.into());
        self.fields.push(Field { name: name.into(), field_type: FieldType::Reference, target });
        self
    }

    /// Sets an object's primary key, or the hash key of a set's elements or a map's keys.
    ///
    /// A path is field names joined by `.`. One that ends on a reference goes on into the target's
    /// only field, or else its one-path primary key, unless it ends in `!`.
    #[must_use]
    pub fn keyed_by(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.key = paths.into_iter().map(Into::into).collect();
        self
    }

    /// The type's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What its records are.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// An object's fields, the `element` of a list or set, or the `key` and `value` of a map.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The position of a field.
    pub fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|known| known.name == field)
    }

    /// The paths of the primary key or hash key; none if there is no key.
    pub fn key(&self) -> &[String] {
        &self.key
    }

    /// For each field, its position in `other`, a different version of the same type.
    pub(crate) fn positions_in(&self, other: &Self) -> Result<Vec<Option<usize>>, String> {
        let name = &self.name;
        if self.kind != other.kind {
            return Err(format!("type {name} has changed its kind"));
        }
        if self.kind != Kind::Object && self.key != other.key {
            return Err(format!("type {name} has changed its hash key"));
        }
        let positions: hashbrown::HashMap<_, _> =
            other.fields.iter().zip(0..).map(|(field, position)| (&field.name, position)).collect();
        let find = |field: &Field| match positions.get(&field.name).copied() {
            Some(position) if other.fields[position] != *field => {
                Err(format!("field {name}.{} has changed its type", field.name))
            }
            position => Ok(position),
        };
        self.fields.iter().map(find).collect()
    }
}

/// Java's order of names, which differs from Rust's above U+FFFF.
pub(crate) fn java_order(name: &str) -> Vec<u16> {
    name.encode_utf16().collect()
}
