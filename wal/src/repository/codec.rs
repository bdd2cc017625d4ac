//! How records become bytes.

use crate::{CodecError, Encoding, Record};

/// Turns a [`Repository`](crate::Repository)'s records and ids into bytes and back.
///
/// Each `encode` method appends to `out` and leaves its earlier bytes alone. Each `decode` method gets
/// exactly the bytes that were appended, already checksummed. None may call the repository.
#[allow(clippy::missing_errors_doc, reason = "the errors are the implementor's")]
pub trait Codec<T: Record>: Send + Sync + 'static {
    /// Names what this codec writes.
    fn encoding(&self) -> Encoding;

    /// Writes a whole record.
    fn encode(&self, record: &T, out: &mut Vec<u8>) -> Result<(), CodecError>;

    /// Reads a whole record.
    fn decode(&self, bytes: &[u8]) -> Result<T, CodecError>;

    /// Writes an id.
    fn encode_id(&self, id: &T::Id, out: &mut Vec<u8>) -> Result<(), CodecError>;

    /// Reads an id.
    fn decode_id(&self, bytes: &[u8]) -> Result<T::Id, CodecError>;

    /// Writes how `record` differs from `previous`, and returns `true`. Returning `false`, as the
    /// default does, has the whole record logged instead.
    fn encode_edit(&self, previous: &T, record: &T, out: &mut Vec<u8>) -> Result<bool, CodecError> {
        let _ = (previous, record, out);
        Ok(false)
    }

    /// Applies an edit to the very record that it was written against.
    fn decode_edit(&self, previous: &T, bytes: &[u8]) -> Result<T, CodecError> {
        let _ = (previous, bytes);
        Err("the codec writes edits but does not implement decode_edit".into())
    }

    /// A codec that reads files with another name, an older version or another header. Opening uses
    /// it to recover, then rewrites the files with this one. By default such files are refused.
    fn predecessor(&self, stored: &Encoding) -> Option<Box<dyn Codec<T>>> {
        let _ = stored;
        None
    }
}
