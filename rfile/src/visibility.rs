//! Visibility expressions, such as `staff&(audit|"night shift")`.

use std::borrow::Cow;
use std::collections::HashSet;

/// Why a visibility expression is invalid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid visibility '{}': {reason} at byte {position}", expression.escape_ascii())]
pub struct VisibilityError {
    expression: Box<[u8]>,
    position: usize,
    reason: &'static str,
}

impl VisibilityError {
    /// The offset in the expression at which it stops making sense.
    pub fn position(&self) -> usize {
        self.position
    }
}

/// The labels that a reader holds.
///
/// ```
/// use stratal_rfile::Authorizations;
///
/// let held = Authorizations::new(["staff", "night shift"]);
/// assert!(held.can_see(br#"staff&(audit|"night shift")"#)?);
/// assert!(!held.can_see(b"staff&audit")?);
/// # Ok::<(), stratal_rfile::VisibilityError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Authorizations {
    labels: HashSet<Vec<u8>>,
}

impl Authorizations {
    /// Holds these labels, given without quotes or escapes.
    pub fn new(labels: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        Self { labels: labels.into_iter().map(|label| label.as_ref().to_vec()).collect() }
    }

    /// Whether these labels satisfy the expression. Everyone satisfies the empty one.
    ///
    /// # Errors
    /// If the expression is invalid.
    pub fn can_see(&self, visibility: &[u8]) -> Result<bool, VisibilityError> {
        Parser { expression: visibility, at: 0 }.evaluate(|label| self.labels.contains(label))
    }
}

/// Checks the syntax of a visibility expression.
///
/// ```
/// assert!(stratal_rfile::validate_visibility(b"A&(B|C)").is_ok());
/// assert!(stratal_rfile::validate_visibility(b"A&B|C").is_err());
/// ```
///
/// # Errors
/// If the expression is invalid.
pub fn validate_visibility(visibility: &[u8]) -> Result<(), VisibilityError> {
    Parser { expression: visibility, at: 0 }.evaluate(|_| false).map(drop)
}

/// The terms read so far inside one pair of parentheses.
#[derive(Clone, Copy, Default)]
struct Terms {
    operator: Option<u8>,
    value: bool,
}

impl Terms {
    fn add(&mut self, term: bool) {
        self.value = match self.operator {
            Some(b'&') => self.value && term,
            _ => self.value || term,
        };
    }
}

struct Parser<'a> {
    expression: &'a [u8],
    at: usize,
}

impl<'a> Parser<'a> {
    /// Keeps its own stack, because the grammar sets no limit to nesting.
    fn evaluate(mut self, is_held: impl Fn(&[u8]) -> bool) -> Result<bool, VisibilityError> {
        if self.expression.is_empty() {
            return Ok(true);
        }
        let mut enclosing = Vec::new();
        let mut terms = Terms::default();
        loop {
            while self.skip(b'(') {
                enclosing.push(std::mem::take(&mut terms));
            }
            terms.add(is_held(&self.label()?));
            while self.peek() == Some(b')') {
                let inner = terms.value;
                terms = enclosing.pop().ok_or_else(|| self.error("unmatched ')'"))?;
                terms.add(inner);
                self.at += 1;
            }
            match self.peek() {
                None if enclosing.is_empty() => return Ok(terms.value),
                None => return Err(self.error("expected ')'")),
                Some(operator @ (b'&' | b'|')) => {
                    if *terms.operator.get_or_insert(operator) != operator {
                        return Err(self.error("'&' and '|' are mixed without parentheses"));
                    }
                    self.at += 1;
                }
                Some(_) => return Err(self.error("expected '&' or '|'")),
            }
        }
    }

    fn label(&mut self) -> Result<Cow<'a, [u8]>, VisibilityError> {
        let label = if self.skip(b'"') { self.quoted()?.into() } else { Cow::from(self.bare()) };
        if label.is_empty() { Err(self.error("expected a label")) } else { Ok(label) }
    }

    fn bare(&mut self) -> &'a [u8] {
        let start = self.at;
        while self.peek().is_some_and(|b| b.is_ascii_alphanumeric() || b"_-:./".contains(&b)) {
            self.at += 1;
        }
        &self.expression[start..self.at]
    }

    fn quoted(&mut self) -> Result<Vec<u8>, VisibilityError> {
        let mut label = Vec::new();
        while !self.skip(b'"') {
            let escaped = self.skip(b'\\');
            let byte = self.peek().ok_or_else(|| self.error("expected a closing quote"))?;
            if escaped && !matches!(byte, b'"' | b'\\') {
                return Err(self.error("only a quote or a backslash can be escaped"));
            }
            label.push(byte);
            self.at += 1;
        }
        Ok(label)
    }

    fn peek(&self) -> Option<u8> {
        self.expression.get(self.at).copied()
    }

    fn skip(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn error(&self, reason: &'static str) -> VisibilityError {
        VisibilityError { expression: self.expression.into(), position: self.at, reason }
    }
}
