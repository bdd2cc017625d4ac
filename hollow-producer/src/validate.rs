//! Checks that a new state must pass before it is published.
//!
//! ```
//! use stratal_hollow_producer::validate::{self, Verdict};
//! # use stratal_hollow_producer::Producer;
//!
//! let builder = Producer::builder()
//!     .validator(validate::no_duplicates("Movie"))
//!     .validator(validate::count_variance("Movie", 10.0))
//!     .validator(validate::from_fn("has actors", |_previous, state| {
//!         Ok(Verdict::failed_if(state.records("Actor")?.is_empty(), || "there are none".into()))
//!     }));
//! ```

use std::sync::Arc;

use crate::{Record, Result, State};

/// The most records that a message names.
const EXAMPLES: usize = 10;

/// What a validator found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The state is fine.
    Passed,
    /// It is not, for this reason.
    Failed(String),
    /// The validator could not tell, which fails the cycle too.
    Error(String),
}

impl Verdict {
    /// Fails with a message if `failed` holds.
    pub fn failed_if(failed: bool, message: impl FnOnce() -> String) -> Self {
        if failed { Self::Failed(message()) } else { Self::Passed }
    }
}

/// One validator's result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Validation {
    /// The validator's name.
    pub name: String,
    /// What it found.
    pub verdict: Verdict,
}

/// A check of each new state. All of a producer's run, in the order in which they were added.
pub trait Validator: Send + Sync {
    /// The name in results and messages.
    fn name(&self) -> &str;

    /// Judges `state`, which follows `previous`.
    ///
    /// # Errors
    /// Any; it becomes [`Verdict::Error`].
    fn validate(&self, previous: Option<&State>, state: &State) -> Result<Verdict>;
}

pub(crate) fn run_all(
    validators: &[Arc<dyn Validator>],
    previous: Option<&State>,
    state: &State,
) -> Vec<Validation> {
    let run = |validator: &Arc<dyn Validator>| Validation {
        name: validator.name().to_owned(),
        verdict: validator
            .validate(previous, state)
            .unwrap_or_else(|error| Verdict::Error(error.to_string())),
    };
    validators.iter().map(run).collect()
}

struct Named<F>(String, F);

impl<F: Fn(Option<&State>, &State) -> Result<Verdict> + Send + Sync> Validator for Named<F> {
    fn name(&self) -> &str {
        &self.0
    }

    fn validate(&self, previous: Option<&State>, state: &State) -> Result<Verdict> {
        self.1(previous, state)
    }
}

/// A validator from a function of the previous state and the new one.
pub fn from_fn(
    name: impl Into<String>,
    validate: impl Fn(Option<&State>, &State) -> Result<Verdict> + Send + Sync,
) -> impl Validator {
    Named(name.into(), validate)
}

/// A validator of one type, whose name `validate` is given first.
fn of_type<F>(what: &str, type_name: String, validate: F) -> impl Validator + use<F>
where
    F: Fn(&str, Option<&State>, &State) -> Result<Verdict> + Send + Sync,
{
    from_fn(format!("{what} of {type_name}"), move |previous, state| {
        validate(&type_name, previous, state)
    })
}

/// Fails if there are `records`, and names the first few by their values at `paths`.
fn none_of<'a>(
    records: impl Iterator<Item = Record<'a>>,
    paths: &[String],
    what: &str,
) -> Result<Verdict> {
    let (mut count, mut keys) = (0, Vec::new());
    for record in records {
        count += 1;
        if keys.len() < EXAMPLES {
            let values = paths.iter().map(|path| Ok(record.get(path)?.to_string()));
            keys.push(format!("({})", values.collect::<Result<Vec<_>>>()?.join(", ")));
        }
    }
    Ok(Verdict::failed_if(count > 0, || format!("{what}: {count}, such as {}", keys.join(", "))))
}

/// Fails if two records of a type have the same primary key.
pub fn no_duplicates(type_name: impl Into<String>) -> impl Validator {
    of_type("unique keys", type_name.into(), |type_name, _, state| {
        let records = state.records(type_name)?;
        none_of(
            records.primary_key_index()?.duplicates(),
            records.schema().key(),
            "records that repeat a key",
        )
    })
}

/// Fails if two records of a type have the same values at `paths`.
pub fn no_duplicates_of(
    type_name: impl Into<String>,
    paths: impl IntoIterator<Item = impl Into<String>>,
) -> impl Validator {
    let paths: Vec<String> = paths.into_iter().map(Into::into).collect();
    of_type(
        &format!("unique ({})", paths.join(", ")),
        type_name.into(),
        move |type_name, _, state| {
            none_of(
                state.records(type_name)?.unique_index(&paths)?.duplicates(),
                &paths,
                "records that repeat a key",
            )
        },
    )
}

/// Fails if any part of a record's primary key is null.
pub fn no_null_keys(type_name: impl Into<String>) -> impl Validator {
    of_type("complete keys", type_name.into(), |type_name, _, state| {
        let records = state.records(type_name)?;
        let key = state.catalog.primary_key(records.position)?;
        let has_null =
            |record: &Record| key.values(state, record.ordinal()).any(|value| value.is_null());
        none_of(
            records.iter().filter(has_null),
            records.schema().key(),
            "records with a null in their key",
        )
    })
}

/// Fails if a type has fewer than `minimum` records.
pub fn minimum_count(type_name: impl Into<String>, minimum: usize) -> impl Validator {
    of_type("minimum count", type_name.into(), move |type_name, _, state| {
        let count = state.records(type_name)?.len();
        Ok(Verdict::failed_if(count < minimum, || {
            format!("{count} records are fewer than {minimum}")
        }))
    })
}

/// The previous state and its count of a type, unless that is 0.
fn before<'a>(previous: Option<&'a State>, type_name: &str) -> Option<(&'a State, usize)> {
    Some((previous?, previous?.records(type_name).ok()?.len())).filter(|&(_, count)| count > 0)
}

/// Fails if a type's count moves by more than `percent`, from 0 to 100, unless it was 0.
pub fn count_variance(type_name: impl Into<String>, percent: f64) -> impl Validator {
    of_type("count variance", type_name.into(), move |type_name, previous, state| {
        let new = state.records(type_name)?.len();
        let Some((_, old)) = before(previous, type_name) else { return Ok(Verdict::Passed) };
        let too_far = 100.0 * new.abs_diff(old) as f64 > percent * old as f64;
        Ok(Verdict::failed_if(too_far, || {
            format!("from {old} records to {new} is more than {percent}%")
        }))
    })
}

/// Fractions of the previous count, such as 0.1, that a cycle's changes must stay below.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ChangeLimits {
    /// For records with a new primary key.
    pub added: Option<f64>,
    /// For primary keys that are gone.
    pub removed: Option<f64>,
    /// For records that changed under their key.
    pub updated: Option<f64>,
}

/// Fails if a type's changes reach one of `limits`, unless it had no records.
pub fn change_limits(type_name: impl Into<String>, limits: ChangeLimits) -> impl Validator {
    of_type("change limits", type_name.into(), move |type_name, previous, state| {
        state.catalog.primary_key(state.catalog.position(type_name)?)?;
        let Some((previous, old)) = before(previous, type_name) else { return Ok(Verdict::Passed) };
        let changes = state.changes_since(previous, type_name)?;
        let counts = [
            ("added", changes.added.len(), limits.added),
            ("removed", changes.removed.len(), limits.removed),
            ("updated", changes.updated.len(), limits.updated),
        ];
        let excess = counts.into_iter().filter_map(|(what, count, limit)| {
            let limit = limit.filter(|&limit| count as f64 / old as f64 >= limit)?;
            Some(format!("{count} of {old} records were {what}, and the limit is {limit} of them"))
        });
        let excess: Vec<_> = excess.collect();
        Ok(Verdict::failed_if(!excess.is_empty(), || excess.join("; ")))
    })
}

/// Fails if `allowed` refuses an old record and the new one with its primary key.
pub fn modifications(
    type_name: impl Into<String>,
    allowed: impl Fn(Record, Record) -> bool + Send + Sync,
) -> impl Validator {
    of_type("modifications", type_name.into(), move |type_name, previous, state| {
        let records = state.records(type_name)?;
        state.catalog.primary_key(records.position)?;
        let Some(previous) = previous else { return Ok(Verdict::Passed) };
        let updated = state.changes_since(previous, type_name)?.updated;
        let refused =
            updated.into_iter().filter(|&(old, new)| !allowed(old, new)).map(|(_, new)| new);
        none_of(refused, records.schema().key(), "changes that are not allowed")
    })
}
