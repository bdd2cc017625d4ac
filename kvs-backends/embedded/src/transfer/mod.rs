//! Whole files in and out: backup, export, ingest and verification.

mod backup;
mod export;
mod families;
mod ingest;
mod verify;

pub use export::ExportOptions;
pub use families::Families;
pub use ingest::IngestOptions;
pub use verify::Verified;
