//! Numbers for records' contents, by which records of unrelated states are compared.

use std::rc::Rc;

use hashbrown::HashMap;

use super::{Record, Records, State};
use crate::{Kind, Value};

/// Equal numbers mean equal content, references followed. A null field counts as an absent one.
#[derive(Default)]
pub(super) struct Numbering<'a> {
    fields: HashMap<(&'a str, Value<'a>), u32>,
    records: HashMap<Vec<u32>, u32>,
    done: HashMap<(*const State, usize), Rc<[u32]>>,
}

impl<'a> Numbering<'a> {
    /// The number of each record, by ordinal; 0 for a hole.
    pub(super) fn contents(&mut self, records: Records<'a>) -> Rc<[u32]> {
        let identity = (std::ptr::from_ref(records.state), records.position);
        if let Some(done) = self.done.get(&identity) {
            return Rc::clone(done);
        }
        let targets: Vec<_> = (0..records.schema().fields().len())
            .map(|field| records.target(field).map(|target| self.contents(target)))
            .collect();
        let mut contents = vec![0; records.table.populated.end()];
        for record in records.iter() {
            let parts = self.parts(record, &targets);
            let next = self.records.len() as u32 + 1;
            contents[record.ordinal() as usize] = *self.records.entry(parts).or_insert(next);
        }
        Rc::clone(self.done.entry(identity).or_insert(contents.into()))
    }

    fn parts(&mut self, record: Record<'a>, targets: &[Option<Rc<[u32]>>]) -> Vec<u32> {
        let referred = |field: usize, ordinal: u32| {
            let contents = targets.get(field).and_then(Option::as_ref);
            contents.and_then(|contents| contents.get(ordinal as usize).copied()).unwrap_or(0)
        };
        if record.schema().kind() != Kind::Object {
            let pairs =
                record.ordinals().map(|(key, value)| [referred(0, key), referred(1, value)]);
            let mut pairs: Vec<_> = pairs.collect();
            if record.schema().kind() != Kind::List {
                pairs.sort_unstable();
            }
            return pairs.into_flattened();
        }
        let mut parts = Vec::with_capacity(targets.len());
        for (position, field) in record.schema().fields().iter().enumerate() {
            let value = match record.value(position) {
                Value::Null => continue,
                Value::Reference(ordinal) => Value::Reference(referred(position, ordinal)),
                value => value,
            };
            let next = self.fields.len() as u32;
            parts.push(*self.fields.entry((&field.name, value)).or_insert(next));
        }
        parts.sort_unstable();
        parts
    }
}
