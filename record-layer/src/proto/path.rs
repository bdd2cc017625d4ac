//! From field names to paths that can be followed through wire bytes.

use prost_reflect::{FieldDescriptor, MessageDescriptor};

use super::shape::FieldShape;
use super::wire::Raw;
use crate::{Error, Result};

/// The name to show for a field: its `json_name` if one was chosen, as for an imported column whose
/// name is no identifier, and otherwise its protobuf name. Filters and keys accept both.
pub fn field_name(field: &FieldDescriptor) -> &str {
    let mut follows_underscore = false;
    let camel_case = field.name().chars().filter_map(|c| {
        let capital = std::mem::replace(&mut follows_underscore, c == '_');
        (c != '_').then(|| if capital { c.to_ascii_uppercase() } else { c })
    });
    if camel_case.eq(field.json_name().chars()) { field.name() } else { field.json_name() }
}

pub(crate) fn path_name(fields: &[FieldDescriptor]) -> String {
    fields.iter().map(field_name).collect::<Vec<_>>().join(".")
}

/// The field that users mean by `name`: its JSON name, which keeps a column's name as it was
/// written, or its protobuf name, or failing those the only one that differs just in case.
fn find_field(message: &MessageDescriptor, name: &str) -> Option<FieldDescriptor> {
    message.get_field_by_json_name(name).or_else(|| message.get_field_by_name(name)).or_else(|| {
        let name = name.to_lowercase();
        let mut alike = message.fields().filter(|field| {
            field.json_name().to_lowercase() == name || field.name().to_lowercase() == name
        });
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// The fields along `path`, whose names are joined by dots. A name may itself hold dots.
///
/// # Errors
///
/// [`Error::Unknown`] for a name that the message lacks, and [`Error::InvalidArgument`] for a path
/// that leads through anything but single messages.
pub fn resolve_path(message: &MessageDescriptor, path: &str) -> Result<Vec<FieldDescriptor>> {
    let mut fields = Vec::new();
    let (mut message, mut rest) = (message.clone(), path);
    loop {
        if let Some(leaf) = find_field(&message, rest) {
            fields.push(leaf);
            return Ok(fields);
        }
        let longest_name = message.fields().map(|f| f.json_name().len().max(f.name().len())).max();
        let dots = rest.match_indices('.').take_while(|&(dot, _)| Some(dot) <= longest_name);
        let mut parents =
            dots.filter_map(|(dot, _)| Some((find_field(&message, &rest[..dot])?, dot)));
        let Some((parent, dot)) = parents.next() else {
            let names = message.fields().map(|field| field_name(&field).to_owned());
            return Err(Error::unknown("field", rest, names));
        };
        drop(parents);
        if FieldShape::of(&parent).repeated {
            return Err(invalid!(
                "{:?} is repeated, so {path:?} is not one value; ask for any of its elements",
                field_name(&parent)
            ));
        }
        let Some(child) = parent.kind().as_message().cloned() else {
            return Err(invalid!("{:?} is not a message, and has no fields", field_name(&parent)));
        };
        fields.push(parent);
        (message, rest) = (child, &rest[dot + 1..]);
    }
}

/// The way from a message, or from an element of a list, to one of its values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldPath {
    /// Empty when the value is the element itself.
    pub(crate) steps: Vec<FieldShape>,
    pub(crate) leaf: FieldShape,
}

impl FieldPath {
    pub(crate) fn new(fields: &[FieldDescriptor]) -> Self {
        let steps: Vec<_> = fields.iter().map(FieldShape::of).collect();
        Self { leaf: *steps.last().expect("a path has a field"), steps }
    }

    /// The path from an element of the repeated field `list` to itself.
    pub(crate) fn element(list: FieldShape) -> Self {
        Self { steps: Vec::new(), leaf: list }
    }

    /// The value at the end of the path. Everything inside an unset message is null.
    #[inline]
    pub(crate) fn value_in<'a>(&self, subject: Raw<'a>) -> Option<Raw<'a>> {
        follow(&self.steps, subject)
    }

    /// The elements of the repeated field at the end of the path.
    pub(crate) fn elements_in<'a>(&self, subject: Raw<'a>) -> impl Iterator<Item = Raw<'a>> {
        let parent = follow(&self.steps[..self.steps.len() - 1], subject);
        self.leaf.elements_in(parent.map_or(&[], Raw::bytes))
    }

    /// Appends the value as a tuple element.
    #[inline]
    pub(crate) fn pack(&self, subject: Raw<'_>, out: &mut Vec<u8>) {
        self.leaf.pack(self.value_in(subject), out);
    }
}

#[inline]
fn follow<'a>(steps: &[FieldShape], subject: Raw<'a>) -> Option<Raw<'a>> {
    steps.iter().try_fold(subject, |message, step| step.value_in(message.bytes()))
}
