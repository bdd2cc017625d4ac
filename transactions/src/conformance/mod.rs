//! The suite that every backend and commit protocol passes.
//!
//! ```
//! use stratal_transactions::{Database, conformance};
//!
//! // Give it a database on your own backend.
//! conformance::run(&Database::in_memory());
//! ```

mod conflicts;
pub(crate) mod histories;
mod reads;

use crate::{Database, Result, Table, Transaction};

type Case = fn(&Database, &Table) -> Result<()>;

macro_rules! cases {
    ($($module:ident::$case:ident,)*) => { &[$((stringify!($case), $module::$case)),*] };
}

const CASES: &[(&str, Case)] = cases![
    reads::an_empty_value_is_a_value,
    reads::a_snapshot_holds_still,
    reads::every_read_form_sees_own_writes,
    reads::a_cursor_does_not_see_later_writes,
    reads::a_failed_step_is_undone,
    reads::a_read_only_transaction_refuses_writes,
    reads::sizes_up_to_the_limits_work,
    conflicts::the_first_of_two_writers_wins,
    conflicts::write_skew_fails_through_every_read_form,
    conflicts::a_phantom_fails_through_every_read_form,
    conflicts::a_value_that_changed_and_changed_back_conflicts,
    conflicts::only_the_consumed_part_of_a_range_conflicts,
    conflicts::snapshot_reads_do_not_conflict,
    conflicts::merges_do_not_conflict,
    histories::concurrent_histories_are_serializable,
];

/// Runs every case on `db`, which must be new.
///
/// # Panics
///
/// When a case fails.
pub fn run(db: &Database) {
    for (has_merges, kind) in [(false, "plain"), (true, "with merges")] {
        // Making tables is slow on a cluster, so each case empties the one before it.
        let table = db.open_table(&format!("conformance.{}", u8::from(has_merges)), has_merges);
        let table = table.unwrap_or_else(|error| panic!("making a table: {error}"));
        for (name, case) in CASES {
            let emptied = db.run(|tx| tx.delete_range(&table, ..));
            let outcome = emptied.and_then(|_| case(db, &table));
            outcome.unwrap_or_else(|error| panic!("{name}, {kind}: {error}"));
        }
    }
}

/// A merge where the table takes them, and otherwise a read and a write.
fn add(tx: &Transaction, table: &Table, key: impl AsRef<[u8]>, delta: i128) -> Result<()> {
    match table.has_merges {
        true => tx.add(table, key, delta),
        false => tx.put(table, &key, (tx.counter(table, &key)? + delta).to_le_bytes()),
    }
}

/// Commits `keys`, each with itself as its value.
fn seed(db: &Database, table: &Table, keys: &[&str]) -> Result<()> {
    db.run(|tx| keys.iter().try_for_each(|key| tx.put(table, key, key)))
}

fn text(bytes: Vec<u8>) -> String {
    bytes.escape_ascii().to_string()
}

fn keys(tx: &Transaction, table: &Table) -> Result<Vec<String>> {
    tx.scan(table, ..)?.map(|entry| Ok(text(entry?.0))).collect()
}
