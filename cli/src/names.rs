//! Column and type names: as people write them, and as a schema holds them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use anyhow::{Result, anyhow};
use prost_reflect::{FieldDescriptor, MessageDescriptor};
use stratal_record_layer::{Error, field_name};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::input::json::MAX_DEPTH;

/// The only field of a message that stands for a list within a list, which protobuf lacks.
pub(crate) const ITEMS: &str = "_items";

/// The list that `message` stands for, if it is such a wrapper.
pub(crate) fn wrapped_list(message: &MessageDescriptor) -> Option<FieldDescriptor> {
    message.get_field_by_name(ITEMS).filter(|field| field.is_list() && message.fields().len() == 1)
}

/// The field that holds the values of `field`, however deep in lists they lie.
pub(crate) fn innermost(field: FieldDescriptor) -> FieldDescriptor {
    let items = |field: &FieldDescriptor| wrapped_list(field.kind().as_message()?);
    // A declared wrapper may contain itself.
    std::iter::successors(items(&field), items).take(MAX_DEPTH).last().unwrap_or(field)
}

/// `name` without the differences that people do not see or mean: letter case, spacing, an
/// underscore for a space, and whether an accent is a character of its own.
pub(crate) fn fold(name: &str) -> String {
    name.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace('_', " ")
        .to_lowercase()
        .nfc()
        .collect()
}

/// The position of the name that `wanted` spells exactly, or else of the only one it folds to.
pub(crate) fn position(names: &[impl AsRef<str>], wanted: &str) -> Option<usize> {
    names.iter().position(|name| name.as_ref() == wanted).or_else(|| {
        let wanted = fold(wanted);
        let mut alike = (0..names.len()).filter(|&at| fold(names[at].as_ref()) == wanted);
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// Says that there is no such `thing`, with the nearest name, or else all of them.
pub(crate) fn unknown(
    thing: &'static str,
    wanted: &str,
    names: &[impl AsRef<str>],
) -> anyhow::Error {
    let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
    match Error::unknown(thing, wanted, &names) {
        error @ Error::Unknown { suggestion: None, .. } if !names.is_empty() => {
            anyhow!("{error}; there are {}", listed(&names))
        }
        error => error.into(),
    }
}

pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 30;
    let shown: Vec<_> = names.iter().take(MOST).map(|name| quoted(name.as_ref())).collect();
    shown.join(", ") + if names.len() > MOST { " and more" } else { "" }
}

/// The field of `message` with exactly this JSON name or field name.
pub(crate) fn exact_field(message: &MessageDescriptor, name: &str) -> Option<FieldDescriptor> {
    message.get_field_by_json_name(name).or_else(|| message.get_field_by_name(name))
}

/// The fields along `path`, which is a column's name or leads into nested objects by dots.
pub(crate) fn field_path(message: &MessageDescriptor, path: &str) -> Result<Vec<FieldDescriptor>> {
    let columns = column_names(message);
    let path = position(&columns, path).map_or(path, |at| &columns[at]);
    stratal_record_layer::resolve_path(message, path).map_err(|error| match error {
        Error::Unknown { name, .. } if name == path => unknown("column", path, &columns),
        error => error.into(),
    })
}

pub(crate) fn path_name(path: &[FieldDescriptor]) -> String {
    path.iter().map(field_name).collect::<Vec<_>>().join(".")
}

pub(crate) fn column_names(message: &MessageDescriptor) -> Vec<String> {
    message.fields().map(|field| field_name(&field).to_owned()).collect()
}

/// The nearest thing to `name` that protobuf, SQL and Java all take as an identifier.
pub(crate) fn identifier(name: &str) -> String {
    let unaccented: String = name.nfd().filter(|&letter| !is_combining_mark(letter)).collect();
    let words = unaccented.split(|c: char| c != '_' && !c.is_ascii_alphanumeric());
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    if joined.starts_with(char::is_numeric) { format!("n_{joined}") } else { joined }
}

/// `stem`, or else the first of `stem_2`, `stem_3` and so on that is not taken.
pub(crate) fn first_free(stem: &str, mut is_taken: impl FnMut(&String) -> bool) -> String {
    let mut candidates = [stem.to_owned()].into_iter().chain((2..).map(|n| format!("{stem}_{n}")));
    candidates.find(|name| !is_taken(name)).expect("the candidates never end")
}

/// A name or value for a message: in quotes, with escapes, and cut if it is long.
pub(crate) fn quoted(text: &str) -> String {
    const MOST_CHARACTERS: usize = 48;
    let shown = match text.char_indices().nth(MOST_CHARACTERS) {
        Some((cut, _)) => Cow::Owned(format!("{}…", &text[..cut])),
        None => Cow::Borrowed(text),
    };
    format!("{shown:?}")
}

/// `word` as it must be typed in a shell, for a message that suggests an option.
pub(crate) fn typed(word: &str) -> String {
    let word =
        if word.contains(',') { format!("\"{}\"", word.replace('"', "\"\"")) } else { word.into() };
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c)) {
        return word;
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// The field of `message` for each column of a header. No field serves two columns, and an exact
/// name has the first claim.
pub(crate) fn match_columns(
    columns: &[String],
    message: &MessageDescriptor,
) -> Vec<Option<FieldDescriptor>> {
    let mut by_fold: HashMap<String, Vec<FieldDescriptor>> = HashMap::new();
    message
        .fields()
        .for_each(|field| by_fold.entry(fold(field_name(&field))).or_default().push(field));
    let by_spelling: [&dyn Fn(&str) -> _; 3] = [
        &|name| message.get_field_by_json_name(name),
        &|name| message.get_field_by_name(name),
        &|name| {
            by_fold.get(&fold(name)).filter(|alike| alike.len() == 1).map(|alike| alike[0].clone())
        },
    ];
    let (mut fields, mut claimed) = (vec![None; columns.len()], HashSet::new());
    for find in by_spelling {
        for (field, column) in fields.iter_mut().zip(columns).filter(|(field, _)| field.is_none()) {
            *field = find(column).filter(|found| claimed.insert(found.number()));
        }
    }
    fields
}
