//! The hash index: values to all the records that have them.

use std::sync::Arc;

use super::{Entry, Structure, hash_values};
use crate::schema::Key;
use crate::{Kind, Ordinal, Record, Records, Result, State, Value};

/// Finds all records with given values. See [`Records::hash_index`].
#[derive(Clone, Debug)]
pub struct HashIndex<'a> {
    pub(super) records: Records<'a>,
    pub(super) entry: Arc<Entry<Postings>>,
    pub(super) postings: Arc<Postings>,
}

impl<'a> HashIndex<'a> {
    /// The records that have these values, one for each path, by ordinal.
    ///
    /// # Errors
    /// [`Error::Schema`](crate::Error::Schema) if the values do not fit the paths' fields.
    pub fn find(&self, values: &[Value]) -> Result<Vec<Record<'a>>> {
        let wanted = self.entry.key.fit(values)?;
        let hash = hash_values(wanted.iter().copied()) as u32;
        let postings = &self.postings.0;
        let start = postings.partition_point(|posting| posting.0 < hash);
        let mut walk = Walk::new(self.records.state, &self.entry.key);
        let candidates = postings[start..].iter().take_while(|posting| posting.0 == hash);
        let found =
            candidates.filter(|posting| walk.any(posting.1, &mut |values| *values == *wanted));
        Ok(found.map(|posting| self.records.at(posting.1)).collect())
    }
}

/// Hashes and ordinals, sorted.
#[derive(Debug)]
pub(super) struct Postings(Vec<(u32, Ordinal)>);

impl Postings {
    fn of(state: &State, key: &Key, ordinals: impl Iterator<Item = Ordinal>) -> Self {
        let (mut postings, mut walk) = (Vec::new(), Walk::new(state, key));
        for ordinal in ordinals {
            walk.any(ordinal, &mut |values| {
                postings.push((hash_values(values.iter().copied()) as u32, ordinal));
                false
            });
        }
        postings.sort_unstable();
        postings.dedup();
        postings.shrink_to_fit();
        Self(postings)
    }
}

impl Structure for Postings {
    const THROUGH_COLLECTIONS: bool = true;

    fn build(state: &State, key: &Key) -> Self {
        Self::of(state, key, state.tables[key.table].populated.iter())
    }

    fn updated(
        &self,
        key: &Key,
        _: &State,
        new: &State,
        _: &[Ordinal],
        added: &[Ordinal],
    ) -> Option<Self> {
        let populated = &new.tables[key.table].populated;
        let added = Self::of(new, key, added.iter().copied()).0;
        let mut postings = Vec::with_capacity(self.0.len() + added.len());
        postings.extend(self.0.iter().filter(|posting| populated.contains(posting.1)));
        postings.extend(added);
        // The stable sort finds the two runs and merges them.
        postings.sort();
        Some(Self(postings))
    }
}

/// Visits every combination of values that a record has at a key's paths.
struct Walk<'a> {
    state: &'a State,
    /// The paths' steps, with shared beginnings merged, and each after the one it comes from.
    steps: Vec<Step>,
    /// The step at which each path ends.
    ends: Vec<usize>,
    /// What each step has reached, and for a map the other half of that entry.
    reached: Vec<(Value<'a>, Value<'a>)>,
    values: Vec<Value<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Step {
    from: Option<usize>,
    table: usize,
    field: usize,
}

impl<'a> Walk<'a> {
    fn new(state: &'a State, key: &Key) -> Self {
        let mut steps = Vec::new();
        let mut add = |from, &(table, field): &(usize, usize)| {
            let step = Step { from, table, field };
            steps.iter().position(|known| *known == step).or_else(|| {
                steps.push(step);
                Some(steps.len() - 1)
            })
        };
        let ends =
            key.paths.iter().filter_map(|path| path.steps.iter().fold(None, &mut add)).collect();
        Self {
            state,
            reached: vec![(Value::Null, Value::Null); steps.len()],
            steps,
            ends,
            values: Vec::new(),
        }
    }

    /// Whether `accept` holds for some combination. It stops at the first.
    fn any(&mut self, root: Ordinal, accept: &mut dyn FnMut(&[Value<'a>]) -> bool) -> bool {
        self.any_from(0, root, accept)
    }

    fn any_from(
        &mut self,
        index: usize,
        root: Ordinal,
        accept: &mut dyn FnMut(&[Value<'a>]) -> bool,
    ) -> bool {
        let Some(&Step { from, table, field }) = self.steps.get(index) else {
            self.values.clear();
            self.values.extend(self.ends.iter().map(|&end| self.reached[end].0));
            return accept(&self.values);
        };
        let state = self.state;
        let holder = match from.map_or(Value::Reference(root), |from| self.reached[from].0) {
            Value::Reference(ordinal) => state.table(table).get(ordinal),
            _ => None,
        };
        let only = if state.catalog.schemas[table].kind() == Kind::Object {
            Some(holder.map_or(Value::Null, |holder| holder.value(field)))
        } else {
            // A map's key and value come from one entry.
            let other_half = self.steps[..index].iter().position(|step| step.from == from);
            other_half.map(|other| self.reached[other].1)
        };
        let mut go_on = |reached| {
            self.reached[index] = reached;
            self.any_from(index + 1, root, accept)
        };
        match only {
            Some(value) => go_on((value, Value::Null)),
            None => holder.into_iter().flat_map(Record::ordinals).any(|(key, value)| {
                let halves = [key, value].map(Value::Reference);
                go_on((halves[field], halves[1 - field]))
            }),
        }
    }
}
