//! One type's records in a blob.
//!
//! ```text
//! schema
//! vint   bytes in the next two items
//! vint   count, then bytes to skip
//! vint   shard count
//! vint   highest ordinal, if there are several shards
//!        for each shard: vint highest slot; in a delta the removed and the added slots; the records
//! i32    in a snapshot: count, then the words of the set of populated ordinals
//! ```

use std::io::{self, BufRead, Write};
use std::sync::Arc;

use crate::Schema;
use crate::encoding::{Input, OrdinalSet, Output};
use crate::error::ensure;
use crate::state::Shard;
use crate::value::ORDINAL_LIMIT;

#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub(crate) schema: Schema,
    /// One more than the highest ordinal of this state and the one before.
    pub(crate) ordinal_end: usize,
    pub(crate) bodies: Vec<Body>,
    /// In a snapshot: the populated ordinals, and the words that they are written in.
    pub(crate) populated: Option<(OrdinalSet, usize)>,
}

/// One shard's share: every slot in a snapshot, the added ones in a delta.
#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub(crate) removed: Vec<u32>,
    pub(crate) added: Vec<u32>,
    pub(crate) records: Arc<Shard>,
}

impl Section {
    /// How many of the ordinals below `ordinal_end` fall to a shard.
    pub(crate) fn slots(ordinal_end: usize, shard: usize, shards: usize) -> usize {
        ordinal_end.saturating_sub(shard).div_ceil(shards)
    }

    pub(super) fn read(input: &mut impl BufRead, snapshot: bool) -> io::Result<Self> {
        let schema = Schema::read(input)?;
        let mut shards = 1;
        // Very old blobs have no shards.
        if input.count()? != 0 {
            input.sized_bytes()?;
            shards = input.count()?;
            ensure!(shards.is_power_of_two(), "a shard count is not a power of two");
        }
        let mut ordinal_end = if shards > 1 { Some(read_end(input)?) } else { None };

        let mut bodies = Vec::new();
        for shard in 0..shards {
            let slots = read_end(input)?;
            let expected = Self::slots(*ordinal_end.get_or_insert(slots), shard, shards);
            ensure!(slots == expected, "a shard has {slots} slots where {expected} belong");
            let (removed, added) = if snapshot {
                Default::default()
            } else {
                (input.gaps(slots)?, input.gaps(slots)?)
            };
            let entries = if snapshot { slots } else { added.len() };
            bodies.push(Body {
                removed,
                added,
                records: Shard::read(input, &schema, entries)?.into(),
            });
        }
        let ordinal_end = ordinal_end.unwrap_or(0);

        let mut populated = None;
        if snapshot {
            let words = u32::from_be_bytes(input.array()?);
            let ordinals = OrdinalSet::from_words(input.raw_words(words.into())?);
            ensure!(ordinals.end() <= ordinal_end, "an ordinal is populated that has no slot");
            populated = Some((OrdinalSet::from_words(ordinals.words().to_vec()), words as usize));
        }
        Ok(Self { schema, ordinal_end, bodies, populated })
    }

    pub(super) fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let shards = self.bodies.len();
        self.schema.write(output)?;
        let mut preamble = vec![0];
        preamble.count(shards)?;
        output.sized_bytes(&preamble)?;
        if shards > 1 {
            output.vint(self.ordinal_end as i32 - 1)?;
        }
        for (shard, body) in self.bodies.iter().enumerate() {
            output.vint(Self::slots(self.ordinal_end, shard, shards) as i32 - 1)?;
            if self.populated.is_none() {
                output.gaps(&body.removed)?;
                output.gaps(&body.added)?;
            }
            body.records.write(output)?;
        }
        if let Some((ordinals, count)) = &self.populated {
            let mut words = ordinals.words().to_vec();
            words.resize(*count, 0);
            output.write_all(&(*count as u32).to_be_bytes())?;
            output.raw_words(&words)?;
        }
        Ok(())
    }
}

/// Reads a highest ordinal or slot, which is -1 if there is none, and returns one more.
fn read_end(input: &mut impl Input) -> io::Result<usize> {
    let end = i64::from(input.vint()?) + 1;
    ensure!((0..=ORDINAL_LIMIT as i64).contains(&end), "an ordinal is out of range");
    Ok(end as usize)
}
