//! Hollow blobs against Java's: recorded ones, the running library, and real stores.

#[cfg(any(feature = "jvm", feature = "shared"))]
mod dumps;
#[cfg(feature = "jvm")]
mod java;
mod kill;
#[cfg(feature = "jvm")]
mod movies;
#[cfg(feature = "servers")]
mod s3;
#[cfg(feature = "shared")]
mod vectors;
