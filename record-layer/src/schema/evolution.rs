//! Decides whether a declared schema may replace the stored one.
//!
//! Schemas carry no hand-kept version. A schema that only adds is newer. One that lacks anything
//! that is stored is older, and its client would lose fields or skip indexes when it writes.

use std::collections::HashSet;

use prost_reflect::{EnumDescriptor, FieldDescriptor, Kind, MessageDescriptor};

use super::stored::{FormerIndex, StoredIndex, StoredSchema, StoredType};
use crate::proto::{FieldShape, field_name};
use crate::tuple::pack;
use crate::{Element, Error, Result, Schema};

macro_rules! stale {
    ($($message:tt)*) => { Err(Error::StaleSchema(format!($($message)*))) };
}

macro_rules! incompatible {
    ($($message:tt)*) => { Err(Error::IncompatibleSchema(format!($($message)*))) };
}

/// The schema to store in place of `stored`, or `None` if `declared` brings nothing new.
pub(crate) fn evolve(stored: &Schema, declared: &Schema) -> Result<Option<Schema>> {
    let mut comparison = Comparison::default();
    let mut next = declared.stored().clone();
    comparison.types(stored, declared, &mut next.types)?;
    comparison.indexes(stored.stored(), &mut next)?;
    comparison.is_newer.then(|| Schema::compile(next)).transpose()
}

#[derive(Default)]
struct Comparison {
    is_newer: bool,
    /// Messages may contain themselves.
    compared: HashSet<String>,
}

impl Comparison {
    fn types(&mut self, stored: &Schema, declared: &Schema, next: &mut [StoredType]) -> Result<()> {
        for (old, old_type) in stored.stored().types.iter().zip(stored.record_types()) {
            let name = &old.name;
            let Ok(new_type) = declared.record_type(name) else {
                return stale!("it lacks the record type {name:?}");
            };
            let new = &mut next[new_type.position()];
            self.messages(old_type.descriptor(), new_type.descriptor())?;
            if new.primary_key != old.primary_key {
                let key = crate::text::joined(old_type.primary_key(), ", ");
                return incompatible!("the primary key of {name:?} must stay ({key})");
            }
            let was_assigned = old.type_key.first() != Some(&pack::STRING);
            if new.type_key != old.type_key && !(was_assigned && new.type_key.is_empty()) {
                return incompatible!("it changes the type key of {name:?}");
            }
            new.type_key.clone_from(&old.type_key);
        }
        // Types are never removed, so counting them gives numbers that are not in use.
        let mut number = stored.record_types().len() as u64;
        for new in next.iter_mut().filter(|new| stored.record_type(&new.name).is_err()) {
            self.is_newer = true;
            number += 1;
            if new.type_key.first() != Some(&pack::STRING) {
                new.type_key = Element::from(number).pack();
            }
        }
        Ok(())
    }

    fn messages(&mut self, old: &MessageDescriptor, new: &MessageDescriptor) -> Result<()> {
        let name = old.full_name();
        if name != new.full_name() {
            return incompatible!("it renames the message {name} to {}", new.full_name());
        }
        if !self.compared.insert(name.to_owned()) {
            return Ok(());
        }
        for old_field in old.fields() {
            let Some(new_field) = new.get_field(old_field.number()) else {
                let field = field_name(&old_field);
                return stale!(
                    "it lacks the field {field:?} of {name}, and fields cannot be removed"
                );
            };
            self.fields(&old_field, &new_field)?;
        }
        for added in new.fields().filter(|field| old.get_field(field.number()).is_none()) {
            self.is_newer = true;
            if added.is_required() {
                return incompatible!("stored records lack the required {}", added.full_name());
            }
        }
        Ok(())
    }

    fn fields(&mut self, old: &FieldDescriptor, new: &FieldDescriptor) -> Result<()> {
        let name = format!("{:?} of {}", field_name(old), old.parent_message().full_name());
        let form = |field: &FieldDescriptor| {
            let oneof = field.containing_oneof().filter(|oneof| !oneof.is_synthetic());
            let shape = FieldShape::of(field);
            (
                field.cardinality(),
                field.is_map(),
                shape.has_presence,
                oneof.map(|o| o.name().to_owned()),
            )
        };
        if old.name() != new.name() || old.json_name() != new.json_name() {
            return incompatible!("it renames the field {name} to {:?}", field_name(new));
        }
        if form(old) != form(new) {
            return incompatible!(
                "it changes whether the field {name} is optional, repeated or in a oneof"
            );
        }
        match (old.kind(), new.kind()) {
            (Kind::Message(old), Kind::Message(new)) => self.messages(&old, &new)?,
            (Kind::Enum(old), Kind::Enum(new)) => self.enums(&old, &new)?,
            (Kind::Int32, Kind::Int64) | (Kind::Sint32, Kind::Sint64) => self.is_newer = true,
            (Kind::Int64, Kind::Int32) | (Kind::Sint64, Kind::Sint32) => {
                return stale!("the field {name} has 64 bits in the store");
            }
            (old, new) if old == new => {}
            (old, new) => {
                return incompatible!("it changes the field {name} from {old:?} to {new:?}");
            }
        }
        Ok(())
    }

    fn enums(&mut self, old: &EnumDescriptor, new: &EnumDescriptor) -> Result<()> {
        if old.full_name() != new.full_name() {
            return incompatible!("it renames the enum {} to {}", old.full_name(), new.full_name());
        }
        for value in old.values() {
            match new.get_value_by_name(value.name()) {
                Some(kept) if kept.number() == value.number() => {}
                None if new.get_value(value.number()).is_none() => {
                    return stale!("it lacks the enum value {}", value.full_name());
                }
                _ => return incompatible!("it changes the enum value {}", value.full_name()),
            }
        }
        self.is_newer |= new.values().len() > old.values().len();
        Ok(())
    }

    fn indexes(&mut self, stored: &StoredSchema, next: &mut StoredSchema) -> Result<()> {
        // Marks stay for good, whether or not the client still declares them.
        let mut former = stored.former_indexes.clone();
        for old in &stored.indexes {
            let name = &old.name;
            match next.indexes.iter().find(|new| new.name == *name) {
                Some(new) => self.index(old, new)?,
                None if next.former_indexes.iter().any(|mark| mark.name == *name) => {
                    self.is_newer = true;
                    former.push(FormerIndex { name: name.clone(), version: old.version });
                }
                None => {
                    return stale!("it lacks the index {name:?}; declare it, or mark it as former");
                }
            }
        }
        for new in
            next.indexes.iter().filter(|new| stored.indexes.iter().all(|old| old.name != new.name))
        {
            self.is_newer = true;
            let mark = former.extract_if(.., |mark| mark.name == new.name).next();
            if let Some(mark) = mark.filter(|mark| mark.version >= new.version) {
                let (name, version) = (mark.name, mark.version + 1);
                return stale!(
                    "the index {name:?} was removed; to bring it back, declare version {version}"
                );
            }
        }
        next.former_indexes = former;
        Ok(())
    }

    fn index(&mut self, old: &StoredIndex, new: &StoredIndex) -> Result<()> {
        let (name, version) = (&old.name, old.version);
        if new.version < version {
            return stale!("the index {name:?} is at version {version} in the store");
        }
        if new.version == version && new != old {
            return incompatible!(
                "it changes the index {name:?} without raising its version from {version}"
            );
        }
        self.is_newer |= new.version > version;
        Ok(())
    }
}
