//! Updates as entries, and back.

use std::sync::Arc;

use super::state::{Change, State};
use crate::format::{Tag, put_prefixed, split_record};
use crate::{Codec, CodecError, Record, Update};

/// Appends the entry for a change to `state`.
#[inline]
pub(super) fn encode<T: Record>(
    codec: &dyn Codec<T>,
    state: &State<T>,
    change: &mut Change<T>,
    out: &mut Vec<u8>,
) -> Result<(), CodecError> {
    let start = out.len();
    encode_update(codec, state, &change.update, out)?;
    change.measure(&out[start..]);
    Ok(())
}

#[inline]
fn encode_update<T: Record>(
    codec: &dyn Codec<T>,
    state: &State<T>,
    update: &Update<Arc<T>>,
    out: &mut Vec<u8>,
) -> Result<(), CodecError> {
    match update {
        Update::Create(record) => encode_put(codec, record, out),
        Update::Update(record) => {
            if let Some(previous) = state.get(record.id()) {
                let start = out.len();
                out.push(Tag::Edit as u8);
                put_prefixed(out, |out| codec.encode_id(record.id(), out))?;
                if codec.encode_edit(previous, record, out)? {
                    return Ok(());
                }
                out.truncate(start);
            }
            encode_put(codec, record, out)
        }
        Update::Delete(id) => {
            out.push(Tag::Delete as u8);
            codec.encode_id(id, out)
        }
        Update::SwapOut { id, location } => {
            begin_with_location(Tag::SwapOut, location, out);
            codec.encode_id(id, out)
        }
        Update::SwapIn { record, location } => {
            begin_with_location(Tag::SwapIn, location, out);
            codec.encode(record, out)
        }
        Update::SwapFileDeleted(location) => {
            out.push(Tag::SwapFileDeleted as u8);
            out.extend_from_slice(location.as_bytes());
            Ok(())
        }
        Update::SwapFileRenamed { from, to } => {
            encode_rename(from, to, out);
            Ok(())
        }
    }
}

#[inline]
pub(super) fn encode_put<T: Record>(
    codec: &dyn Codec<T>,
    record: &T,
    out: &mut Vec<u8>,
) -> Result<(), CodecError> {
    out.push(Tag::Put as u8);
    codec.encode(record, out)
}

pub(super) fn encode_rename(from: &str, to: &str, out: &mut Vec<u8>) {
    begin_with_location(Tag::SwapFileRenamed, from, out);
    out.extend_from_slice(to.as_bytes());
}

fn begin_with_location(tag: Tag, location: &str, out: &mut Vec<u8>) {
    out.push(tag as u8);
    out.extend_from_slice(&(location.len() as u32).to_le_bytes());
    out.extend_from_slice(location.as_bytes());
}

/// Reads an entry that was written against `state`.
#[inline]
pub(super) fn decode<T: Record>(
    codec: &dyn Codec<T>,
    state: &State<T>,
    entry: &[u8],
) -> Result<Change<T>, CodecError> {
    let (tag, fields) = Tag::split(entry).ok_or("unknown kind of entry")?;
    let two_fields = || split_record(fields).ok_or("malformed entry");
    let text = |bytes| str::from_utf8(bytes).map(str::to_owned);
    let mut change = Change::new(match tag {
        Tag::Put => Update::Create(codec.decode(fields)?),
        Tag::Edit => {
            let (id, edit) = two_fields()?;
            let previous =
                state.get(&codec.decode_id(id)?).ok_or("an edit's id matches no record")?;
            Update::Update(codec.decode_edit(previous, edit)?)
        }
        Tag::Delete => Update::Delete(codec.decode_id(fields)?),
        Tag::SwapOut => {
            let (location, id) = two_fields()?;
            Update::SwapOut { id: codec.decode_id(id)?, location: text(location)? }
        }
        Tag::SwapIn => {
            let (location, record) = two_fields()?;
            Update::SwapIn { record: codec.decode(record)?, location: text(location)? }
        }
        Tag::SwapFileDeleted => Update::SwapFileDeleted(text(fields)?),
        Tag::SwapFileRenamed => {
            let (from, to) = two_fields()?;
            Update::SwapFileRenamed { from: text(from)?, to: text(to)? }
        }
        Tag::Summary => return Err("a summary among the entries".into()),
    });
    change.measure(entry);
    Ok(change)
}
