//! A filter, bound to a record type and ready to run on wire bytes.
//!
//! Every `NOT` has been pushed down into the sets of values that the tests accept, and null is in
//! such a set only for `IS NULL`. So "unknown" and "false" need no telling apart any more.

use std::fmt;

use super::screen::Screen;
use crate::key_set::KeySet;
use crate::proto::FieldPath;
use crate::proto::wire::Raw;
use crate::text::joined;

#[derive(Clone, Debug)]
pub(super) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Test(Test),
    Elements(Elements),
}

/// The value at `path` is one of `values`.
#[derive(Clone, Debug)]
pub(super) struct Test {
    pub(super) path: FieldPath,
    pub(super) values: KeySet,
    /// False for a negation, which keeps too much for an index to be worth using.
    pub(super) is_selective: bool,
    pub(super) shown: String,
    screen: Option<Screen>,
}

impl Test {
    pub(super) fn new(path: FieldPath, values: KeySet, is_selective: bool, shown: String) -> Self {
        Self { screen: Screen::new(&path, &values), path, values, is_selective, shown }
    }
}

/// Some element of the list meets `inner` or, if negated, it has elements and none does.
#[derive(Clone, Debug)]
pub(super) struct Elements {
    pub(super) list: FieldPath,
    pub(super) inner: Box<Condition>,
    pub(super) is_negated: bool,
    pub(super) name: String,
}

impl Condition {
    pub(super) fn all(parts: Vec<Self>) -> Self {
        let flat = parts
            .into_iter()
            .flat_map(|part| if let Self::All(parts) = part { parts } else { vec![part] });
        Self::unless_single(flat.collect(), Self::All)
    }

    pub(super) fn any(parts: Vec<Self>) -> Self {
        let flat = parts
            .into_iter()
            .flat_map(|part| if let Self::Any(parts) = part { parts } else { vec![part] });
        let parts: Vec<_> = flat.collect();
        // Alternatives for one field are one test, and so one scan.
        let tests: Option<Vec<_>> = parts.iter().map(Self::as_test).collect();
        match tests.as_deref() {
            Some(tests @ [first, _, ..]) if tests.iter().all(|test| test.path == first.path) => {
                let values = tests.iter().flat_map(|test| test.values.ranges()).cloned().collect();
                let is_selective = tests.iter().all(|test| test.is_selective);
                let shown = format!("({})", joined(&parts, " OR "));
                Self::Test(Test::new(first.path.clone(), values, is_selective, shown))
            }
            _ => Self::unless_single(parts, Self::Any),
        }
    }

    fn unless_single(parts: Vec<Self>, join: fn(Vec<Self>) -> Self) -> Self {
        <[Self; 1]>::try_from(parts).map_or_else(join, |[only]| only)
    }

    pub(super) fn as_test(&self) -> Option<&Test> {
        if let Self::Test(test) = self { Some(test) } else { None }
    }

    /// The conditions that must all hold for this one to.
    pub(super) fn conjuncts(&self) -> &[Self] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// False only if [`holds`](Self::holds) is too, and quicker.
    #[inline]
    pub(super) fn may_hold(&self, record: &[u8], scratch: &mut Vec<u8>) -> bool {
        match self {
            Self::Test(Test { screen: Some(screen), values, .. }) => {
                screen.may_pass(record, values, scratch)
            }
            _ => true,
        }
    }

    /// `scratch` spares an allocation for each value.
    pub(super) fn holds(&self, subject: Raw<'_>, scratch: &mut Vec<u8>) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.holds(subject, scratch)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(subject, scratch)),
            Self::Test(test) => {
                scratch.clear();
                test.path.pack(subject, scratch);
                test.values.contains(scratch)
            }
            Self::Elements(Elements { list, inner, is_negated, .. }) => {
                let mut elements = list.elements_in(subject).peekable();
                elements.peek().is_some()
                    && elements.any(|e| inner.holds(e, scratch)) != *is_negated
            }
        }
    }

    /// Adds the number of each top-level field that it looks at.
    pub(super) fn add_fields(&self, fields: &mut Vec<u32>) {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|part| part.add_fields(fields))
            }
            Self::Test(Test { path, .. }) | Self::Elements(Elements { list: path, .. }) => {
                fields.push(path.steps[0].number);
            }
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All(parts) if parts.is_empty() => f.write_str("TRUE"),
            Self::Any(parts) if parts.is_empty() => f.write_str("FALSE"),
            Self::All(parts) => joined(parts, " AND ").fmt(f),
            Self::Any(parts) => write!(f, "({})", joined(parts, " OR ")),
            Self::Test(test) => f.write_str(&test.shown),
            Self::Elements(Elements { inner, is_negated, name, .. }) => {
                write!(f, "{}ANY {name} ({inner})", if *is_negated { "NOT " } else { "" })
            }
        }
    }
}
