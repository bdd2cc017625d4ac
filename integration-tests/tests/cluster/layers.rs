//! The upper layers, unchanged but for the URL.

use anyhow::Result;
use rstest::rstest;
use stratal_integration_tests::servers::Server::{self, Cassandra, Postgres};
use stratal_transactions::Database;

#[rstest]
fn the_transaction_suite_passes(#[values(Postgres, Cassandra)] server: Server) -> Result<()> {
    let db = Database::open(server.new_url())?;
    stratal_transactions::conformance::run(&db);
    assert!(db.sweep()?.versions_removed > 0);
    Ok(())
}

#[rstest]
fn the_record_suite_passes(#[values(Postgres, Cassandra)] server: Server) -> Result<()> {
    stratal_record_layer::conformance::run(&Database::open(server.new_url())?);
    Ok(())
}
