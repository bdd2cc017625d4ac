//! `tokio-postgres` on one thread, with a plain table that takes repeated puts.

use futures_util::future::{try_join_all, try_join3};
use harness::Result;
use stratal_integration_tests::servers::environment;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{Client, NoTls, Statement};

use crate::cells::{COLUMN, Cell, Side, Style, TIMESTAMP, digest};

pub struct Bare {
    runtime: Runtime,
    client: Client,
    style: Style,
    put: Statement,
    get: Statement,
}

impl Bare {
    pub fn connect(style: Style) -> Result<Self> {
        let table = format!("bare_{style:?}");
        let newest = |row: &str, column: &str| {
            format!(
                "SELECT age, value FROM {table} WHERE row_name = {row} AND column_name = {column}
                 AND age >= $3 ORDER BY age LIMIT 1"
            )
        };
        let (source, get) = match style {
            Style::Single => ("VALUES ($1, $2, $3, $4)", newest("$1", "$2")),
            Style::Batched => (
                "SELECT * FROM unnest($1::bytea[], $2::bytea[], $3::int8[], $4::bytea[])",
                format!(
                    "SELECT age, value, place FROM unnest($1::bytea[], $2::bytea[])
                     WITH ORDINALITY AS wanted (r, c, place), LATERAL ({}) AS found",
                    newest("r", "c")
                ),
            ),
        };
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let url = &environment()["STRATAL_POSTGRES"];
        let (client, socket) = runtime.block_on(tokio_postgres::connect(url, NoTls))?;
        runtime.spawn(socket);
        runtime.block_on(client.batch_execute(&format!(
            "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET jit = off;
             DROP TABLE IF EXISTS {table};
             CREATE TABLE {table} (row_name bytea, column_name bytea, age int8, value bytea,
               PRIMARY KEY (row_name, column_name, age))"
        )))?;
        let put = format!("INSERT INTO {table} {source} ON CONFLICT DO NOTHING");
        let (put, get) =
            (runtime.block_on(client.prepare(&put))?, runtime.block_on(client.prepare(&get))?);
        Ok(Self { runtime, client, style, put, get })
    }
}

fn names(cells: &[Cell]) -> (Vec<&[u8]>, Vec<&[u8]>) {
    cells.iter().map(|cell| (&cell.row[..], COLUMN)).unzip()
}

impl Side for Bare {
    fn put(&self, cells: &[Cell]) -> Result<()> {
        let Self { runtime, client, put, .. } = self;
        match self.style {
            Style::Single => {
                let each = try_join_all(cells.iter().map(async |cell| {
                    client
                        .execute(put, &[&&cell.row[..], &COLUMN, &-TIMESTAMP, &&cell.value[..]])
                        .await
                }));
                let [begin, commit] = ["BEGIN", "COMMIT"].map(|sql| client.batch_execute(sql));
                runtime.block_on(try_join3(begin, each, commit))?;
            }
            Style::Batched => {
                let (rows, columns) = names(cells);
                let (ages, values): (Vec<_>, Vec<_>) =
                    cells.iter().map(|cell| (-TIMESTAMP, &cell.value[..])).unzip();
                runtime.block_on(client.execute(put, &[&rows, &columns, &ages, &values]))?;
            }
        }
        Ok(())
    }

    fn get(&self, cells: &[Cell]) -> Result<u64> {
        let Self { runtime, client, get, .. } = self;
        let rows = match self.style {
            Style::Single => runtime.block_on(try_join_all(cells.iter().map(async |cell| {
                client.query_one(get, &[&&cell.row[..], &COLUMN, &i64::MIN]).await
            })))?,
            Style::Batched => {
                let (rows, columns) = names(cells);
                runtime.block_on(client.query(get, &[&rows, &columns, &i64::MIN]))?
            }
        };
        Ok(rows.iter().map(|row| digest(row.get(1))).sum())
    }
}
