//! Services that stand in front of other services.

mod router;
mod traced;

pub use router::TableRouter;
pub use traced::{CallCount, Traced};
