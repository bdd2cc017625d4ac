//! The contract as tests. A backend runs all of them with
//! [`conformance_tests!`](crate::conformance_tests):
//!
//! ```
//! use stratal_kvs_api::conformance::Fixture;
//! use stratal_kvs_api::{MemoryStore, conformance_tests};
//!
//! conformance_tests!(Fixture::volatile(MemoryStore::new()));
//! ```
//!
//! Each check works in a namespace of its own, so all may share one server and run in parallel.
//! Checks leave out only what the backend's [`Capabilities`](crate::Capabilities) disclaim.

#![allow(missing_docs, clippy::missing_errors_doc, reason = "a check is described by its name")]

mod atomic;
mod columns;
mod deletes;
mod exclusive;
mod fixture;
mod model;
mod operation;
mod ranges;
mod reads;
mod sweep;
mod tables;
mod workload;

pub use fixture::Fixture;
pub use operation::Operation;
pub use workload::Workload;

/// The checks that [`conformance_tests!`](crate::conformance_tests) expands to.
#[doc(hidden)]
pub mod checks {
    pub use super::atomic::*;
    pub use super::columns::*;
    pub use super::deletes::*;
    pub use super::exclusive::*;
    pub use super::model::*;
    pub use super::ranges::*;
    pub use super::reads::*;
    pub use super::sweep::*;
    pub use super::tables::*;
}

/// Defines a `#[test]` for each check of the contract. The argument is evaluated once in each, and
/// gives a [`Fixture`](crate::conformance::Fixture).
#[macro_export]
macro_rules! conformance_tests {
    ($fixture:expr) => {
        $crate::conformance_tests! { @each $fixture;
            reads_see_the_newest_version_below_the_bound
            each_cell_is_read_at_its_own_bound_in_the_order_given
            get_rows_selects_columns_and_omits_holes
            empty_and_large_values_round_trip
            unwritten_and_deleted_cells_read_as_nothing
            multi_put_reaches_every_table
            puts_can_be_repeated
            bad_arguments_are_refused
            column_ranges_include_the_start_and_exclude_the_end
            column_pages_advance_over_versions_that_are_too_new
            column_ranges_keep_the_callers_order_of_rows
            column_ranges_refuse_duplicate_rows
            row_ranges_honour_their_bounds
            prefix_ranges_hold_exactly_the_rows_with_the_prefix
            the_smallest_and_largest_names_page_correctly
            every_mix_of_rows_columns_and_hints_is_right
            row_pages_advance_over_versions_that_are_too_new
            many_ranges_give_their_first_pages
            ranges_of_timestamps_list_every_older_version
            row_keys_include_both_ends
            put_unless_exists_refuses_an_existing_cell
            check_and_set_replaces_only_the_expected_value
            multi_check_and_set_changes_a_row_or_nothing
            set_once_overwrites_whatever_was_there
            deleted_atomic_cells_count_as_absent
            one_racer_wins_each_put_unless_exists
            racing_increments_all_count
            a_row_goes_with_its_last_version
            delete_range_removes_whole_rows_within_its_bounds
            delete_rows_removes_exactly_those_rows
            delete_all_timestamps_honours_its_flags
            a_sentinel_is_the_oldest_version
            deletes_never_uncover_an_older_version
            a_candidate_lists_all_its_older_timestamps
            candidates_come_once_each_in_order_from_the_start_row
            emptiness_describes_the_newest_version_below_the_bound
            only_a_thorough_sweep_lists_sentinels
            create_truncate_and_drop_can_be_repeated
            a_missing_table_is_an_error_and_never_an_empty_result
            table_names_are_kept_exactly
            metadata_round_trips
            a_healthy_store_says_so_and_compacts
            writes_and_deletes_outlive_a_restart
            an_exclusive_commit_keeps_its_promises
            random_histories_equal_the_memory_store
        }
    };
    (@each $fixture:expr; $($check:ident)*) => {$(
        #[test]
        fn $check() -> $crate::Result<()> {
            $fixture.run(stringify!($check), $crate::conformance::checks::$check)
        }
    )*};
}
