//! Runs the Rust samples of the pages under `docs/`.

#[cfg(feature = "wal")]
#[doc = include_str!("../../docs/vfs.md")]
mod vfs {}

#[cfg(feature = "wal")]
#[doc = include_str!("../../docs/wal.md")]
mod wal {}

#[cfg(feature = "rfile")]
#[doc = include_str!("../../docs/rfile.md")]
mod rfile {}

#[cfg(feature = "hollow")]
#[doc = include_str!("../../docs/hollow-producer.md")]
mod hollow_producer {}

#[cfg(all(feature = "records", feature = "hollow"))]
#[doc = include_str!("../../README.md")]
mod readme {}

#[cfg(feature = "kvs")]
#[doc = include_str!("../../docs/kvs-api.md")]
mod kvs_api {}

#[cfg(feature = "kvs")]
#[doc = include_str!("../../docs/kvs-embedded.md")]
mod kvs_embedded {}

#[cfg(feature = "cluster")]
#[doc = include_str!("../../docs/cluster.md")]
mod cluster {}

#[cfg(feature = "records")]
#[doc = include_str!("../../docs/transactions.md")]
mod transactions {}

#[cfg(feature = "records")]
#[doc = include_str!("../../docs/records.md")]
mod records {}
