//! When a checkpoint is worth its cost.
//!
//! A checkpoint writes the live bytes in order to free the obsolete ones. So it is due once there are
//! as many obsolete bytes as live ones: it then costs a fixed share of all writing, and a repository
//! that only grows never rewrites itself.

/// How many times their allowance the obsolete bytes may reach before updates wait for a checkpoint.
const MAX_ALLOWANCES: u64 = 3;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Backlog {
    Small,
    Due,
    Overdue,
}

/// The sizes of entries, as they were written.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// Of those that hold the current records.
    pub(super) live_bytes: u64,
    /// Of all others, since the repository was opened. It never falls.
    pub(super) obsolete_bytes: u64,
}

pub(super) struct Schedule {
    min_allowance_bytes: u64,
    /// The obsolete bytes at the last checkpoint, even if it failed.
    handled_bytes: u64,
    /// What the last snapshot held beyond the live bytes, such as all that edits had added.
    uncounted_bytes: u64,
}

impl Schedule {
    pub(super) fn new(min_allowance_bytes: Option<u64>) -> Self {
        let min_allowance_bytes = min_allowance_bytes.unwrap_or(u64::MAX);
        Self { min_allowance_bytes, handled_bytes: 0, uncounted_bytes: 0 }
    }

    pub(super) fn backlog(&self, usage: Usage) -> Backlog {
        let allowance = self.min_allowance_bytes.max(usage.live_bytes + self.uncounted_bytes);
        match usage.obsolete_bytes.saturating_sub(self.handled_bytes) / allowance {
            0 => Backlog::Small,
            1..MAX_ALLOWANCES => Backlog::Due,
            _ => Backlog::Overdue,
        }
    }

    /// Notes a snapshot of the state that had this usage.
    pub(super) fn note_snapshot(&mut self, usage: Usage, snapshot_bytes: u64) {
        self.postpone(usage);
        self.uncounted_bytes = snapshot_bytes.saturating_sub(usage.live_bytes);
    }

    /// Grants another allowance from here.
    pub(super) fn postpone(&mut self, usage: Usage) {
        self.handled_bytes = usage.obsolete_bytes;
    }
}
