//! A schema's bytes: a kind, a name, and then its key and fields or targets.

use std::io::{self, Write};

use super::{FieldType, Kind, Schema};
use crate::encoding::{Input, Output};
use crate::error::invalid;

/// By its byte: the kind, and whether a key is stored.
const KINDS: [(Kind, bool); 7] = [
    (Kind::Object, false),
    (Kind::Set, false),
    (Kind::List, false),
    (Kind::Map, false),
    (Kind::Set, true),
    (Kind::Map, true),
    (Kind::Object, true),
];

impl Schema {
    pub(crate) fn read(input: &mut impl Input) -> io::Result<Self> {
        let [byte] = input.array()?;
        let &(kind, keyed) =
            KINDS.get(usize::from(byte)).ok_or_else(|| invalid("a type is of no known kind"))?;
        let name = input.utf()?;
        let mut schema = match kind {
            Kind::Object => Self::object(name),
            Kind::List => Self::list(name, input.utf()?),
            Kind::Set => Self::set(name, input.utf()?),
            Kind::Map => Self::map(name, input.utf()?, input.utf()?),
        };
        if keyed {
            let paths = input.count()?;
            schema.key = input.repeat(paths, Input::utf)?;
        }
        if kind == Kind::Object {
            for _ in 0..input.u16()? {
                let name = input.utf()?;
                schema = match FieldType::named(&input.utf()?.to_ascii_lowercase()) {
                    Some(FieldType::Reference) => schema.reference(name, input.utf()?),
                    Some(field_type) => schema.field(name, field_type),
                    None => return Err(invalid("a field is of no known type")),
                };
            }
        }
        Ok(schema)
    }

    pub(crate) fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let keyed = !self.key.is_empty();
        let byte = KINDS.iter().position(|&known| known == (self.kind, keyed));
        output.write_all(&[byte.expect("the catalog refuses a list with a key") as u8])?;
        output.utf(&self.name)?;
        if self.kind != Kind::Object {
            self.fields.iter().flat_map(|field| &field.target).try_for_each(|to| output.utf(to))?;
        }
        if keyed {
            output.count(self.key.len())?;
            self.key.iter().try_for_each(|path| output.utf(path))?;
        }
        if self.kind == Kind::Object {
            output.short_count(self.fields.len())?;
            for field in &self.fields {
                output.utf(&field.name)?;
                output.utf(&field.field_type.name().to_ascii_uppercase())?;
                field.target.iter().try_for_each(|target| output.utf(target))?;
            }
        }
        Ok(())
    }
}
