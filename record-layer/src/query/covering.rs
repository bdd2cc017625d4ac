//! Makes the part of a record that a query needs out of its index entry.

use crate::index::ValueEntry;
use crate::proto::{FieldShape, Kind, wire};
use crate::record::malformed_key;
use crate::tuple::unpack;
use crate::{IndexInfo, RecordType, Result};

/// Each needed field, in order of number, with its position among the entry's columns: those of
/// the key, then those of the value.
#[derive(Debug)]
pub(super) struct Covering(Vec<(FieldShape, usize)>);

impl Covering {
    /// `None` unless the entries hold all the `needed` fields.
    pub(super) fn new(
        index: &IndexInfo,
        record_type: &RecordType,
        mut needed: Vec<u32>,
    ) -> Option<Self> {
        let key = index.key_on(record_type)?;
        let columns =
            key.entry_columns.iter().chain(&key.program.columns[index.key_columns().len()..]);
        let locate = |number| {
            columns.clone().enumerate().find_map(|(position, column)| {
                match column.plain_path()?.steps[..] {
                    // A key keeps neither the sign of a zero nor the bits of a NaN.
                    [FieldShape { kind: Kind::Float | Kind::Double, .. }] => None,
                    [field] if field.number == number => Some((field, position)),
                    _ => None,
                }
            })
        };
        needed.sort_unstable();
        needed.dedup();
        needed.into_iter().map(locate).collect::<Option<_>>().map(Self)
    }

    pub(super) fn write_record<'a>(
        &self,
        mut entry: ValueEntry<'a>,
        mut value: &'a [u8],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        entry.columns.extend(std::iter::from_fn(|| unpack::take(&mut value)));
        for (field, position) in &self.0 {
            let element = entry.columns.get(*position).and_then(|packed| unpack::element(packed));
            let element = element.ok_or_else(|| malformed_key(&entry.columns.concat()))?;
            if let Some(raw) = field.raw(&element) {
                wire::put(field.number, field.wire_type, raw, out);
            }
        }
        Ok(())
    }
}
