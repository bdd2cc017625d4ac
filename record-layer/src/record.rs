//! Records as Rust values, and as they are stored.

use std::borrow::Cow;

use prost_reflect::DynamicMessage;

use crate::tuple::unpack;
use crate::{MessageView, RecordType, Result, Tuple};

/// A `prost` message that can be a record. Every one with a name is: derive
/// [`Describe`](derive@crate::Describe), or generate it with `enable_type_names`.
pub trait Record: prost::Message + prost::Name + Default + 'static {}

impl<M: prost::Message + prost::Name + Default + 'static> Record for M {}

/// A stored record, not decoded.
#[derive(Clone, Debug, PartialEq)]
pub struct RawRecord<'a> {
    record_type: Cow<'a, RecordType>,
    /// The type key, then the primary key.
    key: Cow<'a, [u8]>,
    bytes: Cow<'a, [u8]>,
}

impl<'a> RawRecord<'a> {
    pub(crate) fn new(record_type: &'a RecordType, key: &'a [u8], bytes: &'a [u8]) -> Self {
        Self { record_type: Cow::Borrowed(record_type), key: key.into(), bytes: bytes.into() }
    }

    /// Its type.
    pub fn record_type(&self) -> &RecordType {
        &self.record_type
    }

    /// Its primary key.
    ///
    /// # Errors
    ///
    /// [`Error::Corrupt`](crate::Error::Corrupt) if the stored key is not a tuple.
    pub fn primary_key(&self) -> Result<Tuple> {
        stored_tuple(self.packed_primary_key())
    }

    /// Its primary key as [`Tuple::pack`] gives it.
    pub fn packed_primary_key(&self) -> &[u8] {
        &self.key[self.record_type.type_key().len()..]
    }

    /// The protobuf encoding.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Reads the fields in place.
    pub fn view(&self) -> MessageView<'_> {
        self.record_type.view(&self.bytes)
    }

    /// Decodes it into a struct.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRecord`](crate::Error::InvalidRecord) if it is not an `M`.
    pub fn decode<M: Record>(&self) -> Result<M> {
        if !self.record_type.is::<M>() {
            return Err(self
                .record_type
                .invalid(format_args!("it was asked for as {}", M::full_name())));
        }
        (Codec::typed().decode)(self)
    }

    /// Decodes it by its descriptor.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRecord`](crate::Error::InvalidRecord) if the stored bytes do not fit it.
    pub fn to_dynamic(&self) -> Result<DynamicMessage> {
        self.record_type.decode_dynamic(&self.bytes)
    }

    /// A copy that borrows nothing.
    pub fn to_owned(&self) -> RawRecord<'static> {
        let record_type = Cow::Owned(self.record_type().clone());
        RawRecord { record_type, key: self.key.to_vec().into(), bytes: self.bytes.to_vec().into() }
    }

    pub(crate) fn key(&self) -> &[u8] {
        &self.key
    }
}

pub(crate) fn stored_tuple(packed: &[u8]) -> Result<Tuple> {
    unpack::tuple(packed).ok_or_else(|| malformed_key(packed))
}

#[cold]
pub(crate) fn malformed_key(packed: &[u8]) -> crate::Error {
    corrupt!("the key {} is malformed", hex::encode(packed))
}

/// Turns records into `T` and back.
#[derive(Debug)]
pub(crate) struct Codec<T> {
    pub(crate) encode: fn(&T, &RecordType, &mut Vec<u8>) -> Result<()>,
    pub(crate) decode: fn(&RawRecord<'_>) -> Result<T>,
}

impl<M: Record> Codec<M> {
    pub(crate) fn typed() -> Self {
        Self {
            encode: |message, record_type, out| {
                message.encode(out).map_err(|e| record_type.invalid(e))
            },
            decode: |record| M::decode(record.bytes()).map_err(|e| record.record_type.invalid(e)),
        }
    }
}

impl Codec<DynamicMessage> {
    pub(crate) fn dynamic() -> Self {
        Self {
            encode: |message, record_type, out| {
                check_message(&prost_reflect::ReflectMessage::descriptor(message), record_type)?;
                prost::Message::encode(message, out).map_err(|e| record_type.invalid(e))
            },
            decode: |record| record.to_dynamic(),
        }
    }
}

impl Codec<RawRecord<'static>> {
    pub(crate) fn raw() -> Self {
        Self {
            encode: |record, record_type, out| {
                check_message(record.record_type.descriptor(), record_type)?;
                out.extend_from_slice(record.bytes());
                Ok(())
            },
            decode: |record| Ok(RawRecord::to_owned(record)),
        }
    }
}

fn check_message(
    message: &prost_reflect::MessageDescriptor,
    record_type: &RecordType,
) -> Result<()> {
    if message.full_name() == record_type.descriptor().full_name() {
        return Ok(());
    }
    Err(record_type.invalid(format_args!("the message is a {}", message.full_name())))
}
