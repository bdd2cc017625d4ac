//! A key expression, compiled to run on wire bytes.

use prost_reflect::{FieldDescriptor, MessageDescriptor};

use super::stored::{PartKind, StoredPart};
use crate::proto::wire::Raw;
use crate::proto::{FieldPath, TypedField, path_name};
use crate::tuple::pack;
use crate::{Element, Result};

#[derive(Debug)]
pub(crate) struct Program {
    parts: Vec<Part>,
    pub(crate) columns: Vec<Column>,
    pub(crate) fan_outs: usize,
}

#[derive(Debug)]
enum Part {
    Value(FieldPath),
    List(FieldPath),
    FanOut(FieldPath, Vec<Part>),
    Constant(Vec<u8>),
}

/// One column of the tuples that a program gives.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub(crate) name: String,
    /// Absent for a type key or a whole list, which no filter can test.
    pub(crate) value: Option<ColumnValue>,
}

#[derive(Clone, Debug)]
pub(crate) struct ColumnValue {
    pub(crate) field: TypedField,
    /// The repeated field that the column fans out over, where `path` starts at an element.
    pub(crate) list: Option<FieldPath>,
    pub(crate) path: FieldPath,
}

impl Column {
    /// The column's path from the record, unless it fans out.
    pub(crate) fn plain_path(&self) -> Option<&FieldPath> {
        self.value.as_ref().filter(|value| value.list.is_none()).map(|value| &value.path)
    }
}

/// Packs a caller's values for `columns`, checking their types. Further values go as they are.
#[inline]
pub(crate) fn pack_values(columns: &[Column], values: &[Element], out: &mut Vec<u8>) -> Result<()> {
    for (position, value) in values.iter().enumerate() {
        match columns.get(position).and_then(|column| column.value.as_ref()) {
            Some(column) => column.field.pack(value, out)?,
            None => pack::element(value, out),
        }
    }
    Ok(())
}

/// The list that the parts being compiled fan out over.
struct Within<'a> {
    field: &'a FieldDescriptor,
    path: &'a FieldPath,
    name: String,
}

type Emit<'a> = &'a mut dyn FnMut(&mut Vec<u8>) -> Result<()>;

impl Program {
    pub(super) fn compile(
        parts: &[StoredPart],
        message: &MessageDescriptor,
        type_key: &[u8],
    ) -> Result<Self> {
        let mut program = Self { parts: Vec::new(), columns: Vec::new(), fan_outs: 0 };
        program.parts = program.compile_parts(parts, Some(message), None, type_key)?;
        Ok(program)
    }

    fn compile_parts(
        &mut self,
        parts: &[StoredPart],
        message: Option<&MessageDescriptor>,
        within: Option<&Within<'_>>,
        type_key: &[u8],
    ) -> Result<Vec<Part>> {
        let compile = |part: &StoredPart| {
            if part.kind() == PartKind::TypeKey {
                self.columns.push(Column { name: "type key".into(), value: None });
                return Ok(Part::Constant(type_key.to_vec()));
            }
            let missing = || invalid_schema!("a key uses a field that its message no longer has");
            let fields = fields_along(message, &part.path).ok_or_else(missing)?;
            let field = fields.last().or(within.map(|list| list.field)).ok_or_else(missing)?;
            let typed = TypedField::new(field);
            let (path, name) = match within {
                Some(list) if fields.is_empty() => {
                    (FieldPath::element(typed.shape), list.name.clone())
                }
                Some(list) => {
                    (FieldPath::new(&fields), format!("{}.{}", list.name, path_name(&fields)))
                }
                None => (FieldPath::new(&fields), path_name(&fields)),
            };
            Ok(match part.kind() {
                PartKind::FanOut => {
                    self.fan_outs += 1;
                    let list = Within { field, path: &path, name: format!("{name}[]") };
                    let kind = field.kind();
                    let inner =
                        self.compile_parts(&part.parts, kind.as_message(), Some(&list), type_key)?;
                    Part::FanOut(path, inner)
                }
                PartKind::List => {
                    self.columns.push(Column { name, value: None });
                    Part::List(path)
                }
                PartKind::Value | PartKind::TypeKey => {
                    let list = within.map(|list| list.path.clone());
                    let value = Some(ColumnValue { field: typed, list, path: path.clone() });
                    self.columns.push(Column { name, value });
                    Part::Value(path)
                }
            })
        };
        parts.iter().map(compile).collect()
    }

    /// Appends each tuple of `message` to `out` in turn, and calls `emit` on it. A program with
    /// no fan-out leaves its one tuple there.
    #[inline]
    pub(crate) fn run(&self, message: &[u8], out: &mut Vec<u8>, emit: Emit<'_>) -> Result<()> {
        run(&self.parts, Raw::Bytes(message), out, emit)
    }
}

fn fields_along(message: Option<&MessageDescriptor>, path: &[u32]) -> Option<Vec<FieldDescriptor>> {
    let mut message = message.cloned();
    let step = |&number| {
        let field = message.as_ref()?.get_field(number)?;
        message = field.kind().as_message().cloned();
        Some(field)
    };
    path.iter().map(step).collect()
}

fn run(parts: &[Part], subject: Raw<'_>, out: &mut Vec<u8>, emit: Emit<'_>) -> Result<()> {
    for (position, part) in parts.iter().enumerate() {
        match part {
            Part::Value(path) => path.pack(subject, out),
            Part::Constant(packed) => out.extend_from_slice(packed),
            Part::List(path) => {
                out.push(pack::NESTED);
                path.elements_in(subject).for_each(|element| path.leaf.pack(Some(element), out));
                out.push(pack::NULL);
            }
            Part::FanOut(path, inner) => {
                let (shared, rest) = (out.len(), &parts[position + 1..]);
                return path.elements_in(subject).try_for_each(|element| {
                    out.truncate(shared);
                    run(inner, element, out, &mut |out| run(rest, subject, out, emit))
                });
            }
        }
    }
    emit(out)
}
