//! The errors of the layers below, sorted into those of the key-value API.

use std::path::Path;

use stratal_kvs_api::Error;

pub(crate) fn corrupt(file: &Path, detail: impl Into<String>) -> Error {
    Error::Corrupt { file: file.into(), detail: detail.into() }
}

pub(crate) fn missing(file: &Path) -> Error {
    corrupt(file, "it is missing")
}

#[cold]
pub(crate) fn from_log(error: stratal_wal::Error) -> Error {
    use stratal_wal::Error::*;
    match error {
        Closed => Error::Closed,
        Corrupt { file, offset } => corrupt(&file, format!("the log fails at byte {offset}")),
        Missing { file } => missing(&file),
        Locked { .. } => Error::InUse(error.to_string()),
        TooLarge { .. } => Error::InvalidArgument(error.to_string()),
        _ => Error::backend(error),
    }
}

#[cold]
pub(crate) fn from_file(error: stratal_rfile::Error) -> Error {
    use stratal_rfile::Error::*;
    match error {
        // The store's own source of bytes has already said what a missing file means.
        Io { source, .. } => source.downcast().unwrap_or_else(Error::backend),
        NotRFile { file } => corrupt(&file, "it does not end as an RFile does"),
        Corrupt { file, offset, reason } => corrupt(&file, format!("at byte {offset}, {reason}")),
        _ if error.is_refusal() => Error::InvalidArgument(error.to_string()),
        _ => Error::backend(error),
    }
}
