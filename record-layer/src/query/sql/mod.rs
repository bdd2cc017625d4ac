//! SQL text for filters and queries.
//!
//! Only `AND`, `OR`, `NOT`, `NULL`, `TRUE` and `FALSE` are reserved, so that columns called `year`,
//! `order` or `limit` need no quotes.

mod condition;
mod select;
mod tokens;

use std::str::FromStr;

use self::tokens::Tokens;
use crate::{Error, Filter, Query, Result};

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Tokens::parse(text, |tokens| condition::any_of(tokens, 0))
    }
}

impl FromStr for Query {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Tokens::parse(text, select::query)
    }
}
