//! The crate's tests, in one binary.

mod crash;
mod format;
mod inspect;
mod kill;
mod log;
mod repository;
mod rot;
mod support;
