use std::sync::Arc;

use futures_util::future::join_all;
use scylla::cluster::Node;
use scylla::policies::load_balancing::{NodeIdentifier, SingleTargetLoadBalancingPolicy};
use scylla::statement::Statement;
use stratal_kvs_api::{Availability, Error};

use crate::cluster::Cluster;

impl Cluster {
    /// Asks every node, and reports on the range of tokens that has the fewest replicas up.
    pub(crate) async fn availability(&self, replicas: Option<usize>) -> Availability {
        let state = self.session.get_cluster_state();
        let probes = state
            .get_nodes_info()
            .iter()
            .map(async |node| self.answers(node).await.then_some(node.host_id));
        let up: Vec<_> = join_all(probes).await.into_iter().flatten().collect();
        if up.is_empty() {
            return Availability::NoQuorumAvailable;
        }
        if let Err(Error::InvalidArgument(_)) = self.check_replication(replicas).await {
            return Availability::Terminal;
        }
        let ranges = state.replica_locator().ring().iter().map(|(token, _)| {
            let replicas = state.get_token_endpoints(&self.keyspace, "stratal_tables", *token);
            match replicas.iter().filter(|(node, _)| up.contains(&node.host_id)).count() {
                count if 2 * count <= replicas.len() => Availability::NoQuorumAvailable,
                count if count < replicas.len() => Availability::QuorumAvailable,
                _ => Availability::AllAvailable,
            }
        });
        ranges.max().unwrap_or(Availability::NoQuorumAvailable)
    }

    async fn answers(&self, node: &Arc<Node>) -> bool {
        let mut probe = Statement::new("SELECT key FROM system.local WHERE key = 'local'");
        let only_there =
            SingleTargetLoadBalancingPolicy::new(NodeIdentifier::Node(node.clone()), None);
        probe.set_load_balancing_policy(Some(only_there));
        self.session.query_unpaged(probe, ()).await.is_ok()
    }
}
