//! The record layer and its transactions against SQLite, the simulated disk and FoundationDB's tuples.

mod crashes;
mod sqlite;
#[cfg(feature = "shared")]
mod tuple_vectors;
