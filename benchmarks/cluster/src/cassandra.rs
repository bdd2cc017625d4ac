//! `scylla` on one thread, at `QUORUM`, with the same 16 buckets.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use harness::Result;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::response::query_result::QueryResult;
use scylla::statement::Consistency;
use scylla::statement::batch::{Batch, BatchType};
use scylla::statement::prepared::PreparedStatement;
use stratal_integration_tests::servers::environment;
use tokio::runtime::{Builder, Runtime};

use crate::cells::{COLUMN, Cell, Side, Style, TIMESTAMP, digest};

pub struct Bare {
    runtime: Runtime,
    session: Session,
    style: Style,
    put: PreparedStatement,
    get: PreparedStatement,
}

impl Bare {
    pub fn connect(style: Style) -> Result<Self> {
        let table = format!("bare.{style:?}_{}", std::process::id());
        let set_up = [
            "CREATE KEYSPACE IF NOT EXISTS bare WITH replication =
             {'class': 'NetworkTopologyStrategy', 'replication_factor': 3}"
                .to_owned(),
            format!(
                "CREATE TABLE {table} (bucket bigint, row_name blob, column_name blob, age bigint,
                 value blob, PRIMARY KEY (bucket, row_name, column_name, age))"
            ),
        ];
        let put = format!(
            "UPDATE {table} USING TIMESTAMP ? SET value = ?
             WHERE bucket = ? AND row_name = ? AND column_name = ? AND age = ?"
        );
        let get =
            format!("SELECT row_name, column_name, age, value FROM {table} WHERE bucket = ? AND");
        let get = match style {
            Style::Single => format!("{get} row_name = ? AND column_name = ? AND age >= ? LIMIT 1"),
            Style::Batched => format!("{get} (row_name, column_name) IN ? AND age >= ?"),
        };
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let nodes = environment()["STRATAL_CLUSTER"].trim_start_matches("cassandra://").split(',');
        let session = runtime.block_on(SessionBuilder::new().known_nodes(nodes).build())?;
        for cql in set_up {
            runtime.block_on(session.query_unpaged(cql, ()))?;
        }
        let [mut put, mut get] =
            [runtime.block_on(session.prepare(put))?, runtime.block_on(session.prepare(get))?];
        put.set_consistency(Consistency::Quorum);
        get.set_consistency(Consistency::Quorum);
        Ok(Self { runtime, session, style, put, get })
    }
}

fn bucket(cell: &Cell) -> i64 {
    i64::from(cell.row[0] % 16)
}

fn by_bucket(cells: &[Cell]) -> BTreeMap<i64, Vec<&Cell>> {
    let mut buckets = BTreeMap::<_, Vec<_>>::new();
    cells.iter().for_each(|cell| buckets.entry(bucket(cell)).or_default().push(cell));
    buckets
}

fn put_values(cell: &Cell) -> (i64, &[u8], i64, &[u8], &[u8], i64) {
    (TIMESTAMP, &cell.value, bucket(cell), &cell.row, COLUMN, -TIMESTAMP)
}

fn sum(result: QueryResult) -> Result<u64> {
    let answer = result.into_rows_result()?;
    answer.rows::<(&[u8], &[u8], i64, &[u8])>()?.map(|row| Ok(digest(row?.3))).sum()
}

impl Side for Bare {
    fn put(&self, cells: &[Cell]) -> Result<()> {
        let Self { runtime, session, put, .. } = self;
        match self.style {
            Style::Single => runtime.block_on(try_join_all(
                cells.iter().map(|cell| session.execute_unpaged(put, put_values(cell))),
            ))?,
            Style::Batched => runtime.block_on(try_join_all(
                by_bucket(cells).into_values().map(async |cells| {
                    let mut batch = Batch::new_with_statements(
                        BatchType::Unlogged,
                        vec![put.clone().into(); cells.len()],
                    );
                    batch.set_consistency(Consistency::Quorum);
                    session
                        .batch(&batch, cells.into_iter().map(put_values).collect::<Vec<_>>())
                        .await
                }),
            ))?,
        };
        Ok(())
    }

    fn get(&self, cells: &[Cell]) -> Result<u64> {
        let Self { runtime, session, get, .. } = self;
        let results = match self.style {
            Style::Single => runtime.block_on(try_join_all(cells.iter().map(|cell| {
                session.execute_unpaged(get, (bucket(cell), &cell.row[..], COLUMN, i64::MIN))
            })))?,
            Style::Batched => runtime.block_on(try_join_all(by_bucket(cells).into_iter().map(
                |(bucket, cells)| {
                    let names: Vec<_> = cells.iter().map(|cell| (&cell.row[..], COLUMN)).collect();
                    session.execute_unpaged(get, (bucket, names, i64::MIN))
                },
            )))?,
        };
        results.into_iter().map(sum).sum()
    }
}
