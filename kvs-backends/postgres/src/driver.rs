use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use stratal_kvs_api::{
    Availability, Bytes, Capabilities, Cell, CellRead, Mutations, Result, RowOutcome, RowUpdate,
    TableRef, Value,
};
use stratal_kvs_remote::{Driver, Failure, Layout, ServerUrl, Slice, Version};

use crate::connection::Query;
use crate::pool::Pool;
use crate::table::Table;
use crate::{atomic, catalogue, read, write};

/// The driver behind [`PostgresStore`](crate::PostgresStore).
pub struct Postgres {
    pool: Pool,
}

impl Driver for Postgres {
    type Table = Table;

    const SCHEMES: &[&str] = &["postgres", "postgresql"];
    const DEFAULT_PORT: u16 = 5432;
    const PASSWORD_VARIABLE: &str = "PGPASSWORD";

    async fn connect(mut url: ServerUrl, create: bool) -> Result<Self> {
        let schema = url.take("schema").unwrap_or_else(|| "stratal".into());
        ServerUrl::check_identifier("schema", &schema)?;
        let pool = Pool::open(&mut url, &schema).await?;
        catalogue::open(&pool, &url, &schema, create).await?;
        Ok(Self { pool })
    }

    fn capabilities() -> Capabilities {
        let mut capabilities = Capabilities::default();
        // A statement that was given up on may still be running.
        capabilities.consistent_on_failure = false;
        capabilities.needs_compaction_calls = true;
        capabilities
    }

    async fn availability(&self) -> Availability {
        match self.pool.attempt(1, &[Query::new(catalogue::STORED_FORMAT)]).await {
            Ok(rows) if !rows.is_empty() => Availability::AllAvailable,
            Err(Failure::Passing(_)) => Availability::NoQuorumAvailable,
            _ => Availability::Terminal,
        }
    }

    async fn find_table(&self, name: &TableRef) -> Result<Option<Table>> {
        catalogue::find(&self.pool, name).await
    }

    async fn tables(&self) -> Result<BTreeMap<TableRef, Bytes>> {
        catalogue::list(&self.pool).await
    }

    async fn create_table(&self, name: &TableRef, metadata: &[u8], _: Layout) -> Result<()> {
        catalogue::create(&self.pool, name, metadata).await
    }

    async fn put_metadata(&self, table: &Table, metadata: &[u8]) -> Result<()> {
        catalogue::put_metadata(&self.pool, table, metadata).await
    }

    async fn truncate_table(&self, table: &Table) -> Result<()> {
        self.pool.run(&[Query::on(table, format!("TRUNCATE {}", table.relation))]).await.map(drop)
    }

    async fn drop_table(&self, name: &TableRef) -> Result<()> {
        catalogue::remove(&self.pool, name).await
    }

    async fn compact(&self, table: &Table, in_maintenance_mode: bool) -> Result<()> {
        let sql = format!("VACUUM (ANALYZE, FULL {in_maintenance_mode}) {}", table.relation);
        self.pool.run_long(u32::MAX, &[Query::on(table, sql)]).await.map(drop)
    }

    fn partitions(_: &Table, _: Option<&[u8]>) -> Result<Vec<i64>> {
        Ok(vec![0])
    }

    async fn fetch(&self, table: &Table, slice: Slice<'_>) -> Result<Vec<Version>> {
        read::slice(&self.pool, table, slice).await
    }

    async fn read(&self, table: &Table, reads: &[CellRead<'_>]) -> Result<Vec<Option<Value>>> {
        read::cells(&self.pool, table, reads).await
    }

    async fn write(&self, sections: &[(Arc<Table>, Mutations<'_>)]) -> Result<()> {
        write::apply(&self.pool, sections).await
    }

    async fn update_rows(
        &self,
        table: &Table,
        updates: &[RowUpdate<'_>],
    ) -> Result<Vec<RowOutcome>> {
        atomic::update_rows(&self.pool, table, updates).await
    }

    async fn increase_counter(&self, table: &Table, cell: &Cell, amount: i64) -> Result<i64> {
        atomic::increase(&self.pool, table, cell, amount).await
    }
}

impl fmt::Debug for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Postgres").finish_non_exhaustive()
    }
}
