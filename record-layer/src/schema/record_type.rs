//! A record type of a schema, compiled.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor};

use super::program::{Column, Program, pack_values};
use super::stored::StoredType;
use crate::proto::{Layout, MessageView, Shapes};
use crate::{Element, Error, MAX_KEY_BYTES, Result};

/// A record type of a [`Schema`](crate::Schema). Cloning it is cheap.
#[derive(Clone)]
pub struct RecordType(Arc<Compiled>);

struct Compiled {
    stored: StoredType,
    position: usize,
    descriptor: MessageDescriptor,
    shapes: Arc<Shapes>,
    shape: usize,
    primary_key: Program,
}

impl RecordType {
    pub(super) fn compile(
        stored: &StoredType,
        position: usize,
        pool: &DescriptorPool,
        shapes: &Arc<Shapes>,
    ) -> Result<Self> {
        let descriptor = super::find_message(pool, &stored.message)?;
        let primary_key = Program::compile(&stored.primary_key, &descriptor, &stored.type_key)?;
        if primary_key.fan_outs > 0 {
            return Err(invalid_schema!("the primary key of {:?} fans out", stored.name));
        }
        let (stored, shape, shapes) =
            (stored.clone(), shapes.position(&descriptor), shapes.clone());
        Ok(Self(Arc::new(Compiled { stored, position, descriptor, shapes, shape, primary_key })))
    }

    /// The type's name: its message's, unless another was declared.
    pub fn name(&self) -> &str {
        &self.0.stored.name
    }

    /// The protobuf message that its records are.
    pub fn descriptor(&self) -> &MessageDescriptor {
        &self.0.descriptor
    }

    /// The names of the primary key's columns. Those of nested fields hold dots.
    pub fn primary_key(&self) -> impl Iterator<Item = &str> + Clone {
        self.key_columns().iter().map(|column| column.name.as_str())
    }

    pub(crate) fn is<M: prost::Name>(&self) -> bool {
        self.descriptor().name() == M::NAME && self.descriptor().package_name() == M::PACKAGE
    }

    /// Its position among the schema's types.
    pub(crate) fn position(&self) -> usize {
        self.0.position
    }

    /// The packed element that starts the key of each of its records.
    pub(crate) fn type_key(&self) -> &[u8] {
        &self.0.stored.type_key
    }

    pub(crate) fn key_columns(&self) -> &[Column] {
        &self.0.primary_key.columns
    }

    pub(crate) fn view<'a>(&'a self, message: &'a [u8]) -> MessageView<'a> {
        MessageView::new(&self.0.shapes, self.0.shape, message)
    }

    /// Checks wire bytes, and gives them as they are stored.
    pub(crate) fn accept<'a>(&self, message: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        match self.0.shapes.check(self.0.shape, message).map_err(|reason| self.invalid(reason))? {
            Layout::Ordered => Ok(message.into()),
            Layout::Unordered => Ok(self.decode_dynamic(message)?.encode_to_vec().into()),
        }
    }

    pub(crate) fn decode_dynamic(&self, message: &[u8]) -> Result<DynamicMessage> {
        DynamicMessage::decode(self.descriptor().clone(), message).map_err(|e| self.invalid(e))
    }

    /// Appends the type key and the primary key of a checked message.
    pub(crate) fn pack_key_of(&self, message: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        out.extend_from_slice(self.type_key());
        self.0.primary_key.run(message, out, &mut |_| Ok(()))?;
        match out.len() - start {
            ..=MAX_KEY_BYTES => Ok(()),
            bytes => Err(Error::KeyTooLong { of: self.name().into(), bytes }),
        }
    }

    /// Appends the type key and a caller's primary key.
    pub(crate) fn pack_key(&self, key: &[Element], out: &mut Vec<u8>) -> Result<()> {
        if key.len() != self.key_columns().len() {
            let columns = crate::text::joined(self.primary_key(), ", ");
            let given = crate::text::joined(key, ", ");
            return Err(invalid!("the key of {:?} is ({columns}), not ({given})", self.name()));
        }
        out.extend_from_slice(self.type_key());
        pack_values(self.key_columns(), key, out)
    }

    pub(crate) fn invalid(&self, reason: impl ToString) -> Error {
        Error::InvalidRecord { record_type: self.name().into(), reason: reason.to_string() }
    }
}

/// Types are equal when they are the same type of the same [`Schema`](crate::Schema) value.
impl PartialEq for RecordType {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for RecordType {}

impl fmt::Debug for RecordType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RecordType").field(&self.name()).finish()
    }
}
