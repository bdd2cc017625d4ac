//! A sort that no index serves, in bounded memory.
//!
//! Each record gets a byte string that sorts as it should and that no other has. That string is
//! also the position: a later page reads the input again, and keeps what lies past it.

use super::execute::Scan;
use super::plan::Steps;
use super::spill::{Item, Merge, Runs};
use crate::cursor::{Budget, Source, Step};
use crate::proto::wire::Raw;
use crate::{Error, Result, ScanOptions};

pub(crate) struct Sorted {
    items: Merge,
    current: Item,
}

impl Sorted {
    pub(super) fn new(
        mut input: Scan<'_>,
        steps: &Steps,
        options: &ScanOptions,
        after: Option<&[u8]>,
    ) -> Result<Self> {
        let (mut budget, wanted) = (Budget::new(options), options.wanted());
        let (mut runs, mut held, mut held_bytes) = (Runs::default(), Vec::new(), 0);
        // Once enough are held, nothing from this key on can be wanted.
        let mut ceiling = None::<Item>;
        let mut sort_key = Vec::new();
        while let Some(step) = input.step()? {
            if let Some(limit) = budget.spent().filter(|_| budget.is_strict) {
                return Err(Error::ScanLimitReached(limit));
            }
            budget.charge(step.bytes);
            if !step.is_selected {
                continue;
            }
            write_sort_key(steps, options.reverse, input.record(), &mut sort_key);
            let is_given = after.is_some_and(|after| *sort_key <= *after);
            if is_given || ceiling.as_ref().is_some_and(|ceiling| *sort_key >= *ceiling.sort_key())
            {
                continue;
            }
            let item = Item::new(&sort_key, input.item());
            held_bytes += item.size_bytes();
            held.push(item);
            if held.len() > wanted.saturating_mul(2) {
                held.select_nth_unstable(wanted);
                ceiling = held.drain(wanted..).next();
                held_bytes = held.iter().map(Item::size_bytes).sum();
            }
            if held_bytes > steps.sort_memory_bytes {
                runs.spill(std::mem::take(&mut held)).map_err(Error::Sort)?;
                held_bytes = 0;
            }
        }
        Ok(Self { items: runs.merge_with(held).map_err(Error::Sort)?, current: Item::default() })
    }
}

fn write_sort_key(steps: &Steps, reverse: bool, (key, record): (&[u8], &[u8]), out: &mut Vec<u8>) {
    out.clear();
    let mut append = |descending: bool, write: &dyn Fn(&mut Vec<u8>)| {
        let start = out.len();
        write(out);
        // With this no column is a prefix of another, so that flipping the bits reverses the order.
        out.push(0);
        if descending != reverse {
            out[start..].iter_mut().for_each(|byte| *byte = !*byte);
        }
    };
    for column in &steps.sort {
        append(column.descending, &|out| column.path.pack(Raw::Bytes(record), out));
    }
    append(steps.sort.last().is_some_and(|last| last.descending), &|out| {
        out.extend_from_slice(key)
    });
}

impl Source for Sorted {
    fn step(&mut self) -> Result<Option<Step>> {
        let Some(item) = self.items.next().transpose().map_err(Error::Sort)? else {
            return Ok(None);
        };
        self.current = item;
        let (key, record) = self.item();
        Ok(Some(Step { bytes: key.len() + record.len(), is_selected: true }))
    }

    fn item(&self) -> (&[u8], &[u8]) {
        self.current.record()
    }

    fn position(&self) -> Vec<u8> {
        self.current.sort_key().to_vec()
    }
}
