//! Three Cassandra nodes with replication 3. The tests start, kill and stop the nodes themselves.

mod bank;
mod history;

use std::time::{Duration, Instant};

use anyhow::Result;
use stratal_integration_tests::servers::{Server, script};
use stratal_kvs_api::*;
use stratal_kvs_cassandra::CassandraStore;

struct Nodes;

impl Drop for Nodes {
    fn drop(&mut self) {
        script(&["stop", "cluster"]);
    }
}

/// One test, since nodes are slow to start and each part kills some.
#[test]
fn nothing_acknowledged_is_lost_when_nodes_and_clients_are_killed() -> Result<()> {
    let _nodes = Nodes;
    script(&["start", "cluster"]);
    bank::transfers_stay_serializable()?;
    a_table_that_eight_clients_created_outlives_every_node()
}

fn a_table_that_eight_clients_created_outlives_every_node() -> Result<()> {
    let (url, table) = (Server::Cluster.new_url(), "contended".parse()?);
    let cells = [0, 1, 2, 3, 4, 5, 6, 7].map(|client| Cell::new([client], "c").unwrap());
    std::thread::scope(|scope| {
        for cell in &cells {
            scope.spawn(|| {
                let store = CassandraStore::open(&url).unwrap();
                store.create_table(&table, b"").unwrap();
                store.put(&table, [(&*cell, "v")], 1).unwrap();
            });
        }
    });
    let store = CassandraStore::open(&url)?;
    let rows = || store.get_row_keys_in_range(&table, b"", b"", 99).map(|rows| rows.len());
    assert_eq!((store.availability(), rows()?), (Availability::AllAvailable, 8));

    script(&["kill", "node3"]);
    assert_eq!((store.availability(), rows()?), (Availability::QuorumAvailable, 8));
    let (late, extra) = ("created_while_a_node_was_down".parse()?, Cell::new("r", "c")?);
    store.create_table(&late, b"")?;
    store.put(&late, [(&extra, "v")], 1)?;
    let all_replicas = [
        store.delete(&late, [(&extra, 0)]),
        store.get_all_timestamps(&late, [&extra], 9).map(drop),
    ];
    for result in all_replicas {
        assert!(matches!(result, Err(Error::InsufficientConsistency(_))), "{result:?}");
    }

    script(&["kill", "node1"]);
    assert_eq!(store.availability(), Availability::NoQuorumAvailable);
    script(&["kill", "node2"]);
    script(&["start", "cluster"]);
    let start = Instant::now();
    while store.availability() != Availability::AllAvailable {
        assert!(start.elapsed() < Duration::from_secs(300), "the client does not reconnect");
        std::thread::sleep(Duration::from_millis(200));
    }
    assert_eq!(rows()?, 8);
    assert_eq!(store.get_cell(&late, extra.below(LATEST))?, Some(Value::new("v", 1)));
    Ok(())
}
