//! A record type and the messages within it, prepared for encoding many rows.

use std::collections::{HashMap, HashSet};

use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

use super::scalar;
use crate::names;

/// The fields that an import treats specially, by full name.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Roles {
    /// These must have a value.
    pub(super) key: HashSet<String>,
    /// These take any JSON value, as text.
    pub(super) json_text: HashSet<String>,
}

#[derive(Debug)]
pub(super) struct Target {
    pub(super) field: FieldDescriptor,
    pub(super) kind: Kind,
    pub(super) tag: u64,
    /// Whether one cell or JSON literal is the field's whole value.
    pub(super) is_scalar: bool,
    pub(super) is_key: bool,
    pub(super) takes_json_text: bool,
    /// The layout of the field's message.
    pub(super) nested: Option<usize>,
}

#[derive(Debug, Default)]
pub(super) struct Layout {
    pub(super) targets: Vec<Target>,
    /// Positions in `targets`, like the lists below.
    pub(super) by_name: HashMap<String, usize>,
    pub(super) required: Vec<usize>,
    pub(super) oneofs: Vec<Vec<usize>>,
    pub(super) is_wrapped_list: bool,
}

/// The layout of `message` first, then those of all messages that it can contain.
pub(super) fn layouts(message: &MessageDescriptor, roles: &Roles) -> Vec<Layout> {
    let (mut messages, mut layouts) = (vec![message.clone()], Vec::new());
    let mut positions = HashMap::from([(message.full_name().to_owned(), 0)]);
    while let Some(message) = messages.get(layouts.len()).cloned() {
        layouts.push(Layout::new(&message, roles, |nested| {
            *positions.entry(nested.full_name().to_owned()).or_insert_with(|| {
                messages.push(nested.clone());
                messages.len() - 1
            })
        }));
    }
    layouts
}

impl Layout {
    fn new(
        message: &MessageDescriptor,
        roles: &Roles,
        mut position_of: impl FnMut(&MessageDescriptor) -> usize,
    ) -> Self {
        let mut layout =
            Self { is_wrapped_list: names::wrapped_list(message).is_some(), ..Self::default() };
        for (position, field) in message.fields().enumerate() {
            let (kind, is_key) = (field.kind(), roles.key.contains(field.full_name()));
            layout.by_name.entry(field.name().to_owned()).or_insert(position);
            layout.by_name.insert(field.json_name().to_owned(), position);
            layout.required.extend((is_key || field.is_required()).then_some(position));
            layout.targets.push(Target {
                tag: scalar::tag(field.number(), kind.wire_type()),
                is_scalar: !field.is_list() && kind.as_message().is_none(),
                is_key,
                takes_json_text: roles.json_text.contains(field.full_name()),
                nested: kind.as_message().map(&mut position_of),
                kind,
                field,
            });
        }
        layout.oneofs = message
            .oneofs()
            .filter(|oneof| oneof.fields().len() > 1)
            .map(|oneof| oneof.fields().map(|field| layout.by_name[field.json_name()]).collect())
            .collect();
        layout
    }
}
