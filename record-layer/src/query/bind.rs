//! Turns a filter into a condition: finds its fields, fills in its parameters, checks its types.

use prost_reflect::{FieldDescriptor, MessageDescriptor};

use super::condition::{Condition, Elements, Test};
use super::filter::{Comparison, Node, Predicate};
use crate::key_set::{KeyRange, KeySet, extensions};
use crate::proto::{FieldPath, TypedField, field_name, path_name, resolve_path};
use crate::text::joined;
use crate::tuple::pack;
use crate::{Element, Filter, MAX_FILTER_DEPTH, Operand, Result};

/// Where a filter's field names start.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    bindings: &'a [(String, Element)],
    /// Absent at a list of scalars.
    message: Option<MessageDescriptor>,
    /// The fields between the subject, a record or a list's element, and `message`.
    parents: Vec<FieldDescriptor>,
    /// The list, if the subject is its element.
    list: Option<FieldDescriptor>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(message: &MessageDescriptor, bindings: &'a [(String, Element)]) -> Self {
        Self { bindings, message: Some(message.clone()), parents: Vec::new(), list: None }
    }

    /// The condition under which `filter` is true or, if negated, false.
    pub(super) fn bind(&self, filter: &Filter, is_negated: bool) -> Result<Condition> {
        let each = |parts: &[Filter]| {
            parts.iter().map(|part| self.bind(part, is_negated)).collect::<Result<_>>()
        };
        Ok(match &filter.node {
            Node::TooDeep => {
                return Err(invalid!("the filter nests more than {MAX_FILTER_DEPTH} deep"));
            }
            Node::Not(inner) => self.bind(inner, !is_negated)?,
            Node::And(parts) if is_negated => Condition::any(each(parts)?),
            Node::Or(parts) if !is_negated => Condition::any(each(parts)?),
            Node::And(parts) | Node::Or(parts) => Condition::all(each(parts)?),
            Node::Test(path, predicate) => {
                Condition::Test(self.test(path.as_deref(), predicate, is_negated)?)
            }
            Node::Nested(path, inner) => {
                let (parents, leaf) = self.single(path)?;
                let message = leaf.descriptor.kind().as_message().cloned();
                let message = Some(message.ok_or_else(|| invalid!("{path:?} is not a message"))?);
                Self { message, parents, ..self.clone() }.bind(inner, is_negated)?
            }
            Node::AnyElement(path, inner) => {
                let (fields, leaf) = self.resolve(path)?;
                if !leaf.shape.repeated {
                    return Err(invalid!("{path:?} is not repeated, so it has no elements"));
                }
                let message = leaf.descriptor.kind().as_message().cloned();
                let element = Self {
                    bindings: self.bindings,
                    message,
                    parents: Vec::new(),
                    list: Some(leaf.descriptor),
                };
                let inner = Box::new(element.bind(inner, false)?);
                Condition::Elements(Elements {
                    list: FieldPath::new(&fields),
                    inner,
                    is_negated,
                    name: shown_name(&fields),
                })
            }
        })
    }

    /// The fields from the subject to the one at `path`, which holds one value.
    pub(super) fn single(&self, path: &str) -> Result<(Vec<FieldDescriptor>, TypedField)> {
        match self.resolve(path)? {
            (_, leaf) if leaf.shape.repeated => Err(invalid!(
                "{path:?} is repeated, so it is not one value; ask for any of its elements"
            )),
            found => Ok(found),
        }
    }

    fn resolve(&self, path: &str) -> Result<(Vec<FieldDescriptor>, TypedField)> {
        let message = self
            .message
            .as_ref()
            .ok_or_else(|| invalid!("the list's elements have no field {path:?}"))?;
        let fields = [self.parents.clone(), resolve_path(message, path)?].concat();
        let leaf = TypedField::new(fields.last().expect("a path has a field"));
        Ok((fields, leaf))
    }

    fn test(&self, path: Option<&str>, predicate: &Predicate, is_negated: bool) -> Result<Test> {
        let (path, field, name) = match path {
            Some(path) => {
                let (fields, leaf) = self.single(path)?;
                (FieldPath::new(&fields), leaf, shown_name(&fields))
            }
            None => {
                let list =
                    TypedField::new(self.list.as_ref().expect("only an element has no path"));
                (
                    FieldPath::element(list.shape),
                    list.clone(),
                    field_name(&list.descriptor).to_owned(),
                )
            }
        };
        let (operands, shown) = self.operands(predicate)?;
        let accepted = operands.iter().filter(|value| !matches!(value, Element::Null));
        let values = match predicate {
            Predicate::IsNull => KeySet::from(extensions(&[pack::NULL])),
            Predicate::StartsWith(_) => {
                accepted.map(|value| field.locate_prefix(value)).collect::<Result<_>>()?
            }
            Predicate::In(_) | Predicate::InParameter(_) => {
                accepted.map(|value| field.locate(value)).collect::<Result<_>>()?
            }
            Predicate::Compare(comparison, _) => {
                let located = accepted.map(|value| field.locate(value)).next().transpose()?;
                located.map(|equal| compared(*comparison, equal)).unwrap_or_default()
            }
        };
        let is_unequal = matches!(predicate, Predicate::Compare(Comparison::Ne, _));
        let (values, shown) = match is_negated {
            false => (values, format!("{name} {shown}")),
            // With a null among the operands, a value that does not match is unknown and not false.
            true if operands.iter().any(|value| matches!(value, Element::Null)) => {
                (KeySet::default(), format!("NOT {name} {shown}"))
            }
            true => (values.complement(), format!("NOT {name} {shown}")),
        };
        Ok(Test::new(path, values, !is_negated && !is_unequal, shown))
    }

    /// A predicate's values, and the predicate as SQL.
    fn operands<'p>(&'p self, predicate: &'p Predicate) -> Result<(Vec<&'p Element>, String)> {
        let value = |operand: &'p Operand| match operand {
            Operand::Value(value) => Ok(value),
            Operand::Parameter(name) => self.parameter(name),
        };
        let one = |sign: &str, operand| {
            value(operand).map(|value| (vec![value], format!("{sign} {value}")))
        };
        let list = |values: Vec<&'p Element>| {
            let shown = format!("IN ({})", joined(&values, ", "));
            (values, shown)
        };
        match predicate {
            Predicate::IsNull => Ok((Vec::new(), "IS NULL".into())),
            Predicate::StartsWith(prefix) => one("STARTS WITH", prefix),
            Predicate::Compare(comparison, operand) => one(comparison.sign(), operand),
            Predicate::In(operands) => operands.iter().map(value).collect::<Result<_>>().map(list),
            Predicate::InParameter(name) => match self.parameter(name)? {
                Element::Tuple(values) => Ok(list(values.iter().collect())),
                other => Err(invalid!(
                    "the parameter {name:?} stands for a list, and {other} is not a tuple"
                )),
            },
        }
    }

    fn parameter(&self, name: &str) -> Result<&'a Element> {
        let bound = self.bindings.iter().find(|(known, _)| known == name);
        bound.map(|(_, value)| value).ok_or_else(|| invalid!("the parameter {name:?} is not bound"))
    }
}

/// The values that stand in `comparison` to those of `equal`.
fn compared(comparison: Comparison, equal: KeyRange) -> KeySet {
    let (lowest, highest) = (vec![pack::NULL + 1], vec![pack::AFTER]);
    match comparison {
        Comparison::Eq => equal.into(),
        Comparison::Ne => KeySet::from(equal).complement(),
        Comparison::Lt => (lowest..equal.start).into(),
        Comparison::Le => (lowest..equal.end).into(),
        Comparison::Gt => (equal.end..highest).into(),
        Comparison::Ge => (equal.start..highest).into(),
    }
}

/// A path's name, quoted unless it is plain.
pub(super) fn shown_name(fields: &[FieldDescriptor]) -> String {
    let name = path_name(fields);
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
    if is_plain { name } else { format!("{name:?}") }
}
