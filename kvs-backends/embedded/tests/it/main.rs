//! The store, through its public API.

mod conformance;
mod histories;
mod support;
