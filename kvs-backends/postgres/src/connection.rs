use std::collections::HashMap;
use std::error::Error as _;

use futures_util::future::{join_all, join3};
use stratal_kvs_api::Error;
use stratal_kvs_remote::{Attempt, Failure, explain};
use tokio::task::AbortHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Client, Config, NoTls, Row, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::table::Table;

/// Past this many, statements are prepared afresh, so that those of dropped tables go.
const MOST_STATEMENTS: usize = 1024;

/// A statement with its parameters, which is the only way in which names and values travel.
pub(crate) struct Query<'a> {
    sql: String,
    parameters: Vec<Box<dyn ToSql + Sync + 'a>>,
    table: Option<&'a Table>,
}

impl<'a> Query<'a> {
    pub(crate) fn new(sql: impl Into<String>) -> Self {
        Self { sql: sql.into(), parameters: Vec::new(), table: None }
    }

    /// A statement that fails with `TableNotFound` if `table` has been dropped.
    pub(crate) fn on(table: &'a Table, sql: String) -> Self {
        Self { table: Some(table), ..Self::new(sql) }
    }

    pub(crate) fn bind(mut self, parameter: impl ToSql + Sync + 'a) -> Self {
        self.parameters.push(Box::new(parameter));
        self
    }

    /// Binds an array with one field of each item.
    pub(crate) fn bind_each<T, F: ToSql + Sync + 'a>(
        self,
        items: &[T],
        field: fn(&T) -> F,
    ) -> Self {
        self.bind(items.iter().map(field).collect::<Vec<_>>())
    }

    fn failure(&self, error: tokio_postgres::Error) -> Failure {
        match self.table {
            Some(table) if error.code() == Some(&SqlState::UNDEFINED_TABLE) => {
                Error::TableNotFound(table.name.clone()).into()
            }
            _ => failure(error),
        }
    }
}

pub(crate) struct Connection {
    pub(crate) client: Client,
    statements: HashMap<String, Statement>,
    socket_task: AbortHandle,
}

impl Connection {
    pub(crate) async fn open(config: &Config, tls: Option<MakeRustlsConnect>) -> Attempt<Self> {
        let opened = match tls {
            Some(tls) => {
                config.connect(tls).await.map(|(client, socket)| (client, tokio::spawn(socket)))
            }
            None => {
                config.connect(NoTls).await.map(|(client, socket)| (client, tokio::spawn(socket)))
            }
        };
        let (client, task) = opened.map_err(failure)?;
        Ok(Self { client, statements: HashMap::new(), socket_task: task.abort_handle() })
    }

    /// Runs queries as one transaction, in one round trip, and returns the rows of the last.
    ///
    /// The server has the `COMMIT` before it takes any lock, so no lock waits for this client.
    pub(crate) async fn run(&mut self, queries: &[Query<'_>]) -> Attempt<Vec<Row>> {
        let mut statements = Vec::with_capacity(queries.len());
        for query in queries {
            statements.push(self.prepare(query).await?);
        }
        let each = join_all(queries.iter().zip(&statements).map(async |(query, statement)| {
            let parameters: Vec<_> = query.parameters.iter().map(|each| &**each).collect();
            self.client.query(statement, &parameters).await.map_err(|error| query.failure(error))
        }));
        let (answers, committed) = if queries.len() == 1 {
            (each.await, Ok(()))
        } else {
            // The driver sends requests in the order in which they are first polled.
            let [begin, commit] = ["BEGIN", "COMMIT"].map(|sql| self.client.batch_execute(sql));
            let (begun, answers, committed) = join3(begin, each, commit).await;
            (answers, begun.and(committed))
        };
        let rows = answers.into_iter().try_fold(Vec::new(), |_, answer| answer)?;
        committed.map_err(failure).map(|()| rows)
    }

    async fn prepare(&mut self, query: &Query<'_>) -> Attempt<Statement> {
        if let Some(statement) = self.statements.get(&query.sql) {
            return Ok(statement.clone());
        }
        if self.statements.len() >= MOST_STATEMENTS {
            self.statements.clear();
        }
        let statement =
            self.client.prepare(&query.sql).await.map_err(|error| query.failure(error))?;
        self.statements.insert(query.sql.clone(), statement.clone());
        Ok(statement)
    }
}

impl Drop for Connection {
    /// The task would otherwise wait for the answers of a server that has stopped giving any.
    fn drop(&mut self) {
        self.socket_task.abort();
    }
}

pub(crate) fn failure(error: tokio_postgres::Error) -> Failure {
    let (is_passing, message) = match error.as_db_error() {
        Some(refusal) => {
            // Lost connections, deadlocks, shutdowns and start-ups, too many connections, and a
            // primary that has become a standby.
            let passing = ["08", "40", "57P", "53300", "25006"];
            let code = refusal.code().code();
            (passing.iter().any(|class| code.starts_with(class)), refusal.message().to_owned())
        }
        None => {
            let is_io = error.source().is_some_and(|cause| cause.is::<std::io::Error>());
            (is_io || error.is_closed(), explain(&error))
        }
    };
    let error = Error::backend(format!("PostgreSQL: {message}"));
    if is_passing { Failure::Passing(error) } else { Failure::Lasting(error) }
}
