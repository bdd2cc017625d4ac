//! The text of a failure, which never shows a password.

use crate::output::printable_lines;

/// The error and its causes, without those that an outer message already quotes.
pub(crate) fn message(error: &anyhow::Error) -> String {
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    printable_lines(&without_passwords(message)).into_owned()
}

/// `message` with only the scheme of each URL among the arguments that may hold a password.
/// The backends keep their own errors clean; this covers a URL that was given in a wrong place.
pub(crate) fn without_passwords(mut message: String) -> String {
    for argument in std::env::args_os() {
        if let Some((_, rest)) = argument.to_string_lossy().split_once("://")
            && (rest.contains('@') || rest.contains("password"))
        {
            message = message.replace(rest, "…");
        }
    }
    message
}
