//! Which versions of a column survive delete markers and the version limit.

use std::collections::VecDeque;

use crate::{Key, KeyRef};

/// Judges versions that come newest first, one at a time.
#[derive(Debug)]
pub(super) struct NewestFirst {
    limit: Option<usize>,
    column: Key,
    /// How many more versions `column` may show. `None` spares the common case from copying keys.
    allowance: Option<usize>,
}

impl NewestFirst {
    pub(super) fn new(limit: Option<usize>) -> Self {
        Self { limit, column: Key::default(), allowance: None }
    }

    pub(super) fn reset(&mut self) {
        self.allowance = None;
    }

    #[inline(always)]
    pub(super) fn admits(&mut self, key: &KeyRef<'_>) -> bool {
        self.allowance.is_none() && self.limit.is_none() && !key.deleted || self.count(*key)
    }

    fn count(&mut self, key: KeyRef<'_>) -> bool {
        let current = self.allowance.filter(|_| key.same_column(&self.column.as_ref()));
        let allowance = if key.deleted { Some(0) } else { current.or(self.limit) };
        if current.is_none() && allowance.is_some() {
            self.column.set(key);
        }
        self.allowance = allowance.map(|left| left.saturating_sub(1));
        allowance != Some(0)
    }
}

/// Holds the versions of a column that come oldest first, since a later one can still hide them.
#[derive(Debug, Default)]
pub(super) struct OldestFirst {
    limit: Option<usize>,
    pub column: Key,
    pub value: Vec<u8>,
    survivors: VecDeque<(i64, Vec<u8>)>,
    spare_values: Vec<Vec<u8>>,
}

impl OldestFirst {
    pub(super) fn new(limit: Option<usize>) -> Self {
        Self { limit, ..Self::default() }
    }

    pub(super) fn reset(&mut self) {
        self.spare_values.extend(self.survivors.drain(..).map(|(_, value)| value));
    }

    pub(super) fn push(&mut self, key: KeyRef<'_>, value: &[u8]) {
        if key.deleted {
            return self.reset();
        }
        let mut copy = self.spare_values.pop().unwrap_or_default();
        value.clone_into(&mut copy);
        self.survivors.push_back((key.timestamp, copy));
        if self.limit.is_some_and(|limit| self.survivors.len() > limit) {
            self.pop();
        }
    }

    /// Moves the oldest survivor into `column` and `value`.
    pub(super) fn pop(&mut self) -> bool {
        let Some((timestamp, value)) = self.survivors.pop_front() else { return false };
        (self.column.timestamp, self.column.deleted) = (timestamp, false);
        self.spare_values.push(std::mem::replace(&mut self.value, value));
        true
    }
}
