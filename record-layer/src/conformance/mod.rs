//! The suite that the record layer passes on every backend.
//!
//! ```no_run
//! use stratal_record_layer::{Database, conformance};
//!
//! // Give it a database on your own backend. Each case makes a store of its own.
//! conformance::run(&Database::in_memory());
//! ```

mod builds;
mod cursors;
mod evolution;
mod feed;
mod indexes;
mod queries;
mod records;
mod shop;

use crate::{Database, KeySpace, RecordStore, Result, Schema, StoreBuilder};

/// Where one case keeps its store.
struct Site<'a> {
    db: &'a Database,
    key_space: KeySpace,
}

impl Site<'_> {
    fn builder(&self, schema: Schema) -> StoreBuilder {
        RecordStore::builder().key_space(self.key_space.clone()).schema(schema)
    }

    fn open(&self, schema: crate::SchemaBuilder) -> Result<RecordStore> {
        self.builder(schema.build()?).open(self.db)
    }
}

type Case = fn(&Site<'_>) -> Result<()>;

macro_rules! cases {
    ($($module:ident::$case:ident,)*) => { &[$((stringify!($case), $module::$case)),*] };
}

const CASES: &[(&str, Case)] = cases![
    records::records_round_trip_through_every_interface,
    records::a_failed_batch_changes_nothing,
    records::key_spaces_share_nothing,
    records::large_and_empty_records_are_kept,
    records::string_prefixes_differ_from_tuple_prefixes,
    records::markers_are_inclusive,
    records::bulk_deletes_keep_the_indexes_right,
    queries::every_filter_form_selects_the_right_records,
    queries::plans_use_the_indexes_that_fit,
    queries::a_covering_index_answers_alone,
    cursors::skip_and_limit_agree_on_every_path,
    cursors::every_scan_limit_resumes_rightly,
    cursors::a_continuation_fits_only_its_own_scan,
    cursors::long_scans_see_untouched_records_once,
    indexes::aggregates_follow_each_group,
    indexes::writers_to_one_total_do_not_conflict,
    indexes::a_unique_index_refuses_duplicates,
    indexes::ranks_equal_a_sorted_list,
    indexes::a_custom_index_counts_references_across_types,
    builds::a_new_index_is_write_only_until_built,
    builds::a_unique_index_over_duplicates_stays_unreadable,
    builds::indexes_built_beside_writers_agree_with_the_records,
    evolution::a_client_with_an_old_schema_is_stale,
    evolution::indexes_are_removed_and_changed_by_declaration,
    feed::every_change_is_kept_until_acknowledged,
    feed::a_late_committer_is_not_skipped,
];

/// Runs every case on `db`, which must not have been through the suite before.
///
/// # Panics
///
/// When a case fails.
pub fn run(db: &Database) {
    for (name, case) in CASES {
        let site = Site { db, key_space: KeySpace::path("conformance", name) };
        case(&site).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

/// Asserts that a call fails with an error of this pattern.
macro_rules! assert_fails {
    ($call:expr, $error:pat) => {{
        let outcome = $call.map(drop);
        assert!(matches!(outcome, Err($error)), "{outcome:?}");
    }};
}
use assert_fails;
