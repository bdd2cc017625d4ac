//! RFiles against the files that Accumulo wrote, and against Accumulo itself.

#[cfg(feature = "jvm")]
mod accumulo;
#[cfg(feature = "jvm")]
mod bulk_import;
#[cfg(feature = "jvm")]
#[path = "../../../rfile/tests/it/data.rs"]
#[allow(dead_code, reason = "the crate's own tests use the rest")]
mod data;
#[cfg(all(feature = "jvm", feature = "kvs"))]
mod engine;
#[cfg(feature = "jvm")]
mod oracle;
mod vectors;
