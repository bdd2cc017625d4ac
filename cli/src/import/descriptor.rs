//! Turns surveyed columns into protobuf fields, of a new type or added to a stored one.

use std::collections::HashSet;

use anyhow::{Context, Result};
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{
    DescriptorProto, FieldDescriptorProto, FileDescriptorProto, OneofDescriptorProto,
};
use prost_reflect::{DescriptorPool, MessageDescriptor, Syntax};

use super::evidence::ColumnType;
use super::survey::{Column, Columns};
use crate::names::{self, ITEMS};

/// Adds a type without fields to `pool`. It is proto2, where every field can be null.
pub(super) fn new_type(mut pool: DescriptorPool, type_name: &str) -> Result<MessageDescriptor> {
    let stem = Some(names::identifier(type_name))
        .filter(|stem| !stem.is_empty())
        .unwrap_or("Record".into());
    let is_taken = |name: &String| {
        pool.get_message_by_name(name).is_some()
            || pool.get_enum_by_name(name).is_some()
            || pool.files().any(|file| file.package_name().split('.').next() == Some(name))
    };
    let name = &names::first_free(&stem, is_taken);
    pool.add_file_descriptor_proto(FileDescriptorProto {
        name: Some(format!("imported/{name}.proto")),
        message_type: vec![DescriptorProto { name: Some(name.to_owned()), ..Default::default() }],
        ..Default::default()
    })?;
    pool.get_message_by_name(name).context("the new type is missing from its pool")
}

/// `message` with a field for each of `columns` that has none, at any depth.
pub(super) fn extend(message: &MessageDescriptor, columns: &Columns) -> Result<MessageDescriptor> {
    let mut files: Vec<_> = message.parent_pool().file_descriptor_protos().cloned().collect();
    extend_known(&mut files, message, columns)?;
    let mut pool = DescriptorPool::new();
    pool.add_file_descriptor_protos(files)?;
    pool.get_message_by_name(message.full_name())
        .context("the extended type is missing from its pool")
}

fn extend_known(
    files: &mut [FileDescriptorProto],
    message: &MessageDescriptor,
    columns: &Columns,
) -> Result<()> {
    let file = message.parent_file();
    let proto =
        files.iter_mut().find(|proto| proto.name() == file.name()).expect("from the same pool");
    // A path alternates the number of a list of messages with a position in it.
    let mut positions = message.path().iter().skip(1).step_by(2).map(|&position| position as usize);
    let top = &mut proto.message_type[positions.next().expect("a message has a path")];
    let proto = positions.fold(top, |outer, position| &mut outer.nested_type[position]);
    let new_columns: Vec<_> = columns.list.iter().filter(|column| column.field.is_none()).collect();
    Builder::new(proto, message.full_name(), file.syntax()).add_columns(&new_columns)?;

    for column in &columns.list {
        let Column { field, members, .. } = column.innermost();
        if let Some(nested) = field.as_ref().and_then(|field| field.kind().as_message().cloned()) {
            extend_known(files, &nested, members)?;
        }
    }
    Ok(())
}

/// Adds fields to one message.
struct Builder<'a> {
    proto: &'a mut DescriptorProto,
    full_name: &'a str,
    syntax: Syntax,
    /// Fields, nested types and oneofs share one scope. Kept in lower case, as SQL compares them.
    taken: HashSet<String>,
    next_number: i32,
}

impl<'a> Builder<'a> {
    fn new(proto: &'a mut DescriptorProto, full_name: &'a str, syntax: Syntax) -> Self {
        let fields = proto.field.iter().flat_map(|field| [field.name(), field.json_name()]);
        let taken = fields
            .chain(proto.nested_type.iter().map(DescriptorProto::name))
            .chain(proto.enum_type.iter().map(|nested| nested.name()))
            .chain(proto.oneof_decl.iter().map(OneofDescriptorProto::name))
            .chain(proto.reserved_name.iter().map(String::as_str))
            .chain([ITEMS])
            .map(str::to_lowercase)
            .collect();
        let used = proto.field.iter().map(|field| field.number() + 1);
        let next_number = used.chain(proto.reserved_range.iter().map(|range| range.end())).max();
        Self { proto, full_name, syntax, taken, next_number: next_number.unwrap_or(1) }
    }

    fn add_columns(&mut self, columns: &[&Column]) -> Result<()> {
        // A column whose name is an identifier already has the first claim to it.
        let keeps_name = |column: &&Column| {
            let is_identifier =
                !column.name.is_empty() && names::identifier(&column.name) == column.name;
            is_identifier && self.taken.insert(column.name.to_lowercase())
        };
        let keeps_name: Vec<bool> = columns.iter().map(keeps_name).collect();
        for (column, keeps_name) in columns.iter().zip(keeps_name) {
            let name = match names::identifier(&column.name) {
                name if keeps_name => name,
                name if name.is_empty() => self.claim(&format!("column_{}", self.next_number)),
                name => self.claim(&name),
            };
            self.add_field(name, &column.name, column)?;
        }
        Ok(())
    }

    fn claim(&mut self, wanted: &str) -> String {
        names::first_free(wanted, |name| !self.taken.insert(name.to_lowercase()))
    }

    fn add_field(&mut self, name: String, json_name: &str, column: &Column) -> Result<()> {
        let no_items = Column::default();
        let is_list = column.infer()? == ColumnType::List;
        let value = if is_list { column.items.as_deref().unwrap_or(&no_items) } else { column };
        let mut field = FieldDescriptorProto {
            json_name: Some(json_name.to_owned()),
            number: Some(self.next_number),
            label: Some(if is_list { Label::Repeated } else { Label::Optional }.into()),
            ..Default::default()
        };
        self.next_number += 1;
        let kind = match value.infer()? {
            ColumnType::Integer => Type::Sint64,
            ColumnType::Double => Type::Double,
            ColumnType::Boolean => Type::Bool,
            ColumnType::Text => Type::String,
            ColumnType::Object | ColumnType::List => {
                field.type_name = Some(self.add_message(&name, value)?);
                Type::Message
            }
        };
        field.set_type(kind);
        // In proto3 only the member of a oneof can be null.
        if self.syntax == Syntax::Proto3 && !is_list {
            field.proto3_optional = Some(true);
            field.oneof_index = Some(self.proto.oneof_decl.len() as i32);
            let name = Some(self.claim(&format!("_{name}")));
            self.proto.oneof_decl.push(OneofDescriptorProto { name, ..Default::default() });
        }
        field.name = Some(name);
        self.proto.field.push(field);
        Ok(())
    }

    /// Adds the type of an object or of an inner list, and returns the name that refers to it.
    fn add_message(&mut self, field_name: &str, column: &Column) -> Result<String> {
        let name = self.claim(&format!("{field_name}_type"));
        let full_name = format!("{}.{name}", self.full_name);
        let mut proto = DescriptorProto { name: Some(name), ..Default::default() };
        let mut nested = Builder::new(&mut proto, &full_name, self.syntax);
        if column.infer()? == ColumnType::List {
            nested.add_field(ITEMS.to_owned(), ITEMS, column)?;
        } else {
            nested.add_columns(&column.members.list.iter().collect::<Vec<_>>())?;
        }
        self.proto.nested_type.push(proto);
        Ok(format!(".{full_name}"))
    }
}
