//! Strings, which a blob stores as UTF-16 code units in varints.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::encoding::varint;

/// A borrowed string: the caller's `&str`, or a value inside a state.
///
/// ASCII is stored as it is, so [`Text::to_str`] copies only other text. A Java producer can store
/// unpaired surrogates, which [`Text::units`] shows and `to_str` replaces with U+FFFD.
#[derive(Clone, Copy)]
pub struct Text<'a>(Form<'a>);

#[derive(Clone, Copy)]
enum Form<'a> {
    Utf8(&'a str),
    Stored(&'a [u8]),
}

impl<'a> Text<'a> {
    #[inline]
    pub(crate) fn from_stored(bytes: &'a [u8]) -> Self {
        Self(Form::Stored(bytes))
    }

    /// The bytes that a blob holds for this text.
    #[inline]
    pub(crate) fn stored(self) -> Cow<'a, [u8]> {
        #[cold]
        fn encode(text: &str) -> Vec<u8> {
            text.encode_utf16().flat_map(|unit| varint(unit.into())).collect()
        }
        match self.0 {
            Form::Stored(bytes) => Cow::Borrowed(bytes),
            Form::Utf8(text) if text.is_ascii() => Cow::Borrowed(text.as_bytes()),
            Form::Utf8(text) => Cow::Owned(encode(text)),
        }
    }

    /// The text as a Rust string.
    pub fn to_str(self) -> Cow<'a, str> {
        match self.0 {
            Form::Utf8(text) => Cow::Borrowed(text),
            Form::Stored(bytes) if bytes.is_ascii() => String::from_utf8_lossy(bytes),
            Form::Stored(_) => char::decode_utf16(self.units())
                .map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
                .collect(),
        }
    }

    /// The UTF-16 code units.
    pub fn units(self) -> impl Iterator<Item = u16> + 'a {
        let (text, bytes) = match self.0 {
            Form::Utf8(text) => (text, &[][..]),
            Form::Stored(bytes) => ("", bytes),
        };
        let stored = bytes.split_inclusive(|&byte| byte < 0x80).map(|groups| {
            groups.iter().fold(0u16, |unit, group| unit << 7 | u16::from(group & 0x7f))
        });
        text.encode_utf16().chain(stored)
    }
}

impl<'a> From<&'a str> for Text<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self(Form::Utf8(text))
    }
}

impl PartialEq for Text<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self.0, other.0) {
            // Only ASCII is sure to mean the same in both forms.
            (Form::Stored(stored), Form::Utf8(text)) | (Form::Utf8(text), Form::Stored(stored))
                if text.is_ascii() =>
            {
                stored == text.as_bytes()
            }
            _ => self.stored() == other.stored(),
        }
    }
}

impl Eq for Text<'_> {}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        *self == Text::from(*other)
    }
}

impl Hash for Text<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(&self.stored());
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(formatter)
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(formatter)
    }
}
