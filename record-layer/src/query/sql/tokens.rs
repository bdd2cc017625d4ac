//! Splits SQL text into tokens, and reads the smallest phrases: names and values.

use std::ops::Range;

use logos::Logos;

use crate::query::filter::Comparison;
use crate::{Element, Error, Operand, Result};

const RESERVED: [&str; 6] = ["AND", "OR", "NOT", "NULL", "TRUE", "FALSE"];

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"\s+")]
pub(super) enum Token {
    /// Anything beyond ASCII counts as a letter, which covers every script.
    #[regex(r"([A-Za-z_]|[^\x00-\x7f\s])([A-Za-z0-9_]|[^\x00-\x7f\s])*")]
    Word,
    #[regex(r#""([^"]|"")*""#)]
    #[regex(r"`([^`]|``)*`")]
    QuotedName,
    #[regex(r"'([^']|'')*'")]
    Text,
    #[regex(r"[xX]'[^']*'")]
    Hex,
    #[regex(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r":[A-Za-z0-9_]+")]
    Parameter,
    #[regex("==?", |_| Comparison::Eq)]
    #[regex("<>|!=", |_| Comparison::Ne)]
    #[token("<", |_| Comparison::Lt)]
    #[token("<=", |_| Comparison::Le)]
    #[token(">", |_| Comparison::Gt)]
    #[token(">=", |_| Comparison::Ge)]
    Sign(Comparison),
    #[regex(r"[(),.*!;]")]
    Mark,
}

pub(super) struct Tokens<'a> {
    text: &'a str,
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
}

impl<'a> Tokens<'a> {
    /// Reads all of `text` as one `phrase`.
    pub(super) fn parse<T>(
        text: &'a str,
        phrase: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let lex = |(token, span): (Result<Token, ()>, Range<usize>)| match token {
            Ok(token) => Ok((token, span)),
            Err(()) if text[span.start..].starts_with(['\'', '"', '`']) => {
                Err(syntax(text, span.start, "this quote is never closed".into()))
            }
            Err(()) => Err(syntax(text, span.start, format!("unexpected {:?}", &text[span]))),
        };
        let tokens = Token::lexer(text).spanned().map(lex).collect::<Result<_>>()?;
        let mut tokens = Self { text, tokens, next: 0 };
        let parsed = phrase(&mut tokens)?;
        tokens.accept(";");
        if tokens.peek(0).is_some() {
            Err(tokens.expected("AND, OR or the end"))
        } else {
            Ok(parsed)
        }
    }

    pub(super) fn peek(&self, ahead: usize) -> Option<(Token, &'a str)> {
        let (token, span) = self.tokens.get(self.next + ahead)?;
        Some((*token, &self.text[span.clone()]))
    }

    /// Whether the token `ahead` is this keyword or mark.
    pub(super) fn sees(&self, ahead: usize, word: &str) -> bool {
        self.peek(ahead).is_some_and(|(_, text)| text.eq_ignore_ascii_case(word))
    }

    pub(super) fn accept(&mut self, word: &str) -> bool {
        let seen = self.sees(0, word);
        self.next += usize::from(seen);
        seen
    }

    pub(super) fn expect(&mut self, word: &str) -> Result<()> {
        if self.accept(word) { Ok(()) } else { Err(self.expected(word)) }
    }

    pub(super) fn accept_sign(&mut self) -> Option<Comparison> {
        let (Token::Sign(comparison), _) = self.peek(0)? else { return None };
        self.next += 1;
        Some(comparison)
    }

    pub(super) fn sees_name(&self, ahead: usize) -> bool {
        match self.peek(ahead) {
            Some((Token::Word, word)) => !RESERVED.iter().any(|r| r.eq_ignore_ascii_case(word)),
            other => matches!(other, Some((Token::QuotedName, _))),
        }
    }

    /// Names joined by dots.
    pub(super) fn path(&mut self) -> Result<String> {
        let names = self.separated(".", |tokens| {
            let name = match tokens.peek(0).filter(|_| tokens.sees_name(0)) {
                Some((Token::Word, word)) => word.to_owned(),
                Some((_, quoted)) => unquote(quoted),
                None => return Err(tokens.expected("a name")),
            };
            tokens.next += 1;
            Ok(name)
        })?;
        Ok(names.join("."))
    }

    pub(super) fn operand(&mut self) -> Result<Operand> {
        let operand = match self.peek(0) {
            Some((Token::Text, quoted)) => unquote(quoted).into(),
            Some((Token::Hex, quoted)) => hex::decode(&quoted[2..quoted.len() - 1])
                .map_err(|_| self.expected("pairs of hexadecimal digits"))?
                .into(),
            Some((Token::Number, digits)) => (digits.parse().map(Element::Int))
                .or_else(|_| digits.parse().map(Element::Double))
                .map_err(|_| self.expected("a number"))?
                .into(),
            Some((Token::Parameter, name)) => Operand::Parameter(name[1..].to_owned()),
            _ if self.sees(0, "NULL") => Element::Null.into(),
            _ if self.sees(0, "TRUE") => true.into(),
            _ if self.sees(0, "FALSE") => false.into(),
            _ if self.sees_name(0) => {
                return Err(self.expected("a value (text takes 'single quotes')"));
            }
            _ => return Err(self.expected("a value")),
        };
        self.next += 1;
        Ok(operand)
    }

    /// A literal that `convert` accepts.
    pub(super) fn literal<T>(
        &mut self,
        what: &str,
        convert: impl FnOnce(Element) -> Option<T>,
    ) -> Result<T> {
        let wrong = self.next;
        if let Ok(Operand::Value(value)) = self.operand()
            && let Some(converted) = convert(value)
        {
            return Ok(converted);
        }
        self.next = wrong;
        Err(self.expected(what))
    }

    pub(super) fn separated<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        match self.peek(0) {
            Some((_, found)) => self.error(format!("expected {what} but found {found:?}")),
            None => self.error(format!("expected {what}")),
        }
    }

    pub(super) fn error(&self, message: String) -> Error {
        let offset = self.tokens.get(self.next).map_or(self.text.len(), |(_, span)| span.start);
        syntax(self.text, offset, message)
    }
}

fn syntax(text: &str, offset: usize, message: String) -> Error {
    Error::Syntax { position: text[..offset].chars().count() + 1, message }
}

fn unquote(quoted: &str) -> String {
    let quote = &quoted[..1];
    quoted[1..quoted.len() - 1].replace(&quote.repeat(2), quote)
}
