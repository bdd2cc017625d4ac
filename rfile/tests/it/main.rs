//! Tests through the public API. They are one program, which links once.

mod cursor;
mod damage;
mod data;
mod disk;
#[cfg(feature = "json")]
mod json;
mod scan;
mod sort;
mod unsupported;
mod visibility;
mod writer;
