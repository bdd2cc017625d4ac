//! From a record store's protobuf messages to Hollow types.

use hashbrown::{HashMap, HashSet};
use stratal_record_layer::prost_reflect::{
    self as reflect, EnumDescriptor, FieldDescriptor, MessageDescriptor,
};
use stratal_record_layer::{self as layer, RecordType, field_name, resolve_path};

use crate::inspect::label_tag;
use crate::typed::TypeOptions;
use crate::{FieldType, Kind, Model, Schema};

/// The names that the mapping itself needs, or that mean something else in schema text.
const RESERVED: &[&str] = &[
    "String", "Integer", "Long", "Float", "Double", "Boolean", "Bytes", "List", "Set", "Map",
    "int", "long", "float", "double", "boolean", "string", "bytes",
];

/// How one protobuf value is stored.
#[derive(Clone, Debug)]
pub(super) enum Element {
    /// In a field; or in a record of its own, if it is a string or inside a collection.
    Value(FieldType),
    Enum(EnumDescriptor),
    /// By its place in [`Mapping::messages`].
    Message(usize),
}

#[derive(Debug)]
pub(super) enum Shape {
    Inline(FieldType),
    Referred(Element),
    List(Element),
    Map([Element; 2]),
}

#[derive(Debug)]
pub(super) struct MappedField {
    pub(super) number: u32,
    pub(super) nullable: bool,
    pub(super) shape: Shape,
    name: String,
}

pub(super) struct MappedType {
    pub(super) source: RecordType,
    pub(super) name: String,
    pub(super) message: usize,
    /// The key's columns, if Hollow can have the same key.
    pub(super) key: Option<Vec<Element>>,
}

#[derive(Default)]
pub(super) struct Mapping {
    pub(super) model: Model,
    pub(super) types: Vec<MappedType>,
    /// Each message's fields, by number.
    pub(super) messages: Vec<Vec<MappedField>>,
    /// Header tags for the names that are no identifiers.
    pub(super) labels: Vec<(String, String)>,
    type_names: HashSet<String>,
    /// Nested messages and enums, by full name.
    mapped: HashMap<String, (Element, String)>,
}

impl Mapping {
    pub(super) fn new(schema: &layer::Schema) -> Self {
        let mut mapping = Self {
            type_names: RESERVED.iter().map(ToString::to_string).collect(),
            ..Self::default()
        };
        // Record types choose their names first. None is ever referred to, so a record that is
        // deleted cannot live on inside another, nor take one with it.
        let names: Vec<_> = schema
            .record_types()
            .iter()
            .map(|of| unique(of.name(), &mut mapping.type_names))
            .collect();
        for (source, name) in schema.record_types().iter().zip(names) {
            if name != source.name() {
                mapping.labels.push((label_tag(&name, None), source.name().to_owned()));
            }
            let (message, object) = mapping.map_message(source.descriptor(), &name);
            let columns = source
                .primary_key()
                .map(|column| mapping.key_column(source.descriptor(), message, column));
            let key = columns.collect::<Option<Vec<_>>>().filter(|columns| !columns.is_empty());
            mapping.model.define(object.keyed_by(key.iter().flatten().map(|(path, _)| path)), None);
            let key = key.map(|columns| columns.into_iter().map(|(_, element)| element).collect());
            mapping.types.push(MappedType { source: source.clone(), name, message, key });
        }
        mapping
    }

    fn key_column(
        &self,
        root: &MessageDescriptor,
        message: usize,
        column: &str,
    ) -> Option<(String, Element)> {
        let (mut names, mut element) = (Vec::new(), Element::Message(message));
        for step in resolve_path(root, column).ok()? {
            let Element::Message(message) = element else { return None };
            let field =
                self.messages[message].iter().find(|field| field.number == step.number())?;
            names.push(field.name.as_str());
            element = match &field.shape {
                Shape::Inline(field_type) => Element::Value(*field_type),
                Shape::Referred(element) => element.clone(),
                Shape::List(_) | Shape::Map(_) => return None,
            };
        }
        Some((names.join("."), element))
    }

    fn map_message(&mut self, message: &MessageDescriptor, type_name: &str) -> (usize, Schema) {
        let (mut object, mut fields, mut names) =
            (Schema::object(type_name), Vec::new(), HashSet::new());
        let mut descriptors: Vec<_> = message.fields().collect();
        descriptors.sort_by_key(FieldDescriptor::number);
        for field in descriptors {
            let written = field_name(&field);
            let name = unique(
                if identifier(written) == written { written } else { field.name() },
                &mut names,
            );
            if name != written {
                self.labels.push((label_tag(type_name, Some(&name)), written.to_owned()));
            }
            let (shape, target) = self.map_field(&field);
            object = match shape {
                Shape::Inline(field_type) => object.field(&name, field_type),
                _ => object.reference(&name, target),
            };
            fields.push(MappedField {
                number: field.number(),
                nullable: field.supports_presence(),
                shape,
                name,
            });
        }
        self.messages.push(fields);
        (self.messages.len() - 1, object)
    }

    /// The field's shape, and the type that it refers to.
    fn map_field(&mut self, field: &FieldDescriptor) -> (Shape, String) {
        let plain = TypeOptions::default();
        if let Some(entry) = field.kind().as_message().filter(|_| field.is_map()) {
            let (key, key_type) = self.map_element(&entry.map_entry_key_field());
            let (value, value_type) = self.map_element(&entry.map_entry_value_field());
            (
                Shape::Map([key, value]),
                self.model.define_collection(Kind::Map, &key_type, &value_type, &plain),
            )
        } else if field.is_list() {
            let (element, element_type) = self.map_element(field);
            (
                Shape::List(element),
                self.model.define_collection(Kind::List, &element_type, "", &plain),
            )
        } else if let Some(inline) =
            value_type(field).filter(|&field_type| field_type != FieldType::String)
        {
            (Shape::Inline(inline), String::new())
        } else {
            let (element, target) = self.map_element(field);
            (Shape::Referred(element), target)
        }
    }

    /// One of the field's values as a record, and that record's type.
    fn map_element(&mut self, field: &FieldDescriptor) -> (Element, String) {
        let (full_name, name) = match (value_type(field), field.kind()) {
            (None, reflect::Kind::Message(message)) => {
                (message.full_name().to_owned(), message.name().to_owned())
            }
            (None, reflect::Kind::Enum(values)) => {
                // A derived enum's name ends in `_`, to differ from the scope that holds it.
                (values.full_name().to_owned(), values.name().trim_end_matches('_').to_owned())
            }
            (field_type, _) => {
                let field_type = field_type.unwrap_or(FieldType::Bytes);
                let name = if field_type == FieldType::Int {
                    "Integer".into()
                } else {
                    format!("{field_type:?}")
                };
                return (
                    Element::Value(field_type),
                    self.model.define(Schema::object(name).field("value", field_type), None),
                );
            }
        };
        if let Some(known) = self.mapped.get(&full_name) {
            return known.clone();
        }
        let name = unique(&name, &mut self.type_names);
        let (element, object) = match field.kind() {
            reflect::Kind::Enum(values) => {
                (Element::Enum(values), Schema::object(name).field("_name", FieldType::String))
            }
            kind => {
                let (message, object) =
                    self.map_message(kind.as_message().expect("it is no value"), &name);
                (Element::Message(message), object)
            }
        };
        let mapped = (element, self.model.define(object, None));
        self.mapped.insert(full_name, mapped.clone());
        mapped
    }
}

/// The type of a field whose values fit in a field of Hollow's.
fn value_type(field: &FieldDescriptor) -> Option<FieldType> {
    use reflect::Kind as K;
    Some(match field.kind() {
        K::Int32 | K::Sint32 | K::Sfixed32 => FieldType::Int,
        K::Int64 | K::Sint64 | K::Sfixed64 | K::Uint32 | K::Fixed32 | K::Uint64 | K::Fixed64 => {
            FieldType::Long
        }
        K::Float => FieldType::Float,
        K::Double => FieldType::Double,
        K::Bool => FieldType::Boolean,
        K::String => FieldType::String,
        K::Bytes => FieldType::Bytes,
        // Hollow's types cannot form a cycle, so the way back into one stays protobuf.
        K::Message(message) if leads_to(&message, field.parent_message()) => FieldType::Bytes,
        K::Message(_) | K::Enum(_) => return None,
    })
}

fn leads_to(start: &MessageDescriptor, goal: &MessageDescriptor) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), vec![start.clone()]);
    while let Some(message) = pending.pop() {
        if seen.insert(message.full_name().to_owned()) {
            pending.extend(message.fields().filter_map(|field| field.kind().as_message().cloned()));
        }
    }
    seen.contains(goal.full_name())
}

/// A name that Java's schema parser and a key's path can hold.
fn identifier(name: &str) -> String {
    let name: String = name.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    if name.starts_with(|c: char| !c.is_numeric()) { name } else { format!("_{name}") }
}

fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let mut name = identifier(name);
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

/// The Hollow types that [`RecordPublisher`](super::RecordPublisher) writes for a record store's.
pub fn record_model(schema: &layer::Schema) -> Model {
    Mapping::new(schema).model
}
