//! The ready-made codec.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Codec, CodecError, Encoding, Record};

/// Stores any record that serde can, as MessagePack with field names (feature `serde`).
///
/// Old files keep opening after fields are reordered or removed, or added with `#[serde(default)]`.
/// As in JSON, `Some(None)` and `Some(())` come back as `None`.
#[derive(Clone, Copy, Debug, Default)]
pub struct SerdeCodec;

impl<T> Codec<T> for SerdeCodec
where
    T: Record<Id: Serialize + DeserializeOwned> + Serialize + DeserializeOwned,
{
    fn encoding(&self) -> Encoding {
        Encoding::new("serde-messagepack", 1)
    }

    fn encode(&self, record: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
        Ok(rmp_serde::encode::write_named(out, record)?)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        Ok(rmp_serde::from_slice(bytes)?)
    }

    fn encode_id(&self, id: &T::Id, out: &mut Vec<u8>) -> Result<(), CodecError> {
        Ok(rmp_serde::encode::write_named(out, id)?)
    }

    fn decode_id(&self, bytes: &[u8]) -> Result<T::Id, CodecError> {
        Ok(rmp_serde::from_slice(bytes)?)
    }
}
