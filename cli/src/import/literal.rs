//! What a cell's text can be besides text, without changing its value.

/// Integers up to this size are all exact as doubles.
const EXACT_IN_DOUBLE: u64 = 1 << 53;
/// Decimal digits that always survive a trip through a double.
const SAFE_DIGITS: usize = 15;
/// The typographic one, which Nordic locales and web pages write.
const MINUS_SIGN: char = '\u{2212}';
/// Besides the point and the comma. Not the plain space, which parts telephone numbers.
const GROUP_MARKS: [char; 4] = ['\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Literal {
    Integer(i64),
    Decimal(f64),
    /// A number with more digits than an `i64` or a double holds.
    Oversized,
    /// `NaN` or an infinity.
    NotFinite(f64),
    Boolean(bool),
    /// A word such as `NA`, which is null wherever it cannot be text.
    Missing,
    Text,
}

/// The character that starts a number's fraction.
#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum DecimalMark {
    /// As in 1,234.5
    #[value(alias = ".")]
    Point,
    /// As in 1.234,5
    #[value(alias = ",")]
    Comma,
}

impl Literal {
    /// Reads a cell. Digits in groups count as a number only if `mark` is given.
    #[inline]
    pub(crate) fn read(text: &str, mark: Option<DecimalMark>) -> Self {
        if let Some(integer) = short_integer(text) {
            return Self::Integer(integer);
        }
        if let Some(magnitude) = text
            .strip_prefix(MINUS_SIGN)
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        {
            return Self::read(&format!("-{magnitude}"), mark);
        }
        let number = match mark {
            None => Self::number(text),
            Some(mark) => plain_spelling(text, mark).and_then(|plain| Self::number(&plain)),
        };
        number.unwrap_or_else(|| Self::word(text))
    }

    /// Reads a number that JSON's grammar has accepted.
    pub(crate) fn read_json(text: &str) -> Self {
        Self::number(text).unwrap_or_else(|| Self::decimal(text))
    }

    /// The value as a double, if that is exact.
    pub(crate) fn as_double(self) -> Option<f64> {
        match self {
            Self::Integer(value) if value.unsigned_abs() <= EXACT_IN_DOUBLE => Some(value as f64),
            Self::Decimal(value) | Self::NotFinite(value) => Some(value),
            _ => None,
        }
    }

    /// The value as an integer, if that is exact: a spreadsheet may write 12 as `12.0`.
    pub(crate) fn as_integer(self) -> Option<i64> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Decimal(value) if value.fract() == 0.0 && value.abs() < 1e15 => {
                Some(value as i64)
            }
            _ => None,
        }
    }

    /// Leading zeros, a plus sign and forms such as `12E3` belong to codes, so they are no number.
    fn number(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        if whole.len() > 1 && whole.starts_with('0') {
            return None;
        }
        if rest.is_empty() && !whole.is_empty() && text != "-0" {
            return Some(text.parse().map_or(Self::Oversized, Self::Integer));
        }
        let (fraction, rest) = match rest.strip_prefix('.').map(split_digits) {
            Some(("", _)) => return None,
            Some(parts) => parts,
            None if whole.is_empty() => return None,
            None => ("", rest),
        };
        if !rest.is_empty() {
            let exponent = rest.strip_prefix(['e', 'E'])?;
            let digits =
                exponent.strip_prefix(['+', '-']).or((!fraction.is_empty()).then_some(exponent))?;
            if digits.is_empty() || !split_digits(digits).1.is_empty() {
                return None;
            }
        }
        Some(Self::decimal(text))
    }

    fn decimal(text: &str) -> Self {
        let Ok(value) = text.parse::<f64>() else { return Self::Oversized };
        if text.len() <= SAFE_DIGITS && value.is_normal() {
            return Self::Decimal(value);
        }
        let written = significant_digits(text);
        let gives_written = |printed: String| significant_digits(&printed) == written;
        let precision = written.len().saturating_sub(1).min(40);
        let is_exact = value.is_finite()
            && (gives_written(format!("{value:e}"))
                || gives_written(format!("{value:.precision$e}")));
        if is_exact { Self::Decimal(value) } else { Self::Oversized }
    }

    fn word(text: &str) -> Self {
        match text {
            "NA" | "N/A" | "n/a" | "#N/A" | "NULL" | "null" | r"\N" => Self::Missing,
            "NaN" | "nan" => Self::NotFinite(f64::NAN),
            "Infinity" | "Inf" | "inf" => Self::NotFinite(f64::INFINITY),
            "-Infinity" | "-Inf" | "-inf" => Self::NotFinite(f64::NEG_INFINITY),
            _ if text.eq_ignore_ascii_case("true") => Self::Boolean(true),
            _ if text.eq_ignore_ascii_case("false") => Self::Boolean(false),
            _ => Self::Text,
        }
    }
}

/// Whether `text`, which is no plain number, is one under some decimal mark. Points alone do not
/// count: they also part dates, versions and network addresses.
pub(crate) fn is_local_number(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == MINUS_SIGN)
        && text.contains(|c| c == ',' || GROUP_MARKS.contains(&c))
        && [DecimalMark::Point, DecimalMark::Comma]
            .into_iter()
            .any(|mark| is_number_under(text, mark))
}

pub(crate) fn is_number_under(text: &str, mark: DecimalMark) -> bool {
    matches!(Literal::read(text, Some(mark)), Literal::Integer(_) | Literal::Decimal(_))
}

/// The common case, in one scan: at most 18 digits, which cannot overflow.
#[inline]
fn short_integer(text: &str) -> Option<i64> {
    let (sign, digits) = match text.as_bytes() {
        b"0" => return Some(0),
        [b'-', digits @ ..] => (-1, digits),
        digits => (1, digits),
    };
    if digits.len() > 18 || !matches!(digits, [b'1'..=b'9', ..]) {
        return None;
    }
    let add = |value: i64, digit: &u8| {
        digit.is_ascii_digit().then(|| value * 10 + i64::from(digit - b'0'))
    };
    digits.iter().try_fold(0, add).map(|value| sign * value)
}

/// `text` with a point for its decimal mark and no groups, unless its groups are not thousands.
fn plain_spelling(text: &str, mark: DecimalMark) -> Option<String> {
    let (mark, other) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
    let mut groups = whole.split(|c| c == other || GROUP_MARKS.contains(&c));
    let mut plain = groups.next()?.to_owned();
    let can_lead = (1..=3).contains(&plain.trim_start_matches('-').len());
    for group in groups {
        if !can_lead || group.len() != 3 || !split_digits(group).1.is_empty() {
            return None;
        }
        plain += group;
    }
    Some(plain + &fraction.replacen(mark, ".", 1))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
}

#[cfg(test)]
mod tests {
    use super::Literal::{Decimal, Integer, Oversized, Text};
    use super::*;

    #[test]
    fn a_cell_is_a_number_only_if_nothing_is_lost() {
        for (text, expected) in [
            ("0", Integer(0)),
            ("-17", Integer(-17)),
            ("-9223372036854775808", Integer(i64::MIN)),
            ("9223372036854775808", Oversized),
            ("1234567890123456789012345", Oversized),
            ("9.90", Decimal(9.9)),
            ("-.5", Decimal(-0.5)),
            ("0.0", Decimal(0.0)),
            ("1e+05", Decimal(1e5)),
            ("1.5E3", Decimal(1500.0)),
            ("48.053808600000004", Decimal(48.053_808_6)),
            ("1.000000000000000056e-01", Decimal(0.1)),
            ("0.12345678901234567891", Oversized),
            ("1.0e999", Oversized),
            ("1.0e-999", Oversized),
        ] {
            assert_eq!(Literal::read(text, None), expected, "{text}");
        }
        for code in [
            "02134", "+4420", "12E3", "0E0", "00.5", "5.", "-", ".", "1e+", "1.2.3", "1,5", "0x1F",
            "１２",
        ] {
            assert_eq!(Literal::read(code, None), Text, "{code}");
        }
    }

    #[test]
    fn a_decimal_mark_admits_only_groups_of_thousands() {
        let comma = |text| Literal::read(text, Some(DecimalMark::Comma));
        assert_eq!(comma("-1.234,5"), Decimal(-1234.5));
        assert_eq!(comma("1\u{a0}234\u{a0}567"), Integer(1_234_567));
        assert_eq!(comma("1.234"), Integer(1234));
        assert_eq!(Literal::read("1,234.5", Some(DecimalMark::Point)), Decimal(1234.5));
        for text in ["1.5", "0.123", "1234.567", "31.01.2024", "1,2,3", "1,234.5"] {
            assert_eq!(comma(text), Text, "{text}");
        }
    }
}
