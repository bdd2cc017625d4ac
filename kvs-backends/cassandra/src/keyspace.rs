//! Opens a store's keyspace, or creates it.

use std::collections::BTreeMap;

use stratal_kvs_api::{Error, Result};
use stratal_kvs_remote::{ServerUrl, explain};
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_128;

use crate::cluster::{Answer, Cluster};
use crate::table::Table;

/// The catalogue's comment.
const FORMAT: &str = "Stratal store, format 1";

const DEFAULT_REPLICAS: usize = 3;

impl Cluster {
    /// Checks the store's format and replication, after creating it if that is wanted.
    pub(crate) async fn open_store(
        &self,
        url: &ServerUrl,
        replicas: Option<usize>,
        create: bool,
    ) -> Result<()> {
        let mut found = self.stored_format().await?;
        if found.is_none() && create {
            self.create_keyspace(replicas).await?;
            self.check_replication(replicas).await?;
            self.change_schema(&self.clock_table()?.definition()).await?;
            self.change_schema(&format!(
                "CREATE TABLE IF NOT EXISTS {} (
                   name text PRIMARY KEY, id uuid, buckets int, metadata blob, dropped boolean)
                 WITH ID = {} AND comment = '{FORMAT}'",
                self.catalogue(),
                self.fixed_id("stratal_tables")
            ))
            .await?;
            found = self.stored_format().await?;
        }
        match found {
            Some(format) if format == FORMAT => self.check_replication(replicas).await,
            Some(other) => Err(Error::backend(format!("{url} holds {other:?}, not {FORMAT:?}"))),
            None => Err(Error::StoreNotFound(url.to_string())),
        }
    }

    /// The private table whose counter gives sentinels their write times.
    pub(crate) fn clock_table(&self) -> Result<Table> {
        let name = "stratal_clock";
        Ok(Table::new(&self.keyspace, name.parse()?, self.fixed_id(name), None))
    }

    /// An id on which clients that create a store at once agree.
    fn fixed_id(&self, table: &str) -> Uuid {
        Uuid::from_u128(xxh3_128(format!("{}.{table}", self.keyspace).as_bytes()))
    }

    async fn stored_format(&self) -> Result<Option<String>> {
        let cql = "SELECT comment FROM system_schema.tables
                   WHERE keyspace_name = ? AND table_name = 'stratal_tables'";
        let answer = Answer::of(self.query(cql, (&self.keyspace,)).await?)?;
        Ok(answer.rows::<(String,)>()?.pop().map(|(comment,)| comment))
    }

    async fn create_keyspace(&self, replicas: Option<usize>) -> Result<()> {
        // Asking first spares a user who was given a keyspace the right to create one.
        if self.replication().await?.is_some() {
            return Ok(());
        }
        let nodes = self.nodes_by_datacenter().into_values().min().unwrap_or_default();
        let replicas = replicas.unwrap_or(DEFAULT_REPLICAS.min(nodes));
        self.check_room(replicas, nodes)?;
        self.change_schema(&format!(
            "CREATE KEYSPACE IF NOT EXISTS \"{}\" WITH replication =
             {{'class': 'NetworkTopologyStrategy', 'replication_factor': {replicas}}}",
            self.keyspace
        ))
        .await
    }

    /// The keyspace's settings, if it exists: a number of replicas for each data centre, or for
    /// `replication_factor`, which is all of them together.
    pub(crate) async fn replication(&self) -> Result<Option<BTreeMap<String, usize>>> {
        let cql = "SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ?";
        let answer = Answer::of(self.query(cql, (&self.keyspace,)).await?)?;
        Ok(answer.rows::<(BTreeMap<String, String>,)>()?.pop().map(|(settings,)| {
            let counts =
                settings.into_iter().filter_map(|(key, text)| Some((key, text.parse().ok()?)));
            counts.filter(|&(_, count)| count > 0).collect()
        }))
    }

    /// Fails with `InvalidArgument` if the keyspace cannot work, or is not as the URL says.
    pub(crate) async fn check_replication(&self, wanted: Option<usize>) -> Result<()> {
        // Requests go straight to a replica only once the driver knows the keyspace.
        let refreshed = self.session.refresh_metadata().await;
        refreshed.map_err(|error| Error::backend(explain(&error)))?;
        let (keyspace, nodes) = (&self.keyspace, self.nodes_by_datacenter());
        let settings = self.replication().await?.filter(|settings| !settings.is_empty());
        let missing = || Error::InvalidArgument(format!("keyspace {keyspace} has no replicas"));
        for (place, replicas) in settings.ok_or_else(missing)? {
            if let Some(wanted) = wanted.filter(|&wanted| wanted != replicas) {
                return Err(Error::InvalidArgument(format!(
                    "keyspace {keyspace} has replication {replicas}, but the URL says {wanted}"
                )));
            }
            let here =
                nodes.iter().filter(|(name, _)| place == **name || place == "replication_factor");
            self.check_room(replicas, here.map(|(_, count)| count).sum())?;
        }
        Ok(())
    }

    fn check_room(&self, replicas: usize, nodes: usize) -> Result<()> {
        if replicas <= nodes {
            return Ok(());
        }
        Err(Error::InvalidArgument(format!(
            "replication {replicas} of keyspace {} needs as many nodes, and there are {nodes}",
            self.keyspace
        )))
    }

    fn nodes_by_datacenter(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for node in self.session.get_cluster_state().get_nodes_info() {
            *counts.entry(node.datacenter.clone().unwrap_or_default()).or_default() += 1;
        }
        counts
    }
}
