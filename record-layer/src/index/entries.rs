//! What one record contributes to one index.
//!
//! | Kind | Key | Value |
//! |---|---|---|
//! | value, rank | the columns, and what they lack of the record's key | the covering columns |
//! | count, sum, min, max | the group | the other columns |
//! | custom | the columns | |

use smallvec::SmallVec;

use crate::record::malformed_key;
use crate::schema::IndexKey;
use crate::tuple::{pack, unpack};
use crate::{Element, Error, IndexInfo, IndexKind, MAX_KEY_BYTES, RawRecord, Result};

/// Fan-outs multiply, so a small record could otherwise ask for billions.
const MAX_ENTRIES: usize = 1_000_000;

/// Keys and values in ascending order of key.
#[derive(Debug, Default)]
pub(crate) struct Entries {
    tuple: Vec<u8>,
    bytes: Vec<u8>,
    /// The start of the key, of the value and of the next entry.
    spans: Vec<[usize; 3]>,
}

impl Entries {
    pub(crate) fn collect(
        &mut self,
        index: &IndexInfo,
        record: Option<&RawRecord<'_>>,
    ) -> Result<()> {
        let Self { tuple, bytes, spans } = self;
        tuple.clear();
        bytes.clear();
        spans.clear();
        let Some((record, key)) = record.and_then(|r| Some((r, index.key_on(r.record_type())?)))
        else {
            return Ok(());
        };
        let is_aggregate = index.is_aggregate();
        let key_width = if is_aggregate { index.group_width() } else { index.key_columns().len() };
        let mut evaluated = 0;
        key.program.run(record.bytes(), tuple, &mut |tuple| {
            evaluated += 1;
            if evaluated > MAX_ENTRIES {
                let reason =
                    format!("it has over {MAX_ENTRIES} entries in the index {:?}", index.name());
                return Err(record.record_type().invalid(reason));
            }
            let (columns, value) = match key_width < key.program.columns.len() {
                true => split(tuple, key_width)?,
                false => (&tuple[..], &[][..]),
            };
            if is_aggregate && has_null(value) {
                return Ok(());
            }
            let start = bytes.len();
            bytes.extend_from_slice(columns);
            if index.has_value_entries() {
                append_record_key(index, key, record, bytes)?;
            }
            let middle = bytes.len();
            if middle - start > MAX_KEY_BYTES {
                return Err(Error::KeyTooLong { of: index.name().into(), bytes: middle - start });
            }
            bytes.extend_from_slice(value);
            spans.push([start, middle, bytes.len()]);
            Ok(())
        })?;
        let key_of = |&[start, middle, _]: &[usize; 3]| &bytes[start..middle];
        if spans.len() < 2 {
            return Ok(());
        }
        spans.sort_by_key(key_of);
        // A record is in a value index, or counts in a group, once however often its list says so.
        if index.has_value_entries() || index.kind() == IndexKind::Count {
            spans.dedup_by_key(|span| key_of(span));
        }
        Ok(())
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (&[u8], &[u8])> {
        self.spans.iter().map(|span| self.entry(span))
    }

    pub(super) fn value_at(&self, key: &[u8]) -> Option<&[u8]> {
        let found = self.spans.binary_search_by_key(&key, |span| self.entry(span).0).ok()?;
        Some(self.entry(&self.spans[found]).1)
    }

    fn entry(&self, &[start, middle, end]: &[usize; 3]) -> (&[u8], &[u8]) {
        (&self.bytes[start..middle], &self.bytes[middle..end])
    }
}

fn append_record_key(
    index: &IndexInfo,
    key: &IndexKey,
    record: &RawRecord<'_>,
    out: &mut Vec<u8>,
) -> Result<()> {
    if index.keys().len() > 1 {
        out.extend_from_slice(key.record_type.type_key());
    }
    let (own_width, mut rest) = (index.key_columns().len(), record.packed_primary_key());
    if key.primary_key_positions.iter().all(|&position| position >= own_width) {
        out.extend_from_slice(rest);
        return Ok(());
    }
    for &position in &key.primary_key_positions {
        let column = unpack::take(&mut rest).ok_or_else(|| malformed_key(record.key()))?;
        if position >= own_width {
            out.extend_from_slice(column);
        }
    }
    Ok(())
}

pub(super) fn split(packed: &[u8], width: usize) -> Result<(&[u8], &[u8])> {
    unpack::split_after(packed, width).ok_or_else(|| malformed_key(packed))
}

pub(super) fn has_null(mut packed: &[u8]) -> bool {
    std::iter::from_fn(|| unpack::take(&mut packed)).any(|element| element == [pack::NULL])
}

/// What an entry of a count or sum index adds to its group.
pub(super) fn weight(index: &IndexInfo, value: &[u8]) -> Result<i128> {
    if index.kind() != IndexKind::Sum {
        return Ok(1);
    }
    match unpack::element(value) {
        Some(Element::Int(amount)) => Ok(amount),
        _ => Err(malformed_key(value)),
    }
}

/// The key of a value entry, cut into its packed columns.
pub(crate) struct ValueEntry<'a> {
    pub(crate) key: &'a IndexKey,
    pub(crate) columns: SmallVec<[&'a [u8]; 8]>,
}

impl<'a> ValueEntry<'a> {
    #[inline]
    pub(crate) fn parse(index: &'a IndexInfo, packed: &'a [u8]) -> Result<Self> {
        let (mut rest, mut columns) = (packed, SmallVec::<[&[u8]; 8]>::new());
        while let Some(column) = unpack::take(&mut rest) {
            columns.push(column);
        }
        let key = match index.keys() {
            [only] => Some(only),
            several => {
                let type_key = columns.get(index.key_columns().len()).copied();
                several.iter().find(|key| Some(key.record_type.type_key()) == type_key)
            }
        };
        let key = key.filter(|key| key.entry_columns.len() == columns.len());
        Ok(Self { key: key.ok_or_else(|| malformed_key(packed))?, columns })
    }

    /// Appends the type key and the primary key of the entry's record.
    #[inline]
    pub(crate) fn record_key(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.key.record_type.type_key());
        self.key
            .primary_key_positions
            .iter()
            .for_each(|&at| out.extend_from_slice(self.columns[at]));
    }
}
