//! Filters as users write them, before any schema is consulted.

use std::ops::Not;

use crate::Element;

/// How deep the parts of a [`Filter`] may nest. A run of `AND`s, or of `OR`s, is one level.
pub const MAX_FILTER_DEPTH: usize = 100;

/// A condition on a record, built from [`field`] or parsed from SQL.
///
/// Logic is SQL's: a comparison with null is unknown, `NOT` keeps it unknown, and only records for
/// which the filter is true are selected.
///
/// ```
/// use stratal_record_layer::{Filter, field};
///
/// let built = field("origin").eq("JFK").and(!field("delay").gt(0));
/// let parsed: Filter = "origin = 'JFK' AND NOT delay > 0".parse()?;
/// assert_eq!(built, parsed);
/// # Ok::<(), stratal_record_layer::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub(super) node: Node,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    /// A test of a field or, with no path, of the list element at hand.
    Test(Option<String>, Predicate),
    And(Vec<Filter>),
    Or(Vec<Filter>),
    Not(Box<Filter>),
    Nested(String, Box<Filter>),
    AnyElement(String, Box<Filter>),
    /// Stands for a filter past the limit, which even dropping could not walk safely.
    TooDeep,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Predicate {
    Compare(Comparison, Operand),
    In(Vec<Operand>),
    InParameter(String),
    StartsWith(Operand),
    IsNull,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Comparison {
    pub(super) fn sign(self) -> &'static str {
        match self {
            Self::Eq => "=",
            Self::Ne => "<>",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        }
    }
}

/// What a field is compared with: any value that makes an [`Element`], or a [`param`].
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A value.
    Value(Element),
    /// A value that [`Query::bind`](crate::Query::bind) supplies under this name.
    Parameter(String),
}

impl<T: Into<Element>> From<T> for Operand {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

/// A named parameter, `:name` in SQL.
pub fn param(name: impl Into<String>) -> Operand {
    Operand::Parameter(name.into())
}

/// Starts a filter on a field. Dots lead into nested messages: `field("address.city")`.
pub fn field(path: impl Into<String>) -> Field {
    Field { path: path.into(), any_element: false }
}

/// A field that awaits its test. See [`field`].
#[derive(Clone, Debug)]
pub struct Field {
    path: String,
    any_element: bool,
}

macro_rules! comparisons {
    ($($name:ident $comparison:ident $sign:literal,)*) => {$(
        #[doc = concat!("`field ", $sign, " value`.")]
        pub fn $name(self, value: impl Into<Operand>) -> Filter {
            self.test(Predicate::Compare(Comparison::$comparison, value.into()))
        }
    )*};
}

impl Field {
    comparisons! { eq Eq "=", ne Ne "<>", lt Lt "<", le Le "<=", gt Gt ">", ge Ge ">=", }

    /// `field BETWEEN low AND high`: both ends are included.
    pub fn between(self, low: impl Into<Operand>, high: impl Into<Operand>) -> Filter {
        self.apply(|path| {
            let bound = |comparison, value| {
                Filter::leaf(path.clone(), Predicate::Compare(comparison, value))
            };
            bound(Comparison::Ge, low.into()).and(bound(Comparison::Le, high.into()))
        })
    }

    /// `field IN (values)`.
    pub fn is_in(self, values: impl IntoIterator<Item: Into<Operand>>) -> Filter {
        self.test(Predicate::In(values.into_iter().map(Into::into).collect()))
    }

    /// `field IN :name`, where the parameter is bound to a [`Tuple`](crate::Tuple) of values.
    pub fn is_in_param(self, name: impl Into<String>) -> Filter {
        self.test(Predicate::InParameter(name.into()))
    }

    /// The text or bytes begin with `prefix`.
    pub fn starts_with(self, prefix: impl Into<Operand>) -> Filter {
        self.test(Predicate::StartsWith(prefix.into()))
    }

    /// `field IS NULL`. Only a field that tracks presence can be null.
    pub fn is_null(self) -> Filter {
        self.test(Predicate::IsNull)
    }

    /// `field IS NOT NULL`.
    pub fn is_not_null(self) -> Filter {
        self.apply(|path| !Filter::leaf(path, Predicate::IsNull))
    }

    /// `filter` holds for the message in this field.
    pub fn matches(self, filter: Filter) -> Filter {
        self.apply(|path| match path {
            Some(path) => Filter::around(filter, |inner| Node::Nested(path, inner)),
            None => filter,
        })
    }

    /// Makes the test that follows hold for some element of this repeated field, as in
    /// `field("tags").any().eq("red")` or `field("lines").any().matches(filter)`.
    /// On an empty list the answer is unknown.
    pub fn any(self) -> Self {
        Self { any_element: true, ..self }
    }

    pub(super) fn test(self, predicate: Predicate) -> Filter {
        self.apply(|path| Filter::leaf(path, predicate))
    }

    /// Builds a filter on the field itself, or on its elements, which have no path.
    pub(super) fn apply(self, build: impl FnOnce(Option<String>) -> Filter) -> Filter {
        if self.any_element {
            Filter::around(build(None), |inner| Node::AnyElement(self.path, inner))
        } else {
            build(Some(self.path))
        }
    }
}

impl Filter {
    /// True when all of `filters` are, and so for none.
    pub fn all(filters: impl IntoIterator<Item = Filter>) -> Self {
        filters.into_iter().reduce(Self::and).unwrap_or(Self::new(Node::And(Vec::new()), 1))
    }

    /// True when any of `filters` is, and so never for none.
    pub fn any(filters: impl IntoIterator<Item = Filter>) -> Self {
        filters.into_iter().reduce(Self::or).unwrap_or(Self::new(Node::Or(Vec::new()), 1))
    }

    /// `self AND other`.
    pub fn and(self, other: Filter) -> Self {
        match self.node {
            Node::And(parts) => Self::joined(Node::And, parts, self.depth, other),
            _ => Self::joined(Node::And, Vec::new(), 0, self).and(other),
        }
    }

    /// `self OR other`.
    pub fn or(self, other: Filter) -> Self {
        match self.node {
            Node::Or(parts) => Self::joined(Node::Or, parts, self.depth, other),
            _ => Self::joined(Node::Or, Vec::new(), 0, self).or(other),
        }
    }

    pub(super) fn leaf(path: Option<String>, predicate: Predicate) -> Self {
        Self::new(Node::Test(path, predicate), 1)
    }

    fn new(node: Node, depth: usize) -> Self {
        Self { node, depth }
    }

    fn joined(join: fn(Vec<Self>) -> Node, mut parts: Vec<Self>, depth: usize, next: Self) -> Self {
        let next = next.bounded();
        let depth = depth.max(next.depth + 1);
        parts.push(next);
        Self::new(join(parts), depth)
    }

    fn around(inner: Self, wrap: impl FnOnce(Box<Self>) -> Node) -> Self {
        let inner = inner.bounded();
        let depth = inner.depth + 1;
        Self::new(wrap(Box::new(inner)), depth)
    }

    fn bounded(self) -> Self {
        if self.depth < MAX_FILTER_DEPTH { self } else { Self::new(Node::TooDeep, 1) }
    }
}

impl Not for Filter {
    type Output = Self;

    fn not(self) -> Self {
        Self::around(self, Node::Not)
    }
}
