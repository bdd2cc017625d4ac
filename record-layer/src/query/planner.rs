//! Chooses the scans for a query, by rules and with no statistics.
//!
//! The best single scan wins. If nothing narrows one, an `OR` whose every side can be narrowed
//! becomes a union. Otherwise all the type's records are read.

use super::access::Access;
use super::bind::{Scope, shown_name};
use super::condition::Condition;
use super::covering::Covering;
use super::plan::{Branch, Plan, SortKey, Steps};
use crate::proto::{FieldPath, Kind, resolve_path};
use crate::text::joined;
use crate::{IndexInfo, IndexState, Query, RecordTransaction, RecordType, Result};

struct Planner<'a> {
    record_type: &'a RecordType,
    readable: Vec<&'a IndexInfo>,
    order: &'a [SortKey],
    select: Option<&'a [u32]>,
}

impl Plan {
    pub(crate) fn new(
        tx: &RecordTransaction<'_>,
        record_type: &RecordType,
        query: &Query,
    ) -> Result<Self> {
        if let Some(named) = query.record_type().filter(|&named| named != record_type.name()) {
            return Err(invalid!(
                "the query is on {named:?}, and was run on {:?}",
                record_type.name()
            ));
        }
        let scope = Scope::new(record_type.descriptor(), &query.bindings);
        let condition =
            query.filter.as_ref().map(|filter| scope.bind(filter, false)).transpose()?;
        let conjuncts: Vec<_> = condition.iter().flat_map(Condition::conjuncts).collect();
        let order =
            query.order.iter().map(|(path, descending)| sort_key(&scope, path, *descending));
        let order = order.collect::<Result<Vec<_>>>()?;
        let select =
            query.select.as_deref().map(|names| selected(record_type, names)).transpose()?;

        let state = tx.state()?;
        let indexes = tx.schema().indexes_on(record_type).iter();
        let readable =
            indexes.filter(|index| state.placement(index).state == IndexState::Readable).collect();
        let planner = Planner { record_type, readable, order: &order, select: select.as_deref() };

        let best = planner.best(&conjuncts);
        let union = if best.is_narrowed() { None } else { planner.union(&conjuncts) };
        let (direction, (branches, alternatives)) = match union {
            Some(union) => (order.is_empty().then_some(false), union),
            None => (
                best.direction_for(&order),
                (vec![planner.branch(&best, &conjuncts, true)], Vec::new()),
            ),
        };
        Ok(Self::from_steps(Steps {
            record_type: record_type.clone(),
            branches,
            alternatives,
            reverse: direction.unwrap_or(false),
            sort: if direction.is_some() { Vec::new() } else { order },
            sort_memory_bytes: query.sort_memory_bytes,
            select,
        }))
    }
}

impl<'a> Planner<'a> {
    fn best<'c>(&self, conjuncts: &[&'c Condition]) -> Access<'c>
    where
        'a: 'c,
    {
        let secondary = self
            .readable
            .iter()
            .filter_map(|index| Access::secondary(index, self.record_type, conjuncts));
        // Of equals the last wins: the primary key, or else the index that was declared first.
        let all = secondary.rev().chain([Access::primary(self.record_type, conjuncts)]);
        let merit = |access: &Access<'_>| {
            let mut merit = access.merit(self.order);
            merit.avoids_lookups |= self.covering(access, conjuncts).is_some();
            merit
        };
        all.max_by_key(merit).expect("there is a primary key")
    }

    /// A branch for each side of some `OR`, and the sides themselves.
    fn union(&self, conjuncts: &[&Condition]) -> Option<(Vec<Branch>, Vec<Condition>)> {
        conjuncts.iter().enumerate().find_map(|(position, conjunct)| {
            let Condition::Any(sides) = conjunct else { return None };
            let others = [&conjuncts[..position], &conjuncts[position + 1..]].concat();
            let branch = |side: &Condition| {
                let conjuncts: Vec<_> =
                    side.conjuncts().iter().chain(others.iter().copied()).collect();
                let access = self.best(&conjuncts);
                access.is_narrowed().then(|| self.branch(&access, &conjuncts, false))
            };
            let branches: Vec<_> = sides.iter().map(branch).collect::<Option<_>>()?;
            (!branches.is_empty()).then(|| (branches, sides.clone()))
        })
    }

    fn branch(&self, access: &Access<'_>, conjuncts: &[&Condition], may_cover: bool) -> Branch {
        Branch {
            index: access.index.cloned(),
            keys: access.keys(if access.index.is_some() {
                &[]
            } else {
                self.record_type.type_key()
            }),
            narrowed_by: joined(
                access.matched.iter().map(|&position| conjuncts[position]),
                " AND ",
            )
            .to_string(),
            residual: residual(access, conjuncts).cloned().collect(),
            may_repeat: access.fans_out && !access.is_one_key(),
            covering: self.covering(access, conjuncts).filter(|_| may_cover),
        }
    }

    fn covering(&self, access: &Access<'_>, conjuncts: &[&Condition]) -> Option<Covering> {
        let (index, mut needed) =
            (access.index.filter(|_| !access.fans_out)?, self.select?.to_vec());
        residual(access, conjuncts).for_each(|conjunct| conjunct.add_fields(&mut needed));
        needed.extend(self.order.iter().map(|key| key.path.steps[0].number));
        Covering::new(index, self.record_type, needed)
    }
}

/// The conjuncts that the scan does not settle. One on a list's elements may ask for more than
/// the index holds, so it always stays.
fn residual<'c>(
    access: &Access<'_>,
    conjuncts: &[&'c Condition],
) -> impl Iterator<Item = &'c Condition> {
    let is_settled = |position, conjunct: &Condition| {
        conjunct.as_test().is_some() && access.matched.binary_search(&position).is_ok()
    };
    let conjuncts = conjuncts.iter().copied().enumerate();
    conjuncts.filter_map(move |(position, conjunct)| {
        (!is_settled(position, conjunct)).then_some(conjunct)
    })
}

fn sort_key(scope: &Scope<'_>, path: &str, descending: bool) -> Result<SortKey> {
    let (fields, leaf) = scope.single(path)?;
    if leaf.shape.kind == Kind::Message {
        return Err(invalid!(
            "{path:?} is a message, which has no order; sort by a field inside it"
        ));
    }
    Ok(SortKey { path: FieldPath::new(&fields), name: shown_name(&fields), descending })
}

fn selected(record_type: &RecordType, names: &[String]) -> Result<Vec<u32>> {
    let number = |name: &String| match &resolve_path(record_type.descriptor(), name)?[..] {
        [field] => Ok(field.number()),
        _ => {
            Err(invalid!("{name:?} is inside another field, and only whole fields can be selected"))
        }
    };
    names.iter().map(number).collect()
}
