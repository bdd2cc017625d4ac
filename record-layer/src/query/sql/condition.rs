//! The grammar of a condition.
//!
//! ```text
//! any_of = all_of { OR all_of }
//! all_of = factor { AND factor }
//! factor = (NOT | !) factor | "(" any_of ")" | value sign path
//!        | ANY path "(" any_of ")" | [ANY] path [test]
//! test   = sign value | IS [NOT] NULL | [NOT] IN ("(" values ")" | parameter)
//!        | [NOT] BETWEEN value AND value | [NOT] LIKE text [ESCAPE text] | [NOT] STARTS WITH value
//! ```

use super::tokens::{Token, Tokens};
use crate::query::filter::{Comparison, Predicate};
use crate::{Element, Filter, MAX_FILTER_DEPTH, Operand, Result, field};

pub(super) fn any_of(tokens: &mut Tokens<'_>, depth: usize) -> Result<Filter> {
    let all_of = |tokens: &mut Tokens<'_>| {
        tokens.separated("AND", |tokens| factor(tokens, depth + 1)).map(Filter::all)
    };
    tokens.separated("OR", all_of).map(Filter::any)
}

fn factor(tokens: &mut Tokens<'_>, depth: usize) -> Result<Filter> {
    if depth > MAX_FILTER_DEPTH {
        return Err(tokens.error(format!("the condition nests more than {MAX_FILTER_DEPTH} deep")));
    }
    if tokens.accept("NOT") || tokens.accept("!") {
        return Ok(!factor(tokens, depth + 1)?);
    }
    if tokens.sees(0, "(") {
        return parenthesized(tokens, depth);
    }
    if !tokens.sees_name(0) {
        let missing = tokens.expected("a condition");
        let value = tokens.operand().map_err(|_| missing)?;
        let sign = tokens.accept_sign().ok_or_else(|| tokens.expected("a comparison"))?;
        return Ok(field(tokens.path()?).test(Predicate::Compare(mirrored(sign), value)));
    }
    // A column may be called `any` too: then a test follows it, and not a name.
    let is_test = ["IS", "IN", "BETWEEN", "LIKE", "STARTS"].iter().any(|word| tokens.sees(1, word));
    let any_element = tokens.sees_name(1) && !is_test && tokens.accept("ANY");
    let subject = field(tokens.path()?);
    let subject = if any_element { subject.any() } else { subject };
    if any_element && tokens.sees(0, "(") {
        return Ok(subject.matches(parenthesized(tokens, depth)?));
    }
    let (negated, predicates) = test(tokens)?;
    Ok(subject.apply(|path| {
        let test = Filter::all(predicates.into_iter().map(|p| Filter::leaf(path.clone(), p)));
        if negated { !test } else { test }
    }))
}

fn parenthesized(tokens: &mut Tokens<'_>, depth: usize) -> Result<Filter> {
    tokens.expect("(")?;
    let inner = any_of(tokens, depth)?;
    tokens.expect(")")?;
    Ok(inner)
}

/// Whether the test is negated, and the predicates that must all hold.
fn test(tokens: &mut Tokens<'_>) -> Result<(bool, Vec<Predicate>)> {
    if let Some(sign) = tokens.accept_sign() {
        return Ok((false, vec![Predicate::Compare(sign, tokens.operand()?)]));
    }
    let is = tokens.accept("IS");
    let negated = tokens.accept("NOT");
    let predicate = if is {
        tokens.expect("NULL")?;
        Predicate::IsNull
    } else if tokens.accept("IN") {
        list(tokens)?
    } else if tokens.accept("BETWEEN") {
        let low = Predicate::Compare(Comparison::Ge, tokens.operand()?);
        tokens.expect("AND")?;
        return Ok((negated, vec![low, Predicate::Compare(Comparison::Le, tokens.operand()?)]));
    } else if tokens.accept("LIKE") {
        like(tokens)?
    } else if tokens.accept("STARTS") {
        tokens.expect("WITH")?;
        Predicate::StartsWith(tokens.operand()?)
    } else if negated {
        return Err(tokens.expected("IN, BETWEEN, LIKE or STARTS WITH"));
    } else {
        Predicate::Compare(Comparison::Eq, true.into())
    };
    Ok((negated, vec![predicate]))
}

fn list(tokens: &mut Tokens<'_>) -> Result<Predicate> {
    if matches!(tokens.peek(0), Some((Token::Parameter, _)))
        && let Operand::Parameter(name) = tokens.operand()?
    {
        return Ok(Predicate::InParameter(name));
    }
    tokens.expect("(")?;
    let values =
        if tokens.sees(0, ")") { Vec::new() } else { tokens.separated(",", Tokens::operand)? };
    tokens.expect(")")?;
    Ok(Predicate::In(values))
}

fn like(tokens: &mut Tokens<'_>) -> Result<Predicate> {
    let text = |value: Element| value.as_str().map(str::to_owned);
    let pattern = tokens.literal("a pattern in single quotes", text)?;
    let mut escape = None;
    if tokens.accept("ESCAPE") {
        escape = Some(tokens.literal("one character", |value| text(value)?.parse::<char>().ok())?);
    }
    let mut prefix = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            _ if Some(character) == escape => prefix.extend(characters.next()),
            '%' if characters.all(|rest| rest == '%') => {
                return Ok(Predicate::StartsWith(prefix.into()));
            }
            '%' | '_' => {
                return Err(invalid!(
                    "LIKE takes a prefix followed by %, and {pattern:?} has another wildcard; \
                     to match % or _ themselves, use STARTS WITH"
                ));
            }
            _ => prefix.push(character),
        }
    }
    Ok(Predicate::Compare(Comparison::Eq, prefix.into()))
}

fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Lt => Comparison::Gt,
        Comparison::Le => Comparison::Ge,
        Comparison::Gt => Comparison::Lt,
        Comparison::Ge => Comparison::Le,
        symmetric => symmetric,
    }
}
