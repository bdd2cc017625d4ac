//! Measures Stratal and its peers in interleaved rounds, and reports the ratios.
//!
//! ```no_run
//! use harness::{Result, Row, Suite};
//!
//! const SUM: Row = Row::rate("demo.sum", "numbers/s").target(2.0);
//!
//! fn main() -> Result<()> {
//!     let mut suite = Suite::from_args();
//!     let count = suite.scaled(1_000_000);
//!     suite
//!         .compare(&[SUM])
//!         .ours(|round| {
//!             let sum = round.time(SUM, count, || Ok(count * (count - 1) / 2))?;
//!             round.answer("sum", sum);
//!             Ok(())
//!         })
//!         .peer("a loop", |round| {
//!             let sum = round.time(SUM, count, || Ok((0..count).sum::<usize>()))?;
//!             round.answer("sum", sum);
//!             Ok(())
//!         })
//!         .run()?;
//!     suite.finish()
//! }
//! ```

mod comparison;
pub mod flights;
mod peer;
mod report;
mod round;
mod row;
mod scratch;
mod suite;

pub use anyhow::Result;
pub use comparison::Comparison;
pub use peer::Peer;
pub use round::Round;
pub use row::Row;
pub use scratch::{folder_bytes, scratch};
pub use stratal_integration_tests::{jvm, shared, stratal};
pub use suite::Suite;
