//! Key expressions as users declare them.

use prost_reflect::{FieldDescriptor, MessageDescriptor};

use super::stored::{PartKind, StoredPart};
use crate::Result;
use crate::proto::{FieldShape, Kind, field_name, resolve_path};

/// How deep a key expression may nest.
const MAX_DEPTH: usize = 32;

/// Turns a record into tuples: one for a primary key, any number for an index.
///
/// A field name, or an array of them, will do wherever a key is asked for.
///
/// ```
/// use stratal_record_layer::Key;
///
/// let route = Key::from(["origin", "dest"]);
/// let by_product = Key::concat([Key::each_nested("lines", "product"), Key::field("date")]);
/// # assert_ne!(route, by_product);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Key(Expression);

#[derive(Clone, Debug, PartialEq)]
enum Expression {
    Field(String),
    List(String),
    Each(String, Option<Box<Key>>),
    Nested(String, Box<Key>),
    Concat(Vec<Key>),
    TypeKey,
}

impl Key {
    /// A field's value, or null if it is unset. Dots lead into nested messages.
    pub fn field(path: impl Into<String>) -> Self {
        Self(Expression::Field(path.into()))
    }

    /// The columns of `keys` side by side: their cross product, if several fan out.
    pub fn concat(keys: impl IntoIterator<Item: Into<Key>>) -> Self {
        Self(Expression::Concat(keys.into_iter().map(Into::into).collect()))
    }

    /// `key` on the message in a field.
    pub fn nested(path: impl Into<String>, key: impl Into<Key>) -> Self {
        Self(Expression::Nested(path.into(), Box::new(key.into())))
    }

    /// Fans out: a tuple for each element of a repeated field, and none for an empty list.
    pub fn each(path: impl Into<String>) -> Self {
        Self(Expression::Each(path.into(), None))
    }

    /// Fans out over repeated messages, taking `key` of each, so that its columns stay paired.
    pub fn each_nested(path: impl Into<String>, key: impl Into<Key>) -> Self {
        Self(Expression::Each(path.into(), Some(Box::new(key.into()))))
    }

    /// All the elements of a repeated field, as one nested tuple.
    pub fn list(path: impl Into<String>) -> Self {
        Self(Expression::List(path.into()))
    }

    /// The record type's key. Every primary key starts with it, whether it says so or not.
    pub fn type_key() -> Self {
        Self(Expression::TypeKey)
    }

    /// No columns, as for the primary key of a type that has one record.
    pub fn empty() -> Self {
        Self(Expression::Concat(Vec::new()))
    }

    pub(super) fn resolve(&self, message: &MessageDescriptor) -> Result<Vec<StoredPart>> {
        self.resolve_under(message, &[], 0)
    }

    fn resolve_under(
        &self,
        message: &MessageDescriptor,
        parents: &[u32],
        depth: usize,
    ) -> Result<Vec<StoredPart>> {
        if depth > MAX_DEPTH {
            return Err(invalid_schema!("a key nests more than {MAX_DEPTH} deep"));
        }
        let part =
            |kind: PartKind, path, parts| vec![StoredPart { kind: kind.into(), path, parts }];
        let find = |path: &str, repeated: bool, is_message: bool| {
            let fields = resolve_path(message, path)?;
            let leaf = fields.last().expect("a path has a field").clone();
            expect_shape(&leaf, repeated, is_message)?;
            let numbers = parents.iter().copied().chain(fields.iter().map(FieldDescriptor::number));
            Result::<(Vec<u32>, _)>::Ok((numbers.collect(), leaf.kind().as_message().cloned()))
        };
        Ok(match &self.0 {
            Expression::TypeKey => part(PartKind::TypeKey, Vec::new(), Vec::new()),
            Expression::Field(path) => {
                part(PartKind::Value, find(path, false, false)?.0, Vec::new())
            }
            Expression::List(path) => part(PartKind::List, find(path, true, false)?.0, Vec::new()),
            Expression::Each(path, key) => {
                let (path, child) = find(path, true, key.is_some())?;
                let parts = match key.as_ref().zip(child) {
                    Some((key, child)) => key.resolve_under(&child, &[], depth + 1)?,
                    None => part(PartKind::Value, Vec::new(), Vec::new()),
                };
                part(PartKind::FanOut, path, parts)
            }
            Expression::Nested(path, key) => {
                let (path, child) = find(path, false, true)?;
                key.resolve_under(&child.expect("it is a message"), &path, depth + 1)?
            }
            Expression::Concat(keys) => {
                let parts = keys.iter().map(|key| key.resolve_under(message, parents, depth + 1));
                parts.collect::<Result<Vec<_>>>()?.concat()
            }
        })
    }
}

fn expect_shape(field: &FieldDescriptor, repeated: bool, is_message: bool) -> Result<()> {
    let shape = FieldShape::of(field);
    let problem = match (shape.repeated, shape.kind == Kind::Message) {
        (true, _) if !repeated => "is repeated, so a key takes it with `each` or `list`",
        (false, _) if repeated => "is not repeated",
        (_, true) if !is_message => "is a message, so a key names fields inside it",
        (_, false) if is_message => "is not a message",
        _ => return Ok(()),
    };
    Err(invalid_schema!("{:?} {problem}", field_name(field)))
}

impl From<&str> for Key {
    fn from(path: &str) -> Self {
        Self::field(path)
    }
}

impl From<&String> for Key {
    fn from(path: &String) -> Self {
        Self::field(path)
    }
}

impl From<String> for Key {
    fn from(path: String) -> Self {
        Self::field(path)
    }
}

impl<K: Into<Key>, const N: usize> From<[K; N]> for Key {
    fn from(keys: [K; N]) -> Self {
        Self::concat(keys)
    }
}
