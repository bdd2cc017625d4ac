//! Between Accumulo's two-part columns and the store's.

use stratal_kvs_api::{Error, Result};
use stratal_rfile::KeyRef;

/// How an RFile's family and qualifier correspond to a column name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Families {
    /// Every entry has this family, and the qualifier is the column. By default it is empty.
    Single(Vec<u8>),
    /// The column is the family, a zero byte and the qualifier, which keeps their order.
    Joined,
}

impl Default for Families {
    fn default() -> Self {
        Self::Single(Vec::new())
    }
}

impl Families {
    /// Makes `column` the name for `key`, or says why there is none.
    pub(super) fn join(&self, key: &KeyRef<'_>, column: &mut Vec<u8>) -> Result<(), &'static str> {
        column.clear();
        match self {
            Self::Single(family) if family == key.family => {}
            Self::Single(_) => {
                return Err("its family is not the one in `IngestOptions::families`");
            }
            Self::Joined if key.family.contains(&0) => return Err("its family has a zero byte"),
            Self::Joined => column.extend(key.family.iter().chain(&[0])),
        }
        column.extend_from_slice(key.qualifier);
        Ok(())
    }

    /// The family and the qualifier of a column.
    pub(super) fn split<'a>(&'a self, column: &'a [u8]) -> Result<(&'a [u8], &'a [u8])> {
        if let Self::Single(family) = self {
            return Ok((family, column));
        }
        let at = column.iter().position(|&byte| byte == 0).ok_or_else(|| {
            let column = column.escape_ascii();
            Error::InvalidArgument(format!("column \"{column}\" has no zero byte to end a family"))
        })?;
        Ok((&column[..at], &column[at + 1..]))
    }
}
