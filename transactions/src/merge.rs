//! Writes that depend on the value they meet, and are worked out at commit.

use bytes::Bytes;

use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) enum Merge {
    Add { delta: i128, clear_when_zero: bool },
    Min(Bytes),
    Max(Bytes),
}

impl Merge {
    /// The value after the merge.
    pub(crate) fn apply(&self, before: Option<&[u8]>) -> Result<Option<Bytes>> {
        Ok(match (self, before) {
            (&Self::Add { delta, clear_when_zero }, _) => {
                let total = counter(before)?.wrapping_add(delta);
                (total != 0 || !clear_when_zero)
                    .then(|| Bytes::copy_from_slice(&total.to_le_bytes()))
            }
            (Self::Min(ours), Some(before)) => Some(Bytes::copy_from_slice(before.min(ours))),
            (Self::Max(ours), Some(before)) => Some(Bytes::copy_from_slice(before.max(ours))),
            (Self::Min(ours) | Self::Max(ours), None) => Some(ours.clone()),
        })
    }

    pub(crate) fn operand(&self) -> &[u8] {
        match self {
            Self::Add { .. } => &[],
            Self::Min(operand) | Self::Max(operand) => operand,
        }
    }

    /// The form in which the shared protocol stores it: a byte for its kind, then its operand.
    pub(crate) fn encode(&self) -> Vec<u8> {
        match self {
            &Self::Add { delta, clear_when_zero } => {
                [&[if clear_when_zero { b'c' } else { b'+' }][..], &delta.to_le_bytes()].concat()
            }
            Self::Min(operand) => [b"<", &operand[..]].concat(),
            Self::Max(operand) => [b">", &operand[..]].concat(),
        }
    }

    pub(crate) fn decode(stored: &Bytes) -> Result<Self> {
        Ok(match stored[..] {
            [kind @ (b'+' | b'c'), ref delta @ ..] => {
                Self::Add { delta: counter(Some(delta))?, clear_when_zero: kind == b'c' }
            }
            [b'<', ..] => Self::Min(stored.slice(1..)),
            [b'>', ..] => Self::Max(stored.slice(1..)),
            _ => {
                return Err(Error::Unsupported(
                    "the store holds a merge of an unknown kind".into(),
                ));
            }
        })
    }

    /// One merge that does `self` and then `next`, if they are of a kind.
    pub(crate) fn then(&self, next: &Self) -> Option<Self> {
        Some(match (self, next) {
            (Self::Add { delta: first, .. }, &Self::Add { delta, clear_when_zero }) => {
                Self::Add { delta: first.wrapping_add(delta), clear_when_zero }
            }
            (Self::Min(first), Self::Min(next)) => Self::Min(first.min(next).clone()),
            (Self::Max(first), Self::Max(next)) => Self::Max(first.max(next).clone()),
            _ => return None,
        })
    }
}

/// Reads a counter: 16 bytes, little-endian, so that sums of 64-bit values never overflow.
pub(crate) fn counter(value: Option<&[u8]>) -> Result<i128> {
    let Some(value) = value else { return Ok(0) };
    let wrong =
        |_| Error::InvalidArgument(format!("a value of {} bytes is no counter", value.len()));
    value.try_into().map(i128::from_le_bytes).map_err(wrong)
}
