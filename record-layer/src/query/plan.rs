//! A query's plan, and how it is shown.

use std::fmt;
use std::sync::Arc;

use super::condition::Condition;
use super::covering::Covering;
use crate::cursor::fingerprint;
use crate::key_set::KeySet;
use crate::proto::FieldPath;
use crate::text::joined;
use crate::{IndexInfo, RecordType};

/// How a query will run. Print it to see, a step on each line:
///
/// ```text
/// index "by_route" where origin = 'JFK' AND dest = 'LAX'
/// filter delay > 60
/// sort by delay DESC
/// ```
#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) steps: Arc<Steps>,
    pub(super) fingerprint: u64,
}

#[derive(Debug)]
pub(super) struct Steps {
    pub(super) record_type: RecordType,
    /// Scanned one after the other. Several make a union.
    pub(super) branches: Vec<Branch>,
    /// In a union, the side of the `OR` that each branch stands for. A branch leaves out what an
    /// earlier side holds for, which removes duplicates across pages too.
    pub(super) alternatives: Vec<Condition>,
    pub(super) reverse: bool,
    /// Empty if the scan gives the order.
    pub(super) sort: Vec<SortKey>,
    pub(super) sort_memory_bytes: usize,
    pub(super) select: Option<Vec<u32>>,
}

#[derive(Debug)]
pub(super) struct Branch {
    /// `None` scans the records themselves.
    pub(super) index: Option<IndexInfo>,
    pub(super) keys: KeySet,
    /// The conditions behind `keys`, as SQL.
    pub(super) narrowed_by: String,
    /// What each record must still be tested for.
    pub(super) residual: Vec<Condition>,
    /// Whether one record can have several entries among `keys`.
    pub(super) may_repeat: bool,
    pub(super) covering: Option<Covering>,
}

#[derive(Debug)]
pub(super) struct SortKey {
    pub(super) path: FieldPath,
    pub(super) name: String,
    pub(super) descending: bool,
}

impl Plan {
    pub(super) fn from_steps(steps: Steps) -> Self {
        let mut hash =
            fingerprint(&[b"query", steps.record_type.name().as_bytes(), &[steps.reverse.into()]]);
        let mut add = |part: &[u8]| hash = fingerprint(&[&hash.to_le_bytes(), part]);
        for branch in &steps.branches {
            add(branch.index.as_ref().map_or("", IndexInfo::name).as_bytes());
            add(&branch.index.as_ref().map_or(0, IndexInfo::version).to_le_bytes());
            add(branch.narrowed_by.as_bytes());
            branch.residual.iter().for_each(|condition| add(condition.to_string().as_bytes()));
        }
        steps.sort.iter().for_each(|key| add(key.to_string().as_bytes()));
        Self { steps: Arc::new(steps), fingerprint: hash }
    }

    /// The type whose records it finds.
    pub fn record_type(&self) -> &RecordType {
        &self.steps.record_type
    }

    /// The indexes that it scans.
    pub fn indexes(&self) -> impl Iterator<Item = &IndexInfo> {
        self.steps.branches.iter().filter_map(|branch| branch.index.as_ref())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Steps { record_type, branches, reverse, sort, .. } = &*self.steps;
        let is_union = branches.len() > 1;
        let mut lines = Vec::from_iter(is_union.then(|| "union of".to_owned()));
        for branch in branches {
            let (bullet, indent) = if is_union { ("- ", "  ") } else { ("", "") };
            let source = match (&branch.index, &branch.covering) {
                (Some(index), Some(_)) => format!("covering index {:?}", index.name()),
                (Some(index), None) => format!("index {:?}", index.name()),
                (None, _) if branch.narrowed_by.is_empty() => {
                    format!("full scan of {:?}", record_type.name())
                }
                (None, _) => format!("primary key of {:?}", record_type.name()),
            };
            let direction = if *reverse { " in reverse" } else { "" };
            let narrowed = if branch.narrowed_by.is_empty() { "" } else { " where " };
            lines.push(format!("{bullet}{source}{direction}{narrowed}{}", branch.narrowed_by));
            if !branch.residual.is_empty() {
                lines.push(format!("{indent}filter {}", joined(&branch.residual, " AND ")));
            }
        }
        if !sort.is_empty() {
            lines.push(format!("sort by {}", joined(sort, ", ")));
        }
        joined(&lines, "\n").fmt(f)
    }
}

impl fmt::Display for SortKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, if self.descending { " DESC" } else { "" })
    }
}
