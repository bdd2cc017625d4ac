//! The backends on real servers: `integration-tests/servers start postgres cassandra s3`.

mod backends;
#[cfg(feature = "shared")]
mod command;
mod connecting;
mod layers;
mod network;

use std::sync::Arc;

use stratal_integration_tests::servers::Server;
use stratal_kvs_api::{KeyValueService, Result, TableRef};
use stratal_kvs_cassandra::CassandraStore;
use stratal_kvs_postgres::PostgresStore;

type Store = Arc<dyn KeyValueService>;

fn open(url: &str) -> Result<Store> {
    Ok(match url.starts_with("postgres") {
        true => Arc::new(PostgresStore::open(url)?),
        false => Arc::new(CassandraStore::open(url)?),
    })
}

/// A client of the store that tests share, and a new, empty table in it.
fn new_table(server: Server, name: &str) -> Result<(Store, TableRef)> {
    let (store, table) = (open(&server.url("tests"))?, name.parse()?);
    store.drop_tables(&[&table])?;
    store.create_tables(&[(&table, b"")])?;
    Ok((store, table))
}

mod postgres {
    use super::*;

    stratal_kvs_api::conformance_tests!(stratal_kvs_api::conformance::Fixture::durable(|| {
        PostgresStore::open(&Server::Postgres.url("conformance"))
    }));
}

mod cassandra {
    use super::*;

    stratal_kvs_api::conformance_tests!(stratal_kvs_api::conformance::Fixture::durable(|| {
        CassandraStore::open(&Server::Cassandra.url("conformance"))
    }));
}
