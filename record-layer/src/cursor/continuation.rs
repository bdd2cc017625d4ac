//! Where a scan stopped, as a token that outlives its transaction and its process.
//!
//! The bytes are a format number, a [`Token`] in protobuf, and a CRC-32C of both.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use prost::Message;

use crate::{Error, Result};

const FORMAT: u8 = 1;
const DAMAGED: Error = Error::InvalidContinuation("is damaged");

/// An opaque position, just after the last thing that a cursor read.
///
/// It resumes the same scan or plan in the same direction, in any transaction or process, even if
/// that record has been deleted; any other refuses it. It holds no snapshot. As text it is safe in
/// a URL. It is not encrypted, and reveals the last key that was read, selected or not.
#[derive(Clone, Debug, PartialEq)]
pub struct Continuation(pub(super) Token);

#[derive(Clone, PartialEq, Message)]
pub(super) struct Token {
    /// Tells the scan from all others.
    #[prost(fixed64, tag = 1)]
    pub(super) fingerprint: u64,
    #[prost(bool, tag = 2)]
    pub(super) is_end: bool,
    #[prost(uint64, tag = 3)]
    pub(super) skip: u64,
    /// In its source's own form. Absent at the start.
    #[prost(bytes, optional, tag = 4)]
    pub(super) position: Option<Vec<u8>>,
}

impl Continuation {
    /// Whether the scan is finished. Resuming it then gives nothing.
    pub fn is_end(&self) -> bool {
        self.0.is_end
    }

    /// The token as bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [vec![FORMAT], self.0.encode_to_vec()].concat();
        bytes.extend(crc32c::crc32c(&bytes).to_le_bytes());
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidContinuation`] if the bytes are anything else.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (body, checksum) = bytes.split_last_chunk().ok_or(DAMAGED)?;
        match body {
            _ if crc32c::crc32c(body) != u32::from_le_bytes(*checksum) => Err(DAMAGED),
            [FORMAT, token @ ..] => Token::decode(token).map(Self).map_err(|_| DAMAGED),
            _ => Err(Error::InvalidContinuation("has a format that this version does not know")),
        }
    }
}

impl fmt::Display for Continuation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&URL_SAFE_NO_PAD.encode(self.to_bytes()))
    }
}

impl FromStr for Continuation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::from_bytes(&URL_SAFE_NO_PAD.decode(text).map_err(|_| DAMAGED)?)
    }
}

/// A hash of what makes a scan that scan, the same on every platform and in every version.
pub(crate) fn fingerprint(parts: &[&[u8]]) -> u64 {
    parts.iter().fold(0, |hash, part| xxhash_rust::xxh3::xxh3_64_with_seed(part, hash))
}
