//! The visibility parser never panics, and agrees with a recursive reading of the grammar.

#![no_main]

use libfuzzer_sys::fuzz_target;
use stratal_rfile::{Authorizations, validate_visibility};

const HELD: [&[u8]; 3] = [b"A", b"b/c", b"\" \\"];

fuzz_target!(|input: &[u8]| {
    let mut rest = input;
    let expected = match input {
        [] => Some(true),
        _ => expression(&mut rest).filter(|_| rest.is_empty()),
    };
    assert_eq!(Authorizations::new(HELD).can_see(input).ok(), expected);
    match validate_visibility(input) {
        Ok(()) => assert!(expected.is_some()),
        Err(error) => assert!(expected.is_none() && error.position() <= input.len()),
    }
});

fn expression(rest: &mut &[u8]) -> Option<bool> {
    let mut value = term(rest)?;
    if let Some(&operator @ (b'&' | b'|')) = rest.first() {
        while let Some(after) = rest.strip_prefix(&[operator]) {
            *rest = after;
            value = if operator == b'&' { value & term(rest)? } else { value | term(rest)? };
        }
    }
    Some(value)
}

fn term(rest: &mut &[u8]) -> Option<bool> {
    let mut label = Vec::new();
    if let Some(after) = rest.strip_prefix(b"(") {
        *rest = after;
        let value = expression(rest)?;
        *rest = rest.strip_prefix(b")")?;
        return Some(value);
    } else if let Some(after) = rest.strip_prefix(b"\"") {
        *rest = after;
        loop {
            match rest.split_off_first()? {
                b'"' => break,
                b'\\' => label.push(*rest.split_off_first().filter(|b| b"\"\\".contains(b))?),
                &byte => label.push(byte),
            }
        }
    } else {
        while rest.first().is_some_and(|b| b.is_ascii_alphanumeric() || b"_-:./".contains(b)) {
            label.push(*rest.split_off_first()?);
        }
    }
    (!label.is_empty()).then(|| HELD.contains(&label.as_slice()))
}
