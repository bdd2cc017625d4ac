//! A small file system trait for storage engines.
