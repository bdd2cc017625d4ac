//! The store, through its public API.

mod backups;
mod compaction;
mod concurrency;
mod conformance;
mod crashes;
mod damage;
mod histories;
mod lifecycle;
mod limits;
mod rfiles;
mod script;
mod support;
