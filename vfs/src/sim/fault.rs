//! The failures that a test can order.

use std::fmt;
use std::panic::Location;
use std::path::Path;

/// A kind of call on the disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// Opening an existing file.
    Open,
    /// Creating a file, a folder or a hard link.
    Create,
    /// Reading bytes.
    Read,
    /// Writing bytes or setting a length.
    Write,
    /// Syncing a file.
    Sync,
    /// Syncing a folder.
    SyncDir,
    /// Renaming a file.
    Rename,
    /// Removing a file or folder.
    Remove,
    /// Listing a folder, or asking for metadata or a length.
    Inspect,
    /// Locking a folder.
    Lock,
}

/// How much of its work a failing call does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// None. A sync that fails this way loses its bytes.
    None,
    /// A write stores a random prefix of its bytes. Other calls do nothing.
    Partial,
    /// All of it.
    Full,
}

impl Effect {
    /// Each effect, for tests that try them in turn.
    pub const ALL: [Self; 3] = [Self::None, Self::Partial, Self::Full];
}

/// An I/O error to come, ordered with [`SimDisk::inject`](super::SimDisk::inject).
#[derive(Clone, Debug)]
#[must_use]
pub struct Fault {
    pub(super) span: Span,
    pub(super) calls_to_pass: u64,
    pub(super) effect: Effect,
    operation: Option<Operation>,
    path_part: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Span {
    Once,
    Lasting,
    Crash,
}

impl Fault {
    /// Fails the next call.
    pub fn once() -> Self {
        Self {
            span: Span::Once,
            calls_to_pass: 0,
            effect: Effect::None,
            operation: None,
            path_part: String::new(),
        }
    }

    /// Fails the next call and all later ones that match.
    pub fn lasting() -> Self {
        Self { span: Span::Lasting, ..Self::once() }
    }

    /// Kills the process at the next call: it fails, and the disk stays as it then is, refusing all
    /// others. Go on with [`after_process_crash`](super::SimDisk::after_process_crash) or
    /// [`after_power_loss`](super::SimDisk::after_power_loss).
    pub fn crash() -> Self {
        Self { span: Span::Crash, ..Self::once() }
    }

    /// Lets this many matching calls pass first.
    pub fn after(self, calls: u64) -> Self {
        Self { calls_to_pass: calls, ..self }
    }

    /// Matches only one kind of call.
    pub fn on(self, operation: Operation) -> Self {
        Self { operation: Some(operation), ..self }
    }

    /// Matches only calls whose path contains `part`. For a rename or link, that is the new path.
    pub fn in_path(self, part: impl Into<String>) -> Self {
        Self { path_part: part.into(), ..self }
    }

    /// Sets how much a failing call does. The default is [`Effect::None`].
    pub fn with_effect(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    pub(super) fn matches(&self, operation: Operation, path: &Path) -> bool {
        self.operation.is_none_or(|only| only == operation)
            && path.to_string_lossy().contains(&self.path_part)
    }
}

/// A limit on the total length of all files, past which the disk is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quota {
    /// A write stores what fits, and fails.
    AtWrite(u64),
    /// Writes succeed, and syncing a file that has grown fails, as with delayed allocation.
    AtSync(u64),
}

/// A place in the source that syncs a file or a folder.
///
/// A helper marked `#[track_caller]` counts as a separate site for each of its callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SyncSite {
    /// Where the call is.
    pub location: &'static Location<'static>,
    /// Whether it syncs a folder.
    pub is_dir: bool,
}

impl fmt::Display for SyncSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} sync at {}", if self.is_dir { "folder" } else { "file" }, self.location)
    }
}
