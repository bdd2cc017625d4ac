use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use stratal_kvs_api::{
    Availability, Bytes, Capabilities, Cell, CellRead, Error, Mutations, Result, RowOutcome,
    RowUpdate, TableRef, Value,
};
use stratal_kvs_remote::{Driver, Layout, ServerUrl, Slice, Version};

use crate::cluster::Cluster;
use crate::table::Table;

const DEFAULT_BUCKETS: usize = 16;

/// The driver behind [`CassandraStore`](crate::CassandraStore).
pub struct Cassandra {
    pub(crate) cluster: Cluster,
    pub(crate) clock: Table,
    /// Of the tables that this client creates.
    buckets: u64,
    /// What the URL says, if it does.
    replicas: Option<usize>,
}

impl Driver for Cassandra {
    type Table = Table;

    const SCHEMES: &[&str] = &["cassandra"];
    const DEFAULT_PORT: u16 = 9042;
    const PASSWORD_VARIABLE: &str = "CASSANDRA_PASSWORD";

    async fn connect(mut url: ServerUrl, create: bool) -> Result<Self> {
        let replicas = url.take_number("replication", 1..=15)?;
        let buckets = url.take_number("buckets", 1..=1024)?.unwrap_or(DEFAULT_BUCKETS) as u64;
        let cluster = Cluster::connect(&mut url).await?;
        cluster.open_store(&url, replicas, create).await?;
        Ok(Self { clock: cluster.clock_table()?, cluster, buckets, replicas })
    }

    fn capabilities() -> Capabilities {
        let mut capabilities = Capabilities::default();
        capabilities.consistent_on_failure = false;
        capabilities.put_after_delete = false;
        capabilities.sensitive_to_tombstones = true;
        capabilities.sweeps_oldest_first = true;
        capabilities
    }

    async fn availability(&self) -> Availability {
        self.cluster.availability(self.replicas).await
    }

    async fn find_table(&self, name: &TableRef) -> Result<Option<Table>> {
        self.cluster.find(name).await
    }

    async fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        self.cluster.list().await
    }

    async fn create_table(&self, name: &TableRef, metadata: &[u8], layout: Layout) -> Result<()> {
        self.cluster
            .create(name, metadata, (layout == Layout::Ordered).then_some(self.buckets))
            .await
    }

    async fn put_metadata(&self, table: &Table, metadata: &[u8]) -> Result<()> {
        self.cluster.put_metadata(table, metadata).await
    }

    async fn truncate_table(&self, table: &Table) -> Result<()> {
        self.cluster.truncate(table).await
    }

    async fn drop_table(&self, name: &TableRef) -> Result<()> {
        self.cluster.remove(name).await
    }

    /// Cassandra compacts by itself.
    async fn compact(&self, _: &Table, _: bool) -> Result<()> {
        Ok(())
    }

    fn partitions(table: &Table, row: Option<&[u8]>) -> Result<Vec<i64>> {
        match (row, table.buckets) {
            (Some(row), _) => Ok(vec![table.bucket(row)]),
            (None, Some(buckets)) => Ok((0..buckets.cast_signed()).collect()),
            (None, None) => Err(Error::Unsupported("ranges of rows in an unordered table")),
        }
    }

    async fn fetch(&self, table: &Table, slice: Slice<'_>) -> Result<Vec<Version>> {
        self.cluster.fetch(table, slice).await
    }

    async fn read(&self, table: &Table, reads: &[CellRead<'_>]) -> Result<Vec<Option<Value>>> {
        self.cluster.read(table, reads).await
    }

    async fn write(&self, sections: &[(Arc<Table>, Mutations<'_>)]) -> Result<()> {
        self.apply(sections).await
    }

    async fn update_rows(
        &self,
        table: &Table,
        updates: &[RowUpdate<'_>],
    ) -> Result<Vec<RowOutcome>> {
        self.cluster.update_rows(table, updates).await
    }

    async fn increase_counter(&self, table: &Table, cell: &Cell, amount: i64) -> Result<i64> {
        self.cluster.increase(table, cell, amount).await
    }
}

impl fmt::Debug for Cassandra {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cassandra")
            .field("keyspace", &self.cluster.keyspace)
            .finish_non_exhaustive()
    }
}
