//! The grammar of a whole query.
//!
//! ```text
//! query = SELECT ("*" | paths) FROM name [WHERE condition] [ORDER BY path [ASC | DESC] {"," ...}]
//!         [LIMIT count] [(OFFSET | SKIP) count]
//! ```

use super::condition;
use super::tokens::Tokens;
use crate::{Element, Query, Result};

pub(super) fn query(tokens: &mut Tokens<'_>) -> Result<Query> {
    let mut query = Query::new();
    tokens.expect("SELECT")?;
    if !tokens.accept("*") {
        query = query.select(tokens.separated(",", Tokens::path)?);
    }
    tokens.expect("FROM")?;
    query.record_type = Some(tokens.path()?);
    if tokens.accept("WHERE") {
        query = query.filter(condition::any_of(tokens, 0)?);
    }
    if tokens.accept("ORDER") {
        tokens.expect("BY")?;
        let key = |tokens: &mut Tokens<'_>| {
            Ok((tokens.path()?, !tokens.accept("ASC") && tokens.accept("DESC")))
        };
        query.order = tokens.separated(",", key)?;
    }
    let count = |value: Element| usize::try_from(value.as_i64()?).ok();
    if tokens.accept("LIMIT") {
        query = query.limit(tokens.literal("a count", count)?);
    }
    if tokens.accept("OFFSET") || tokens.accept("SKIP") {
        query = query.skip(tokens.literal("a count", count)?);
    }
    Ok(query)
}
