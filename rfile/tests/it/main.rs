//! Tests through the public API. They are one program, which links once.

mod cursor;
mod data;
