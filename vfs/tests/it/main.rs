//! The crate's tests, in one binary.

mod contract;
mod sim;
