//! Builds protobuf descriptors from Rust types, for `#[derive(Describe)]`.

use std::any::type_name;
use std::collections::{BTreeMap, HashMap};

use prost_types::field_descriptor_proto::Label;
pub use prost_types::field_descriptor_proto::Type;
use prost_types::{
    DescriptorProto, EnumDescriptorProto, EnumValueDescriptorProto, FieldDescriptorProto,
    FileDescriptorProto, MessageOptions, OneofDescriptorProto,
};

const FILE_NAME: &str = "derived.proto";

/// A Rust type that knows its protobuf description, so that it needs no `.proto` file.
///
/// Derive it beside `prost::Message`, `prost::Enumeration` or `prost::Oneof`. For a message the
/// derive also implements `prost::Name`.
pub trait Describe {
    #[doc(hidden)]
    fn describe(description: &mut Description) -> FieldType;
}

/// A oneof, whose variants are fields of the message that holds it.
pub trait DescribeOneof {
    /// Adds the variants to `fields`.
    fn describe(name: &str, fields: &mut Fields<'_>);
}

/// A scalar type, or the full name of a message or enum.
#[derive(Debug)]
pub struct FieldType(pub Type, pub Option<String>);

/// How many values a field has.
#[derive(Clone, Copy, Debug)]
pub enum Presence<'a> {
    /// Exactly one.
    Implicit,
    /// One or none.
    Optional,
    /// Any number.
    Repeated,
    /// One or none, as a variant of this oneof.
    Oneof(&'a str),
}

/// The messages and enums met so far.
#[derive(Debug, Default)]
pub struct Description {
    messages: Vec<DescriptorProto>,
    rust_types: HashMap<&'static str, &'static str>,
    problem: Option<String>,
}

impl Description {
    /// Describes the message `T`, unless it has been met before.
    pub fn message<T>(&mut self, name: &'static str, fields: fn(&mut Fields<'_>)) -> FieldType {
        if self.is_new::<T>(name) {
            let message = DescriptorProto { name: Some(name.into()), ..Default::default() };
            let mut open = Fields { description: self, message };
            fields(&mut open);
            let message = open.finish();
            self.messages.push(message);
        }
        FieldType(Type::Message, Some(format!(".{name}")))
    }

    /// Describes the enum `T`, unless it has been met before.
    pub fn enumeration<T: Default + Into<i32>>(
        &mut self,
        name: &'static str,
        values: &[(&str, i32)],
    ) -> FieldType {
        // `prost` leaves a default off the wire, where everyone else reads it as 0.
        if T::default().into() != 0 {
            self.problem = Some(format!("the first variant of {name} must be 0"));
        }
        if self.is_new::<T>(name) {
            let value = |&(name, number): &(&str, i32)| EnumValueDescriptorProto {
                name: Some(name.into()),
                number: Some(number),
                options: None,
            };
            let values = EnumDescriptorProto {
                name: Some(format!("{name}_")),
                value: values.iter().map(value).collect(),
                ..Default::default()
            };
            // Protobuf puts values in the scope around their enum, so each gets a scope of its own.
            let scope = DescriptorProto { name: Some(name.into()), ..Default::default() };
            self.messages.push(DescriptorProto { enum_type: vec![values], ..scope });
        }
        FieldType(Type::Enum, Some(format!(".{name}.{name}_")))
    }

    fn is_new<T>(&mut self, name: &'static str) -> bool {
        let known = self.rust_types.insert(name, type_name::<T>());
        if let Some(other) = known.filter(|&other| other != type_name::<T>()) {
            self.problem = Some(format!("{other} and {} have one name", type_name::<T>()));
        }
        known.is_none()
    }

    /// Puts the messages into `files`, in place of earlier ones with their names.
    pub(crate) fn add_to(self, files: &mut Vec<FileDescriptorProto>) -> Result<(), String> {
        self.problem.map_or(Ok(()), Err)?;
        let mut message_type = self.messages;
        for earlier in files.extract_if(.., |file| file.name() == FILE_NAME) {
            let is_replaced =
                |message: &DescriptorProto| self.rust_types.contains_key(message.name());
            message_type.extend(earlier.message_type.into_iter().filter(|m| !is_replaced(m)));
        }
        if !message_type.is_empty() {
            let (name, syntax) = (Some(FILE_NAME.into()), Some("proto3".into()));
            files.push(FileDescriptorProto { name, syntax, message_type, ..Default::default() });
        }
        Ok(())
    }
}

/// The fields of the message that is being described.
#[derive(Debug)]
pub struct Fields<'a> {
    description: &'a mut Description,
    message: DescriptorProto,
}

/// Gives a field's type, describing it first if need be.
pub type DescribeFn = fn(&mut Description) -> FieldType;

impl Fields<'_> {
    /// Adds a field.
    pub fn field(&mut self, name: &str, number: i32, presence: Presence<'_>, of: DescribeFn) {
        let mut field = new_field(name, number, of(self.description));
        match presence {
            Presence::Implicit => {}
            Presence::Optional => field.proto3_optional = Some(true),
            Presence::Repeated => field.set_label(Label::Repeated),
            Presence::Oneof(oneof) => field.oneof_index = Some(self.oneof(oneof)),
        }
        self.message.field.push(field);
    }

    /// Adds a map, which protobuf spells as a list of entries.
    pub fn map(&mut self, name: &str, number: i32, key: DescribeFn, value: DescribeFn) {
        let entry = format!("Entry{number}");
        let entry_type = Some(format!(".{}.{entry}", self.message.name()));
        let mut field = new_field(name, number, FieldType(Type::Message, entry_type));
        field.set_label(Label::Repeated);
        self.message.field.push(field);
        self.message.nested_type.push(DescriptorProto {
            name: Some(entry),
            field: vec![
                new_field("key", 1, key(self.description)),
                new_field("value", 2, value(self.description)),
            ],
            options: Some(MessageOptions { map_entry: Some(true), ..Default::default() }),
            ..Default::default()
        });
    }

    fn oneof(&mut self, name: &str) -> i32 {
        // The trailing mark keeps the oneof's name apart from its variants'.
        let name = format!("{name}_");
        let oneofs = &mut self.message.oneof_decl;
        if oneofs.last().is_none_or(|last| last.name() != name) {
            oneofs.push(OneofDescriptorProto { name: Some(name), options: None });
        }
        oneofs.len() as i32 - 1
    }

    /// Gives each optional field the oneof of its own that proto3 wants, after the real ones.
    fn finish(mut self) -> DescriptorProto {
        let mut fields = std::mem::take(&mut self.message.field);
        for field in fields.iter_mut().filter(|field| field.proto3_optional()) {
            field.oneof_index = Some(self.oneof(&format!("_{}", field.name())));
        }
        DescriptorProto { field: fields, ..self.message }
    }
}

fn new_field(
    name: &str,
    number: i32,
    FieldType(kind, type_name): FieldType,
) -> FieldDescriptorProto {
    FieldDescriptorProto {
        name: Some(name.into()),
        number: Some(number),
        label: Some(Label::Optional.into()),
        r#type: Some(kind.into()),
        type_name,
        ..Default::default()
    }
}

macro_rules! containers {
    ($($container:ident<$($key:ident,)? #T>),*) => {$(
        impl<$($key,)? T: Describe> Describe for $container<$($key,)? T> {
            fn describe(description: &mut Description) -> FieldType {
                T::describe(description)
            }
        }
    )*};
}

containers!(Option<#T>, Box<#T>, Vec<#T>, HashMap<K, #T>, BTreeMap<K, #T>);

impl<T: DescribeOneof> DescribeOneof for Option<T> {
    fn describe(name: &str, fields: &mut Fields<'_>) {
        T::describe(name, fields);
    }
}

fn seconds_and_nanos(fields: &mut Fields<'_>) {
    fields.field("seconds", 1, Presence::Implicit, |_| FieldType(Type::Int64, None));
    fields.field("nanos", 2, Presence::Implicit, |_| FieldType(Type::Int32, None));
}

impl Describe for prost_types::Timestamp {
    fn describe(description: &mut Description) -> FieldType {
        description.message::<Self>("Timestamp", seconds_and_nanos)
    }
}

impl Describe for prost_types::Duration {
    fn describe(description: &mut Description) -> FieldType {
        description.message::<Self>("Duration", seconds_and_nanos)
    }
}
