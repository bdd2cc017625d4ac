//! Whether two states hold the same records, on the types and fields that both have.

use super::{Records, Role, Shard, State};
use crate::Kind;

impl State {
    /// Describes the first difference in ordinals, values, list order or bucket positions.
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        (0..self.tables.len()).find_map(|table| {
            let ours = self.table(table);
            let name = ours.schema().name();
            let same = same_records(ours, other.table(other.catalog.find(name)?));
            (!same).then(|| format!("the records of type {name} differ"))
        })
    }
}

fn same_records(ours: Records, theirs: Records) -> bool {
    let (a, b) = (ours.table, theirs.table);
    if a.populated != b.populated {
        return false;
    }
    if ours.schema() == theirs.schema()
        && a.shards.len() == b.shards.len()
        && a.shards.iter().zip(&b.shards).all(|(a, b)| same_bits(a, b))
    {
        return true;
    }
    let Ok(positions) = ours.schema().positions_in(theirs.schema()) else { return false };
    ours.iter().zip(theirs.iter()).all(|(a, b)| {
        if ours.schema().kind() == Kind::Object {
            let same = |(field, position): (usize, &Option<usize>)| {
                position.is_none_or(|position| a.value(field) == b.value(position))
            };
            return positions.iter().enumerate().all(same);
        }
        let [in_a, in_b] =
            [a, b].map(|of| of.shard.span(of.slot).map(move |i| of.shard.element(i)));
        a.size() == b.size() && in_a.eq(in_b)
    })
}

/// The usual case, in which no width differs. Slots that only one side has are holes.
fn same_bits(a: &Shard, b: &Shard) -> bool {
    let (layout, len) = (&a.layout, a.len.min(b.len));
    *layout == b.layout
        && a.entries.same_prefix(&b.entries, len * layout.entry_bits)
        && layout.columns.iter().enumerate().all(|(index, column)| match column.role {
            Role::Heap => a.heaps[index] == b.heaps[index],
            Role::End => {
                a.elements.same_prefix(&b.elements, a.start(len, index) * layout.element_bits())
            }
            _ => true,
        })
}
