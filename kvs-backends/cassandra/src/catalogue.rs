//! The table `stratal_tables`, which maps each name to a CQL table. It changes only through
//! lightweight transactions.
//!
//! A CQL table is created before its entry, under a new id, and dropped before its entry goes. So
//! clients never race to create one CQL table, and none can write to a table that has been replaced.

use std::collections::BTreeMap;

use futures_util::TryStreamExt;
use scylla::value::CqlValue;
use stratal_kvs_api::{Bytes, Error, Result, TableRef};
use stratal_kvs_remote::{Failure, explain};
use uuid::Uuid;

use crate::cluster::{Answer, Cluster};
use crate::table::Table;

impl Cluster {
    pub(crate) fn catalogue(&self) -> String {
        format!("\"{}\".stratal_tables", self.keyspace)
    }

    /// The table of this name, and whether it is being dropped.
    async fn entry(&self, name: &TableRef) -> Result<Option<(Table, bool)>> {
        let cql = format!("SELECT id, buckets, dropped FROM {} WHERE name = ?", self.catalogue());
        let answer = Answer::of(self.query(&cql, (name.as_str(),)).await?)?;
        Ok(answer.rows::<(Uuid, Option<i32>, bool)>()?.pop().map(|(id, buckets, dropped)| {
            let buckets =
                buckets.and_then(|count| count.try_into().ok()).filter(|&count| count > 0);
            (Table::new(&self.keyspace, name.clone(), id, buckets), dropped)
        }))
    }

    pub(crate) async fn find(&self, name: &TableRef) -> Result<Option<Table>> {
        Ok(self.entry(name).await?.and_then(|(table, dropped)| (!dropped).then_some(table)))
    }

    pub(crate) async fn is_current(&self, table: &Table) -> Result<bool> {
        Ok(self.find(&table.name).await?.is_some_and(|found| found.id == table.id))
    }

    pub(crate) async fn list(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        let cql = format!("SELECT name, metadata, dropped FROM {}", self.catalogue());
        let passing =
            |error: &dyn std::error::Error| Failure::Passing(Error::backend(explain(error)));
        let attempt = async || {
            let pages = self.session.query_iter(cql.as_str(), ()).await.map_err(|e| passing(&e))?;
            let rows = pages.rows_stream::<(String, Bytes, bool)>().map_err(Error::backend)?;
            rows.try_collect::<Vec<_>>().await.map_err(|error| passing(&error))
        };
        let live = self.timeout.retry(attempt).await?.into_iter().filter(|(.., dropped)| !dropped);
        live.map(|(name, metadata, _)| Ok((name.parse()?, metadata))).collect()
    }

    pub(crate) async fn create(
        &self,
        name: &TableRef,
        metadata: &[u8],
        buckets: Option<u64>,
    ) -> Result<()> {
        match self.entry(name).await? {
            Some((half_dropped, true)) => self.finish_drop(&half_dropped).await?,
            Some(_) => return Ok(()),
            None => {}
        }
        let table = Table::new(&self.keyspace, name.clone(), Uuid::new_v4(), buckets);
        self.change_schema(&table.definition()).await?;
        let cql = format!(
            "INSERT INTO {} (name, id, buckets, metadata, dropped) VALUES (?, ?, ?, ?, false) IF NOT EXISTS",
            self.catalogue()
        );
        let entry = (name.as_str(), table.id, buckets.map(|count| count as i32), metadata);
        let answer = Answer::of(self.query(&cql, entry).await?)?;
        // A repeat is refused by its own first attempt, which the id gives away.
        if answer.is_applied()? || answer.column("id")? == [Some(CqlValue::Uuid(table.id))] {
            return Ok(());
        }
        self.drop_cells(&table).await
    }

    pub(crate) async fn put_metadata(&self, table: &Table, metadata: &[u8]) -> Result<()> {
        let cql = format!(
            "UPDATE {} SET metadata = ? WHERE name = ? IF id = ? AND dropped = false",
            self.catalogue()
        );
        let answer =
            Answer::of(self.query(&cql, (metadata, table.name.as_str(), table.id)).await?)?;
        answer.is_applied()?.then_some(()).ok_or_else(|| Error::TableNotFound(table.name.clone()))
    }

    pub(crate) async fn truncate(&self, table: &Table) -> Result<()> {
        let cql = format!("TRUNCATE {}", table.cql_name);
        let truncate = async || self.session.query_unpaged(cql.as_str(), ()).await;
        self.retry(table, truncate).await.map(drop)
    }

    pub(crate) async fn remove(&self, name: &TableRef) -> Result<()> {
        let Some((table, _)) = self.entry(name).await? else { return Ok(()) };
        let cql =
            format!("UPDATE {} SET dropped = true WHERE name = ? IF id = ?", self.catalogue());
        self.query(&cql, (name.as_str(), table.id)).await?;
        self.finish_drop(&table).await
    }

    async fn finish_drop(&self, table: &Table) -> Result<()> {
        self.drop_cells(table).await?;
        let cql = format!("DELETE FROM {} WHERE name = ? IF id = ?", self.catalogue());
        self.query(&cql, (table.name.as_str(), table.id)).await.map(drop)
    }

    async fn drop_cells(&self, table: &Table) -> Result<()> {
        self.change_schema(&format!("DROP TABLE IF EXISTS {}", table.cql_name)).await
    }
}
