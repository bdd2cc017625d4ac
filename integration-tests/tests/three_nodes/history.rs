//! Looks for a serial order in which every transfer reads what it says it read.

use std::collections::BTreeMap;

/// Each account's balance and version.
pub(crate) type Accounts = BTreeMap<i64, (i64, i64)>;

/// What a transfer read of its payer, its payee, and an account that it did not write.
pub(crate) struct Transfer([(i64, (i64, i64)); 3]);

impl Transfer {
    pub(crate) fn new(numbers: &[i64]) -> Self {
        Self([0, 3, 6].map(|at| (numbers[at], (numbers[at + 1], numbers[at + 2]))))
    }
}

/// The accounts after all transfers, if there is such an order.
pub(crate) fn replay(mut accounts: Accounts, mut pending: Vec<Transfer>) -> Option<Accounts> {
    while !pending.is_empty() {
        // A transfer can go next unless it would replace a version that another has yet to read.
        let next = pending.iter().position(|Transfer(seen)| {
            seen.iter().all(|(id, state)| accounts[id] == *state)
                && pending.iter().all(|other| !seen[..2].contains(&other.0[2]))
        })?;
        for ((id, (balance, version)), change) in
            pending.swap_remove(next).0.into_iter().zip([-7, 7])
        {
            accounts.insert(id, (balance + change, version + 1));
        }
    }
    Some(accounts)
}

#[test]
fn the_replay_refuses_a_lost_update_and_write_skew() {
    let serial = |second: [i64; 9]| {
        let transfers =
            [[0, 0, 0, 1, 0, 0, 2, 0, 0], second].map(|numbers| Transfer::new(&numbers));
        replay((0..5).map(|id| (id, (0, 0))).collect(), transfers.into()).is_some()
    };
    assert!(serial([2, 0, 0, 3, 0, 0, 0, -7, 1]));
    assert!(!serial([0, 0, 0, 3, 0, 0, 4, 0, 0]));
    assert!(!serial([2, 0, 0, 3, 0, 0, 0, 0, 0]));
}
