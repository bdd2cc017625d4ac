//! How far a scan may go, and why it stopped.

use std::fmt;
use std::time::{Duration, Instant};

use crate::{Continuation, Isolation};

/// How a scan or a query runs. The default is all of it, forwards and serializably.
///
/// Whatever the limits, a scan reads at least one record, so that resuming always advances. A sort
/// that no index serves cannot stop halfway: it reads all its input, unless told to fail instead.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct ScanOptions {
    /// Whether to go from the end.
    pub reverse: bool,
    /// How many results to pass over. A continuation knows what is left of it, and overrides it.
    pub skip: usize,
    /// The most results to give.
    pub limit: Option<usize>,
    /// Where to resume.
    pub after: Option<Continuation>,
    /// Whether what is read takes part in the check for conflicts.
    pub isolation: Isolation,
    /// The longest that the cursor may go on after it is opened.
    pub time_limit: Option<Duration>,
    /// The most records or entries to read, selected or not.
    pub scanned_record_limit: Option<u64>,
    /// The most bytes of them to read.
    pub scanned_byte_limit: Option<u64>,
    /// Whether reaching one of the last three limits is an error.
    pub fail_on_scan_limit: bool,
}

macro_rules! setters {
    ($($name:ident($value:ident: $kind:ty) = $stored:expr;)*) => {$(
        #[doc = concat!("Sets [`", stringify!($name), "`](field@Self::", stringify!($name), ").")]
        pub fn $name(self, $value: $kind) -> Self {
            Self { $name: $stored, ..self }
        }
    )*};
}

impl ScanOptions {
    setters! {
        reverse(reverse: bool) = reverse;
        skip(count: usize) = count;
        limit(count: usize) = Some(count);
        after(continuation: impl Into<Option<Continuation>>) = continuation.into();
        isolation(isolation: Isolation) = isolation;
        time_limit(time: Duration) = Some(time);
        scanned_record_limit(count: u64) = Some(count);
        scanned_byte_limit(bytes: u64) = Some(bytes);
        fail_on_scan_limit(fail: bool) = fail;
    }

    /// The most selected records that a cursor can take from its source, skipped ones included.
    pub(crate) fn wanted(&self) -> usize {
        let skip = self.after.as_ref().map_or(self.skip, |after| after.0.skip as usize);
        self.limit.map_or(usize::MAX, |limit| limit.saturating_add(skip))
    }
}

/// Why a cursor has no more to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// There is nothing more. Only then is the continuation the end.
    Exhausted,
    /// It has given [`limit`](field@ScanOptions::limit) results. The next page may be empty.
    ReturnLimit,
    /// Its time is up.
    TimeLimit,
    /// It has read as many records as it may.
    ScannedRecordLimit,
    /// It has read as many bytes as it may.
    ScannedByteLimit,
}

impl fmt::Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exhausted => "there is nothing more",
            Self::ReturnLimit => "it reached the limit on results",
            Self::TimeLimit => "it reached the limit on time",
            Self::ScannedRecordLimit => "it reached the limit on records read",
            Self::ScannedByteLimit => "it reached the limit on bytes read",
        })
    }
}

/// What is left of the scan limits.
#[derive(Debug)]
pub(crate) struct Budget {
    records: u64,
    bytes: u64,
    deadline: Option<Instant>,
    pub(crate) is_strict: bool,
    spent: Option<StopReason>,
}

impl Budget {
    pub(crate) fn new(options: &ScanOptions) -> Self {
        Self {
            records: options.scanned_record_limit.unwrap_or(u64::MAX),
            bytes: options.scanned_byte_limit.unwrap_or(u64::MAX),
            deadline: options.time_limit.and_then(|limit| Instant::now().checked_add(limit)),
            is_strict: options.fail_on_scan_limit,
            spent: None,
        }
    }

    #[inline]
    pub(crate) fn charge(&mut self, bytes: usize) {
        self.records = self.records.saturating_sub(1);
        self.bytes = self.bytes.saturating_sub(bytes as u64);
        if self.records == 0 {
            self.spent = Some(StopReason::ScannedRecordLimit);
        } else if self.bytes == 0 {
            self.spent = Some(StopReason::ScannedByteLimit);
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            self.spent = Some(StopReason::TimeLimit);
        }
    }

    /// The limit that has been reached. There is none before the first charge.
    #[inline]
    pub(crate) fn spent(&self) -> Option<StopReason> {
        self.spent
    }
}
