//! An index of a schema, compiled.

use std::sync::Arc;

use super::program::{Column, Program};
use super::stored::{IndexKind, StoredIndex};
use crate::proto::Kind;
use crate::{RecordType, Result};

/// An index of a [`Schema`](crate::Schema). Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct IndexInfo(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    stored: StoredIndex,
    position: usize,
    keys: Vec<IndexKey>,
}

/// An index's key on one of its record types.
///
/// The key of a value entry is the index's columns, then the type key if the index has several
/// types, then those columns of the primary key that have not appeared yet.
#[derive(Debug)]
pub(crate) struct IndexKey {
    pub(crate) record_type: RecordType,
    pub(crate) program: Program,
    /// The columns of a value entry's key.
    pub(crate) entry_columns: Vec<Column>,
    /// Where each column of the primary key stands among `entry_columns`.
    pub(crate) primary_key_positions: Vec<usize>,
}

impl IndexInfo {
    pub(super) fn compile(
        stored: &StoredIndex,
        position: usize,
        types: &[RecordType],
    ) -> Result<Self> {
        let problem = |problem: &str| invalid_schema!("the index {:?} {problem}", stored.name);
        let mut keys = Vec::new();
        for key in &stored.keys {
            let record_type = types.iter().find(|known| known.name() == key.record_type);
            let record_type = record_type.ok_or_else(|| problem("is on an unknown record type"))?;
            let program =
                Program::compile(&key.parts, record_type.descriptor(), record_type.type_key())?;
            check(stored, &program.columns).map_err(problem)?;
            let key_width = program.columns.len() - stored.covering_columns as usize;
            let mut entry_columns = program.columns[..key_width].to_vec();
            if stored.keys.len() > 1 {
                entry_columns.push(Column { name: "type key".into(), value: None });
            }
            let mut place = |column: &Column| {
                let path = column.plain_path();
                let same = |known: &Column| path.is_some() && known.plain_path() == path;
                entry_columns[..key_width].iter().position(same).unwrap_or_else(|| {
                    entry_columns.push(column.clone());
                    entry_columns.len() - 1
                })
            };
            let primary_key_positions = record_type.key_columns().iter().map(&mut place).collect();
            let record_type = record_type.clone();
            keys.push(IndexKey { record_type, program, entry_columns, primary_key_positions });
        }
        let kinds = |key: &IndexKey| {
            let kind = |column: &Column| column.value.as_ref().map(|value| value.field.shape);
            let packed_as = |shape: crate::proto::FieldShape| {
                if shape.is_integer() { Kind::Int64 } else { shape.kind }
            };
            key.program.columns.iter().map(|column| kind(column).map(packed_as)).collect::<Vec<_>>()
        };
        let first = keys.first().ok_or_else(|| problem("is on no record type"))?;
        if keys.iter().any(|key| kinds(key) != kinds(first)) {
            return Err(problem("has columns whose types differ between its record types"));
        }
        Ok(Self(Arc::new(Compiled { stored: stored.clone(), position, keys })))
    }

    /// The index's name.
    pub fn name(&self) -> &str {
        &self.0.stored.name
    }

    /// What the index keeps.
    pub fn kind(&self) -> IndexKind {
        self.0.stored.kind()
    }

    /// Whether it refuses two records with one key.
    pub fn is_unique(&self) -> bool {
        self.0.stored.unique
    }

    /// The version of its declaration.
    pub fn version(&self) -> u32 {
        self.0.stored.version
    }

    /// The record types that it covers.
    pub fn record_types(&self) -> impl Iterator<Item = &RecordType> {
        self.keys().iter().map(|key| &key.record_type)
    }

    /// The names of its columns, the group's first, without those that it only covers.
    pub fn columns(&self) -> impl Iterator<Item = &str> + Clone {
        self.key_columns().iter().map(|column| column.name.as_str())
    }

    pub(crate) fn key_columns(&self) -> &[Column] {
        let columns = &self.keys()[0].program.columns;
        &columns[..columns.len() - self.0.stored.covering_columns as usize]
    }

    /// The columns that a range of its keys is checked against.
    pub(crate) fn range_columns(&self) -> &[Column] {
        match self.keys() {
            _ if !self.has_value_entries() => &self.key_columns()[..self.group_width()],
            [only] => &only.entry_columns,
            _ => self.key_columns(),
        }
    }

    pub(crate) fn stored(&self) -> &StoredIndex {
        &self.0.stored
    }

    pub(crate) fn group_width(&self) -> usize {
        self.0.stored.group_columns as usize
    }

    /// Its position among the schema's indexes.
    pub(crate) fn position(&self) -> usize {
        self.0.position
    }

    pub(crate) fn keys(&self) -> &[IndexKey] {
        &self.0.keys
    }

    pub(crate) fn key_on(&self, record_type: &RecordType) -> Option<&IndexKey> {
        self.keys().iter().find(|key| key.record_type == *record_type)
    }

    /// Whether each entry stands for one record.
    pub(crate) fn has_value_entries(&self) -> bool {
        matches!(self.kind(), IndexKind::Value | IndexKind::Rank)
    }

    /// Whether it keeps a total or an extreme for each group.
    pub(crate) fn is_aggregate(&self) -> bool {
        !self.has_value_entries() && self.kind() != IndexKind::Custom
    }
}

fn check(index: &StoredIndex, columns: &[Column]) -> Result<(), &'static str> {
    use IndexKind::*;
    let kind =
        IndexKind::try_from(index.kind).map_err(|_| "is of a kind that this version lacks")?;
    let key_width = columns.len().checked_sub(index.covering_columns as usize);
    let own = key_width.and_then(|width| columns.get(index.group_columns as usize..width));
    let is_integer =
        |column: &Column| column.value.as_ref().is_some_and(|v| v.field.shape.is_integer());
    Err(match (kind, own.ok_or("has too few columns")?) {
        _ if index.name.is_empty() => "needs a name",
        _ if index.version == 0 => "needs a version of 1 or more",
        _ if kind != Value && index.unique => "is not a value index, so it cannot be unique",
        _ if kind != Value && index.covering_columns > 0 => {
            "is not a value index, so it cannot cover"
        }
        _ if kind != Rank && index.count_ties => "is not a rank index, so it has no ties",
        _ if index.clear_when_zero && !matches!(kind, Count | CountNotNull | Sum) => {
            "has no totals to clear"
        }
        (Sum, [column]) if is_integer(column) => return Ok(()),
        (Sum, _) => "must sum one integer field",
        (Value | CountNotNull | MinEver | MaxEver | Rank, []) => "needs a column",
        _ => return Ok(()),
    })
}
