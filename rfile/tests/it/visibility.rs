//! Visibility expressions.

use fastrand::Rng;
use stratal_rfile::{Authorizations, validate_visibility};

use crate::data::pick;

/// An expression, and its value for a reader who holds `A` and `q"\`.
fn random_expression(random: &mut Rng, depth: u32) -> (String, bool) {
    if depth == 0 || random.bool() {
        let labels =
            [("A", true), ("a", false), ("\"A\"", true), (r#""q\"\\""#, true), ("x_-:./9", false)];
        let (label, value) = pick(random, &labels);
        return (label.into(), value);
    }
    let (terms, values): (Vec<_>, Vec<_>) =
        (0..random.usize(1..4)).map(|_| random_expression(random, depth - 1)).unzip();
    match random.bool() {
        true => (format!("({})", terms.join("&")), !values.contains(&false)),
        false => (format!("({})", terms.join("|")), values.contains(&true)),
    }
}

#[test]
fn random_expressions_have_their_value() {
    let held = Authorizations::new(["A", r#"q"\"#]);
    for seed in 0..2000 {
        let (expression, value) = random_expression(&mut Rng::with_seed(seed), 4);
        assert_eq!(held.can_see(expression.as_bytes()), Ok(value), "{expression}");
    }
}

#[test]
fn invalid_expressions_say_where() {
    let cases = [
        ("A|B&C", 3),
        ("A&", 2),
        ("()", 1),
        ("\"\"", 2),
        ("A B", 1),
        ("(A)B", 3),
        ("\"A\"B", 3),
        (r#""a\x""#, 3),
        ("!A", 0),
        ("(A", 2),
        ("A)", 1),
        ("\"A", 2),
        ("&A", 0),
        ("é", 0),
    ];
    for (expression, position) in cases {
        let error = validate_visibility(expression.as_bytes()).unwrap_err();
        assert_eq!(error.position(), position, "{error}");
    }
}

#[test]
fn deep_nesting_needs_no_stack() {
    let expression = format!("{}A{}", "(".repeat(300_000), ")".repeat(300_000));
    assert_eq!(Authorizations::new(["A"]).can_see(expression.as_bytes()), Ok(true));
}
