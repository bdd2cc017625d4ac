//! What one column has been seen to hold, and the type that follows from it.

use anyhow::{Result, bail};

use super::literal::Literal;
use crate::names::{quoted, typed};
use crate::output::count;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Class {
    Integer,
    /// An integer that a double would round.
    WideInteger,
    Decimal,
    /// Such as `1.234` in a file of semicolons, whose writer may group thousands by points.
    DecimalOrThousands,
    /// Such as `12,5` or `1,234.5`.
    LocalNumber,
    Oversized,
    NotFinite,
    Boolean,
    Missing,
    Text,
    Object,
    List,
}

const CLASSES: usize = Class::List as usize + 1;
const NUMBERS: &[Class] =
    &[Class::Integer, Class::WideInteger, Class::Decimal, Class::DecimalOrThousands];

impl From<Literal> for Class {
    #[inline]
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Integer(_) if literal.as_double().is_some() => Self::Integer,
            Literal::Integer(_) => Self::WideInteger,
            Literal::Decimal(_) => Self::Decimal,
            Literal::Oversized => Self::Oversized,
            Literal::NotFinite(_) => Self::NotFinite,
            Literal::Boolean(_) => Self::Boolean,
            Literal::Missing => Self::Missing,
            Literal::Text => Self::Text,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum ColumnType {
    Integer,
    Double,
    Boolean,
    Text,
    Object,
    List,
}

#[derive(Debug, Default)]
pub(super) struct Sighting {
    count: u64,
    /// Of the first value.
    pub(super) line: u64,
    pub(super) text: String,
}

#[derive(Debug, Default)]
pub(super) struct Evidence([Sighting; CLASSES]);

impl Evidence {
    #[inline]
    pub(super) fn add(&mut self, class: Class, line: u64, text: &str) {
        let sighting = &mut self.0[class as usize];
        if sighting.count == 0 {
            (sighting.line, sighting.text) = (line, quoted(text));
        }
        sighting.count += 1;
    }

    fn count(&self, classes: &[Class]) -> u64 {
        classes.iter().map(|&class| self.0[class as usize].count).sum()
    }

    pub(super) fn has(&self, class: Class) -> bool {
        self.count(&[class]) > 0
    }

    fn first(&self, classes: &[Class]) -> Option<&Sighting> {
        let seen =
            classes.iter().map(|&class| &self.0[class as usize]).filter(|seen| seen.count > 0);
        seen.min_by_key(|seen| seen.line)
    }

    /// The one word in a column that otherwise holds numbers.
    pub(super) fn lone_word(&self) -> Option<&Sighting> {
        self.first(&[Class::Text]).filter(|word| word.count == 1 && self.count(NUMBERS) >= 2)
    }

    /// The type of a column of cells. Text can hold anything, so only doubt is an error.
    pub(super) fn type_of_cells(&self, column: &str) -> Result<ColumnType> {
        let numbers = self.count(NUMBERS) + self.count(&[Class::LocalNumber]);
        if self.has(Class::Text) || self.has(Class::Oversized) {
            return Ok(ColumnType::Text);
        }
        if self.has(Class::Boolean) {
            let is_mixed = numbers > 0 || self.has(Class::NotFinite);
            return Ok(if is_mixed { ColumnType::Text } else { ColumnType::Boolean });
        }
        let thousands =
            || self.first(&[Class::DecimalOrThousands]).filter(|_| !self.has(Class::Decimal));
        if let Some(Sighting { line, text, .. }) =
            self.first(&[Class::LocalNumber]).or_else(thousands)
        {
            bail!(
                "line {line}: {text} in column {} depends on the decimal mark; pass --decimal comma \
                 (1.234,5) or --decimal point (1,234.5), or --text {} to keep it as text",
                quoted(column),
                typed(column),
            );
        }
        Ok(self.type_of_numbers())
    }

    /// The type of a column of JSON values, which must all be of one kind.
    pub(super) fn type_of_json(&self, column: &str) -> Result<ColumnType> {
        let number = self.first(&[NUMBERS, &[Class::Oversized]].concat());
        // Beside numbers, "NaN" and "Infinity" are how JSON has to spell them.
        let strings: &[_] =
            if self.count(NUMBERS) > 0 { &[Class::Text] } else { &[Class::Text, Class::NotFinite] };
        let kinds = [
            (number, "a number", self.type_of_numbers()),
            (self.first(strings), "text", ColumnType::Text),
            (self.first(&[Class::Boolean]), "a boolean", ColumnType::Boolean),
            (self.first(&[Class::Object]), "an object", ColumnType::Object),
            (self.first(&[Class::List]), "a list", ColumnType::List),
        ];
        let mut seen: Vec<_> =
            kinds.iter().filter_map(|(first, kind, ty)| Some(((*first)?, kind, *ty))).collect();
        seen.sort_by_key(|(first, ..)| first.line);
        match seen[..] {
            [] => Ok(ColumnType::Text),
            [(.., only)] => Ok(only),
            [(first, first_kind, _), (other, other_kind, _), ..] => bail!(
                "line {}: column {} holds {other_kind}, {}, but on line {} {first_kind}, {}; pass \
                 --text {} to keep them all as text",
                other.line,
                quoted(column),
                other.text,
                first.line,
                first.text,
                typed(column),
            ),
        }
    }

    fn type_of_numbers(&self) -> ColumnType {
        let has_fractions =
            self.count(&[Class::Decimal, Class::DecimalOrThousands, Class::NotFinite]) > 0;
        if self.count(NUMBERS) == 0
            || self.has(Class::Oversized)
            || has_fractions && self.has(Class::WideInteger)
        {
            ColumnType::Text
        } else if has_fractions {
            ColumnType::Double
        } else {
            ColumnType::Integer
        }
    }

    /// Whether JSON numbers were seen that only text can hold.
    pub(super) fn has_numbers_as_text(&self) -> bool {
        self.count(&[Class::Oversized, Class::WideInteger]) > 0
            && self.type_of_numbers() == ColumnType::Text
    }

    /// What might surprise someone who reads the inferred schema.
    pub(super) fn remark(&self, inferred: ColumnType) -> String {
        let missing = self.first(&[Class::Missing]);
        let obstacles = [Class::Text, Class::Oversized, Class::LocalNumber, Class::Boolean];
        let is_mostly_numbers =
            self.count(NUMBERS) + self.count(&[Class::Oversized]) >= self.count(&[Class::Text]);
        let has_numbers = self.count(NUMBERS) > 0 || self.has(Class::Oversized);
        let obstacle = self.first(&obstacles).or_else(|| self.first(&[Class::WideInteger]));
        match (inferred, obstacle, missing) {
            (ColumnType::Text, Some(Sighting { line, text, .. }), _)
                if has_numbers && is_mostly_numbers =>
            {
                format!("not numbers, because line {line} has {text}")
            }
            (ColumnType::Text, _, Some(Sighting { text, .. })) => {
                format!("{text} stays text; --null {text} makes it null")
            }
            (_, _, Some(missing)) => {
                format!("{} is null ({})", missing.text, count(missing.count, "row"))
            }
            _ => String::new(),
        }
    }
}
