//! Turning adjacent layers into one run, and choosing when to.

mod policy;
mod retention;
mod rewrite;

pub(crate) use policy::{OVERDUE_RUNS, when_busy, when_idle};
pub(crate) use retention::Retention;
pub(crate) use rewrite::Rewrite;
