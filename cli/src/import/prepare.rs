//! Checks a whole file and encodes its rows, without touching the store.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use stratal_record_layer::{RecordChecker, Tuple};

use super::encoder::Encoder;
use super::keys::{Duplicate, Keys};
use super::plan::{Plan, Request};
use super::spool::Spool;
use super::survey::Columns;
use crate::input::Input;
use crate::output::count;
use crate::progress;

/// The rows from which the schema is guessed, so that encoding need not wait for the survey.
const GUESS_ROWS: u64 = 1000;
const RECORD_MEMORY_BYTES: usize = 64 << 20;

/// A file's rows as records, each of which fits the schema and has a key of its own.
#[derive(Debug)]
pub(crate) struct Prepared {
    pub(super) plan: Plan,
    pub(super) columns: Columns,
    pub(super) rows: Rows,
}

#[derive(Debug)]
pub(super) struct Rows {
    /// Each with its line.
    pub(super) records: Spool,
    pub(super) keys: Keys,
}

impl Prepared {
    pub(crate) fn new(request: &Request, input: &Input) -> Result<Self> {
        input.table().map(|table| request.check_header(table)).transpose()?;
        let known = request.known_message()?;
        let survey = |max_rows, progress: &ProgressBar| {
            let columns = Columns::survey(input, request.values, &known, max_rows, progress)?;
            anyhow::Ok((request.plan(&known, &columns)?, columns))
        };
        let guess = survey(GUESS_ROWS, &ProgressBar::hidden()).ok().map(|(plan, _)| plan);

        let is_needless = AtomicBool::new(false);
        let encode = |plan: &Plan, is_needless| {
            encode(
                request,
                input,
                plan,
                is_needless,
                &progress::bytes("Checking", input.len_bytes()),
            )
        };
        let (surveyed, guessed_rows) = thread::scope(|scope| {
            let surveying = scope.spawn(|| {
                let progress = if guess.is_some() {
                    ProgressBar::hidden()
                } else {
                    progress::bytes("Reading", input.len_bytes())
                };
                let surveyed = survey(u64::MAX, &progress);
                let plans = surveyed.as_ref().ok().zip(guess.as_ref());
                let is_right = plans.is_some_and(|((plan, _), guess)| plan.encodes_like(guess));
                is_needless.store(!is_right, Ordering::Relaxed);
                surveyed
            });
            let rows = guess.as_ref().map(|guess| encode(guess, Some(&is_needless)));
            (surveying.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), rows)
        });
        let (plan, columns) = surveyed?;
        let guessed_rows = guessed_rows.filter(|_| !is_needless.load(Ordering::Relaxed));
        let mut rows = guessed_rows.unwrap_or_else(|| encode(&plan, None))?;
        if let Some(duplicate) = rows.keys.first_duplicate()? {
            bail!(explain(&duplicate, &plan, &rows.records)?);
        }
        Ok(Self { plan, columns, rows })
    }

    pub(crate) fn len(&self) -> u64 {
        self.rows.records.len()
    }
}

/// Stops early once it `is_needless`.
fn encode(
    request: &Request,
    input: &Input,
    plan: &Plan,
    is_needless: Option<&AtomicBool>,
    progress: &ProgressBar,
) -> Result<Rows> {
    let (message, may_round) = (plan.record_type.descriptor(), request.declared.is_some());
    let encoder = Encoder::new(message, &plan.roles, input.table(), request.values, may_round)?;
    let mut checker = RecordChecker::new(&plan.schema, plan.record_type.name())?;
    let (mut rows, mut record) =
        (Rows { records: Spool::new(RECORD_MEMORY_BYTES), keys: Keys::new() }, Vec::new());
    input.for_each_row(progress, |line, row| {
        if is_needless.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Ok(ControlFlow::Break(()));
        }
        record.clear();
        encoder.encode(row, &mut record)?;
        rows.keys.add(checker.check(&record)?, line, &[])?;
        rows.records.push(line, &record)?;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(rows)
}

fn explain(duplicate: &Duplicate, plan: &Plan, records: &Spool) -> Result<String> {
    let mut key = Tuple::default();
    records.for_each(|line, record| {
        if line == duplicate.line {
            key = Tuple::unpack(
                RecordChecker::new(&plan.schema, plan.record_type.name())?.check(record)?,
            )?;
        }
        Ok(())
    })?;
    let parts: Vec<_> = plan
        .record_type
        .primary_key()
        .zip(key)
        .map(|(name, value)| format!("{name} = {value}"))
        .collect();
    let more = match duplicate.count - 1 {
        0 => String::new(),
        more => format!(", and keys repeat in {}", count(more, "more row")),
    };
    Ok(format!(
        "lines {} and {} have the same key, {}{more}; remove one, or add a column to --key",
        duplicate.first_line,
        duplicate.line,
        parts.join(" and "),
    ))
}
