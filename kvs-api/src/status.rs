/// How much of a cluster answers, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Availability {
    /// Everything works. The only healthy state.
    AllAvailable,
    /// Reads and puts work. Deletes, sweep and changes to tables may not.
    QuorumAvailable,
    /// Too few nodes answer.
    NoQuorumAvailable,
    /// The store is misconfigured or has failed, and waiting will not help.
    Terminal,
}

/// How a backend behaves where the contract leaves a choice.
///
/// The default describes a writable store with the whole contract. Start from it and change fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// Every write fails with `ReadOnly`.
    pub read_only: bool,
    /// Scans can run in reverse.
    pub reverse_scans: bool,
    /// Conditional writes of one cell work.
    pub check_and_set: bool,
    /// Conditional writes of several cells of a row work.
    pub multi_check_and_set: bool,
    /// A refused conditional write reports the actual values.
    pub detail_on_failure: bool,
    /// After a conditional write whose outcome is unknown, reads are repeatable.
    pub consistent_on_failure: bool,
    /// A version that was deleted shows again when it is put again.
    pub put_after_delete: bool,
    /// Reads slow down over many deleted cells, so sweep should pause after large deletes.
    pub sensitive_to_tombstones: bool,
    /// Space comes back only through `compact`.
    pub needs_compaction_calls: bool,
    /// Sweep is seen to remove a cell's versions strictly oldest first.
    pub sweeps_oldest_first: bool,
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            read_only: false,
            reverse_scans: true,
            check_and_set: true,
            multi_check_and_set: true,
            detail_on_failure: true,
            consistent_on_failure: true,
            put_after_delete: true,
            sensitive_to_tombstones: false,
            needs_compaction_calls: false,
            sweeps_oldest_first: false,
        }
    }
}

impl Capabilities {
    /// What holds for a service made of two: the promises of both, and the needs of either.
    #[must_use]
    pub fn combine(self, other: Self) -> Self {
        Self {
            read_only: self.read_only || other.read_only,
            reverse_scans: self.reverse_scans && other.reverse_scans,
            check_and_set: self.check_and_set && other.check_and_set,
            multi_check_and_set: self.multi_check_and_set && other.multi_check_and_set,
            detail_on_failure: self.detail_on_failure && other.detail_on_failure,
            consistent_on_failure: self.consistent_on_failure && other.consistent_on_failure,
            put_after_delete: self.put_after_delete && other.put_after_delete,
            sensitive_to_tombstones: self.sensitive_to_tombstones || other.sensitive_to_tombstones,
            needs_compaction_calls: self.needs_compaction_calls || other.needs_compaction_calls,
            sweeps_oldest_first: self.sweeps_oldest_first && other.sweeps_oldest_first,
        }
    }
}
