//! Queries. A [`Filter`] is bound to a record type as a condition, the planner picks the scans
//! that serve it, and the plan runs them as the source of a cursor.

mod access;
mod bind;
mod condition;
mod covering;
mod execute;
mod filter;
mod index_fetch;
mod plan;
mod planner;
mod screen;
mod sort;
mod spill;
mod sql;

pub use filter::{Field, Filter, MAX_FILTER_DEPTH, Operand, field, param};
pub use plan::Plan;

use crate::{Continuation, Element, ScanOptions};

const DEFAULT_SORT_MEMORY_BYTES: usize = 64 << 20;

/// Which records of a type to find, in what order. A [`Filter`] alone converts to one.
///
/// ```
/// use stratal_record_layer::{Query, field, param};
///
/// let built = Query::new().filter(field("delay").ge(param("least"))).order_by_desc("delay").limit(10);
/// let parsed: Query = "SELECT * FROM Flight WHERE delay >= :least ORDER BY delay DESC LIMIT 10".parse()?;
/// let ready = [built, parsed].map(|query| query.bind("least", 120));
/// # Ok::<(), stratal_record_layer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Query {
    /// The type that SQL text names.
    record_type: Option<String>,
    filter: Option<Filter>,
    bindings: Vec<(String, Element)>,
    /// Each field, and whether it descends.
    pub(crate) order: Vec<(String, bool)>,
    select: Option<Vec<String>>,
    sort_memory_bytes: usize,
    pub(crate) options: ScanOptions,
}

impl Query {
    /// Every record, in the order of the primary key.
    pub fn new() -> Self {
        Self {
            record_type: None,
            filter: None,
            bindings: Vec::new(),
            order: Vec::new(),
            select: None,
            sort_memory_bytes: DEFAULT_SORT_MEMORY_BYTES,
            options: ScanOptions::default(),
        }
    }

    /// Keeps the records for which `filter`, and any earlier one, is true. Unless an order is
    /// asked for, they then come in the order of the plan.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = Some(Filter::all(self.filter.into_iter().chain([filter])));
        self
    }

    /// Gives a parameter its value. One that stands for a list takes a [`Tuple`](crate::Tuple).
    pub fn bind(mut self, name: impl Into<String>, value: impl Into<Element>) -> Self {
        let name = name.into();
        self.bindings.retain(|(known, _)| *known != name);
        self.bindings.push((name, value.into()));
        self
    }

    /// Sorts by one more field, ascending with nulls first. Ties come in the order of the plan.
    pub fn order_by(mut self, path: impl Into<String>) -> Self {
        self.order.push((path.into(), false));
        self
    }

    /// Sorts by one more field, descending with nulls last.
    pub fn order_by_desc(mut self, path: impl Into<String>) -> Self {
        self.order.push((path.into(), true));
        self
    }

    /// Leaves all but these fields of the results unset, so do not save them back. An index that
    /// holds all that the query needs then answers it alone.
    pub fn select(self, fields: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { select: Some(fields.into_iter().map(Into::into).collect()), ..self }
    }

    /// How much a sort that no index serves holds before it uses temporary files. Default: 64 MiB.
    pub fn sort_memory_bytes(self, sort_memory_bytes: usize) -> Self {
        Self { sort_memory_bytes, ..self }
    }

    /// Gives at most this many results.
    pub fn limit(self, count: usize) -> Self {
        Self { options: self.options.limit(count), ..self }
    }

    /// Passes over this many results first.
    pub fn skip(self, count: usize) -> Self {
        Self { options: self.options.skip(count), ..self }
    }

    /// Resumes where a cursor of the same query stopped.
    pub fn after(self, continuation: impl Into<Option<Continuation>>) -> Self {
        Self { options: self.options.after(continuation), ..self }
    }

    /// Sets all the options at once, in place of any limit, skip and continuation.
    pub fn options(self, options: ScanOptions) -> Self {
        Self { options, ..self }
    }

    /// The record type after `FROM`, in a query that was parsed.
    pub fn record_type(&self) -> Option<&str> {
        self.record_type.as_deref()
    }

    pub(crate) fn keys_only(self) -> Self {
        Self { select: Some(Vec::new()), ..self }
    }
}

impl Default for Query {
    fn default() -> Self {
        Self::new()
    }
}

impl From<Filter> for Query {
    fn from(filter: Filter) -> Self {
        Self::new().filter(filter)
    }
}

impl From<&Query> for Query {
    fn from(query: &Query) -> Self {
        query.clone()
    }
}
