//! The steps of a cycle, in order.

use std::sync::Arc;

use super::chain::Chain;
use super::event::Reporter;
use super::staging::Plan;
use super::{Event, Outcome, Shared, Stage};
use crate::schema::schema_hash;
use crate::validate::{self, Validator};
use crate::write::{Drafts, Start};
use crate::{Cycle, Error, HeaderTags, Result, Schema, State, Version};

/// Adds a cycle's records.
pub(super) trait Populate:
    for<'a> FnOnce(Cycle<'a>, &Reporter) -> Result<(Drafts<'a>, HeaderTags)>
{
}

impl<F: for<'a> FnOnce(Cycle<'a>, &Reporter) -> Result<(Drafts<'a>, HeaderTags)>> Populate for F {}

impl Shared {
    pub(super) fn run_cycle(&self, start: Start, populate: impl Populate) -> Result<Outcome> {
        let mut chain = self.chain()?;
        let (reporter, validators) = (self.reporter(), self.validators.current());
        if !self.settings.primary.is_primary()? {
            chain.leave();
            reporter.notify(&Event::Skipped);
            return Ok(Outcome::NotPrimary(
                self.state.load().as_ref().map(|state| state.version()),
            ));
        }
        self.resume(&mut chain, &reporter)?;
        let version = self.settings.mint(chain.highest)?;
        if self.state.load().is_none() {
            reporter.report(&Event::NewChain { version })?;
        }
        let outcome = reporter.stage(Stage::Cycle, version, || {
            self.cycle(&mut chain, &reporter, &validators, version, start, populate)
        });
        // One that stepped down in mid-cycle could not give up the lock then.
        if matches!(self.settings.primary.is_primary(), Ok(false)) {
            chain.leave();
        }
        outcome
    }

    fn cycle(
        &self,
        chain: &mut Chain,
        reporter: &Reporter,
        validators: &[Arc<dyn Validator>],
        version: Version,
        start: Start,
        populate: impl Populate,
    ) -> Result<Outcome> {
        let (mapper, previous) = (self.mapper.load_full(), self.state.load_full());
        let started_millis = self.settings.now_millis();
        let start = if start == Start::Empty && chain.progress.just_restored {
            Start::Restored
        } else {
            start
        };
        let cycle = Cycle::new(
            version,
            previous.as_ref(),
            &mapper,
            &chain.known,
            start,
            inherited_tags(previous.as_deref()),
        );
        let (drafts, mut tags) =
            reporter.stage(Stage::Populate, version, || populate(cycle, reporter))?;

        let previous = previous.as_deref();
        let schemas = &mapper.catalog.schemas;
        // Java publishes nothing for new schemas alone, which loses the values of a new field.
        let schemas_changed = previous.is_some_and(|previous| !same_schemas(previous, schemas));
        // After going back to an earlier version, or to none, consumers hold something else.
        let is_behind =
            chain.announced.is_some_and(|held| Some(held) != previous.map(State::version));
        if !(drafts.has_changes() || schemas_changed || is_behind || chain.progress.just_resharded)
        {
            reporter.report(&Event::NoChange { version })?;
            return Ok(Outcome::Unchanged(previous.map(State::version)));
        }
        let count = previous
            .and_then(|state| state.header_tags().get(HeaderTags::COUNTER)?.parse::<u64>().ok());
        tags.set(HeaderTags::COUNTER, count.unwrap_or(0).saturating_add(1));
        tags.set(HeaderTags::CYCLE_START, started_millis);
        tags.set(HeaderTags::VERSION, version);
        tags.set(HeaderTags::PARTITIONED, false);
        tags.set(HeaderTags::SCHEMA_HASH, schema_hash(schemas));
        if schemas_changed {
            tags.set(HeaderTags::SCHEMA_CHANGED, true);
        }

        if !chain.background.wait() {
            chain.progress.since_snapshot = None;
        }
        let since_snapshot = chain.progress.since_snapshot.filter(|_| !schemas_changed);
        let options = &self.settings.options;
        let with_snapshot =
            since_snapshot.is_none_or(|since| since >= options.states_between_snapshots);
        let plan =
            Plan { version, previous, mapper: &mapper, ends: &chain.progress.ends, with_snapshot };
        let staged = reporter.stage(Stage::Staging, version, || {
            self.settings.stage(&plan, &drafts, tags, reporter)
        })?;
        if options.integrity_check {
            reporter.stage(Stage::IntegrityCheck, version, || {
                self.settings.check(&staged, previous, &drafts)
            })?;
        }
        let (drafts, state) = (drafts.types, Arc::clone(&staged.state));
        if let Some(previous) = previous {
            state.inherit_indexes(previous);
        }
        reporter.stage(Stage::Validation, version, || {
            let results = validate::run_all(validators, previous, &state);
            reporter.report(&Event::Validated { results: &results })?;
            let passed = results.iter().all(|result| result.verdict == validate::Verdict::Passed);
            if passed { Ok(()) } else { Err(Error::Validation { version, results }) }
        })?;

        let replaced = chain.announced;
        let in_background = options.background_snapshots && since_snapshot.is_some();
        let later =
            self.publish_and_announce(chain, reporter, staged.blobs, &state, in_background)?;

        for ((known, draft), table) in chain.known.iter_mut().zip(&drafts).zip(&state.tables) {
            known.advance(draft, Arc::clone(table));
        }
        chain.progress.ends = staged.ends;
        chain.progress.just_restored = false;
        chain.progress.just_resharded = staged.resharded;
        chain.progress.since_snapshot =
            since_snapshot.filter(|_| !with_snapshot).map_or(Some(0), |since| Some(since + 1));
        self.state.store(Some(Arc::clone(&state)));
        reporter.notify(&Event::Committed { state: &state });
        self.clean_up(chain, reporter, replaced, version);
        chain.background.publish(&self.settings.publisher, reporter, later);
        Ok(Outcome::Published(version))
    }
}

/// The previous state's tags, less those that tell of its cycle alone.
fn inherited_tags(previous: Option<&State>) -> HeaderTags {
    let mut tags = previous.map(|state| state.header_tags().clone()).unwrap_or_default();
    tags.remove(HeaderTags::SCHEMA_CHANGED);
    tags.remove(HeaderTags::RESHARDED);
    tags
}

/// Whatever their order.
fn same_schemas(state: &State, schemas: &[Schema]) -> bool {
    let has = |schema: &Schema| {
        state.catalog.find(schema.name()).is_some_and(|at| state.schemas()[at] == *schema)
    };
    state.schemas().len() == schemas.len() && schemas.iter().all(has)
}
