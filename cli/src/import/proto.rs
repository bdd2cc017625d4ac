//! The message that `--proto` gives in place of an inferred one.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use prost_reflect::MessageDescriptor;

use crate::names;

/// The message in the file at `path` that `type_name` names, or else its only one.
pub(crate) fn find_message(path: &Path, type_name: &str) -> Result<MessageDescriptor> {
    let folder =
        path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let name = path.file_name().context("--proto takes a file")?;
    path.metadata().with_context(|| path.display().to_string())?;
    // Only its debug form says where in the file an error lies.
    let located = |error: protox::Error| anyhow!("{error:?}");
    let mut compiler = protox::Compiler::new([folder]).map_err(located)?;
    let pool = compiler.open_file(name).map_err(located)?.descriptor_pool();
    let file =
        pool.get_file_by_name(&name.to_string_lossy()).context("the schema did not compile")?;

    let mut messages: Vec<_> = file.messages().collect();
    let short_names: Vec<_> = messages.iter().map(|message| message.name().to_owned()).collect();
    let position = names::position(&short_names, type_name)
        .or_else(|| messages.iter().position(|message| message.full_name() == type_name))
        .or((messages.len() == 1).then_some(0));
    match position {
        Some(position) => Ok(messages.swap_remove(position)),
        None if messages.is_empty() => bail!("{} declares no message", path.display()),
        None => bail!(
            "{} has several messages; choose among {} with --type",
            path.display(),
            names::listed(&short_names)
        ),
    }
}
