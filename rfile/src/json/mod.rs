//! Entries as JSON Lines, one object for each.
//!
//! ```json
//! {"group":null,"row":"ada","family":"profile","qualifier":"born","visibility":"","timestamp":1,"deleted":false,"value":"1815"}
//! ```
//!
//! `group` names the locality group, and is null for the default one. On input only `row` is
//! required: byte strings default to empty, the timestamp to `i64::MAX`.
//!
//! ```
//! use stratal_rfile::json::{self, Encoding, JsonWriteOptions};
//! use stratal_rfile::{Reader, ReaderOptions};
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("people.rf");
//! json::write(&br#"{"row":"ada","value":{"hex":"ff"}}"#[..], &path, JsonWriteOptions::default())?;
//!
//! let mut lines = Vec::new();
//! json::dump(&Reader::open(&path, &ReaderOptions::default())?, Encoding::Hex, &mut lines)?;
//! assert!(lines.starts_with(br#"{"group":null,"row":"616461","#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dump;
mod line;
mod write;

pub use dump::dump;
pub use write::{JsonWriteOptions, write};

/// How byte strings appear in JSON. Both ways keep every byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// Text as a string, and other bytes as `{"hex":"00ff"}`.
    #[default]
    Text,
    /// Always a string of hexadecimal digits.
    Hex,
}
