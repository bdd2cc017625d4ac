//! The ready-made codec.

use rmp_serde::{Deserializer, Serializer};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Codec, CodecError, Encoding, Record};

/// Stores any record that serde can, as MessagePack with field names (feature `serde`).
///
/// Old files keep opening after fields are reordered or removed, or added with `#[serde(default)]`.
/// As in JSON, `Some(None)` and `Some(())` come back as `None`, and a type must be able to read what
/// it writes: a field with `skip_serializing_if` needs a default.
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
        write(record, out)
    }

    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError> {
        read(bytes)
    }

    fn encode_id(&self, id: &T::Id, out: &mut Vec<u8>) -> Result<(), CodecError> {
        write(id, out)
    }

    fn decode_id(&self, bytes: &[u8]) -> Result<T::Id, CodecError> {
        read(bytes)
    }
}

/// Types such as `IpAddr` have a compact form and a readable one. Within a tagged enum or a flattened
/// struct serde always reads the latter, so a record with the compact form would never open again.
fn write(value: &impl Serialize, out: &mut Vec<u8>) -> Result<(), CodecError> {
    Ok(value.serialize(&mut Serializer::new(out).with_struct_map().with_human_readable())?)
}

fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    Ok(T::deserialize(&mut Deserializer::from_read_ref(bytes).with_human_readable())?)
}
