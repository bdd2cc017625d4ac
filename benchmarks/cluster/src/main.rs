//! The server backends beside their bare drivers, and what transactions on them cost.

mod buckets;
mod cassandra;
mod cells;
mod ours;
mod postgres;
mod transactions;

use std::os::unix::process::CommandExt;
use std::process::Command;

use harness::{Result, Row, Suite};
use stratal_integration_tests::servers::Server;
use stratal_kvs_cassandra::CassandraStore;
use stratal_kvs_postgres::PostgresStore;

use crate::cells::{GET, PUT, Style, Workload};
use crate::ours::Ours;

const TRANSACTIONS: Row = Row::rate("cluster.transactions", "transactions/s");
const BUCKETS: Row = Row::rate("cluster.buckets", "cells/s");

fn main() -> Result<()> {
    if let Ok(url) = std::env::var(transactions::CLIENT_URL) {
        return transactions::client(&url);
    }
    let mut suite = Suite::from_args();
    if std::env::var_os("STRATAL_CLUSTER").is_none() {
        let mut with_servers =
            Command::new(stratal_integration_tests::checkout().join("integration-tests/servers"));
        with_servers.args(["with", "postgres", "cluster", "--"]).args(std::env::args_os());
        return Err(with_servers.exec().into());
    }
    if suite.wants(&[PUT, GET]) {
        compare(&mut suite)?;
    }
    if suite.wants(&[TRANSACTIONS]) {
        transactions::report(suite.scale())?;
    }
    if suite.wants(&[BUCKETS]) {
        buckets::report(&Workload { seed: suite.seed(), calls: suite.scaled(200) })?;
    }
    if suite.wants(&[PUT, GET]) || !suite.wants(&[TRANSACTIONS, BUCKETS]) {
        suite.finish()?;
    }
    Ok(())
}

fn compare(suite: &mut Suite) -> Result<()> {
    let work = Workload { seed: suite.seed(), calls: suite.scaled(300) };
    let ours = Ours::new(PostgresStore::open(&Server::Postgres.new_url())?)?;
    let [single, batched] = [Style::Single, Style::Batched].map(postgres::Bare::connect);
    let (single, batched) = (single?, batched?);
    suite
        .compare(&[PUT, GET])
        .variant("PostgreSQL")
        .ours(|round| work.run(round, &ours))
        .peer("tokio-postgres, a statement a cell", |round| work.run(round, &single))
        .peer("tokio-postgres, arrays", |round| work.run(round, &batched))
        .run()?;

    let work = Workload { seed: suite.seed(), calls: suite.scaled(50) };
    let ours = Ours::new(CassandraStore::open(&Server::Cluster.new_url())?)?;
    let [single, batched] = [Style::Single, Style::Batched].map(cassandra::Bare::connect);
    let (single, batched) = (single?, batched?);
    suite
        .compare(&[PUT, GET])
        .variant("Cassandra")
        .ours(|round| work.run(round, &ours))
        .peer("scylla, a statement a cell", |round| work.run(round, &single))
        .peer("scylla, a request a bucket", |round| work.run(round, &batched))
        .run()
}
