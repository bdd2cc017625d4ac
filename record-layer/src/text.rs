//! Pieces of messages and printed plans.

use std::fmt::{self, Display};

pub(crate) fn joined<I>(items: I, separator: &str) -> impl Display
where
    I: IntoIterator<Item: Display> + Clone,
{
    fmt::from_fn(move |f| {
        items.clone().into_iter().enumerate().try_for_each(|(position, item)| {
            f.write_str(if position == 0 { "" } else { separator })?;
            item.fmt(f)
        })
    })
}

/// The known name that `wanted` is most likely a misspelling of.
pub(crate) fn closest<S: AsRef<str>>(
    wanted: &str,
    known: impl IntoIterator<Item = S>,
) -> Option<String> {
    let wanted = wanted.to_lowercase();
    let likeness = |name: &S| strsim::jaro_winkler(&wanted, &name.as_ref().to_lowercase());
    let scored = known.into_iter().map(|name| (likeness(&name), name));
    let (score, name) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.8).then(|| name.as_ref().to_owned())
}
